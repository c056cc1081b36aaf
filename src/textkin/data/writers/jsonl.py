"""Writes JSON Lines. A record that came as a line goes out as that line, with fields added."""

from collections.abc import Iterator
from contextlib import contextmanager
from json.encoder import encode_basestring
from typing import Any

from textkin.data.batches import Batch
from textkin.data.cells import json_of
from textkin.data.display import printable_json
from textkin.data.readers.json_records import JsonBatch
from textkin.data.writers.base import Added, Output, WriteBatch, unused_name
from textkin.data.writers.columns import format_column
from textkin.kernels.packed import LF, Packed, join_rows


@contextmanager
def write_jsonl(output: Output) -> Iterator[WriteBatch]:
    def write(batch: Batch, added: Added) -> None:
        rows = max([len(batch), *map(len, added.values())])
        if isinstance(batch, JsonBatch):
            pieces, fields = _record_starts(batch, list(added)), [*added.items()]
        else:
            kept = [(output.kept.get(c, c), batch.cells(c)) for c in batch.columns]
            pieces, fields = [Packed.repeated("{", rows)], [*kept, *added.items()]
        for number, (name, cells) in enumerate(fields):
            key = f"{', ' if number else ''}{json_of(name)}: "
            pieces += [Packed.repeated(key, rows), format_column(cells, _json_values)]
        text = join_rows([*pieces, Packed.repeated("}", rows)], line_end=LF).data
        write_text(printable_json(str(text, "utf-8")).encode() if output.is_terminal else text)

    with output.open_text() as write_text:
        yield write


def _record_starts(batch: JsonBatch, added: list[str]) -> list[Packed]:
    """Each record up to where the added fields go."""
    comma = ", " if added else ""
    if batch.bodies and batch.keys.isdisjoint(added):
        return [Packed.repeated("{", len(batch)), batch.bodies, Packed.repeated(comma, len(batch))]
    bodies = _record_bodies(batch, added)
    return [Packed.of([f"{{{body}{comma}" if body else "{" for body in bodies])]


def _record_bodies(batch: JsonBatch, added: list[str]) -> list[str]:
    """Each record as JSON, without its braces."""
    if batch.lines and batch.keys.isdisjoint(added):
        return [line[1:-1].strip() for line in batch.lines]
    taken = [*added, *batch.keys]
    keys = {key: json_of(unused_name(key, taken) if key in added else key) for key in batch.keys}
    return [
        ", ".join(f"{keys[key]}: {json_of(value)}" for key, value in record.items())
        for record in batch.records
    ]


def _json_values(cells: list[Any]) -> list[str]:
    return [encode_basestring(cell) if type(cell) is str else json_of(cell) for cell in cells]
