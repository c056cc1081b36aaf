"""Keeps a query's k nearest documents in a heap whose root is the farthest of them.

A heap fills from its leaves, where a key needs no sifting. Its last cell counts the free places.
"""

import numpy as np

from textkin.kernels.arrays import Floats, Ints, Offsets
from textkin.kernels.jit import inlined
from textkin.kernels.simd import (
    RUN,
    count_bits,
    exceeding,
    load_run,
    lowest_bit,
    maximum,
    store,
    zeros_run,
)
from textkin.kernels.sparse import span

# A neighbour is one int64: its similarity's bits above `_LAST_ROW - row`. Larger is nearer.
_LAST_ROW = 2**31 - 1
_NO_NEIGHBOR = _LAST_ROW + 1

SPARE = 2 * RUN  # The room that `keep_largest` needs after the sums.


def empty_heaps(count: int, k: int) -> Offsets:
    heaps = np.full((count, k + 1), _NO_NEIGHBOR, np.int64)
    heaps[:, -1] = k
    return heaps


def unpack(heaps: Offsets, rows: Ints, similarities: Floats) -> None:
    """Nearest first."""
    heaps.sort()
    halves = heaps.astype("<i8", copy=False).view("<i4")  # The count sorts first, and is skipped.
    np.subtract(_LAST_ROW, halves[:, -2:1:-2], out=rows)
    similarities[:] = halves[:, :1:-2].view("<f4")


@inlined
def offer(heap: Offsets, similarity: np.float32, row: int | np.int64) -> None:
    key = np.int64(np.float32(similarity).view(np.int32)) << 32 | _LAST_ROW - row
    if key <= heap[0]:
        return
    size = len(heap) - 1
    parent = heap[size] = max(heap[size] - 1, 0)
    while 2 * parent + 1 < size:
        child = 2 * parent + 1
        if child + 1 < size:
            child += heap[np.uint64(child + 1)] < heap[np.uint64(child)]
        if heap[np.uint64(child)] >= key:
            break
        heap[np.uint64(parent)], parent = heap[np.uint64(child)], child
    heap[np.uint64(parent)] = key


@inlined
def keep_largest(sums: Floats, first_row: int, size: int, heap: Offsets) -> None:
    for place in span(size, size + SPARE):
        sums[place] = 0
    threshold = _similarity(heap[0])
    if threshold == 0 and len(heap) <= RUN:
        threshold = _first_threshold(sums, size, len(heap) - 1)
    for run in range(0, size, RUN):
        bits = exceeding(load_run(sums, run), threshold)
        while bits:
            place, bits = run + lowest_bit(bits), bits & bits - np.uint64(1)
            offer(heap, sums[np.uint64(place)], first_row + place)
            threshold = max(threshold, _similarity(heap[0]))


@inlined
def _first_threshold(sums: Floats, size: int, k: int) -> np.float32:
    """A value that at least `k` sums exceed, or 0: found among the maxima of `RUN` strides."""
    largest, threshold = zeros_run(), np.float32(0)
    for run in range(0, size, RUN):
        largest = maximum(largest, load_run(sums, run))
    store(sums, size + RUN, largest)
    for place in span(size + RUN, size + 2 * RUN):
        enough = count_bits(exceeding(largest, sums[place])) >= k
        threshold = max(threshold, sums[place] * np.float32(enough))
    return threshold


@inlined
def _similarity(key: int) -> np.float32:
    return np.int32(key >> 32).view(np.float32)
