"""Reads JSON and JSON Lines. A nested object's fields are columns such as `fields.summary`."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

from textkin.data import limits
from textkin.data.batches import Batch, ReadOptions, Table, column_names
from textkin.data.readers import source as sources
from textkin.data.readers.source import Source, line_blocks
from textkin.errors import InputError

if TYPE_CHECKING:
    from textkin.kernels.packed import Packed

Record = dict[str, Any]

# Decimal keeps 1.10 apart from 1.1.
decoder = json.JSONDecoder(parse_float=Decimal, strict=False)
_SPACE = re.compile(r"\s*")
_BATCH_ROWS = 5_000


class JsonBatch(Batch):
    """Records as the file gave them, and where it has one a line, the lines themselves."""

    bodies: "Packed | None" = None
    """The lines without their braces, if a kernel has found them. No record is then empty."""

    def __init__(self, records: list[Record], lines: list[str] | None, name: str) -> None:
        self.records, self.lines = records, lines
        self.size = len(records)
        self._all_text = False
        self._flat = records
        if dict in set(map(type, chain.from_iterable(map(dict.values, records)))):
            self._flat = [dict(_flattened(record, "", 1, name)) for record in records]
        self.columns = list(dict.fromkeys(chain.from_iterable(self._flat)))
        limits.check_columns(len(self.columns), name)

    @cached_property
    def keys(self) -> set[str]:
        return set(chain.from_iterable(self.records))

    def cells(self, column: str) -> list[Any]:
        return [record.get(column) for record in self._flat]


def _flattened(record: Record, prefix: str, depth: int, name: str) -> Iterator[tuple[str, Any]]:
    if depth > limits.MAX_NESTING:
        raise limits.too_deep(name)
    clashing = {key.partition(".")[0] for key in record if "." in key}
    for key, value in record.items():
        if type(value) is dict and value and key not in clashing:
            yield from _flattened(value, f"{prefix}{key}.", depth + 1, name)
        else:
            yield prefix + key, value


def is_json_line(line: str) -> bool:
    try:
        return isinstance(decoder.decode(line), dict)
    except (ValueError, ArithmeticError, RecursionError):
        return False


def read_json_lines(source: Source, options: ReadOptions) -> Table:
    def read() -> Iterator[Batch]:
        number = 1
        for passage in source.passages():
            scanned = []
            if not options.labelled and len(passage) > sources.KERNEL_CHARACTERS:
                from textkin.data.readers.regular_records import scan_regular_records

                scanned = scan_regular_records(passage, source.name)
            for batch, lines in scanned:
                yield batch
                number += lines
            for block in () if scanned else line_blocks(passage):
                yield parse_lines(block, number, source.name)
                number += len(block)

    first = next(filter(len, read()), None)
    return Table(source.name, "jsonl", first.columns if first else [], read, source.notes)


def parse_lines(block: list[str], first: int, name: str) -> JsonBatch:
    """`first` is the number of the block's first line."""
    lines = [line for line in map(str.strip, block) if line]
    try:
        parsed = list(map(decoder.raw_decode, lines))
        whole = [end for _, end in parsed] == list(map(len, lines))
    except (ValueError, ArithmeticError, RecursionError):
        whole = False
    if not whole:
        _raise_at_bad_line(block, first, name)
    values = [value for value, _ in parsed]
    if set(map(type, values)) == {dict}:
        return JsonBatch(values, lines, name)
    return JsonBatch([_as_record(value, name) for value in values], None, name)


def _raise_at_bad_line(lines: list[str], first: int, name: str) -> None:
    for number, line in enumerate(lines, first):
        if len(_values(line, name, number)) > 1:
            raise InputError(f"{name}, line {number:,}: several records. Give each its own line.")
    raise InputError(f"{name} is not valid JSON Lines after line {first:,}.")


def read_json(source: Source, options: ReadOptions) -> Table:
    pieces, size = [], 0
    for text in source.text():
        pieces.append(text)
        size += len(text)
        if size > limits.MAX_JSON_CHARACTERS:
            raise InputError(
                f"{source.name} is over {limits.MAX_JSON_CHARACTERS:,} characters, the limit for "
                "one JSON document. Save it as JSON Lines, which has none."
            )
    values = _values("".join(pieces), source.name, 1)
    rows = _rows_in(values[0], source.name) if len(values) == 1 else values
    records = [_as_record(row, source.name) for row in rows]
    batches = [
        JsonBatch(records[start : start + _BATCH_ROWS], None, source.name)
        for start in range(0, len(records), _BATCH_ROWS)
    ]
    columns = list(dict.fromkeys(column for batch in batches for column in batch.columns))
    limits.check_columns(len(columns), source.name)
    return Table(
        source.name, "json", columns, lambda: iter(batches), source.notes, row_count=len(records)
    )


def _values(text: str, name: str, first_line: int) -> list[Any]:
    """The JSON values that follow one another in `text`."""
    values, end = [], 0
    try:
        while (space := _SPACE.match(text, end)) and space.end() < len(text):
            value, end = decoder.raw_decode(text, space.end())
            values.append(value)
    except RecursionError:
        raise limits.too_deep(name) from None
    except (ValueError, ArithmeticError) as error:
        line = first_line + text.rstrip().count("\n", 0, getattr(error, "pos", 0))
        cause = getattr(error, "msg", "a number is too large")
        raise InputError(
            f"{name}, line {line:,}: not valid JSON ({cause}). Mend the line, or use --format."
        ) from None
    return values


def _rows_in(document: Any, name: str) -> list[Any]:
    """The rows of a list, of an object that wraps one, or of an object of columns."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if isinstance(document.get("text"), str):
        return [document]
    parts = list(document.values())
    if isinstance(header := document.get("columns"), list) and _is_list_of(
        document.get("data"), list
    ):
        columns = column_names([str(column) for column in header])
        if all(len(row) == len(columns) for row in document["data"]):
            return [dict(zip(columns, row, strict=True)) for row in document["data"]]
    wrapped = [key for key, part in document.items() if _is_list_of(part, dict)]
    if len(wrapped) > 1:
        raise InputError(f"{name} holds several lists of records {wrapped}. Save one on its own.")
    if wrapped:
        return list(document[wrapped[0]])
    if _is_list_of(parts, list) and len(set(map(len, parts))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    if _is_list_of(parts, dict):
        if all(key.isdigit() for part in parts for key in part):
            keys = dict.fromkeys(chain.from_iterable(parts))
            return [{column: part.get(key) for column, part in document.items()} for key in keys]
        return [{"key" if "id" in row else "id": key, **row} for key, row in document.items()]
    return [document]


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and set(map(type, value)) == {kind}


def _as_record(row: Any, name: str) -> Record:
    if isinstance(row, dict):
        return row
    if isinstance(row, list):
        limits.check_columns(len(row), name)
        return {f"column_{position}": cell for position, cell in enumerate(row, 1)}
    return {"text": row}
