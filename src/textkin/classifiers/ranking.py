"""Finds each row's likeliest classes.

Which classes they are cannot be predicted, so vector comparisons rule out most of them, and the
rest are sorted without a branch.
"""

from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Floats, Ints, Matrix, Offsets
from textkin.kernels.jit import inlined, kernel
from textkin.kernels.simd import (
    LANES,
    MASK,
    count_bits,
    exceeding,
    load,
    lowest_bit,
    maximum,
    store,
)
from textkin.kernels.sparse import span

# A key is one int64: a score's bits above `_LAST_CLASS - class`. Larger is likelier.
_LAST_CLASS = 2**31 - 1
_NO_KEY = -(2**63) + _LAST_CLASS
_NO_FLOOR = np.float32(-np.inf)
_ALL_LANES = np.uint64(2**LANES - 1)


class Room(NamedTuple):
    keys: Offsets
    maxima: Floats

    @classmethod
    def for_best(cls, count: int) -> "Room":
        return cls(np.empty(count, np.int64), np.empty(2 * LANES, np.float32))


@kernel
def rank_classes(
    scores: Floats,
    width: int,
    sigmoid: bool,
    room: Room,
    classes: Matrix[Ints],
    logits: Matrix[Floats],
    probabilities: Matrix[Floats],
    strength: Floats,
) -> None:
    """`scores` is flat, with `width` for each row."""
    size = classes.shape[1]
    for row in range(len(classes)):
        first, odds = row * width, 0.0
        mean = _sum(scores, first, width) / width
        _find_best(scores, first, width, room)
        for place in range(size):
            label = classes[row, place] = _LAST_CLASS - (room.keys[place] & _LAST_CLASS)
            logit = logits[row, place] = scores[np.uint64(first + label)]
            probabilities[row, place] = np.exp(-logit if sigmoid else logit - logits[row, 0])
            odds += probabilities[row, place]
        for place in range(size):
            if sigmoid:
                probabilities[row, place] = 1 / (1 + probabilities[row, place])
            else:
                probabilities[row, place] /= odds
                logits[row, place] -= mean
        strength[row] = logits[row, 0]


@inlined
def _sum(scores: Floats, first: int, width: int) -> float:
    """In four parts, so that no addition waits for the one before."""
    one = two = three = four = 0.0
    for label in range(first, first + width - 3, 4):
        one, two = one + scores[np.uint64(label)], two + scores[np.uint64(label + 1)]
        three, four = three + scores[np.uint64(label + 2)], four + scores[np.uint64(label + 3)]
    for label in span(first + width - width % 4, first + width):
        one += scores[label]
    return one + two + three + four


@inlined
def _find_best(scores: Floats, first: int, width: int, room: Room) -> None:
    for place in span(0, len(room.keys)):
        room.keys[place] = _NO_KEY
    floor = _NO_FLOOR
    if width >= 2 * LANES and len(room.keys) <= LANES:
        floor = _floor_of_best(scores, first, width, room.maxima)
    for start in range(0, width, MASK):
        end = min(start + MASK, width)
        bits = ~np.uint64(0) >> np.uint64(start + MASK - end)
        for lane in range(start, end if floor > _NO_FLOOR else start, LANES):
            inside = min(lane, width - LANES)  # The last load overlaps the one before.
            below = exceeding(load(scores, first + inside), floor) ^ _ALL_LANES
            bits &= ~(below >> np.uint64(lane - inside) << np.uint64(lane - start))
        while bits:
            label, bits = start + lowest_bit(bits), bits & bits - np.uint64(1)
            _insert(scores[np.uint64(first + label)], label, room.keys)


@inlined
def _floor_of_best(scores: Floats, first: int, width: int, maxima: Floats) -> np.float32:
    """A value that LANES of a row's scores exceed, and few more: one of the strides' maxima."""
    even, odd = load(scores, first), load(scores, first + LANES)
    for lane in range(first + 2 * LANES, first + width - 2 * LANES + 1, 2 * LANES):
        even, odd = maximum(even, load(scores, lane)), maximum(odd, load(scores, lane + LANES))
    store(maxima, 0, even)
    store(maxima, LANES, odd)
    floor = _NO_FLOOR
    for lane in range(2 * LANES):
        above = count_bits(exceeding(even, maxima[lane])) + count_bits(exceeding(odd, maxima[lane]))
        floor = max(floor, maxima[lane] if above >= LANES else _NO_FLOOR)
    return floor


@inlined
def _insert(score: np.float32, label: int, keys: Offsets) -> None:
    bits = np.int64(np.float32(score + np.float32(0)).view(np.int32))  # Adding 0 makes -0 into 0.
    key = (bits ^ bits >> 63 & 0x7FFFFFFF) << 32 | _LAST_CLASS - label  # Negatives sort backwards.
    for place in span(0, len(keys)):
        keys[place], key = max(keys[place], key), min(keys[place], key)
