"""Writes JSON Lines. A record that came as a line goes out as that line, with fields added."""

from collections.abc import Iterator
from contextlib import contextmanager
from json.encoder import encode_basestring
from typing import Any

from textkin.data.batches import Batch
from textkin.data.cells import json_of
from textkin.data.display import printable_json
from textkin.data.readers.json_records import JsonBatch
from textkin.data.writers.base import Added, Output, WriteBatch, format_column, unused_name


@contextmanager
def write_jsonl(output: Output) -> Iterator[WriteBatch]:
    def write(batch: Batch, added: Added) -> None:
        if isinstance(batch, JsonBatch):
            fields = [_record_bodies(batch, list(added))]
        else:
            fields = [_fields(output.kept.get(c, c), batch.cells(c)) for c in batch.columns]
        fields += [_fields(name, cells) for name, cells in added.items()]
        rows = map(", ".join, zip(*fields, strict=True))
        # An empty record leaves a comma with nothing before it.
        text = "".join([f"{{{row.removeprefix(', ')}}}\n" for row in rows])
        write_text(printable_json(text) if output.is_terminal else text)

    with output.open_text() as write_text:
        yield write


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


def _fields(name: str, cells: list[Any]) -> list[str]:
    return list(map(f"{json_of(name)}: ".__add__, format_column(cells, _json_values)))


def _json_values(cells: list[Any]) -> list[str]:
    return [encode_basestring(cell) if type(cell) is str else json_of(cell) for cell in cells]
