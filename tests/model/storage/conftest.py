import csv
import json
import warnings
from itertools import count
from pathlib import Path

import pytest

import textkin
from textkin.cli import run


class Library:
    """Changes saved models as a program would. A row is (text, label) or (text, label, id)."""

    def train(self, path, *parts):
        texts, labels, ids = self._columns([row for part in parts for row in part])
        self.save(textkin.train(texts, labels, ids=ids, method="nb"), path)

    def update(self, path, rows=(), remove=(), output=None):
        self.save(textkin.load(path).update(*self._columns(rows), remove), output or path)

    def calibrate(self, path, rows, output=None):
        texts, labels, ids = self._columns(rows)
        self.save(textkin.load(path).calibrate(texts, labels, ids=ids), output or path)

    def save(self, model, path):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The old ")
            model.save(path)

    def _columns(self, rows):
        ids = [row[2] if len(row) > 2 else None for row in rows]
        return [row[0] for row in rows], [row[1] for row in rows], ids if any(ids) else None


class Commands:
    """The same, through the command line."""

    def __init__(self, folder):
        self._names = (folder / f"{number}.csv" for number in count())

    def train(self, path, *parts):
        self._run("train", *map(self._file, parts), "-o", path, "--method", "nb")

    def update(self, path, rows=(), remove=(), output=None):
        flags = [f"--remove={name}" for name in remove]
        self._run("update", path, *[self._file(rows)] * bool(rows), *flags, "-o", output or path)

    def calibrate(self, path, rows, output=None):
        self._run("calibrate", path, self._file(rows), "-o", output or path)

    def _file(self, rows):
        path, width = next(self._names), max(map(len, rows), default=2)
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label", "id")[:width], *rows])
        return path

    def _run(self, *arguments):
        if run(list(map(str, arguments))):
            raise textkin.TextkinError("The command failed.")


@pytest.fixture
def front_ends(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return {"library": Library(), "commands": Commands(tmp_path_factory.mktemp("data"))}


@pytest.fixture(params=["library", "commands"])
def user(request, front_ends):
    """Someone in an empty folder, who works in Python or on the command line."""
    return front_ends[request.param]


@pytest.fixture
def rows(tiny_rows):
    return list(zip(*tiny_rows, strict=True))


@pytest.fixture(scope="session")
def set_aside():
    """The texts and labels in the files that match a pattern."""

    def read(pattern="*.jsonl"):
        files = sorted(Path().glob(pattern))
        lines = [line for file in files for line in file.read_bytes().splitlines()]
        return [(row["text"], row["label"]) for row in map(json.loads, lines)]

    return read
