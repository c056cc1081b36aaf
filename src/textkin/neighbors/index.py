"""Exact top-k search by dot product, over an inverted index."""

from typing import NamedTuple

import numpy as np

from textkin.arrays import Floats, Ints, Offsets, offsets_of
from textkin.errors import InputError
from textkin.jit import inlined, kernel
from textkin.sparse import Sparse, blank, entries
from textkin.threads import run_ranges

_FULL_SHARE = 0.1  # Past this share of documents, a vector loop over all beats a scatter.
_TASK = 256  # Queries in a thread's task.
_GROUP = 16  # Queries that share each reading of the full rows.
_BLOCK = 16384  # Documents summed at a time, so that a query's sums stay in cache. A power of 2.
_TILE = 512  # Documents whose part of the full rows stays in cache for a whole group.
_RUN = 64  # Sums tested at once against the threshold.

# A neighbour is one int64: its similarity's bits above `_LAST_ROW - row`. Larger is nearer.
_LAST_ROW = 2**31 - 1
_NO_NEIGHBOR = _LAST_ROW + 1


class Neighbors(NamedTuple):
    """Each query's neighbours, nearest first, padded with row -1 and similarity 0."""

    rows: Ints
    similarities: Floats

    def nearest(self, k: int) -> "Neighbors":
        """What a search for only `k` would have found."""
        if k >= self.rows.shape[1]:
            return self
        return Neighbors(self.rows[:, :k].copy(), self.similarities[:, :k].copy())


class Index(NamedTuple):
    """Terms by documents. A common term's row is stored in full, zeros included.

    >>> index = Index.build(Sparse.of([[1, 0], [3, 4], [0, 1]]).unit_rows())
    >>> index.search(Sparse.of([[1, 0]]), k=3).rows
    array([[ 0,  1, -1]], dtype=int32)
    """

    postings: Sparse

    @classmethod
    def build(cls, documents: Sparse) -> "Index":
        """From rows of length 1, which make the dot product a cosine."""
        postings = documents.transpose()
        lengths = postings.lengths
        lengths[lengths > _FULL_SHARE * postings.width] = postings.width
        filled = blank(offsets_of(lengths), postings.width)
        _fill_rows(postings, filled)
        return cls(filled)

    def search(self, queries: Sparse, k: int, n_jobs: int | None = None) -> Neighbors:
        """The `k` nearest documents with a positive similarity; ties go to the earlier one."""
        postings, count = self.postings, queries.height
        if queries.width != postings.height:
            raise InputError(
                f"The queries have {queries.width} columns and the index has {postings.height}. "
                "Vectorise both in the same way."
            )
        if k < 1:
            raise InputError(f"Cannot search for {k} neighbours. Ask for 1 or more.")
        found = Neighbors(np.empty((count, k), np.int32), np.empty((count, k), np.float32))

        def search_range(first: int, last: int) -> None:
            size, group = queries.starts[last] - queries.starts[first], min(last - first, _GROUP)
            plan = _Plan(
                np.empty(size, np.int64),
                np.empty(size, np.int64),
                np.empty(size, np.float32),
                np.empty((group, 3), np.int64),
            )
            sums = np.empty((group, min(postings.width, _BLOCK)), np.float32)
            _search(
                postings, queries, first, last, plan, sums, np.empty((group, k), np.int64), found
            )

        if count <= _TASK:
            search_range(0, count)
        else:
            run_ranges(search_range, count, _TASK, n_jobs)
        return found


class _Plan(NamedTuple):
    """The terms of a group of queries. Each query has its full rows first, then its short ones."""

    cursors: Offsets
    ends: Offsets
    weights: Floats
    bounds: Offsets  # For each query: its first term, its first short one, and its end.


@kernel
def _fill_rows(postings: Sparse, out: Sparse) -> None:
    for term in range(len(postings.starts) - 1):
        place = out.starts[term]
        is_full = out.starts[term + 1] - place == out.width
        for document in range(out.width if is_full else 0):
            out.columns[place + document] = document
            out.values[place + document] = 0
        for entry in entries(postings, term):
            target = out.starts[term] + postings.columns[entry] if is_full else place
            out.columns[target] = postings.columns[entry]
            out.values[target] = postings.values[entry]
            place += 1


