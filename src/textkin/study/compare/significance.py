"""Tests of whether methods differ. Each returns two-sided p-values."""

from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Doubles

LEVEL = 0.05
_ROUNDING = 1e-12


class Friedman(NamedTuple):
    mean_ranks: Doubles  # 1 is the best.
    statistic: float
    p: float


def corrected_t_test(some: Doubles, others: Doubles, test_train_ratio: float) -> Doubles:
    """Nadeau and Bengio's (2003) paired test, widened for the rows that splits share.

    Splits run along the last axis.

    >>> float(corrected_t_test(np.array([0.9, 0.8, 0.7]), np.array([0.6, 0.6, 0.6]), 0.5).round(3))
    0.16
    """
    gaps = some - others
    splits = gaps.shape[-1]
    variance = gaps.var(axis=-1, ddof=1) * (1 / splits + test_train_ratio)
    return _p_of_t(gaps.mean(axis=-1), variance, splits - 1)


def welch_t_test(some: Doubles, others: Doubles) -> Doubles:
    """Welch's test, as in Mukherjee and Basu (2020). It takes splits to be independent."""
    splits = some.shape[-1]
    first, second = (scores.var(axis=-1, ddof=1) / splits for scores in (some, others))
    degrees = (splits - 1) * (first + second) ** 2 / np.maximum(first**2 + second**2, 1e-300)
    return _p_of_t((some - others).mean(axis=-1), first + second, np.maximum(degrees, 1))


def mcnemar(only_first: int, only_second: int) -> float:
    """McNemar's exact test, from the rows that just one of two models gets right.

    >>> round(mcnemar(6, 0), 5), mcnemar(0, 0)
    (0.03125, 1.0)
    """
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(only_first, only_second), only_first + only_second, 0.5)))


def holm(p_values: Doubles) -> Doubles:
    """Holm's (1979) correction for making all these tests.

    >>> holm(np.array([0.04, 0.01, 0.03])).tolist()
    [0.06, 0.03, 0.06]
    """
    order, adjusted = np.argsort(p_values), np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def friedman(scores: Doubles) -> Friedman:
    """Friedman's test on corpora by candidates, with equal scores sharing a rank."""
    from scipy.special import chdtrc

    corpora, candidates = scores.shape
    gaps = scores[:, None, :] - scores[:, :, None]
    ranks = 0.5 + (gaps > _ROUNDING).sum(axis=2) + (abs(gaps) <= _ROUNDING).sum(axis=2) / 2
    middle, mean_ranks = (candidates + 1) / 2, ranks.mean(axis=0)
    spread = float(((ranks - middle) ** 2).sum())
    between = corpora**2 * float(((mean_ranks - middle) ** 2).sum())
    statistic = (candidates - 1) * between / spread if spread else 0.0
    return Friedman(mean_ranks, statistic, float(chdtrc(max(candidates - 1, 1), statistic)))


def _p_of_t(gap: Doubles, variance: Doubles, degrees: Doubles | int) -> Doubles:
    from scipy.special import stdtr

    t = abs(gap) / np.sqrt(np.maximum(variance, 1e-300))
    return np.where(abs(gap) <= _ROUNDING, 1.0, 2 * stdtr(degrees, -t))
