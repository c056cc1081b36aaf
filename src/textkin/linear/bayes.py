"""Naive Bayes, as sparse weights.

Each function takes the summed vectors of each class (classes by features) and returns a
weight for each of its entries. A term that is the same for every class changes no decision,
and is taken out so that a class which never had a feature gets zero for it.
"""

import numpy as np

from textkin.kernels.arrays import Doubles, Floats
from textkin.kernels.sparse import Sparse


def multinomial(sums: Sparse, alpha: float, features: int) -> tuple[Floats, Doubles]:
    """The textbook model. Also returns what each class adds for each unit of any feature."""
    unseen = np.log(alpha / (sums.row_sums() + alpha * features))
    return np.log1p(sums.values / np.float32(alpha)), unseen


def balanced(sums: Sparse, alpha: float) -> Floats:
    """Smoothed in proportion to each class's size, so that large classes are not favoured."""
    totals = sums.row_sums() + alpha
    scales = (totals.mean() / totals / alpha).astype(np.float32)
    weights: Floats = np.repeat(scales, sums.lengths)
    weights *= sums.values
    return np.log1p(weights, out=weights)


def complement(sums: Sparse, alpha: float) -> Floats:
    """How rare a feature is in the other classes (after Rennie et al. 2003)."""
    weights: Floats = sums.column_sums().take(sums.columns)
    weights -= sums.values
    np.maximum(weights, 0, out=weights)
    weights += np.float32(alpha)
    return np.log1p(np.divide(sums.values, weights, out=weights), out=weights)
