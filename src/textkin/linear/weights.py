"""Features by classes, and the product of rows with them: the inner loop of training and use."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textkin.kernels.arrays import Columns, Floats, Mask, Offsets
from textkin.kernels.jit import inlined, kernel
from textkin.kernels.scratch import scratch
from textkin.kernels.simd import (
    LANES,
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
    waiting = scratch(len(rows.terms.values), np.int64)
    step = partial(_multiply, rows, weights, listing, waiting, scores)
    return scores[:-LANES].reshape(height, width), step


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
def _multiply(
    rows: Rows, weights: Weights, listing: Listing, waiting: Offsets, scores: Floats
) -> None:
    """Most terms have a full row and no parts, and take a tight loop. The others are `waiting`."""
    terms, parts, room = rows.terms, rows.parts, len(listing.begins)
    last_feature, first_full = np.uint32(max(len(weights.begins) - 1, 0)), len(weights.classes)
    owners = np.uint64(len(parts.starts) - 1)
    for row in range(len(terms.starts) - 1):
        front, back, others = 0, room, np.uint64(0)
        for entry in entries(terms, row):
            prefetch(weights.begins, look_ahead(terms.columns, entry, 64))
            term, place = terms.columns[entry], np.uint64(front)
            begin = listing.begins[place] = weights.begins[min(term, last_feature)]
            prefetch(weights.values, begin)
            listing.amounts[place], waiting[others] = terms.values[entry], entry
            has_parts = np.uint64(term - rows.first_with_parts) < owners
            is_usual = (begin >= first_full) & (not has_parts)
            front, others = front + is_usual, others + np.uint64(not is_usual)
        for other in span(0, others):
            term, amount = terms.columns[waiting[other]], terms.values[waiting[other]]
            if term < rows.first_unknown:
                front, back = list_feature(term, amount, weights, listing, front, back)
            owner = term - rows.first_with_parts
            if np.uint64(owner) < owners:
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
