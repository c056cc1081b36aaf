"""Takes a caller's matrix and labels for scoring."""

from typing import Any

import numpy as np

from textkin.errors import InputError
from textkin.kernels.sparse import Sparse


def counts_of(matrix: Any) -> Sparse:
    """From a dense array, a data frame, a SciPy matrix or a `Sparse`."""
    counts = _matrix_of(matrix, "X")
    if not (counts.values.min(initial=0) >= 0 and counts.values.max(initial=0) < np.inf):
        raise InputError("X holds a negative, missing or infinite value. Give counts or weights.")
    return counts


def targets_of(labels: Any) -> Sparse:
    """From a label for each row, or a 0/1 matrix of rows by labels."""
    if not (isinstance(labels, Sparse) or hasattr(labels, "tocsr")):
        labels = np.asarray(labels, dtype=object)
        if labels.ndim == 1 or labels.shape[1:] == (1,):
            return _one_hot(labels.ravel().tolist())
    targets = _matrix_of(labels, "y, unless it is one label for each row,")
    if not (targets.values == 1).all():
        raise InputError("y is a matrix with values other than 0 and 1. Give a label for each row.")
    return targets


def _one_hot(labels: list[Any]) -> Sparse:
    numbers: dict[Any, int] = {}
    try:
        classes = [numbers.setdefault(label, len(numbers)) for label in labels]
        complete = all(label is not None and label == label for label in numbers)
    except TypeError:  # A list for a label, or pandas' NA.
        complete = False
    if not complete:
        raise InputError(
            "y has a row without exactly one label. Drop unlabelled rows; "
            "give several labels as a 0/1 matrix."
        )
    return Sparse.one_hot(np.array(classes, np.uint32), len(numbers))


def _matrix_of(matrix: Any, name: str) -> Sparse:
    if isinstance(matrix, Sparse):
        return matrix
    problem = InputError(f"{name} must be a matrix of numbers, with a row for each document.")
    if not hasattr(matrix, "tocsr"):
        try:
            matrix = np.asarray(matrix, dtype=np.float32)
        except (TypeError, ValueError):
            raise problem from None
    if matrix.ndim != 2:
        raise problem
    return Sparse.of(matrix)
