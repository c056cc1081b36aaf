"""Cuts well-formed delimited rows into cells at the speed of a kernel.

It stops at the first row that needs judgement, and leaves that to `row_parser.py`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from textkin.data.batches import Batch
from textkin.data.cells import unguarded
from textkin.data.readers.dialects import NO_DELIMITER, Dialect
from textkin.data.readers.source import MAX_BLOCK_LINES
from textkin.kernels.arrays import Bytes, Mask, Offsets
from textkin.kernels.jit import kernel
from textkin.kernels.packed import CR, LF, NO_BYTE, Packed, PackedTexts, byte_set

_GUARD = byte_set("'")


class PackedBatch(Batch):
    """Rows of text whose cells become strings only column by column, when asked for."""

    def __init__(self, packed: dict[str, Packed], size: int) -> None:
        self.columns, self.size, self._packed = list(packed), size, packed
        self._all_text = False

    def cells(self, column: str) -> list[Any]:
        return self.strings(column) if column in self._packed else [None] * self.size

    def strings(self, column: str) -> list[str]:
        return self.packed(column).strings()

    def packed(self, column: str) -> Packed:
        return self._packed.get(column) or Packed.repeated("", self.size)

    def texts(self, column: str) -> Sequence[str]:
        return PackedTexts(self.packed(column))


class RegularRows(NamedTuple):
    batches: list[Batch]
    lines: int
    rest: str


def split_regular_rows(
    text: str, dialect: Dialect, columns: list[str], *, multiline: bool, guarded: bool
) -> RegularRows:
    """The rows that start `text`, for as long as each has every cell and no stray quote."""
    lone = dialect.delimiter == NO_DELIMITER and NO_DELIMITER not in text
    if dialect.escape or dialect.padded or not (lone or dialect.delimiter.isascii()):
        return RegularRows([], 0, text)
    try:
        data = np.frombuffer(text.encode(), np.uint8)
    except UnicodeEncodeError:  # UTF-7 can hold half a surrogate pair.
        return RegularRows([], 0, text)
    delimiter = NO_BYTE if lone else ord(dialect.delimiter)
    quote = ord(dialect.quote) if dialect.quote else NO_BYTE
    ends_cell = byte_set("\r\n" if lone else "\r\n" + dialect.delimiter)
    batches: list[Batch] = []
    width, lines, rows = len(columns), 0, MAX_BLOCK_LINES
    while rows == MAX_BLOCK_LINES:
        cells = np.empty(len(data), np.uint8)
        offsets = np.empty(min(MAX_BLOCK_LINES, len(data) // width + 1) * width + 1, np.int64)
        rows, used, spanned = _split(
            data, delimiter, quote, ends_cell, width, multiline, cells, offsets
        )
        data, lines, offsets = data[used:], lines + spanned, offsets[: rows * width + 1]
        cells = cells[: offsets[-1]]
        packed = [
            Packed(cells, offsets[column:-1:width], offsets[column + 1 :: width])
            for column in range(width)
        ]
        if guarded and "'" in text:
            packed = [column.edited(_GUARD, unguarded) for column in packed]
        batches.append(PackedBatch(dict(zip(columns, packed, strict=True)), rows))
    return RegularRows(batches, lines, str(data.data, "utf-8"))


@kernel
def _split(
    data: Bytes,
    delimiter: int,
    quote: int,
    ends_cell: Mask,
    width: int,
    multiline: bool,
    cells: Bytes,
    offsets: Offsets,
) -> tuple[int, int, int]:
    """Copy the cells end to end, unquoted. Returns the rows, and the bytes and lines they took."""
    rows = used = lines = size = offsets[0] = 0
    last = len(data) - 1
    if last < 0 or (data[last] != LF and data[last] != CR):  # The loops below stop at a line end.
        return rows, used, lines
    while (rows + 1) * width < len(offsets):
        place, breaks = used, 0
        for column in range(width):
            if place > last:
                return rows, used, lines
            byte = data[np.uint64(place)]
            if byte == quote:
                while True:
                    place += 1
                    if place >= last:
                        return rows, used, lines
                    byte = data[np.uint64(place)]
                    if byte == quote:
                        place += 1
                        byte = data[np.uint64(place)]
                        if byte != quote:
                            break
                    elif byte <= CR:
                        breaks += byte == LF or (byte == CR and data[place + 1] != LF)
                    cells[np.uint64(size)] = byte
                    size += 1
            else:
                while not ends_cell[byte]:
                    cells[np.uint64(size)] = byte
                    size, place = size + 1, place + 1
                    byte = data[np.uint64(place)]
            if not (byte == delimiter if column < width - 1 else byte in (LF, CR)):
                return rows, used, lines
            place += 1 + (byte == CR and place < last and data[place + 1] == LF)
            offsets[np.uint64(rows * width + column + 1)] = size
        if size == offsets[rows * width] or (breaks and not multiline):
            break
        rows, used, lines = rows + 1, place, lines + breaks + 1
    return rows, used, lines
