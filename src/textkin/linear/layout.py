"""Makes tables of weights: from the classes that each feature was seen in, and by pruning."""

from collections.abc import Callable

import numpy as np

from textkin.kernels.arrays import Columns, Floats, Mask, Matrix, Offsets
from textkin.kernels.jit import kernel
from textkin.kernels.sparse import Sparse, entries
from textkin.kernels.threads import run_ranges
from textkin.linear.weights import Rows, Shorts, Weights, multiply

_BLOCK = 250_000  # Weights handled at a time.
_SAMPLE = 100_000  # Weights looked at to choose a floor.


def laid_out(seen: Sparse, full: Mask, like: Weights | None = None) -> Weights:
    """The values of `seen`, classes by features, as weights. The `full` features get full rows.

    `like` is a table with the same entries, whose index arrays are shared.
    """
    if like is None:
        weights = Weights.zeros(seen.column_sizes(), full, seen.height)
    else:
        weights = like._replace(values=np.zeros(len(like.values), np.float32))
    _place(seen, weights, weights.begins.copy(), True)
    return weights


def zeros_for(seen: Sparse, full: Mask) -> Weights:
    """Like `laid_out`, with every weight 0."""
    weights = Weights.zeros(seen.column_sizes(), full, seen.height)
    _place(seen, weights, weights.begins.copy(), False)
    return weights


def folded(weights: Weights, grams: Sparse, features: Offsets) -> Floats:
    """The rows of some features, a word's including those of its `grams`, the last features."""
    alone = Sparse.one_hot(features, weights.height)
    return multiply(Rows(alone, grams, 0, weights.height - grams.width, alone.width), weights)


def pruned(
    rows_of: Callable[[Offsets], Floats], worth: Floats, budget: int, n_jobs: int | None = 1
) -> Weights:
    """A table of about `budget` weights: the largest, after multiplying by their row's `worth`.

    It is made a few rows at a time. A row of no worth is not asked for, and stays empty.
    """
    features = np.flatnonzero(worth)
    width = rows_of(features[:0]).shape[1]
    floor = 0.0
    if len(features) * width > budget:
        sample = features[:: 1 + len(features) * width // _SAMPLE]
        importance = np.abs(rows_of(sample)) * worth[sample, None]
        floor = float(np.quantile(importance, 1 - budget / (len(features) * width)))

    def prune(first: int, last: int) -> tuple[Shorts, Shorts, Floats, Floats]:
        block = rows_of(features[first:last])
        sizes, classes = np.empty(len(block), np.uint16), np.empty(block.size + 1, np.uint16)
        values = np.empty(block.size + 1, np.float32)
        size = _prune(block, floor / worth[features[first:last]], sizes, classes, values)
        return sizes, classes[:size].copy(), values[:size].copy(), block[sizes == width]

    blocks = run_ranges(prune, max(len(features), 1), 1 + _BLOCK // width, n_jobs)
    kept, classes, values, full_rows = (np.concatenate(part) for part in zip(*blocks, strict=True))
    sizes = np.zeros(len(worth), np.int64)
    sizes[features] = kept
    table = Weights.zeros(sizes, sizes == width, width)
    table.classes[: len(classes)], table.values[: len(values)] = classes, values
    table.full_rows()[:] = full_rows
    return table


@kernel
def _place(seen: Sparse, weights: Weights, next_free: Columns, with_values: bool) -> None:
    for label in range(len(seen.starts) - 1):
        for entry in entries(seen, label):
            feature = seen.columns[entry]
            place = weights.begins[feature] + label
            if weights.begins[feature] < len(weights.classes):
                place = next_free[feature]
                weights.classes[place] = label
                next_free[feature] += 1
            if with_values:
                weights.values[place] = seen.values[entry]


@kernel
def _prune(
    block: Matrix[Floats], floors: Floats, sizes: Shorts, classes: Shorts, values: Floats
) -> int:
    """List the weights above their row's floor. A row that keeps many is marked full instead."""
    filled, width = 0, block.shape[1]
    for row in range(len(block)):
        begin = filled
        for label in range(width):
            classes[np.uint64(filled)], values[np.uint64(filled)] = label, block[row, label]
            filled += abs(block[row, label]) > floors[row]
        sizes[row] = filled - begin
        if 3 * (filled - begin) >= width:
            sizes[row], filled = width, begin
    return filled
