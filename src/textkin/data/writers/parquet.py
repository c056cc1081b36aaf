"""Writes Parquet. Columns from Parquet keep their types; those from other formats are text."""

from collections.abc import Iterator, Sequence, Sized
from contextlib import contextmanager
from typing import Any, get_args, get_origin

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from textkin.data.batches import Batch, Table
from textkin.data.cells import encodable, texts_in
from textkin.data.exports.hugging_face import METADATA_KEY
from textkin.data.readers.parquet import ArrowBatch
from textkin.data.readers.regular_rows import PackedBatch
from textkin.data.writers.base import Added, Output, WriteBatch
from textkin.data.writers.columns import factorize
from textkin.kernels.arrays import Mask
from textkin.kernels.packed import Packed

_ROW_GROUP_BYTES = 32 << 20


@contextmanager
def write_parquet(output: Output) -> Iterator[WriteBatch]:
    kept = {column: _kept_type(column, output.tables) for column in output.kept}
    added = {name: _arrow_type(kind) for name, kind in output.added.items()}
    types = [*kept.values(), *added.values()]
    schema = pa.schema(zip(map(encodable, output.names), types, strict=True), _class_names(output))
    row_group: list[Any] = []

    def write(batch: Batch, values: Added) -> None:
        arrays = [_kept_array(batch, column, kind) for column, kind in kept.items()]
        arrays += [_added_array(values[name], kind) for name, kind in added.items()]
        row_group.append(pa.RecordBatch.from_arrays(arrays, schema=schema))
        if sum(rows.nbytes for rows in row_group) > _ROW_GROUP_BYTES:
            flush()

    def flush() -> None:
        if row_group:
            writer.write_table(pa.Table.from_batches(row_group))
        row_group.clear()

    with output.open_binary() as file, pq.ParquetWriter(file, schema) as writer:
        yield write
        flush()


def _class_names(output: Output) -> dict[bytes, bytes] | None:
    """Hugging Face's metadata, without which its labels are mere numbers."""
    schemas = [table.arrow_schema for table in output.tables]
    found = {(getattr(schema, "metadata", None) or {}).get(METADATA_KEY) for schema in schemas}
    return {METADATA_KEY: only} if len(found) == 1 and (only := found.pop()) else None


def _kept_type(column: str, tables: Sequence[Table]) -> Any:
    types = {
        pa.string() if t.arrow_schema is None else t.arrow_schema.types[t.columns.index(column)]
        for t in tables
        if column in t.columns
    }
    types.discard(pa.null() if len(types) > 1 else None)
    return types.pop() if len(types) == 1 else pa.string()


def _arrow_type(kind: type) -> Any:
    if get_origin(kind) is list:
        return pa.list_(_arrow_type(*get_args(kind)))
    return {bool: pa.bool_(), int: pa.int64(), float: pa.float64()}.get(kind, pa.string())


def _kept_array(batch: Batch, column: str, kind: Any) -> Any:
    if isinstance(batch, ArrowBatch) and column in batch.columns:
        array = batch.array(column)
        if array.type == kind:
            return array
    if isinstance(batch, PackedBatch) and column in batch.columns and pa.types.is_string(kind):
        return _string_array(batch.packed(column))
    return _array(batch.cells(column), kind)


def _added_array(cells: Any, kind: Any) -> Any:
    if isinstance(cells, np.ndarray):
        if pa.types.is_float64(kind):
            return _from_buffers(kind, len(cells), [None, np.ascontiguousarray(cells)])
        cells = cells.tolist()
    if not pa.types.is_string(kind):
        return _array(cells, kind)
    distinct, codes = factorize(cells)
    present = np.array([cell is not None for cell in distinct], bool)[codes]
    return _string_array(Packed.of(texts_in(distinct)).take(codes), present)


def _string_array(cells: Packed, present: Mask | None = None) -> Any:
    data, _, ends = cells.compact()
    bits = None if present is None else np.packbits(present, bitorder="little")
    return _from_buffers(pa.string(), len(ends), [bits, np.append(0, ends).astype(np.int32), data])


def _array(cells: list[Any], kind: Any) -> Any:
    """Built from buffers, because `pa.array` imports pandas wherever that is installed."""
    present = np.array([cell is not None for cell in cells], bool)
    if pa.types.is_string(kind):
        return _string_array(Packed.of(texts_in(cells)), present)
    buffers, children = [np.packbits(present, bitorder="little")], None
    if pa.types.is_list(kind):
        lists = [cell or () for cell in cells]
        buffers.append(_offsets(lists))
        children = [_array([item for items in lists for item in items], kind.value_type)]
    elif pa.types.is_boolean(kind):
        buffers.append(np.packbits(np.array(cells, bool), bitorder="little"))
    elif kind in (pa.int64(), pa.float64()):
        buffers.append(np.array([cell or 0 for cell in cells], str(kind)))
    else:
        return pa.nulls(len(cells), kind)  # A column that only another input has.
    return _from_buffers(kind, len(cells), buffers, children)


def _from_buffers(kind: Any, rows: int, buffers: list[Any], children: Any = None) -> Any:
    wrapped = [None if buffer is None else pa.py_buffer(buffer) for buffer in buffers]
    return pa.Array.from_buffers(kind, rows, wrapped, children=children)


def _offsets(items: Sequence[Sized]) -> Any:
    return np.cumsum([0, *map(len, items)]).astype(np.int32)
