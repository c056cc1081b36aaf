"""The one small regression behind fusion and confidence: a softmax over a row's options."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from textkin.kernels.arrays import Doubles, Floats, Mask, Offsets
from textkin.kernels.jit import kernel

_MOST_STEPS, _SETTLED = 30, 0.01


class Prior(NamedTuple):
    """Where weights stay when there are too few rows to move them."""

    means: ArrayLike
    spreads: ArrayLike


def fit_choice(features: Floats, right: Mask, prior: Prior, independent: bool) -> Floats:
    """Weights for `features` (rows by options by features) that favour the `right` options.

    Either a row has one right option, or with `independent` each is right or wrong by itself.
    """
    if independent:
        options = np.zeros((right.size, 2, features.shape[2]), np.float32)
        options[:, 1] = features.reshape(right.size, features.shape[2])
        features, chosen = options, right.ravel().astype(np.int64)
    else:
        listed = right.any(axis=1)
        features, chosen = np.ascontiguousarray(features[listed]), right[listed].argmax(axis=1)
    means, stiffness = np.array(prior.means, np.float64), np.array(prior.spreads, np.float64) ** -2

    def examine(weights: Doubles) -> tuple[float, Doubles]:
        slope, curvature = stiffness * (weights - means), np.diag(stiffness)
        work = np.empty(features.shape[1]), np.empty(len(weights))
        loss = _add_derivatives(features, chosen, weights, *work, slope, curvature)
        curvature += np.tril(curvature, -1).T
        loss += (stiffness * (weights - means) ** 2).sum() / 2
        return loss, np.linalg.solve(curvature, slope).astype(np.float64)

    weights = means
    loss, step = examine(weights)
    for _ in range(_MOST_STEPS):  # Newton's method, halving any step that overshoots.
        new_loss, new_step = examine(weights - step)
        if not new_loss <= loss + _SETTLED:
            step = step / 2
            continue
        weights, step, gain, loss = weights - step, new_step, loss - new_loss, new_loss
        if gain < _SETTLED:
            break
    return weights.astype(np.float32)


def mixed(features: Floats, weights: Floats) -> Floats:
    """The weighted sum over the last axis. Unlike BLAS, it rounds alike in any batch."""
    sums = np.empty(features.shape[:-1], np.float32)
    _mix(np.ascontiguousarray(features).reshape(-1, len(weights)), weights, sums.reshape(-1))
    return sums


@kernel
def _mix(features: Floats, weights: Floats, sums: Floats) -> None:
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
    slope: Doubles,
    curvature: Doubles,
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
            slope[feature] += expected[feature] - features[row, chosen[row], feature]
        for option in range(len(odds)):
            for first in range(len(weights) if odds[option] > 1e-4 else 0):
                spread = odds[option] / total * (features[row, option, first] - expected[first])
                for second in range(first + 1):
                    deviation = features[row, option, second] - expected[second]
                    curvature[first, second] += spread * deviation
    return loss
