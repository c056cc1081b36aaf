"""A column of texts as spans of one UTF-8 buffer, so that its cells need not become objects."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from textkin.kernels.arrays import Bytes, Mask, Matrix, Offsets, offsets_of
from textkin.kernels.jit import kernel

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
        offsets = offsets_of(np.fromiter(map(len, pieces), np.int64, len(pieces)))
        return cls(np.frombuffer(data, np.uint8), offsets[:-1], offsets[1:])

    @classmethod
    def repeated(cls, text: str, rows: int) -> "Packed":
        data = np.frombuffer(text.encode(errors="backslashreplace"), np.uint8)
        return cls(data, np.zeros(rows, np.int64), np.full(rows, len(data), np.int64))

    def take(self, rows: Offsets | slice) -> "Packed":
        return Packed(self.data, self.begins[rows], self.ends[rows])

    def for_kernel(self) -> "Packed":
        """In one form, since Numba compiles anew for read-only arrays and for strided ones."""
        data = self.data.view()
        data.flags.writeable = False
        return Packed(data, np.ascontiguousarray(self.begins), np.ascontiguousarray(self.ends))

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


def sizes_of(texts: Sequence[str]) -> Offsets:
    """In characters, or in bytes where those are what is at hand."""
    if isinstance(texts, PackedTexts):
        return texts.packed.ends - texts.packed.begins
    return np.fromiter(map(len, texts), np.int64, len(texts))


def byte_set(characters: str) -> Mask:
    """For each of the 256 bytes, whether it is one of these ASCII characters."""
    members = np.zeros(256, np.bool_)
    members[list(characters.encode("ascii"))] = True
    return members


_NO_QUOTING = np.zeros(0, np.bool_)


def join_rows(
    columns: Sequence[Packed],
    delimiter: int = NO_BYTE,
    line_end: int = NO_BYTE,
    quoted_for: Mask = _NO_QUOTING,
) -> Bytes:
    """Row after row. A cell that holds a byte of the set `quoted_for` is quoted as in CSV."""
    buffers = {id(column.data): column.data for column in columns}
    shifts = dict(zip(buffers, np.cumsum([0, *map(len, buffers.values())]), strict=False))
    begins, ends = np.empty((2, len(columns), len(columns[0].begins)), np.int64)
    for number, column in enumerate(columns):
        np.add(column.begins, shifts[id(column.data)], out=begins[number])
        np.add(column.ends, shifts[id(column.data)], out=ends[number])
    size = int(ends.sum() - begins.sum())
    out = np.empty(size * (2 if len(quoted_for) else 1) + 3 * begins.size, np.uint8)
    data = np.concatenate([*buffers.values()]) if len(buffers) > 1 else columns[0].data.view()
    data.flags.writeable = False  # As some buffers are, for which Numba would compile again.
    return out[: _join(data, begins, ends, delimiter, line_end, quoted_for, out)]


@kernel
def _join(
    data: Bytes,
    begins: Matrix[Offsets],
    ends: Matrix[Offsets],
    delimiter: int,
    line_end: int,
    quoted_for: Mask,
    out: Bytes,
) -> int:
    width, size = len(begins), 0
    for row in range(begins.shape[1]):
        for column in range(width):
            begin, end = begins[column, row], ends[column, row]
            is_quoted = False
            if len(quoted_for):
                is_quoted = width == 1 and begin == end  # A blank line would not be read as a row.
                for place in range(begin, end):
                    byte = out[np.uint64(size + place - begin)] = data[np.uint64(place)]
                    if quoted_for[byte]:
                        is_quoted = True
                        break
            else:
                for step in range(end - begin):
                    out[np.uint64(size + step)] = data[np.uint64(begin + step)]
            if is_quoted:
                out[size] = QUOTE
                size += 1
                for place in range(begin, end):
                    byte = out[np.uint64(size)] = data[np.uint64(place)]
                    size += 1
                    if byte == QUOTE:
                        out[np.uint64(size)] = QUOTE
                        size += 1
                out[size] = QUOTE
                size += 1
            else:
                size += end - begin
            mark = delimiter if column < width - 1 else line_end
            if mark != NO_BYTE:
                out[np.uint64(size)] = mark
                size += 1
    return size
