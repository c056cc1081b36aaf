"""The table and the model that a session keeps beside its store."""

import warnings
from collections.abc import Mapping
from hashlib import file_digest
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from textkin.data.writers.output import write_rows
from textkin.labeling.store import Store
from textkin.model.model import Model
from textkin.model.storage.lock import locked
from textkin.model.storage.paths import examples_path


class Paths(NamedTuple):
    table: Path
    store: Path
    model: Path

    @classmethod
    def of(cls, table: Path) -> "Paths":
        """
        >>> [path.name for path in Paths.of(Path("may.v2.csv.gz"))]
        ['may.v2.csv.gz', 'may.v2.db', 'may.v2.kin']
        """
        plain = table.with_suffix("") if table.suffix.lower() == ".gz" else table
        return cls(table, plain.with_suffix(".db"), plain.with_suffix(".kin"))


class Outputs:
    """The store has the checksum of what was last written, so that no one else's work is lost."""

    def __init__(self, paths: Paths, store: Store, id_column: str = "id") -> None:
        self.paths, self._store, self._id_column = paths, store, id_column

    def write_table(self, columns: Mapping[str, list[Any]]) -> None:
        path = self.paths.table
        if path.exists() and not self._is_own(path):
            stem, dot, suffixes = path.name.partition(".")
            names = (path.with_name(f"{stem}-edited-{n}{dot}{suffixes}") for n in count(1))
            kept = path.rename(next(name for name in names if not name.exists()))
            warnings.warn(
                f"{path} was changed by another program, so that version is kept as {kept}. "
                "To change a label for good, use the page's history.",
                stacklevel=2,
            )
        write_rows(path, with_id_column(columns, self._id_column))
        self._record(path)

    @property
    def has_own_model(self) -> bool:
        return self._is_own(self.paths.model)

    def write_model(self, model: Model) -> None:
        path = self.paths.model
        with locked(path):
            if self.has_own_model:  # Saving would set aside each label that was since taken back.
                examples_path(path).unlink(missing_ok=True)
            model.save(path)
            self._record(path)

    def _is_own(self, path: Path) -> bool:
        return path.is_file() and _checksum(path) == self._store.get(f"checksum of {path.suffix}")

    def _record(self, path: Path) -> None:
        self._store.put(f"checksum of {path.suffix}", _checksum(path))


def with_id_column(columns: Mapping[str, list[Any]], name: str) -> dict[str, list[Any]]:
    """The column `id` under this name, or left out if no row has one."""
    rest = {column: cells for column, cells in columns.items() if column != "id"}
    return {name: columns["id"], **rest} if any(columns["id"]) else rest


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
