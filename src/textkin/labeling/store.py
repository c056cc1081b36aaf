"""The SQLite file that keeps a person's decisions, and the embeddings of their texts."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock, Timeout

from textkin.errors import InputError, TextkinError
from textkin.kernels.arrays import Floats

VERSION = 1
_APPLICATION_ID = int.from_bytes(b"tkin")
_SCHEMA = f"""
BEGIN;
CREATE TABLE decisions (
    number INTEGER PRIMARY KEY,
    text TEXT NOT NULL,
    id TEXT NOT NULL,
    labels TEXT NOT NULL,
    picked TEXT NOT NULL,
    time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    undone INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE embeddings (encoder TEXT, key TEXT, vector BLOB NOT NULL, PRIMARY KEY (encoder, key));
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""


class StoredDecision(NamedTuple):
    number: int
    text: str
    id: str
    labels: list[str] | None  # None is a skip, and an empty list is "no tag".
    picked: str


class Store:
    """Every method commits before it returns. Threads may share it, but processes may not."""

    def __init__(self, path: Path) -> None:
        self.path, self._turn = path, threading.Lock()
        with ExitStack() as stack:
            stack.enter_context(_held_alone(path))
            with self._reporting():
                self._database = sqlite3.connect(path, check_same_thread=False)
            stack.callback(self._database.close)
            self._prepare()
            self._resources = stack.pop_all()

    def close(self) -> None:
        with self._turn:
            self._resources.close()

    def decisions(self) -> list[StoredDecision]:
        """Those that were not undone, oldest first."""
        query = "SELECT number, text, id, labels, picked FROM decisions WHERE NOT undone ORDER BY 1"
        with self._transaction() as database:
            return [
                StoredDecision(number, text, id, json.loads(labels), picked)
                for number, text, id, labels, picked in database.execute(query)
            ]

    def add(self, text: str, id: str, labels: list[str] | None, picked: str) -> int:
        """Returns the decision's number."""
        query = "INSERT INTO decisions (text, id, labels, picked) VALUES (?, ?, ?, ?)"
        with self._transaction() as database:
            row = text, id, json.dumps(labels, ensure_ascii=False), picked
            return database.execute(query, row).lastrowid or 0

    def undo(self, number: int) -> None:
        with self._transaction() as database:
            database.execute("UPDATE decisions SET undone = 1 WHERE number = ?", [number])

    def get(self, name: str, default: Any = None) -> Any:
        with self._transaction() as database:
            row = database.execute("SELECT value FROM settings WHERE name = ?", [name]).fetchone()
        return json.loads(row[0]) if row else default

    def put(self, name: str, value: Any) -> None:
        with self._transaction() as database:
            database.execute("REPLACE INTO settings VALUES (?, ?)", [name, json.dumps(value)])

    def embeddings(self, encoder: str, keys: list[str]) -> dict[str, Floats]:
        """Those of `keys` that are stored."""
        query = "SELECT key, vector FROM embeddings WHERE encoder = ? AND key = ?"
        with self._transaction() as database:
            rows = [row for key in keys for row in database.execute(query, [encoder, key])]
        return {key: np.frombuffer(vector, "<f4") for key, vector in rows}

    def add_embeddings(self, encoder: str, vectors: Mapping[str, Floats]) -> None:
        rows = [(encoder, key, vector.astype("<f4").tobytes()) for key, vector in vectors.items()]
        with self._transaction() as database:
            database.executemany("REPLACE INTO embeddings VALUES (?, ?, ?)", rows)

    def _prepare(self) -> None:
        with self._transaction() as database:
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                database.executescript(_SCHEMA)
            (application,) = database.execute("PRAGMA application_id").fetchone()
            (version,) = database.execute("PRAGMA user_version").fetchone()
        if application != _APPLICATION_ID:
            raise InputError(f"{self.path} is another program's database. Choose another -o.")
        if version > VERSION:
            raise InputError(
                f"{self.path} has version {version}, and this release reads up to version "
                f"{VERSION}. Upgrade textkin."
            )

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._turn, self._reporting(), self._database:
            yield self._database

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise TextkinError(
                f"Cannot use {self.path}: {error}. Check the file and the free space on its disk, "
                "or choose another -o."
            ) from error


@contextmanager
def _held_alone(path: Path) -> Iterator[None]:
    """SQLite's own exclusive mode would also shut out a backup that only reads."""
    place = path.with_name(f".{path.name}.lock")
    try:
        held = FileLock(place, mode=0o666, thread_local=False).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another textkin label is using {path}. Use its page, or choose another -o."
        ) from None
    with held:
        try:
            yield
        finally:
            with suppress(OSError):
                place.unlink()
