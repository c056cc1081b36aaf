"""F1, from each class's counts of right guesses (`hits`), of all guesses, and of true rows."""

import numpy as np
from numpy.typing import NDArray

from textkin.kernels.arrays import Doubles

ByClass = NDArray[np.integer] | NDArray[np.floating]


def f1(hits: ByClass, guessed: ByClass, true: ByClass) -> Doubles:
    """For each class; 0 for one that is neither guessed nor true.

    >>> f1(np.array([2, 0]), np.array([3, 0]), np.array([2, 1])).tolist()
    [0.8, 0.0]
    """
    totals = np.asarray(guessed + true, np.float64)
    scores: Doubles = 2 * hits / np.where(totals > 0, totals, 1)
    return scores


def micro_f1(hits: ByClass, guessed: ByClass, true: ByClass) -> float:
    """F1 of the counts pooled over the classes."""
    return float(f1(*(counts.sum(keepdims=True) for counts in (hits, guessed, true)))[0])


def macro_f1(hits: ByClass, guessed: ByClass, true: ByClass) -> float:
    """The mean F1 of the classes that are guessed for, or true of, some row."""
    met = guessed + true > 0
    return float(f1(hits, guessed, true)[met].mean()) if met.any() else 0.0
