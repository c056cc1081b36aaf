"""Writes Parquet. Columns from Parquet keep their types; those from other formats are text."""

from collections.abc import Iterator, Sequence, Sized
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from textkin.data.batches import Batch, Table
from textkin.data.cells import encodable, texts_in
from textkin.data.readers.parquet import ArrowBatch
from textkin.data.writers.sinks import Added, Shape

_ROW_GROUP_BYTES = 32 << 20


@contextmanager
def parquet_sink(path: Path, shape: Shape, tables: Sequence[Table]) -> Iterator["ParquetSink"]:
    types = [_kept_type(column, tables) for column in shape.kept]
    types += map(_type_of, shape.added.values())
    schema = pa.schema(zip(map(encodable, shape.names), types, strict=True))
    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        sink = ParquetSink(writer, shape)
        yield sink
        sink.flush()


def _kept_type(column: str, tables: Sequence[Table]) -> Any:
    types = {
        pa.string() if t.arrow_schema is None else t.arrow_schema.types[t.columns.index(column)]
        for t in tables
        if column in t.columns
    }
    types.discard(pa.null() if len(types) > 1 else None)
    return types.pop() if len(types) == 1 else pa.string()


def _type_of(example: Any) -> Any:
    if isinstance(example, list | tuple):
        return pa.list_(_type_of(example[0] if example else ""))
    return {bool: pa.bool_(), int: pa.int64(), float: pa.float64()}.get(type(example), pa.string())


class ParquetSink:
    def __init__(self, writer: Any, shape: Shape) -> None:
        self._writer, self._shape = writer, shape
        self._waiting: list[Any] = []

    def write(self, batch: Batch, added: Added) -> None:
        schema, arrays = self._writer.schema, []
        for column, kind in zip(self._shape.kept, schema.types, strict=False):
            arrays.append(_kept_array(batch, column, kind))
        arrays += [_array(cells, schema.field(name).type) for name, cells in added.items()]
        self._waiting.append(pa.RecordBatch.from_arrays(arrays, schema=schema))
        if sum(rows.nbytes for rows in self._waiting) > _ROW_GROUP_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._waiting:
            self._writer.write_table(pa.Table.from_batches(self._waiting))
        self._waiting = []


def _kept_array(batch: Batch, column: str, kind: Any) -> Any:
    if isinstance(batch, ArrowBatch) and column in batch.columns:
        array = batch.array(column)
        if array.type == kind:
            return array
    return _array(batch.cells(column), kind)


def _array(cells: list[Any], kind: Any) -> Any:
    """Built from buffers, because `pa.array` imports pandas wherever that is installed."""
    present = np.array([cell is not None for cell in cells], bool)
    buffers, children = [np.packbits(present, bitorder="little")], None
    if pa.types.is_string(kind):
        encoded = [text.encode(errors="backslashreplace") for text in texts_in(cells)]
        buffers += [_offsets(encoded), np.frombuffer(b"".join(encoded), np.uint8)]
    elif pa.types.is_list(kind):
        lists = [cell or () for cell in cells]
        buffers.append(_offsets(lists))
        children = [_array([item for items in lists for item in items], kind.value_type)]
    elif pa.types.is_boolean(kind):
        buffers.append(np.packbits(np.array(cells, bool), bitorder="little"))
    elif kind in (pa.int64(), pa.float64()):
        buffers.append(np.array([cell or 0 for cell in cells], str(kind)))
    else:
        return pa.nulls(len(cells), kind)  # A column that only another input has.
    return pa.Array.from_buffers(
        kind, len(cells), list(map(pa.py_buffer, buffers)), children=children
    )


def _offsets(items: Sequence[Sized]) -> Any:
    return np.cumsum([0, *map(len, items)]).astype(np.int32)
