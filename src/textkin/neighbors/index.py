"""Exact top-k search by dot product, over an inverted index."""

from typing import NamedTuple

import numpy as np

from textkin.arrays import Floats, Ints, Offsets
from textkin.errors import InputError
from textkin.jit import inlined, kernel
from textkin.neighbors.heap import NO_NEIGHBOR, SPARE, empty_heap, keep_largest, offer
from textkin.simd import prefetch
from textkin.sparse import Sparse, entries
from textkin.threads import run_ranges
from textkin.transpose import transposed

_FULL_SHARE = 0.1  # Past this share of documents, a vector loop over all beats a scatter.
_TASK = 256  # Queries in a thread's task.
_GROUP = 16  # Queries that share each reading of the full rows.
_BLOCK = 16384  # Documents summed at a time, so that a query's sums stay in cache. A power of 2.
_TILE = 512  # Documents whose part of the full rows stays in cache for a whole group.
_FEW_POSTINGS = 1 / 8  # Of the documents. A query with fewer visits only those that it touches.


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
    def build(cls, documents: Sparse, n_jobs: int | None = 1) -> "Index":
        """From rows of length 1, which make the dot product a cosine."""
        return cls(transposed(documents, _FULL_SHARE, n_jobs))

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
                np.empty((group, 4), np.int64),
            )
            sums = np.empty((group + 1, min(postings.width, _BLOCK) + SPARE), np.float32)
            sums[-1] = 0  # For queries with few postings, which leave it as they found it.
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
    bounds: Offsets  # For each query: its first term, its first short one, its end, its postings.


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
    few = postings.width * _FEW_POSTINGS
    for leader in range(first, last, _GROUP):
        group = min(_GROUP, last - leader)
        for slot in range(group):
            _plan_query(postings, queries, leader, slot, plan)
            for place in range(heaps.shape[1]):
                heaps[slot, place] = NO_NEIGHBOR
        for block in range(0, postings.width, _BLOCK):
            size = min(_BLOCK, postings.width - block)
            for tile in range(0, size, _TILE):
                for slot in range(group):
                    if plan.bounds[slot, 3] >= few:
                        end = min(tile + _TILE, size)
                        _sum_full_rows(postings.values, plan, slot, block, tile, end, sums[slot])
            for slot in range(group):
                scans = plan.bounds[slot, 3] >= few
                _add_short_rows(
                    postings, plan, slot, block + size, sums[slot if scans else -1], scans
                )
                if scans:
                    keep_largest(sums[slot], block, size, heaps[slot])
                else:
                    _keep_touched(postings, plan, slot, block + size, sums[-1], heaps[slot])
        for slot in range(group):
            empty_heap(heaps[slot], found.rows[leader + slot], found.similarities[leader + slot])


@inlined
def _plan_query(postings: Sparse, queries: Sparse, leader: int, slot: int, plan: _Plan) -> None:
    front = plan.bounds[slot, 0] = queries.starts[leader + slot] - queries.starts[leader]
    back = plan.bounds[slot, 2] = queries.starts[leader + slot + 1] - queries.starts[leader]
    plan.bounds[slot, 3] = 0
    for entry in entries(queries, leader + slot):
        term = np.int64(queries.columns[entry])
        start, end = postings.starts[term], postings.starts[term + 1]
        if end - start == postings.width:
            place = front
            front += 1
        else:
            back -= 1
            place = back
        plan.bounds[slot, 3] += end - start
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
def _add_short_rows(
    postings: Sparse, plan: _Plan, slot: int, block_end: int, sums: Floats, advance: bool
) -> None:
    for term in range(plan.bounds[slot, 1], plan.bounds[slot, 2]):
        cursor, end = np.uint64(plan.cursors[term]), np.uint64(plan.ends[term])
        weight = plan.weights[term]
        prefetch(postings.columns, plan.cursors[min(term + 2, plan.bounds[slot, 2] - 1)])
        prefetch(postings.values, plan.cursors[min(term + 2, plan.bounds[slot, 2] - 1)])
        while cursor < end and postings.columns[cursor] < block_end:
            sums[postings.columns[cursor] & (_BLOCK - 1)] += weight * postings.values[cursor]
            cursor += np.uint64(1)
        if advance:
            plan.cursors[term] = cursor


@inlined
def _keep_touched(
    postings: Sparse, plan: _Plan, slot: int, block_end: int, sums: Floats, heap: Offsets
) -> None:
    """Walk the postings again, offering each sum once and clearing it."""
    for term in range(plan.bounds[slot, 1], plan.bounds[slot, 2]):
        cursor, end = plan.cursors[term], plan.ends[term]
        while cursor < end and postings.columns[cursor] < block_end:
            row = np.int64(postings.columns[cursor])
            offer(heap, sums[row & (_BLOCK - 1)], row)
            sums[row & (_BLOCK - 1)] = 0
            cursor += 1
        plan.cursors[term] = cursor
