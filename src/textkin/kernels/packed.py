"""A column of texts as spans of one UTF-8 buffer, so that its cells need not become objects."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from textkin.kernels.arrays import Bytes, Mask, Matrix, Offsets, offsets_of
from textkin.kernels.jit import inlined, kernel
from textkin.kernels.simd import BLOCK, bytes_between, copy_block, lowest_bit

NO_BYTE = -1
QUOTE, CR, LF = b'"\r\n'


class Packed(NamedTuple):
    """Spans may come in any order and may repeat, and columns may share a buffer."""

    data: Bytes
    begins: Offsets
    ends: Offsets

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Packed":
        """Half a surrogate pair, which JSON can hold and UTF-8 cannot, is spelt as JSON does."""
        pieces: Sequence[str | bytes]
        if (whole := "".join(texts)).isascii():
            pieces, data = texts, whole.encode()
        else:
            pieces = encoded = [text.encode(errors="backslashreplace") for text in texts]
            data = b"".join(encoded)
        offsets = offsets_of(sizes_of(pieces))
        return cls(np.frombuffer(data, np.uint8), offsets[:-1], offsets[1:])

    @classmethod
    def repeated(cls, text: str, rows: int) -> "Packed":
        data = np.frombuffer(text.encode(errors="backslashreplace"), np.uint8)
        return cls(data, np.zeros(rows, np.int64), np.full(rows, len(data), np.int64))

    def take(self, rows: Offsets | slice) -> "Packed":
        return Packed(self.data, self.begins[rows], self.ends[rows])

    def for_kernel(self) -> "Packed":
        """In one form, since Numba compiles anew for strided arrays."""
        begins, ends = np.ascontiguousarray(self.begins), np.ascontiguousarray(self.ends)
        return Packed(_read_only(self.data), begins, ends)

    def strings(self) -> list[str]:
        texts = str(join_rows([self], line_end=0).data, "utf-8").split("\0")
        texts.pop()
        if len(texts) == len(self.begins):
            return texts
        spans = zip(self.begins.tolist(), self.ends.tolist(), strict=True)  # Some hold a NUL.
        return [str(self.data[begin:end].data, "utf-8") for begin, end in spans]

    def replaced(self, rows: Offsets, texts: Sequence[str]) -> "Packed":
        if not len(rows):
            return self
        new, begins, ends = Packed.of(texts), self.begins.copy(), self.ends.copy()
        begins[rows], ends[rows] = new.begins + len(self.data), new.ends + len(self.data)
        return Packed(np.concatenate([self.data, new.data]), begins, ends)

    def edited(self, starts: Mask, edit: Callable[[list[str]], list[str]]) -> "Packed":
        """Apply `edit` to the cells whose first byte is in the set `starts`."""
        if not len(self.data):
            return self
        rows = np.flatnonzero(starts.take(self.data.take(self.begins, mode="clip")))
        if not len(rows):
            return self
        cells = self.take(rows).strings()
        if (edited := edit(cells)) == cells:
            return self
        # A buffer that many columns share must not be copied for each of them.
        is_shared = 2 * (self.ends - self.begins).sum() < len(self.data)
        return (self.compact() if is_shared else self).replaced(rows, edited)

    def compact(self) -> "Packed":
        """The cells end to end in a buffer of their own."""
        offsets = offsets_of(self.ends - self.begins)
        return Packed(join_rows([self]), offsets[:-1], offsets[1:])


class PackedTexts(Sequence[str]):
    """Texts of valid UTF-8 that become strings only if they are asked for."""

    def __init__(self, packed: Packed) -> None:
        self.packed = packed

    def __len__(self) -> int:
        return len(self.packed.begins)

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            return PackedTexts(self.packed.take(row))
        data, begins, ends = self.packed
        return str(data[begins[row] : ends[row]].data, "utf-8")

    def __iter__(self) -> Iterator[str]:
        return iter(self.packed.strings())


def joined_texts(parts: Sequence[Sequence[str]]) -> Sequence[str]:
    """End to end, and still packed if all were."""
    packed = [part.packed for part in parts if isinstance(part, PackedTexts)]
    if len(parts) == 1:
        return parts[0]
    if len(packed) < len(parts):
        return list(chain.from_iterable(parts))
    offsets = offsets_of(np.concatenate([part.ends - part.begins for part in packed]))
    data = np.concatenate([join_rows([part]) for part in packed])
    return PackedTexts(Packed(data, offsets[:-1], offsets[1:]))


def sizes_of(texts: Sequence[str | bytes]) -> Offsets:
    """In characters, or in bytes where those are what is at hand."""
    if isinstance(texts, PackedTexts):
        return texts.packed.ends - texts.packed.begins
    return np.fromiter(map(len, texts), np.int64, len(texts))


def byte_set(characters: str) -> Mask:
    """For each of the 256 bytes, whether it is one of these ASCII characters."""
    members = np.zeros(256, np.bool_)
    members[list(characters.encode("ascii"))] = True
    return members


def join_rows(
    columns: Sequence[Packed],
    delimiter: int = NO_BYTE,
    line_end: int = NO_BYTE,
    quoted_for: str = "",
) -> Bytes:
    """Row after row. A cell with one of the ASCII characters `quoted_for` is quoted as in CSV."""
    buffers = {id(column.data): column.data for column in columns}
    shifts = dict(zip(buffers, np.cumsum([0, *map(len, buffers.values())]), strict=False))
    begins, ends = np.empty((2, len(columns), len(columns[0].begins)), np.int64)
    for number, column in enumerate(columns):
        np.add(column.begins, shifts[id(column.data)], out=begins[number])
        np.add(column.ends, shifts[id(column.data)], out=ends[number])
    size = int(ends.sum() - begins.sum())
    out = np.empty(size * (2 if quoted_for else 1) + 3 * begins.size + BLOCK, np.uint8)
    data = np.concatenate([*buffers.values()]) if len(buffers) > 1 else columns[0].data
    marks = np.frombuffer(quoted_for.encode("ascii"), np.uint8)
    return out[: _join(_read_only(data), begins, ends, delimiter, line_end, marks, out)]


def _read_only(data: Bytes) -> Bytes:
    """As some buffers are, for which Numba would compile again."""
    view = data.view()
    view.flags.writeable = False
    return view


@kernel
def _join(
    data: Bytes,
    begins: Matrix[Offsets],
    ends: Matrix[Offsets],
    delimiter: int,
    line_end: int,
    quoted_for: Bytes,
    out: Bytes,
) -> int:
    width, size = len(begins), 0
    for row in range(begins.shape[1]):
        for column in range(width):
            begin, end = begins[column, row], ends[column, row]
            is_quoted = _copy_cell(data, begin, end, quoted_for, out, size)
            # A blank line would not be read as a row.
            if is_quoted or (len(quoted_for) and width == 1 and begin == end):
                size = _copy_quoted(data, begin, end, out, size)
            else:
                size += end - begin
            mark = delimiter if column < width - 1 else line_end
            if mark != NO_BYTE:
                out[np.uint64(size)] = mark
                size += 1
    return size


@inlined
def _copy_cell(data: Bytes, begin: int, end: int, marks: Bytes, out: Bytes, size: int) -> bool:
    """Stops, and says so, if the cell holds one of the `marks`."""
    for place in range(begin, end, BLOCK):
        target, found = size + place - begin, np.uint64(0)
        copy_some(data, place, end, out, target)
        for mark in marks:
            found |= bytes_between(out, target, mark, mark)
        if lowest_bit(found) < min(end - place, BLOCK):
            return True
    return False


@inlined
def _copy_quoted(data: Bytes, place: int, end: int, out: Bytes, size: int) -> int:
    out[size] = QUOTE
    size += 1
    while place < end:
        copy_some(data, place, end, out, size)
        plain = min(lowest_bit(bytes_between(out, size, QUOTE, QUOTE)), end - place)
        place, size = place + plain, size + plain
        if plain < BLOCK and place < end:
            out[np.uint64(size + 1)] = QUOTE
            place, size = place + 1, size + 2
    out[size] = QUOTE
    return size + 1


@inlined
def copy_some(data: Bytes, place: int, end: int, out: Bytes, target: int) -> None:
    """Up to a BLOCK of `data[place:end]`. Noise may fill the rest of that block of `out`."""
    if place + BLOCK <= len(data):
        copy_block(data, place, out, target)
    else:
        for step in range(end - place):
            out[np.uint64(target + step)] = data[np.uint64(place + step)]
