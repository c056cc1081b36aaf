"""Conditional logit (McFadden 1974): the one small regression behind stacking and confidence."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Doubles, Floats, Mask, Matrix
from textkin.kernels.jit import kernel

_MOST_STEPS, _SETTLED = 30, 0.01


class Prior(NamedTuple):
    """A Gaussian prior: where a weight stays when there are too few rows to move it."""

    mean: float
    spread: float
    least: float = -np.inf  # A fitted weight below this is raised to it.


def fit_logistic(features: Floats, right: Mask, priors: Iterable[Prior]) -> Floats:
    """Logistic regression. `features` has one more axis than `right`, the last."""
    by_feature = features.reshape(right.size, features.shape[-1]).T.astype(np.float64)
    return _fit(np.where(right.ravel(), -by_feature, by_feature)[:, None], priors)


def fit_softmax(features: Floats, right: Mask, priors: Iterable[Prior]) -> Floats:
    """`features` is rows by options by features. A row with no `right` option is left out."""
    rows = np.flatnonzero(right.any(axis=1))[:, None]
    chosen, others = right[rows[:, 0]].argmax(axis=1)[:, None], np.arange(right.shape[1] - 1)
    rivals = features[rows, others + (others >= chosen)].astype(np.float64)
    return _fit((rivals - features[rows, chosen]).T, priors)


def weighted_sum(features: Floats, weights: Floats) -> Floats:
    """Over the last axis. Unlike BLAS, it rounds alike in any batch."""
    sums = np.empty(features.shape[:-1], np.float32)
    _sum_weighted(np.ascontiguousarray(features).reshape(-1, len(weights)), weights, sums.ravel())
    return sums


def _fit(leads: Doubles, priors: Iterable[Prior]) -> Floats:
    """Newton's method, halving any step that overshoots.

    `leads` is features by rivals by rows: how far each rival is ahead of the right option.
    """
    leads = np.ascontiguousarray(leads)
    means, spreads, least = np.array(list(priors), np.float64).T.copy()
    precisions = spreads**-2

    def loss_and_step(weights: Doubles) -> tuple[float, Doubles]:
        loss, gradient, hessian = _log_loss(leads, weights)
        loss += (precisions * (weights - means) ** 2).sum() / 2
        gradient += precisions * (weights - means)
        return loss, np.linalg.solve(hessian + np.diag(precisions), gradient).astype(np.float64)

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


def _log_loss(leads: Doubles, weights: Doubles) -> tuple[float, Doubles, Doubles]:
    """With its gradient and Hessian. Unlike BLAS, `einsum` rounds alike at any thread count."""
    logits = np.einsum("fon,f->on", leads, weights)
    largest = logits.max(axis=0, initial=0)
    odds = np.exp(logits - largest)
    total = odds.sum(axis=0) + np.exp(-largest)
    weighted = leads * (odds / total)
    expected = weighted.sum(axis=1)
    hessian = np.einsum("fon,gon->fg", weighted, leads) - np.einsum("fn,gn->fg", expected, expected)
    return float((largest + np.log(total)).sum()), expected.sum(axis=1), hessian


@kernel
def _sum_weighted(features: Matrix[Floats], weights: Floats, sums: Floats) -> None:
    for row in range(len(sums)):
        total = 0.0
        for feature in range(len(weights)):
            total += features[row, feature] * weights[feature]
        sums[row] = total
