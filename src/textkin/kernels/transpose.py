"""Turns a sparse matrix's columns into rows."""

import numpy as np

from textkin.kernels.arrays import Matrix, Offsets
from textkin.kernels.jit import inlined, kernel
from textkin.kernels.simd import prefetch
from textkin.kernels.sparse import Sparse, blank, count_columns, entries, look_ahead
from textkin.kernels.threads import run_tasks

_MOST_PARTS = 4  # Each has a cursor for every column.


def transposed(matrix: Sparse, full_share: float = 1.0, n_jobs: int | None = 1) -> Sparse:
    """Each row of the result has its columns in rising order.

    One that holds over `full_share` of them is stored in full, zeros included.

    >>> transposed(Sparse.of([[1, 0], [2, 0], [0, 3]]), full_share=0.5).values.tolist()
    [1.0, 2.0, 0.0, 3.0]
    """
    parts = matrix.row_ranges(n_jobs, _MOST_PARTS)
    cursors = np.zeros((len(parts), matrix.width), np.int64)
    numbers = range(len(parts))
    columns = [matrix.columns[matrix.starts[first] : matrix.starts[last]] for first, last in parts]
    run_tasks(lambda part: count_columns(columns[part], cursors[part]), numbers, n_jobs)
    starts = np.empty(matrix.width + 1, np.int64)
    _allot(cursors, matrix.height, int(full_share * matrix.height), starts)
    turned = blank(starts, matrix.height)
    run_tasks(lambda part: _scatter(matrix, *parts[part], cursors[part], turned), numbers, n_jobs)
    return turned


@kernel
def _allot(cursors: Matrix[Offsets], full_size: int, most: int, starts: Offsets) -> None:
    """Turn each part's counts into its first places. A full row has its start, complemented."""
    place = starts[0] = 0
    for column in range(cursors.shape[1]):
        start = place
        for part in range(len(cursors)):
            cursors[part, column], place = place, place + cursors[part, column]
        if place - start > most:
            for part in range(len(cursors)):
                cursors[part, column], place = ~start, start + full_size
        starts[column + 1] = place


@kernel
def _scatter(matrix: Sparse, first: int, last: int, cursors: Offsets, out: Sparse) -> None:
    for cursor in cursors:
        for row in range(first, last if cursor < 0 else first):
            out.columns[np.uint64(~cursor + row)], out.values[np.uint64(~cursor + row)] = row, 0
    for row in range(first, last):
        for entry in entries(matrix, row):
            prefetch(cursors, look_ahead(matrix.columns, entry, 96))
            coming = cursors[look_ahead(matrix.columns, entry, 48)]
            prefetch(out.columns, _place(coming, row))
            prefetch(out.values, _place(coming, row))
            cursor = cursors[matrix.columns[entry]]
            cursors[matrix.columns[entry]] = cursor + (cursor >= 0)
            place = _place(cursor, row)
            out.columns[place], out.values[place] = row, matrix.values[entry]


@inlined
def _place(cursor: int, row: int) -> np.uint64:
    full = cursor >> 63  # All ones or none: a branch would be mispredicted.
    return np.uint64((cursor ^ full) + (row & full))
