"""Features by classes, and the product of rows with them: the inner loop of training and use."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textkin.kernels.arrays import Columns, Floats, Mask
from textkin.kernels.jit import inlined, kernel
from textkin.kernels.scratch import scratch
from textkin.kernels.simd import (
    LANES,
    LINE,
    RUN,
    add_scaled,
    load,
    load_run,
    prefetch,
    store,
    zeros,
    zeros_run,
)
from textkin.kernels.sparse import Sparse, entries, look_ahead, span
from textkin.kernels.steps import Step

Shorts = NDArray[np.uint16]

_LINES_AHEAD = 4  # Of a row. The processor fetches the rest of a longer one by itself.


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
        rows, lengths = np.flatnonzero(full), sizes.astype(np.uint16) * ~full
        begins, short = np.zeros(len(lengths), np.uint32), int(lengths.sum(dtype=np.int64))
        if short:
            np.cumsum(lengths[:-1], dtype=np.uint32, out=begins[1:])
            begins *= lengths > 0
        short = max(short, 1)  # Empty rows begin at 0, which must not mark a full one.
        size = short + width * len(rows)
        begins[rows] = np.arange(short, size, width, dtype=np.uint32)
        values = np.zeros(size + LANES, np.float32)
        return cls(begins, lengths, np.zeros(short, np.uint16), values, width)

    @classmethod
    def full(cls, height: int, width: int) -> "Weights":
        begins = np.arange(1, 1 + height * width, width, dtype=np.uint32)
        values = np.zeros(1 + height * width + LANES, np.float32)
        return cls(begins, np.zeros(height, np.uint16), np.zeros(1, np.uint16), values, width)

    @property
    def height(self) -> int:
        return len(self.begins)

    def scale_rows(self, scales: Floats) -> None:
        """In place."""
        _scale_rows(self, scales)

    def full_rows(self) -> Floats:
        """A view of the full rows, in the order of their features."""
        return self.values[len(self.classes) : -LANES].reshape(-1, self.width)


class Rows(NamedTuple):
    """Rows of terms, some of which also stand for a sum of further features: a word's grams."""

    terms: Sparse
    parts: Sparse  # Terms from `first_with_parts` on, by features from `first_part` on.
    first_with_parts: int
    first_part: int
    first_unknown: int  # A term from here on has only its parts.

    @classmethod
    def plain(cls, terms: Sparse) -> "Rows":
        return cls(terms, _NO_PARTS, 0, 0, terms.width)


class Listing(NamedTuple):
    """Features as places in a table of weights.

    Within a row's span, those with full rows are listed from the front, others from the back.
    """

    begins: Columns
    sizes: Shorts
    amounts: Floats

    @classmethod
    def with_room(cls, size: int) -> "Listing":
        return cls(scratch(size, np.uint32), scratch(size, np.uint16), scratch(size, np.float32))


_NO_PARTS = Sparse.one_hot(np.zeros(0, np.uint32), 0)


def padded(width: int) -> int:
    return -(-width // LANES) * LANES


def multiply(rows: Rows, weights: Weights) -> Floats:
    """Rows by classes."""
    scores, step = multiplying(rows, weights)
    step()
    return scores


def multiplying(rows: Rows, weights: Weights) -> tuple[Floats, Step]:
    height, width = rows.terms.height, weights.width
    scores = scratch(height * width + LANES, np.float32)
    # Room for any row. Only its two ends are ever touched, so its size costs nothing.
    listing = Listing.with_room(len(rows.terms.values) + len(rows.parts.values))
    return scores[:-LANES].reshape(height, width), partial(
        _multiply, rows, weights, listing, scores
    )


@inlined
def list_feature(
    feature: np.uint32, amount: float, weights: Weights, out: Listing, front: int, back: int
) -> tuple[int, int]:
    """Add to a row whose free room is `out[front:back]`, and return the room that is left."""
    begin = weights.begins[feature]
    prefetch(weights.values, begin)
    full = begin >= len(weights.classes)
    back -= not full
    place = np.uint64(front if full else back)
    out.begins[place], out.amounts[place] = begin, amount
    out.sizes[place] = weights.sizes[0 if full else feature]
    return front + full, back


@inlined
def sum_weights(
    listing: Listing, full: range, short: range, weights: Weights, scores: Floats, first: int
) -> None:
    """Write a listed row's scores from `scores[first]` on, and noise up to the lanes' end."""
    begins, amounts, values, lane = listing.begins, listing.amounts, weights.values, 0
    for item in short:
        prefetch(values, begins[item])
        prefetch(weights.classes, begins[item])
    if weights.width == 1:  # Whole lanes would fetch cache lines for nothing.
        total, lane = np.float32(0), LANES
        for item in full:
            total += amounts[item] * values[begins[item]]
        scores[first] = total
    while weights.width - lane > RUN - LANES:
        run = zeros_run()
        for item in full:
            run = add_scaled(run, amounts[item], load_run(values, begins[item] + lane))
        store(scores, first + lane, run)
        lane += RUN
    while lane < weights.width:
        # Three sums at once hide the latency of each addition, and share the loop.
        low = middle = high = zeros()
        if weights.width - lane > 2 * LANES:
            for item in full:
                begin = begins[item] + lane
                low = add_scaled(low, amounts[item], load(values, begin))
                middle = add_scaled(middle, amounts[item], load(values, begin + LANES))
                high = add_scaled(high, amounts[item], load(values, begin + 2 * LANES))
            store(scores, first + lane + LANES, middle)
            store(scores, first + lane + 2 * LANES, high)
            store(scores, first + lane, low)
            lane += 3 * LANES
        else:
            for item in full:
                low = add_scaled(low, amounts[item], load(values, begins[item] + lane))
            store(scores, first + lane, low)
            lane += LANES
    for item in short:
        for place in span(begins[item], begins[item] + listing.sizes[item]):
            scores[np.uint64(first + weights.classes[place])] += amounts[item] * values[place]


@kernel
def _multiply(rows: Rows, weights: Weights, listing: Listing, scores: Floats) -> None:
    terms, parts, room = rows.terms, rows.parts, len(listing.begins)
    last_feature, reach = np.uint32(max(len(weights.begins) - 1, 0)), weights.width - 1
    for row in range(len(terms.starts) - 1):
        front, back = 0, room
        for entry in entries(terms, row):
            term, amount = terms.columns[entry], terms.values[entry]
            prefetch(weights.begins, look_ahead(terms.columns, entry, 96))
            coming = weights.begins[min(look_ahead(terms.columns, entry, 32), last_feature)]
            prefetch(weights.values, coming)
            for line in range(1, _LINES_AHEAD if reach >= LINE else 0):
                prefetch(weights.values, coming + min(line * LINE, reach))
            if term < rows.first_unknown:
                front, back = list_feature(term, amount, weights, listing, front, back)
            owner = term - rows.first_with_parts
            if 0 <= owner < len(parts.starts) - 1:
                for part in entries(parts, owner):
                    feature = np.uint32(rows.first_part + parts.columns[part])
                    share = amount * parts.values[part]
                    front, back = list_feature(feature, share, weights, listing, front, back)
        sum_weights(listing, span(0, front), span(back, room), weights, scores, row * weights.width)


@kernel
def _scale_rows(weights: Weights, scales: Floats) -> None:
    for feature in range(len(scales)):
        begin = weights.begins[feature]
        size = weights.width if begin >= len(weights.classes) else weights.sizes[feature]
        for place in span(begin, begin + size):
            weights.values[place] *= scales[feature]
