"""Keeps a query's k nearest documents in a heap whose root is the farthest of them."""

import numpy as np

from textkin.arrays import Floats, Ints, Offsets
from textkin.jit import inlined
from textkin.simd import LANES, count_bits, exceeding, load, maximum, store

# A neighbour is one int64: its similarity's bits above `_LAST_ROW - row`. Larger is nearer.
_LAST_ROW = 2**31 - 1
NO_NEIGHBOR = _LAST_ROW + 1

_RUN = 64  # Sums tested at once against the threshold.
SPARE = 2 * _RUN  # The room that `keep_largest` needs after the sums.


@inlined
def offer(heap: Offsets, similarity: np.float32, row: int | np.int64) -> None:
    key = np.int64(np.float32(similarity).view(np.int32)) << 32 | _LAST_ROW - row
    if key > heap[0]:
        _replace_least(heap, len(heap), key)


@inlined
def keep_largest(sums: Floats, first_row: int, size: int, heap: Offsets) -> None:
    for place in range(size, size + SPARE):
        sums[place] = 0
    threshold = _similarity(heap[0])
    if threshold == 0 and len(heap) < _RUN:
        threshold = _first_threshold(sums, size, len(heap))
    for run in range(0, size, _RUN):
        bits = _above(sums, run, threshold)
        while bits:
            below = bits - np.uint64(1)
            place, bits = run + count_bits(below & ~bits), bits & below
            offer(heap, sums[place], first_row + place)
        threshold = max(threshold, _similarity(heap[0]))


@inlined
def _first_threshold(sums: Floats, size: int, k: int) -> np.float32:
    """A value that at least `k` sums exceed, or 0: found among the maxima of `_RUN` strides."""
    maxima, threshold = size + _RUN, np.float32(0)
    for run in range(0, size, _RUN):
        for lane in range(0, _RUN, LANES):
            store(sums, maxima + lane, maximum(load(sums, maxima + lane), load(sums, run + lane)))
    for place in range(maxima, maxima + _RUN):
        enough = count_bits(_above(sums, maxima, sums[place])) >= k
        threshold = max(threshold, sums[place] * np.float32(enough))
    return threshold


@inlined
def _above(sums: Floats, first: int, threshold: np.float32) -> np.uint64:
    """A bit for each of a run's sums: a branch on each would be mispredicted."""
    bits = np.uint64(0)
    for lane in range(0, _RUN, LANES):
        bits |= exceeding(load(sums, first + lane), threshold) << np.uint64(lane)
    return bits


@inlined
def empty_heap(heap: Offsets, rows: Ints, similarities: Floats) -> None:
    """Nearest first."""
    for place in range(len(heap) - 1, -1, -1):
        rows[place], similarities[place] = _LAST_ROW - (heap[0] & 0xFFFFFFFF), _similarity(heap[0])
        _replace_least(heap, place, heap[place])


@inlined
def _replace_least(heap: Offsets, size: int, key: int | np.int64) -> None:
    parent, child = 0, 1
    while child < size:
        if child + 1 < size:
            child += heap[child + 1] < heap[child]
        if heap[child] >= key:
            break
        heap[parent] = heap[child]
        parent, child = child, 2 * child + 1
    heap[parent] = key


@inlined
def _similarity(key: int) -> np.float32:
    return np.int32(key >> 32).view(np.float32)
