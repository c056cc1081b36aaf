"""Turns a column of answers into text without formatting each cell."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain, count
from typing import Any

import numpy as np

from textkin.kernels.arrays import Doubles, Offsets
from textkin.kernels.packed import Packed

FormatCells = Callable[[list[Any]], list[str]]

_FEW_ROWS = 500  # Formatting these one by one is quicker than setting up a short cut.


def format_column(cells: Sequence[Any] | Doubles, format_cells: FormatCells) -> Packed:
    """`format_cells(cells)`, but faster for labels and for probabilities."""
    if isinstance(cells, np.ndarray):
        if len(cells) > _FEW_ROWS:
            return _format_probabilities(cells, format_cells)
        return Packed.of(format_cells(cells.tolist()))
    distinct, codes = factorize(cells)
    return Packed.of(format_cells(distinct)).take(codes)


def factorize(cells: Sequence[Any]) -> tuple[list[Any], Offsets]:
    """Some values, and each cell's place among them. Labels and lists of them come only once."""
    try:
        distinct, codes = _numbered(cells)
        if _are_alike_if_equal(distinct, cells):
            return distinct, codes
    except TypeError:
        if set(map(type, cells)) <= {list, type(None)} and _are_labels(
            set(map(type, chain.from_iterable(filter(None, cells))))
        ):
            distinct, codes = _numbered([None if c is None else tuple(c) for c in cells])
            return [None if cell is None else list(cell) for cell in distinct], codes
    return list(cells), np.arange(len(cells))


def _numbered(cells: Sequence[Any]) -> tuple[list[Any], Offsets]:
    numbers: dict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(numbers.__getitem__, cells), np.int64, len(cells))
    return list(numbers), codes


def _are_alike_if_equal(distinct: list[Any], cells: Sequence[Any]) -> bool:
    return set(map(type, distinct)) <= {str, type(None)} or _are_labels(set(map(type, cells)))


def _are_labels(kinds: set[type]) -> bool:
    """1, 1.0 and True are equal, but are not written alike."""
    return kinds - {str, type(None)} in (set(), {int}, {bool})


def _format_probabilities(values: Doubles, format_cells: FormatCells) -> Packed:
    """Those with up to six decimals are looked up, three digits at a time."""
    heads, tails, head_sizes, tail_sizes = _digit_tables()
    usual = (values >= 1e-4) & (values <= 1)  # Python writes smaller ones with an exponent.
    millionths = np.rint(np.where(usual, values, 1) * 1e6).astype(np.int64)
    head = millionths // 1000
    tail = millionths - 1000 * head
    begins = np.arange(0, 8 * len(values), 8)
    sizes = np.maximum(head_sizes[head], tail_sizes[tail])
    packed = Packed((heads[head] | tails[tail]).view(np.uint8), begins, begins + sizes)
    others = np.flatnonzero(millionths / 1e6 != values)
    return packed.replaced(others, format_cells(values[others].tolist()))


@cache
def _digit_tables() -> tuple[Any, Any, Offsets, Offsets]:
    """The two parts of `0.123456` as eight bytes each, and where each ends without its zeros."""
    heads = [f"{number / 1000:.3f}" for number in range(1001)]
    tails = [f"\0\0\0\0\0{number:03}" for number in range(1000)]
    head_sizes = np.array([max(3, len(head.rstrip("0"))) for head in heads])
    tail_sizes = np.array([len(tail.rstrip("0\0")) for tail in tails])
    words = np.array([*heads, *tails], "S8").view(np.uint64)
    return words[: len(heads)], words[len(heads) :], head_sizes, tail_sizes
