"""Sums the products of queries with every document, and offers the sums to their heaps."""

from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Floats, Matrix, Offsets
from textkin.kernels.jit import inlined, kernel
from textkin.kernels.scratch import scratch
from textkin.kernels.simd import LINE, RUN, add_scaled, load_run, prefetch, store, zeros_run
from textkin.kernels.sparse import Sparse, entries, look_ahead, span
from textkin.neighbors.heap import SPARE, keep_largest, offer

GROUP = 64  # Queries that share each reading of the full rows.
_BLOCK = 16384  # Documents summed at a time, so that a query's sums stay in cache. A power of 2.
_FEW_POSTINGS = 1 / 8  # Of the documents. A query with fewer visits only those that it touches.
_FIRST, _FIRST_SHORT, _END, _SCANS = range(4)


class _Plan(NamedTuple):
    """The terms of a group of queries. Each query has its full rows first, then its short ones."""

    cursors: Offsets  # A full row's place in the tile; a short row's next posting.
    ends: Offsets
    weights: Floats
    bounds: Matrix[Offsets]  # Queries by _FIRST, _FIRST_SHORT, _END and _SCANS.


class _Tile(NamedTuple):
    """One run of each full row that a group needs, side by side so that they stay in cache."""

    values: Floats
    sources: Offsets  # Where each row starts in the postings.
    numbers: Offsets  # The way back, by start // width. Believed only if `sources` agrees.


def scan(postings: Sparse, queries: Sparse, first: int, heaps: Offsets) -> None:
    """Fill a heap for each query from `first` on."""
    terms = queries.starts[first + len(heaps)] - queries.starts[first]
    group, rows = min(len(heaps), GROUP), 1 + len(postings.values) // max(postings.width, 1)
    cursors, ends = np.empty((2, terms), np.int64)
    plan = _Plan(cursors, ends, np.empty(terms, np.float32), np.empty((group, 4), np.int64))
    tile = _Tile(np.empty(min(rows, terms) * RUN + LINE, "f4"), *np.empty((2, rows), np.int64))
    size = min(postings.width, _BLOCK) + SPARE
    sums = scratch((group + 1) * size, np.float32).reshape(-1, size)
    sums[-1] = 0  # For queries with few postings, which leave it as they found it.
    _scan(postings, queries, first, plan, tile, sums, heaps)


@kernel
def _scan(
    postings: Sparse,
    queries: Sparse,
    first: int,
    plan: _Plan,
    tile: _Tile,
    sums: Matrix[Floats],
    heaps: Matrix[Offsets],
) -> None:
    for done in range(0, len(heaps), GROUP):
        group, rows, scanning = min(GROUP, len(heaps) - done), 0, 0
        for slot in range(group):
            _plan_query(postings, queries, first + done, slot, plan)
            rows = _place_in_tile(plan, slot, postings.width, tile, rows)
            scanning += plan.bounds[slot, _SCANS]
        for block in range(0, postings.width, _BLOCK):
            size = min(_BLOCK, postings.width - block)
            for run in range(0, size if scanning else 0, RUN):
                _fill_tile(postings.values, block + run, tile, rows)
                _sum_full_rows(plan, group, tile, sums, run)
            for slot in range(group):
                scans, heap = plan.bounds[slot, _SCANS] != 0, heaps[done + slot]
                own = sums[slot if scans else -1]
                _add_short_rows(postings, plan, slot, block + size, own, scans)
                if scans:
                    keep_largest(own, block, size, heap)
                else:
                    _keep_touched(postings, plan, slot, block + size, own, heap)


@inlined
def _plan_query(postings: Sparse, queries: Sparse, leader: int, slot: int, plan: _Plan) -> None:
    front = plan.bounds[slot, _FIRST] = queries.starts[leader + slot] - queries.starts[leader]
    back = plan.bounds[slot, _END] = queries.starts[leader + slot + 1] - queries.starts[leader]
    total = 0
    for entry in entries(queries, leader + slot):
        prefetch(postings.starts, look_ahead(queries.columns, entry, 16))
        term = queries.columns[entry]
        start, end = postings.starts[term], postings.starts[term + np.uint32(1)]
        full = end - start == postings.width
        back -= not full
        place = np.uint64(front if full else back)
        front, total = front + full, total + end - start
        plan.cursors[place], plan.ends[place] = start, end
        plan.weights[place] = queries.values[entry]
    plan.bounds[slot, _FIRST_SHORT] = front
    plan.bounds[slot, _SCANS] = total >= postings.width * _FEW_POSTINGS


