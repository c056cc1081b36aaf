"""Reads Parquet a few megabytes at a time."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from textkin.data import limits
from textkin.data.batches import Batch, ReadOptions, Table, column_names
from textkin.data.cells import texts_in
from textkin.data.readers.source import Source
from textkin.errors import InputError

if TYPE_CHECKING:
    from textkin.kernels.packed import Packed

_BATCH_BYTES = 4 << 20
_MAX_BATCH_ROWS = 16_384
_OFFSET_TYPES = {pa.string(): np.int32, pa.large_string(): np.int64}


class ArrowBatch(Batch):
    """Rows that become Python values only column by column, when asked for."""

    def __init__(self, arrow: Any, columns: list[str], name: str) -> None:
        self.arrow, self.columns, self._name = arrow, columns, name
        self.size = arrow.num_rows
        self._all_text = False

    def array(self, column: str) -> Any:
        return self.arrow.column(self.columns.index(column))

    def cells(self, column: str) -> list[Any]:
        if column not in self.columns:
            return [None] * self.size
        array = self.array(column)
        with _reading(self._name):
            if sys.platform == "win32" and pa.types.is_timestamp(array.type) and array.type.tz:
                return _zoned_times_as_text(array)
            finest = getattr(array.type, "unit", None) == "ns"
            if finest or pa.types.is_timestamp(array.type) or pa.types.is_time(array.type):
                array = array.cast(pa.string())  # Python's own types would drop nanoseconds.
            elif pa.types.is_float32(array.type):
                array = array.cast(pa.string()).cast(pa.float64())  # 0.1, not 0.10000000149.
            try:
                cells: list[Any] = array.to_pylist()
            except (ValueError, OverflowError):  # Nanoseconds, or a year past 9999.
                cells = array.cast(_with_times_as_text(array.type)).to_pylist()
        return cells

    def strings(self, column: str) -> list[str]:
        cells = self.cells(column)
        return cells if self._is_all_text(column) else texts_in(cells)

    def packed(self, column: str) -> "Packed":
        """A column of strings is given as Arrow holds it, with the missing ones empty."""
        from textkin.kernels.packed import Packed

        if not self._is_text(column):
            return super().packed(column)
        array = self.array(column)
        with _reading(self._name):
            array.validate(full=True)  # Parquet's reader does not check UTF-8.
        _, offset_buffer, data = array.buffers()
        offsets = np.frombuffer(offset_buffer, _OFFSET_TYPES[array.type])
        offsets = offsets[array.offset :][: len(array) + 1].astype(np.int64)
        return Packed(np.frombuffer(data or b"", np.uint8), offsets[:-1], offsets[1:])

    def texts(self, column: str) -> Sequence[str]:
        from textkin.kernels.packed import PackedTexts

        if self._is_all_text(column):
            return PackedTexts(self.packed(column))
        return self.strings(column)

    def _is_all_text(self, column: str) -> bool:
        return self._is_text(column) and not self.array(column).null_count

    def _is_text(self, column: str) -> bool:
        return column in self.columns and self.array(column).type in _OFFSET_TYPES


def _with_times_as_text(kind: Any) -> Any:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_with_times_as_text(field.type)) for field in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.large_list(_with_times_as_text(kind.value_type))
    return pa.string() if pa.types.is_temporal(kind) else kind


def _zoned_times_as_text(array: Any) -> list[str | None]:
    """What a cast to strings gives, but by Python's time zones. Arrow may find none on Windows."""
    import pyarrow.compute as pc

    clock, zones = array.cast(pa.timestamp(array.type.unit)), ["Z"] * len(array)
    if array.type.tz != "UTC":
        moments = array.cast(pa.timestamp("us", array.type.tz), safe=False).to_pylist()
        offsets = [moment and moment.utcoffset() for moment in moments]
        clock = pc.add(clock, pa.array(offsets, pa.duration("s")))
        zones = [moment and f"{moment:%z}"[:5] for moment in moments]
    texts = clock.cast(pa.string()).to_pylist()
    return [text and text + zone for text, zone in zip(texts, zones, strict=True)]


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        cause = " ".join(str(error).split())[:120]
        raise InputError(
            f"{name} is damaged or is not Parquet ({cause}). Export it again."
        ) from error


def read_parquet(source: Source, options: ReadOptions) -> Table:
    held = None if source.rereadable and not source.compressed else source.whole()

    @contextmanager
    def opened() -> Iterator[Any]:
        with (
            _reading(source.name),
            pa.OSFile(str(source.path)) if held is None else pa.BufferReader(held) as file,
        ):
            # Without a buffer size, a whole row group is read at once.
            yield pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)

    def read() -> Iterator[Batch]:
        with opened() as file:
            for arrow in file.iter_batches(_batch_rows(file, source.name), use_threads=False):
                yield ArrowBatch(arrow, columns, source.name)

    with opened() as file:
        schema, rows = file.schema_arrow, file.metadata.num_rows
        limits.check_columns(len(schema), source.name)
        columns = column_names(schema.names)
    return Table(source.name, "parquet", columns, read, row_count=rows, arrow_schema=schema)


def _batch_rows(file: Any, name: str) -> int:
    """Repeated values are stored once, so the first rows are weighed as well as the metadata."""
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    row_bytes = [group.total_byte_size / max(group.num_rows, 1) for group in groups]
    limits.check_document(
        int(max(row_bytes, default=0)) // 4, name
    )  # Four bytes a character at most.
    if (first := next(file.iter_batches(8, use_threads=False), None)) is not None:
        row_bytes.append(first.get_total_buffer_size() / max(first.num_rows, 1))
    return max(1, min(_MAX_BATCH_ROWS, int(_BATCH_BYTES / max([1, *row_bytes]))))
