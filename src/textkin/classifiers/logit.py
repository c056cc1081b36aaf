"""Conditional logit (McFadden 1974): the one small regression behind stacking and confidence."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Doubles, Floats, Mask, Offsets
from textkin.kernels.jit import kernel

_MOST_STEPS, _SETTLED = 30, 0.01


class Prior(NamedTuple):
    """A Gaussian prior: where a weight stays when there are too few rows to move it."""

    mean: float
    spread: float
    least: float = -np.inf  # A fitted weight below this is raised to it.


def fit_logistic(features: Floats, right: Mask, priors: Iterable[Prior]) -> Floats:
    """Logistic regression. `features` has one more axis than `right`, the last."""
    options = np.zeros((right.size, 2, features.shape[-1]), np.float32)
    options[:, 1] = features.reshape(right.size, features.shape[-1])
    return _fit(options, right.ravel().astype(np.int64), priors)


def fit_softmax(features: Floats, right: Mask, priors: Iterable[Prior]) -> Floats:
    """`features` is rows by options by features. A row with no `right` option is left out."""
    usable = right.any(axis=1)
    return _fit(np.ascontiguousarray(features[usable]), right[usable].argmax(axis=1), priors)


def weighted_sum(features: Floats, weights: Floats) -> Floats:
    """Over the last axis. Unlike BLAS, it rounds alike in any batch."""
    sums = np.empty(features.shape[:-1], np.float32)
    _sum_weighted(np.ascontiguousarray(features).reshape(-1, len(weights)), weights, sums.ravel())
    return sums


def _fit(features: Floats, chosen: Offsets, priors: Iterable[Prior]) -> Floats:
    """Newton's method, halving any step that overshoots."""
    means, spreads, least = np.array(list(priors), np.float64).T.copy()
    precisions = spreads**-2

    def loss_and_step(weights: Doubles) -> tuple[float, Doubles]:
        gradient, hessian = precisions * (weights - means), np.diag(precisions)
        work = np.empty(features.shape[1]), np.empty(len(weights))
        loss = _add_derivatives(features, chosen, weights, *work, gradient, hessian)
        hessian += np.tril(hessian, -1).T
        loss += (precisions * (weights - means) ** 2).sum() / 2
        return loss, np.linalg.solve(hessian, gradient).astype(np.float64)

    weights = means
    loss, step = loss_and_step(weights)
    for _ in range(_MOST_STEPS):
        new_loss, new_step = loss_and_step(weights - step)
        if not new_loss <= loss + _SETTLED:
            step = step / 2
            continue
        weights, step, gain, loss = weights - step, new_step, loss - new_loss, new_loss
        if gain < _SETTLED:
            break
    return np.array(np.maximum(weights, least), np.float32)


@kernel
def _sum_weighted(features: Floats, weights: Floats, sums: Floats) -> None:
    for row in range(len(sums)):
        total = 0.0
        for feature in range(len(weights)):
            total += features[row, feature] * weights[feature]
        sums[row] = total


@kernel
def _add_derivatives(
    features: Floats,
    chosen: Offsets,
    weights: Doubles,
    odds: Doubles,
    expected: Doubles,
    gradient: Doubles,
    hessian: Doubles,
) -> float:
    """Add the log loss's gradient and the lower half of its Hessian, and return the loss."""
    loss = 0.0
    for row in range(len(chosen)):
        largest, total = -np.inf, 0.0
        for option in range(len(odds)):
            logit = 0.0
            for feature in range(len(weights)):
                logit += features[row, option, feature] * weights[feature]
            odds[option], largest = logit, max(largest, logit)
        loss += largest - odds[chosen[row]]
        for option in range(len(odds)):
            odds[option] = np.exp(odds[option] - largest)
            total += odds[option]
        loss += np.log(total)
        for feature in range(len(weights)):
            mean = 0.0
            for option in range(len(odds)):
                mean += odds[option] * features[row, option, feature]
            expected[feature] = mean / total
            gradient[feature] += expected[feature] - features[row, chosen[row], feature]
        for option in range(len(odds)):
            for first in range(len(weights) if odds[option] > 1e-4 else 0):
                spread = odds[option] / total * (features[row, option, first] - expected[first])
                for second in range(first + 1):
                    deviation = features[row, option, second] - expected[second]
                    hessian[first, second] += spread * deviation
    return loss