@inlined
def _place_in_tile(plan: _Plan, slot: int, width: int, tile: _Tile, rows: int) -> int:
    """Point a query's full rows into the tile, which had `rows`. Returns how many it has now."""
    for term in span(plan.bounds[slot, _FIRST], plan.bounds[slot, _FIRST_SHORT]):
        source = plan.cursors[term]
        name = np.uint64(source // max(width, 1))
        number = tile.numbers[name]
        if not (0 <= number < rows and tile.sources[np.uint64(number)] == source):
            tile.numbers[name], tile.sources[rows] = rows, source
            number, rows = rows, rows + 1
        plan.cursors[term] = _tile_place(tile, number)
    return rows


@inlined
def _tile_place(tile: _Tile, number: int) -> int:
    """Rows start on cache lines: a load across two takes twice as long."""
    return number * RUN + -np.int64(tile.values.ctypes.data >> 2) % LINE  # type: ignore


@inlined
def _fill_tile(values: Floats, document: int, tile: _Tile, rows: int) -> None:
    for number in range(rows):
        source, place = tile.sources[np.uint64(number)] + document, _tile_place(tile, number)
        for line in range(0, RUN, LINE):
            prefetch(values, source + 2 * RUN + line)
        if source + RUN <= len(values):
            store(tile.values, place, load_run(values, source))
        else:
            store(tile.values, place, zeros_run())
            for offset in range(len(values) - source):
                tile.values[np.uint64(place + offset)] = values[np.uint64(source + offset)]


@inlined
def _sum_full_rows(plan: _Plan, group: int, tile: _Tile, sums: Matrix[Floats], run: int) -> None:
    for slot in range(group):
        if plan.bounds[slot, _SCANS]:
            total = zeros_run()
            for term in span(plan.bounds[slot, _FIRST], plan.bounds[slot, _FIRST_SHORT]):
                values = load_run(tile.values, plan.cursors[term])
                total = add_scaled(total, plan.weights[term], values)
            store(sums[slot], run, total)


@inlined
def _add_short_rows(
    postings: Sparse, plan: _Plan, slot: int, block_end: int, sums: Floats, advance: bool
) -> None:
    columns, values, stop = postings.columns, postings.values, plan.bounds[slot, _END]
    one, four = np.uint64(1), np.uint64(4)
    for term in span(plan.bounds[slot, _FIRST_SHORT], stop):
        coming = plan.cursors[min(term + four, np.uint64(stop - 1))]
        for line in range(0, 4 * LINE, LINE):
            prefetch(columns, coming + line)
            prefetch(values, coming + line)
        cursor, end = np.uint64(plan.cursors[term]), np.uint64(plan.ends[term])
        weight = plan.weights[term]
        while cursor + four <= end and columns[cursor + four - one] < block_end:
            for step in range(4):
                place = cursor + np.uint64(step)
                sums[columns[place] & (_BLOCK - 1)] += weight * values[place]
            cursor += four
        while cursor < end and columns[cursor] < block_end:
            sums[columns[cursor] & (_BLOCK - 1)] += weight * values[cursor]
            cursor += one
        if advance:
            plan.cursors[term] = cursor


@inlined
def _keep_touched(
    postings: Sparse, plan: _Plan, slot: int, block_end: int, sums: Floats, heap: Offsets
) -> None:
    """Walk the postings again, offering each sum once and clearing it."""
    for term in range(plan.bounds[slot, _FIRST_SHORT], plan.bounds[slot, _END]):
        cursor, end = plan.cursors[term], plan.ends[term]
        while cursor < end and postings.columns[cursor] < block_end:
            row = np.int64(postings.columns[cursor])
            offer(heap, sums[row & (_BLOCK - 1)], row)
            sums[row & (_BLOCK - 1)] = 0
            cursor += 1
        plan.cursors[term] = cursor
