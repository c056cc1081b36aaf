"""Features by classes, and the product of rows with them: the inner loop of training and use."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textkin.arrays import Columns, Floats, Mask, Offsets, offsets_of
from textkin.jit import inlined, kernel
from textkin.linear.lanes import LANES, add_scaled, load, store, zeros
from textkin.sparse import Sparse, entries

Shorts = NDArray[np.uint16]


class Weights(NamedTuple):
    """A common feature has a full row of weights. A rare one has weights for a few classes.

    `values` holds the short rows, then the full ones, then LANES spare values, because
    kernels read whole lanes and so run past the end of a row.
    """

    begins: Columns
    sizes: Shorts  # Of short rows only.
    classes: Shorts  # For each value of the short rows.
    values: Floats
    width: int

    @classmethod
    def zeros(cls, sizes: NDArray[np.integer], full: Mask, width: int) -> "Weights":
        """The caller fills in the classes of the short rows."""
        sizes = np.where(full, 0, sizes)
        starts = offsets_of(sizes)
        short, rows = int(starts[-1]), np.flatnonzero(full)
        begins = np.where(sizes > 0, starts[:-1], 0).astype(np.uint32)
        short = max(short, 1)  # Empty rows begin at 0, which must not mark a full one.
        begins[rows] = short + width * np.arange(len(rows))
        values = np.zeros(short + width * len(rows) + LANES, np.float32)
        return cls(begins, sizes.astype(np.uint16), np.zeros(short, np.uint16), values, width)

    @classmethod
    def full(cls, height: int, width: int) -> "Weights":
        return cls.zeros(np.zeros(height, np.int64), np.ones(height, np.bool_), width)

    @property
    def height(self) -> int:
        return len(self.begins)

    @property
    def is_consistent(self) -> bool:
        """Whether kernels will stay within bounds. Ask it of loaded weights."""
        begins, short = self.begins.astype(np.int64), len(self.classes)
        if self.sizes.shape != begins.shape or not 0 < short <= len(self.values) - LANES:
            return False
        fits = np.where(
            begins < short,
            begins + self.sizes <= short,
            begins + self.width + LANES <= len(self.values),
        )
        return bool(fits.all() and self.classes.max() < self.width)

    def full_rows(self) -> Floats:
        """A view of the full rows, in the order of their features."""
        return self.values[len(self.classes) : -LANES].reshape(-1, self.width)


class Rows(NamedTuple):
    """Rows of terms, some of which also stand for a sum of further features: a word's grams."""

    terms: Sparse
    parts: Sparse  # Terms from `first_with_parts` on, by features from `first_part` on.
    first_with_parts: int
    first_part: int
    first_stranger: int  # A term from here on has only its parts.

    @classmethod
    def plain(cls, terms: Sparse) -> "Rows":
        return cls(terms, _NO_PARTS, 0, 0, terms.width)


class Gathered(NamedTuple):
    """One row's features. Those with full rows fill these from the front, others from the back."""

    features: Columns
    begins: Columns
    amounts: Floats

    @classmethod
    def room_for(cls, rows: Rows) -> "Gathered":
        size = _most_features(rows) + 2
        return cls(np.empty(size, np.uint32), np.empty(size, np.uint32), np.empty(size, np.float32))


_NO_PARTS = Sparse.one_hot(np.zeros(0, np.uint32), 0)


def padded(width: int) -> int:
    return -(-width // LANES) * LANES


def multiply(rows: Rows, weights: Weights) -> Floats:
    """Rows by classes."""
    height, width = rows.terms.height, weights.width
    scores = np.empty(height * width + LANES, np.float32)
    _multiply(rows, weights, Gathered.room_for(rows), scores)
    return scores[:-LANES].reshape(height, width)


@inlined
def gather(rows: Rows, row: int, weights: Weights, out: Gathered) -> tuple[int, int]:
    """List a row's features in `out[:front]` and `out[back:]`, and return those two places."""
    front, back = 0, len(out.features)
    for entry in entries(rows.terms, row):
        term, amount = rows.terms.columns[entry], rows.terms.values[entry]
        if term < rows.first_stranger:
            front, back = _list(term, amount, weights, out, front, back)
        owner = term - rows.first_with_parts
        if 0 <= owner < len(rows.parts.starts) - 1:
            for part in entries(rows.parts, owner):
                feature = np.uint32(rows.first_part + rows.parts.columns[part])
                share = amount * rows.parts.values[part]
                front, back = _list(feature, share, weights, out, front, back)
    return front, back


@inlined
def _list(
    feature: np.uint32, amount: float, weights: Weights, out: Gathered, front: int, back: int
) -> tuple[int, int]:
    begin = weights.begins[feature]
    full = begin >= len(weights.classes)
    back -= not full
    place = np.uint64(front if full else back)
    out.features[place], out.begins[place], out.amounts[place] = feature, begin, amount
    return front + full, back


@inlined
def sum_weights(
    row: Gathered, front: int, back: int, weights: Weights, scores: Floats, first: int
) -> None:
    """Write a gathered row's scores from `scores[first]` on, and noise up to the lanes' end."""
    values, width, lane = weights.values, weights.width, 0
    while lane < width:
        # Three sums at once hide the latency of each addition, and share the loop.
        low = middle = high = zeros()
        if width - lane > 2 * LANES:
            for item in range(front):
                begin, amount = row.begins[item] + lane, row.amounts[item]
                low = add_scaled(low, amount, load(values, begin))
                middle = add_scaled(middle, amount, load(values, begin + LANES))
                high = add_scaled(high, amount, load(values, begin + 2 * LANES))
            store(scores, first + lane, low)
            store(scores, first + lane + LANES, middle)
            store(scores, first + lane + 2 * LANES, high)
            lane += 3 * LANES
        else:
            for item in range(front):
                low = add_scaled(low, row.amounts[item], load(values, row.begins[item] + lane))
            store(scores, first + lane, low)
            lane += LANES
    for item in range(np.uint64(back), np.uint64(len(row.features))):
        begin, amount = row.begins[item], row.amounts[item]
        for place in range(begin, begin + weights.sizes[row.features[item]]):
            scores[np.uint64(first + weights.classes[place])] += amount * values[place]


@kernel
def _multiply(rows: Rows, weights: Weights, gathered: Gathered, scores: Floats) -> None:
    for row in range(len(rows.terms.starts) - 1):
        front, back = gather(rows, row, weights, gathered)
        sum_weights(gathered, front, back, weights, scores, row * weights.width)


@kernel
def _most_features(rows: Rows) -> int:
    terms: Offsets = rows.terms.starts
    parts: Offsets = rows.parts.starts
    most_terms = most_parts = 0
    for row in range(len(terms) - 1):
        most_terms = max(most_terms, terms[row + 1] - terms[row])
    for row in range(len(parts) - 1):
        most_parts = max(most_parts, parts[row + 1] - parts[row])
    return most_terms + min(most_terms * most_parts, parts[len(parts) - 1])
