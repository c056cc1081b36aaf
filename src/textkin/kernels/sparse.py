"""The sparse matrix that every kernel takes. It spares prediction the import of SciPy."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textkin.kernels.arrays import Columns, Doubles, Floats, Ints, Mask, Offsets, offsets_of
from textkin.kernels.jit import inlined, kernel
from textkin.kernels.simd import prefetch
from textkin.kernels.threads import run_tasks, thread_count

Integer = int | np.integer

_WORTH_A_THREAD = 1_000_000  # Stored values.


class Sparse(NamedTuple):
    """Compressed rows. A row holds a column at most once, in no particular order."""

    starts: Offsets
    columns: Columns
    values: Floats
    width: int

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Offsets:
        return np.diff(self.starts)

    @property
    def is_consistent(self) -> bool:
        """Whether kernels will stay within bounds. Ask it of a loaded matrix."""
        starts, size = self.starts, len(self.values)
        if not len(starts) or starts[0] != 0 or starts[-1] != size or len(self.columns) != size:
            return False
        rising = bool((starts[1:] >= starts[:-1]).all())
        return rising and self.width >= 0 and (not size or int(self.columns.max()) < self.width)

    @classmethod
    def of_lists(cls, rows: Sequence[Sequence[int]], width: int) -> "Sparse":
        """A 1 at each listed column."""
        starts = offsets_of(np.fromiter(map(len, rows), np.int64, len(rows)))
        columns = np.fromiter(chain.from_iterable(rows), np.uint32, starts[-1])
        return cls(starts, columns, np.ones(len(columns), np.float32), width)

    @classmethod
    def of(cls, matrix: Any) -> "Sparse":
        """From a dense array or any SciPy matrix, which is left as it was and may be shared."""
        from scipy.sparse import csr_array

        rows = matrix if getattr(matrix, "format", None) == "csr" else csr_array(matrix)
        columns = np.require(rows.indices, np.int32, ["C", "A", "W"]).view(np.uint32)
        values = np.require(rows.data, np.float32, ["C", "A", "W"])
        shared = cls(rows.indptr.astype(np.int64), columns, values, int(rows.shape[1]))
        if not _is_untidy(shared, np.zeros(shared.width, np.int32)):
            return shared
        rows = rows.astype(np.float32)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        return cls.of(rows)

    @classmethod
    def one_hot(cls, columns: NDArray[np.integer], width: int) -> "Sparse":
        """One 1 in each row: how single labels are given to code that allows several."""
        starts = np.arange(len(columns) + 1, dtype=np.int64)
        return cls(starts, columns.astype(np.uint32), np.ones(len(columns), np.float32), width)

    @classmethod
    def stack(cls, parts: Sequence["Sparse"], n_jobs: int | None = 1) -> "Sparse":
        if len(parts) == 1:
            return parts[0]
        arrays: Any = [part.columns for part in parts], [part.values for part in parts]
        columns, values = run_tasks(np.concatenate, arrays, n_jobs)
        starts = offsets_of(np.concatenate([part.lengths for part in parts]))
        return cls(starts, columns, values, parts[0].width)

    def to_scipy(self) -> Any:
        from scipy.sparse import csr_matrix

        arrays = (self.values, self.columns.view(np.int32), self.starts)
        return csr_matrix(arrays, shape=(self.height, self.width), copy=True)

    def to_dense(self) -> Floats:
        dense = np.zeros((self.height, self.width), np.float32)
        dense[self.entry_rows(), self.columns] = self.values
        return dense

    def row(self, row: int) -> Columns:
        """The columns that a row holds."""
        return self.columns[self.starts[row] : self.starts[row + 1]]

    def entry_rows(self) -> Offsets:
        """The row of each stored value."""
        return np.repeat(np.arange(self.height), self.lengths)

    def column_sizes(self) -> Offsets:
        """How many rows hold each column."""
        sizes = np.zeros(self.width, np.int64)
        count_columns(self.columns, sizes)
        return sizes

    def column_sums(self) -> Floats:
        sums = np.zeros(self.width, np.float32)
        _sum_columns(self, sums)
        return sums

    def row_sums(self) -> Doubles:
        sums = np.zeros(self.height)
        _sum_rows(self, sums)
        return sums

    def row_squares(self) -> Floats:
        squares = np.empty(self.height, np.float32)
        _square_rows(self, squares)
        return squares

    def weighted_squares(self, weights: Floats) -> Floats:
        """For each row, the sum of its squared values, each times its column's weight."""
        sums = np.empty(self.height, np.float32)
        if len(sums):
            _sum_weighted_squares(self, weights, sums)
        return sums

    def with_values(self, values: NDArray[np.floating]) -> "Sparse":
        return Sparse(self.starts, self.columns, values.astype(np.float32, copy=False), self.width)

    def take(self, rows: NDArray[np.integer]) -> "Sparse":
        rows = rows.astype(np.int64, copy=False)
        taken = blank(offsets_of(self.starts[1:][rows] - self.starts[:-1][rows]), self.width)
        _copy_rows(self, rows, taken)
        return taken

    def keep(self, kept: Mask) -> "Sparse":
        """Only the stored values where `kept` is true."""
        size = np.count_nonzero(kept)
        if size == len(kept):
            return self
        columns, values = np.empty(size + 1, np.uint32), np.empty(size + 1, np.float32)
        starts = np.zeros_like(self.starts)
        _copy_kept(self, kept, Sparse(starts, columns, values, self.width))
        return Sparse(starts, columns[:size], values[:size], self.width)

    def unit_rows(self, n_jobs: int | None = 1) -> "Sparse":
        """Each row at length 1. A row of zeros stays so."""
        values, parts = np.empty_like(self.values), self.row_ranges(n_jobs)
        run_tasks(lambda part: _divide_by_row_length(self, *part, values), parts, n_jobs)
        return self._replace(values=values)

    def row_ranges(self, n_jobs: int | None, most: int = 64) -> list[tuple[int, int]]:
        """A first and a last row for each thread that is worth starting."""
        size = len(self.values)
        count = thread_count(n_jobs, min(most, 1 + size // _WORTH_A_THREAD))
        cuts = [int(self.starts.searchsorted(size * part // count)) for part in range(1, count)]
        return list(pairwise([0, *cuts, self.height]))


def blank(starts: Offsets, width: int) -> Sparse:
    """A matrix for a kernel to fill."""
    size = starts[-1]
    return Sparse(starts, np.empty(size, np.uint32), np.empty(size, np.float32), width)


@inlined
def span(first: Integer, last: Integer) -> range:
    """A range of unsigned numbers, which index without a test for negatives."""
    return range(np.uint64(first), np.uint64(last))


@inlined
def look_ahead(columns: Columns | Ints, entry: Integer, steps: int) -> Any:
    """A column that a loop will soon come to, for it to prefetch by."""
    last = np.uint64(len(columns) - 1)
    return columns[min(entry + np.uint64(steps), last)]


@inlined
def entries(matrix: Sparse, row: Integer) -> range:
    """The positions of a row's values, as a `span`."""
    return range(np.uint64(matrix.starts[row]), np.uint64(matrix.starts[row + 1]))


@kernel
def _is_untidy(matrix: Sparse, last_rows: Ints) -> bool:
    """SciPy lets a row hold a zero, or a column twice."""
    columns, untidy = matrix.columns, False
    for entry in span(0, len(columns)):
        untidy |= matrix.values[entry] == 0
    for row in range(len(matrix.starts) - 1):
        falls = 0
        for entry in span(matrix.starts[row] + 1, matrix.starts[row + 1]):
            falls += columns[entry - np.uint64(1)] >= columns[entry]
        if falls:
            for entry in entries(matrix, row):
                untidy |= last_rows[columns[entry]] == row + 1
                last_rows[columns[entry]] = row + 1
    return untidy


@kernel
def _copy_rows(source: Sparse, rows: Offsets, out: Sparse) -> None:
    for number, row in enumerate(rows):
        coming = source.starts[rows[min(number + 4, len(rows) - 1)]]
        prefetch(source.columns, coming)
        prefetch(source.values, coming)
        shift = np.uint64(out.starts[number] - source.starts[row])
        for entry in entries(source, row):
            out.columns[entry + shift] = source.columns[entry]
            out.values[entry + shift] = source.values[entry]


@kernel
def _copy_kept(source: Sparse, kept: Mask, out: Sparse) -> None:
    filled = np.uint64(0)
    for row in range(len(source.starts) - 1):
        for entry in entries(source, row):
            out.columns[filled], out.values[filled] = source.columns[entry], source.values[entry]
            filled += np.uint64(kept[entry])
        out.starts[row + 1] = filled


@kernel
def count_columns(columns: Columns, sizes: Offsets) -> None:
    for column in columns:
        sizes[column] += 1


@kernel
def _sum_columns(matrix: Sparse, sums: Floats) -> None:
    for entry in range(len(matrix.values)):
        sums[matrix.columns[entry]] += matrix.values[entry]


@kernel
def _sum_rows(matrix: Sparse, sums: Doubles) -> None:
    for row in range(len(sums)):
        total = 0.0
        for entry in entries(matrix, row):
            total += matrix.values[entry]
        sums[row] = total


@kernel
def _sum_weighted_squares(matrix: Sparse, weights: Floats, sums: Floats) -> None:
    for row in range(len(sums)):
        total = 0.0
        for entry in entries(matrix, row):
            total += np.square(matrix.values[entry]) * weights[matrix.columns[entry]]
        sums[row] = total


@inlined
def _squared_length(matrix: Sparse, row: int) -> float:
    """In four sums, so that no addition waits for the one before."""
    values, begin, end = matrix.values, matrix.starts[row], matrix.starts[row + 1]
    first = second = third = fourth = 0.0
    for entry in range(begin, end - 3, 4):
        first += np.square(np.float64(values[np.uint64(entry)]))
        second += np.square(np.float64(values[np.uint64(entry + 1)]))
        third += np.square(np.float64(values[np.uint64(entry + 2)]))
        fourth += np.square(np.float64(values[np.uint64(entry + 3)]))
    for entry in span(end - (end - begin) % 4, end):
        first += np.square(np.float64(values[entry]))
    return first + second + third + fourth


@kernel
def _square_rows(matrix: Sparse, squares: Floats) -> None:
    for row in range(len(squares)):
        squares[row] = _squared_length(matrix, row)


@kernel
def _divide_by_row_length(matrix: Sparse, first: int, last: int, out: Floats) -> None:
    for row in range(first, last):
        squares = _squared_length(matrix, row)
        scale = 1.0 / np.sqrt(squares) if squares > 0 else 0.0
        for entry in entries(matrix, row):
            out[entry] = matrix.values[entry] * scale