@kernel
def _search(
    postings: Sparse,
    queries: Sparse,
    first: int,
    last: int,
    plan: _Plan,
    sums: Floats,
    heaps: Offsets,
    found: Neighbors,
) -> None:
    for leader in range(first, last, _GROUP):
        group = min(_GROUP, last - leader)
        for slot in range(group):
            _plan_query(postings, queries, leader, slot, plan)
            for place in range(heaps.shape[1]):
                heaps[slot, place] = _NO_NEIGHBOR
        for block in range(0, postings.width, _BLOCK):
            size = min(_BLOCK, postings.width - block)
            for tile in range(0, size, _TILE):
                for slot in range(group):
                    end = min(tile + _TILE, size)
                    _sum_full_rows(postings.values, plan, slot, block, tile, end, sums[slot])
            for slot in range(group):
                _add_short_rows(postings, plan, slot, block + size, sums[slot])
                _keep_largest(sums[slot], block, size, heaps[slot])
        for slot in range(group):
            _empty_heap(heaps[slot], found, leader + slot)


@inlined
def _plan_query(postings: Sparse, queries: Sparse, leader: int, slot: int, plan: _Plan) -> None:
    front = plan.bounds[slot, 0] = queries.starts[leader + slot] - queries.starts[leader]
    back = plan.bounds[slot, 2] = queries.starts[leader + slot + 1] - queries.starts[leader]
    for entry in entries(queries, leader + slot):
        term = np.int64(queries.columns[entry])
        start, end = postings.starts[term], postings.starts[term + 1]
        if end - start == postings.width:
            place = front
            front += 1
        else:
            back -= 1
            place = back
        plan.cursors[place] = start
        plan.ends[place] = end
        plan.weights[place] = queries.values[entry]
    plan.bounds[slot, 1] = front


@inlined
def _sum_full_rows(
    values: Floats, plan: _Plan, slot: int, block: int, tile: int, end: int, sums: Floats
) -> None:
    for place in range(np.uint64(tile), np.uint64(end)):
        sums[place] = 0
    stop = plan.bounds[slot, 1]
    for term in range(plan.bounds[slot, 0], stop, 4):  # Four rows for each store of the sums.
        row0, weight0 = _full_row(plan, term, stop, block)
        row1, weight1 = _full_row(plan, term + 1, stop, block)
        row2, weight2 = _full_row(plan, term + 2, stop, block)
        row3, weight3 = _full_row(plan, term + 3, stop, block)
        for place in range(np.uint64(tile), np.uint64(end)):
            offset = np.uint64(place)
            pair = weight0 * values[row0 + offset] + weight1 * values[row1 + offset]
            sums[offset] += pair + (
                weight2 * values[row2 + offset] + weight3 * values[row3 + offset]
            )


@inlined
def _full_row(plan: _Plan, term: int, stop: int, block: int) -> tuple[np.uint64, np.float32]:
    """Where a row's block starts, and its weight. Past `stop`, the last row at no weight."""
    if term < stop:
        return np.uint64(plan.cursors[term] + block), plan.weights[term]
    return np.uint64(plan.cursors[stop - 1] + block), np.float32(0)


@inlined
def _add_short_rows(postings: Sparse, plan: _Plan, slot: int, block_end: int, sums: Floats) -> None:
    for term in range(plan.bounds[slot, 1], plan.bounds[slot, 2]):
        cursor, end = np.uint64(plan.cursors[term]), np.uint64(plan.ends[term])
        weight = plan.weights[term]
        while cursor < end and postings.columns[cursor] < block_end:
            sums[postings.columns[cursor] & (_BLOCK - 1)] += weight * postings.values[cursor]
            cursor += np.uint64(1)
        plan.cursors[term] = cursor


@inlined
def _keep_largest(sums: Floats, block: int, size: int, heap: Offsets) -> None:
    for run in range(0, size, _RUN):
        # With a constant length, the first loop is unrolled and then no longer vectorised.
        places = range(np.uint64(run), np.uint64(min(run + _RUN, size)))
        largest = np.int32(0)
        for place in places:
            largest = max(largest, _bits(sums[place]))
        threshold = heap[0] >> 32
        if largest <= threshold:
            continue
        for place in places:
            if _bits(sums[place]) > threshold:
                key = (np.int64(_bits(sums[place])) << 32) | (_LAST_ROW - block - np.int64(place))
                _replace_least(heap, len(heap), key)
                threshold = heap[0] >> 32


@inlined
def _empty_heap(heap: Offsets, found: Neighbors, query: int) -> None:
    for place in range(len(heap) - 1, -1, -1):
        found.rows[query, place] = _LAST_ROW - (heap[0] & 0xFFFFFFFF)
        found.similarities[query, place] = np.int32(heap[0] >> 32).view(np.float32)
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
def _bits(similarity: np.float32) -> np.int32:
    """Positive floats keep their order as integers, whose maximum vectorises."""
    return np.float32(similarity).view(np.int32)
