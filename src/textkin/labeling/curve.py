"""The learning curve: estimates from held-out random rows, with 95% intervals."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Mask
from textkin.model.model import Model

_FEWEST_ROWS = 10
_RESAMPLES, _Z = 200, 1.96
_SPACING = 1.04  # Each point that is kept has this many times the labels of the one before.
_FLAT_GAIN, _FLAT_ROWS = 0.01, 40


class Point(NamedTuple):
    labels: int
    rows: int  # The held-out rows that the estimates rest on.
    accuracy: Sequence[float]  # The estimate, and the two ends of its interval.
    answered: Sequence[float]


def measure(model: Model, labels: int, precision: float) -> Point | None:
    """The share answered is what the held-out rows allow in hindsight. It is no promise."""
    calibration, estimate = model.trained.calibration, model.estimate
    if estimate is None or min(estimate.rows, calibration.rows) < _FEWEST_ROWS:
        return None
    right, rows = calibration.outcomes.right, calibration.rows
    # The model's estimate leaves out classes that a fold has not met, and so flatters early on.
    accuracy = estimate.accuracy if model.trained.multilabel else right.sum() / rows
    answered = _most_answered(right, precision) / rows
    generator = np.random.default_rng(0)
    draws = (np.sort(generator.integers(rows, size=rows)) for _ in range(_RESAMPLES))
    resampled = [_most_answered(right[draw[draw < len(right)]], precision) for draw in draws]
    ends = [*np.quantile(resampled, [0.025, 0.975]) / rows, *wilson(answered, rows)]
    return Point(
        labels,
        rows,
        [float(accuracy), *wilson(accuracy, rows)],
        [answered, float(min(ends)), float(max(ends))],
    )


def extended(curve: Sequence[Point], point: Point) -> list[Point]:
    """After an undo, the curve goes back too."""
    earlier = [one for one in curve if one.labels < point.labels]
    crowded = len(earlier) > 1 and earlier[-1].labels < _SPACING * earlier[-2].labels
    return [*earlier[: -1 if crowded else None], point]


def is_flat(curve: Sequence[Point]) -> bool:
    """Whether the last third of the labels gained under a point of accuracy on the third before."""
    if not curve or curve[-1].rows < _FLAT_ROWS:
        return False
    third = curve[-1].labels / 3
    before = [one.accuracy[0] for one in curve if third < one.labels <= 2 * third]
    since = [one.accuracy[0] for one in curve if one.labels > 2 * third]
    return bool(before) and bool(np.mean(since) - np.mean(before) < _FLAT_GAIN)


def wilson(share: float, rows: int) -> tuple[float, float]:
    """
    >>> [round(end, 3) for end in wilson(0.9, 100)]
    [0.826, 0.945]
    """
    centre = share + _Z**2 / (2 * rows)
    margin = _Z * math.sqrt(share * (1 - share) / rows + _Z**2 / (4 * rows**2))
    scale = 1 + _Z**2 / rows
    return float(max((centre - margin) / scale, 0)), float(min((centre + margin) / scale, 1))


def _most_answered(right: Mask, precision: float) -> int:
    """`right` is in order of confidence."""
    answers = np.arange(1, len(right) + 1)
    return int(answers[np.cumsum(right) >= precision * answers].max(initial=0))
