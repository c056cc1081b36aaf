"""One small class for each output format. Each writes an input batch with added columns."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from json.encoder import encode_basestring
from typing import Any, Protocol

from textkin.data.batches import Batch
from textkin.data.cells import guarded, json_of, texts_in
from textkin.data.display import printable, printable_json
from textkin.data.readers.json_records import JsonBatch

Added = Mapping[str, list[Any]]


@dataclass(frozen=True)
class Shape:
    """The columns of an output."""

    kept: dict[str, str]
    """Each input column, with its name in the output."""
    added: Mapping[str, Any]
    """Each added column, with a value of its type."""

    @property
    def names(self) -> list[str]:
        return [*self.kept.values(), *self.added]


class Sink(Protocol):
    def write(self, batch: Batch, added: Added) -> None: ...


def spare_name(name: str, taken: Sequence[str]) -> str:
    """A new name for an input column whose own belongs to an added one."""
    while name in taken:
        name = f"input_{name}"
    return name


class DelimitedSink:
    """CSV or TSV. It quotes by column, which is several times faster than the csv module."""

    def __init__(
        self, put: Callable[[str], None], shape: Shape, delimiter: str, *, guard: bool, tty: bool
    ) -> None:
        self._put, self._shape, self._delimiter = put, shape, delimiter
        self._guard, self._tty = guard, tty
        # Spreadsheets in many countries split a CSV file at semicolons.
        self._also = ";" if guard else delimiter
        self._write_columns([self._fields([name]) for name in shape.names])

    def write(self, batch: Batch, added: Added) -> None:
        kept = [self._fields(batch.strings(column)) for column in self._shape.kept]
        new = [_spelt(cells, lambda some: self._fields(texts_in(some))) for cells in added.values()]
        self._write_columns(kept + new)

    def _write_columns(self, columns: list[list[str]]) -> None:
        lines = map(self._delimiter.join, zip(*columns, strict=True))
        if len(columns) == 1:
            lines = map(lambda line: line or '""', lines)  # noqa: C417
        if text := "\n".join(lines):
            self._put((printable(text, keep_layout=True) if self._tty else text) + "\n")

    def _fields(self, cells: list[str]) -> list[str]:
        if self._guard:
            cells = guarded(cells)
        mark, also, whole = self._delimiter, self._also, "".join(cells)
        if not any(special in whole for special in (mark, also, '"', "\n", "\r")):
            return cells
        return [
            '"' + cell.replace('"', '""') + '"'
            if mark in cell or '"' in cell or "\n" in cell or "\r" in cell or also in cell
            else cell
            for cell in cells
        ]


class JsonLinesSink:
    """JSON Lines. A record that came as a line goes out as that line, with fields added."""

    def __init__(self, put: Callable[[str], None], shape: Shape, *, tty: bool) -> None:
        self._put, self._shape, self._tty = put, shape, tty

    def write(self, batch: Batch, added: Added) -> None:
        fields = [_fields(name, cells) for name, cells in added.items()]
        if isinstance(batch, JsonBatch):
            fields.insert(0, self._record_bodies(batch, list(added)))
        else:
            kept = self._shape.kept
            fields[:0] = [_fields(kept.get(c, c), batch.cells(c)) for c in batch.columns]
        rows = map(", ".join, zip(*fields, strict=True))
        # An empty record leaves a comma with nothing before it.
        text = "".join([f"{{{row.removeprefix(', ')}}}\n" for row in rows])
        self._put(printable_json(text) if self._tty else text)

    def _record_bodies(self, batch: JsonBatch, added: list[str]) -> list[str]:
        if batch.lines and batch.keys.isdisjoint(added):
            return [line[1:-1].strip() for line in batch.lines]
        taken = [*added, *batch.keys]
        keys = {key: json_of(spare_name(key, taken) if key in added else key) for key in batch.keys}
        return [
            ", ".join(f"{keys[key]}: {json_of(value)}" for key, value in record.items())
            for record in batch.records
        ]


def _fields(name: str, cells: list[Any]) -> list[str]:
    def spell(some: list[Any]) -> list[str]:
        return [encode_basestring(c) if type(c) is str else json_of(c) for c in some]

    return list(map(f"{json_of(name)}: ".__add__, _spelt(cells, spell)))


def _spelt(cells: list[Any], spell: Callable[[list[Any]], list[str]]) -> list[str]:
    """`spell(cells)`, in less time for a column of labels or of plain numbers."""
    kinds = set(map(type, cells))
    if kinds == {float} and math.isfinite(sum(cells)):
        return list(map(repr, cells))
    if not kinds <= {str, type(None)}:
        return spell(cells)
    distinct = list(set(cells))
    return list(map(dict(zip(distinct, spell(distinct), strict=True)).__getitem__, cells))
