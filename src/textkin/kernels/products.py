"""Products of sparse matrices with no negative value."""

import numpy as np

from textkin.kernels.arrays import Floats
from textkin.kernels.jit import kernel
from textkin.kernels.simd import prefetch
from textkin.kernels.sparse import Sparse, entries, look_ahead, span
from textkin.kernels.threads import checkpoint

_TINY = np.float32(1e-30)


def product(left: Sparse, right: Sparse, presence: bool = False) -> Sparse:
    """`presence` reads `right` as ones."""
    return _in_pieces(left, right, presence, 0)


def beside_product(left: Sparse, right: Sparse, presence: bool = False) -> Sparse:
    """The columns of `left`, and then those of the product. `right` may lack its last rows.

    >>> beside_product(Sparse.of([[1, 2]]), Sparse.of([[3, 0, 4]])).to_dense().tolist()
    [[1.0, 2.0, 3.0, 0.0, 4.0]]
    """
    return _in_pieces(left, right, presence, left.width)


def _in_pieces(left: Sparse, right: Sparse, presence: bool, kept: int) -> Sparse:
    """The size is not known beforehand."""
    parts: list[Sparse] = []
    sums, row, width = np.zeros(right.width, np.float32), 0, kept + right.width
    while row < left.height or not parts:
        checkpoint()
        starts, room = np.zeros(left.height - row + 1, np.int64), 4 * width + 2_000_000
        columns, values = np.empty(room, np.uint32), np.empty(room, np.float32)
        done = _multiply(left, right, presence, row, sums, Sparse(starts, columns, values, width))
        size = starts[done]
        parts.append(Sparse(starts[: done + 1], columns[:size], values[:size], width))
        row += done
    return Sparse.stack(parts)


@kernel
def _multiply(
    left: Sparse, right: Sparse, presence: bool, first: int, sums: Floats, out: Sparse
) -> int:
    """Rows of the product from `first`, while `out` is sure to have room. Returns how many."""
    done, filled, kept = 0, np.uint64(0), np.uint32(out.width - right.width)
    height = np.uint32(len(right.starts) - 1)
    while done + 1 < len(out.starts) and out.starts[done] + out.width < len(out.values):
        for entry in entries(left, first + done) if kept else span(0, 0):
            out.columns[filled], out.values[filled] = left.columns[entry], left.values[entry]
            filled += np.uint64(1)
        begin = filled
        for entry in entries(left, first + done):
            if left.columns[entry] >= height:
                continue
            prefetch(right.starts, look_ahead(left.columns, entry, 8))
            coming = right.starts[min(look_ahead(left.columns, entry, 4), height)]
            prefetch(right.columns, coming)
            prefetch(right.values, coming)
            for part in entries(right, left.columns[entry]):
                column = right.columns[part]
                out.columns[filled] = column
                filled += np.uint64(sums[column] == 0)
                factor = np.float32(1) if presence else right.values[part]
                sums[column] += max(left.values[entry] * factor, _TINY)
        for entry in span(begin, filled):
            out.values[entry], sums[out.columns[entry]] = sums[out.columns[entry]], 0
            out.columns[entry] += kept
        done += 1
        out.starts[done] = filled
    return done
