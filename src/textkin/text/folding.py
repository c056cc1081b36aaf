"""Folds many texts into one buffer for the tokeniser, as `letters.fold` would fold each."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Bytes, Offsets, offsets_of
from textkin.kernels.jit import kernel
from textkin.kernels.packed import Packed, PackedTexts, copy_some, sizes_of
from textkin.kernels.simd import BLOCK, bytes_between, copy_block, lowest_bit
from textkin.text.letters import decode_character, fold

PADDING = b" " * BLOCK
"""Follows the last text, so that kernels can look ahead without a bounds test."""

_WORTH_A_TABLE = 20_000  # Characters. Making it takes some milliseconds.
# Code points, by the highest byte. Beyond the last lie little but rare Han characters.
_TABLE_SIZES = {0xDF: 0x800, 0xEF: 0x10000, 0xFF: 0x20000}
_MOST_GROWTH = 3  # A Hangul syllable becomes three letters.
_SPACE, _LEFT_OUT = ord(" "), -1


class _Table(NamedTuple):
    """What each code point becomes by itself."""

    folded: Bytes
    starts: Offsets
    first_class: Bytes  # Combining classes, by which Unicode sorts neighbouring marks.
    last_class: Bytes


def fold_all(texts: Sequence[str], tokenizer: int) -> Packed:
    """A space follows each text.

    >>> fold_all(["Plain", "Straße"], 2).strings()
    ['Plain', 'strasse']
    """
    if isinstance(texts, PackedTexts):
        if sizes_of(texts).sum() > _WORTH_A_TABLE:
            return fold_by_table(texts.packed, texts, tokenizer)
        texts = list(texts)
    others = np.flatnonzero(~np.frombuffer(bytes(map(str.isascii, texts)), np.bool_)).tolist()
    if any(size > _WORTH_A_TABLE for size in accumulate(len(texts[row]) for row in others)):
        encoded = [text.encode("utf-8", "replace") for text in texts]
        return fold_by_table(_spans(b" ".join(encoded), encoded), texts, tokenizer)
    return _fold_each(texts, others, tokenizer)


def _fold_each(texts: Sequence[str], rows: Iterable[int], tokenizer: int) -> Packed:
    """The texts besides `rows` are ASCII. As Latin-1, a byte a character, all encode at once."""
    pieces = list(texts)
    for row in rows:
        pieces[row] = fold(pieces[row], tokenizer).decode("latin-1")
    return _spans(bytearray(" ".join([*pieces, PADDING.decode()]), "latin-1"), pieces)


def _spans(joined: bytes | bytearray, pieces: Sequence[str | bytes]) -> Packed:
    begins = offsets_of(sizes_of(pieces) + 1)
    return Packed(np.frombuffer(joined, np.uint8), begins[:-1], begins[1:] - 1)


def fold_by_table(encoded: Packed, texts: Sequence[str], tokenizer: int) -> Packed:
    """`texts` are what was `encoded`. Those that the table cannot fold are left to Python."""
    rows, size = len(texts), int((encoded.ends - encoded.begins).sum())
    data = np.empty(_MOST_GROWTH * size + rows + len(PADDING), np.uint8)
    begins, ends = np.empty(rows, np.int64), np.empty(rows, np.int64)
    highest = encoded.data.max(initial=0)
    table = _table(tokenizer, min(n for byte, n in _TABLE_SIZES.items() if highest <= byte))
    filled = _fold(encoded.for_kernel(), table, Packed(data, begins, ends))
    data = data[: filled + len(PADDING)]
    data[filled:] = _SPACE
    if len(left_out := np.flatnonzero(ends == _LEFT_OUT)):
        rest = _fold_each([texts[int(row)] for row in left_out], range(len(left_out)), tokenizer)
        begins[left_out], ends[left_out] = rest.begins + len(data), rest.ends + len(data)
        data = np.concatenate([data, rest.data])
    return Packed(data, begins, ends)


@cache
def _table(tokenizer: int, size: int) -> _Table:
    points = np.zeros((size, 2), "<u4")  # A NUL follows each, and so shows where it ends.
    points[:, 0] = np.arange(size)
    points[0, 0] = points[0xD800:0xE000, 0] = _SPACE  # Neither NUL nor surrogates are looked up.
    spaced = points.tobytes().decode("utf-32-le")
    folded = np.frombuffer(fold(spaced, tokenizer) + PADDING, np.uint8)
    parts = np.frombuffer(unicodedata.normalize("NFKD", spaced).encode("utf-32-le"), "<u4")
    ends = np.flatnonzero(parts == 0)
    first_class, last_class = (
        np.fromiter(map(unicodedata.combining, parts[places].tobytes().decode("utf-32-le")), "u1")
        for places in (np.r_[0, ends[:-1] + 1], ends - 1)
    )
    return _Table(folded, np.r_[0, np.flatnonzero(folded == 0) + 1], first_class, last_class)


@kernel
def _fold(texts: Packed, table: _Table, out: Packed) -> int:
    """Leaves out a text with marks to sort, or with a character that the table cannot fold."""
    data, filled = texts.data, 0
    for row in range(len(texts.begins)):
        place, end, last_class = texts.begins[row], texts.ends[row], 0
        out.begins[row] = filled
        while place < end:
            if data[np.uint64(place)] < 0x80:
                copy_some(data, place, end, out.data, filled)
                size = min(lowest_bit(bytes_between(out.data, filled, 0x80, 0xFF)), end - place)
                place, filled, last_class = place + size, filled + size, 0
                continue
            point, after = decode_character(data, place)
            if point >= len(table.first_class):
                break
            start = table.starts[np.uint64(point)]
            size = table.starts[np.uint64(point + 1)] - start - 1
            is_unsorted = 0 < table.first_class[np.uint64(point)] < last_class
            if is_unsorted or size > _MOST_GROWTH * (after - place):
                break
            copy_block(table.folded, start, out.data, filled)
            place, filled, last_class = after, filled + size, table.last_class[np.uint64(point)]
        out.ends[row], out.data[filled] = filled if place == end else _LEFT_OUT, _SPACE
        filled += 1
    return filled
