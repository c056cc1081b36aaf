"""The precision promise: the lowest confidence at which a binomial bound still clears a target.

With one-sided 95% confidence, at least the promised share of answers is right, on rows like the
calibration rows. Thresholds are tried in a fixed order, strictest first. A test that passes hands
its risk on to the next, and one that fails uses it up, so trying many costs no confidence.
"""

import math
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np

from textkin.errors import InputError
from textkin.kernels.arrays import Floats, Ints, Mask

_RISK, _Z = 0.05, 1.645
_GRID = 200
_RESTARTS, _RESTART_RISK = 4, 0.0025  # Kept back, lest a few wrong labels at the top end the walk.
_START_ERRORS = 12  # The walk starts where so many errors are expected, lest one early one end it.
_WORST_ROW = 6  # No answer may be this many times likelier wrong than the promise allows.


@dataclass(frozen=True)
class Promise:
    """What a model can answer at some precision."""

    precision: float
    per_class: bool
    thresholds: Floats  # For each class; infinite where nothing can be answered.
    coverage: float  # The share of the calibration rows that it answers.
    more_labels: int  # Roughly how many more labelled rows it needs; 0 if it is supported.

    @property
    def supported(self) -> bool:
        return bool(np.isfinite(self.thresholds).any())

    @property
    def shortfall(self) -> str | None:
        """Why some or all rows cannot be answered, and what would help."""
        missing = int(np.isinf(self.thresholds).sum())
        if not missing:
            return None
        scope = f"for {missing} of {len(self.thresholds)} classes, so their rows abstain"
        return (
            f"The labelled rows cannot support {self.precision * 100:g}% precision"
            f"{' ' + scope if self.supported else ', so every row abstains'}. "
            f"Label roughly {self.more_labels:,} more rows for train or calibrate, or ask for less."
        )


class Calibration(NamedTuple):
    """The answers that a model gave on rows it had not seen, most confident first."""

    confidence: Floats
    right: Mask
    classes: Ints
    unfamiliar: Mask  # The answers on the less familiar half of the rows, if from folds.
    rows: int  # Including those that had no answer. With several labels a row, the labels.
    fresh: bool  # From rows given to `calibrate`, not from folds.

    @classmethod
    def of(
        cls,
        confidence: Floats,
        right: Mask,
        classes: Ints,
        rows: int,
        unfamiliar: Mask | None = None,
    ) -> "Calibration":
        """Fresh rows have no `unfamiliar`: they are as familiar as those to come."""
        order, fresh = np.argsort(-confidence, kind="stable"), unfamiliar is None
        marked = np.zeros(len(order), np.bool_) if unfamiliar is None else unfamiliar[order]
        return cls(
            confidence[order], right[order], classes[order].astype("i4"), marked, rows, fresh
        )

    @property
    def is_consistent(self) -> bool:
        return len({len(array) for array in self[:4]}) == 1 and len(self.right) <= self.rows

    def promise(self, precision: float, class_count: int, per_class: bool = False) -> Promise:
        """
        >>> sure = np.linspace(1, 0.9, 60, dtype="f4")
        >>> calibration = Calibration.of(sure, np.ones(60, bool), np.zeros(60, int), 60)
        >>> calibration.promise(0.95, 2).coverage, calibration.promise(0.99, 2).supported
        (1.0, False)
        """
        check_precision(precision)
        groups = [self.classes == label for label in range(class_count if per_class else 0)]
        thresholds, needs = np.empty(class_count, np.float32), []
        for label, members in enumerate(groups or [np.ones(len(self.right), np.bool_)]):
            right = self.right[members]
            threshold = _lowest_threshold(
                self.confidence[members], right, self.unfamiliar[members], precision
            )
            thresholds[label if per_class else slice(None)] = threshold
            needs.append(_rows_needed(right, precision) if np.isinf(threshold) else 0)
        answered = int(np.count_nonzero(self.confidence >= thresholds[self.classes]))
        more = int(float(f"{sum(needs):.2g}"))
        return Promise(precision, per_class, thresholds, answered / max(self.rows, 1), more)


def check_precision(precision: float) -> None:
    if isinstance(precision, bool) or not isinstance(precision, Real) or not 0 < precision < 1:
        raise InputError(
            f"A precision of {precision!r} cannot be promised. "
            "Give a fraction above 0 and below 1, such as 0.95."
        )


def clears(errors: int, answers: int, precision: float, risk: float = _RISK) -> bool:
    """Whether so few errors would be a surprise if the true precision were only `precision`."""
    wrong = np.arange(errors)
    steps = np.log((answers - wrong) / (wrong + 1) * ((1 - precision) / precision))
    logs = answers * math.log(precision) + np.cumsum(np.r_[0, steps])
    return bool(np.exp(logs).sum() <= risk)


def _fewest_rows(precision: float, risk: float = _RISK) -> int:
    """With no error at all."""
    return math.ceil(math.log(risk) / math.log(precision))


def _lowest_threshold(confidence: Floats, right: Mask, unfamiliar: Mask, precision: float) -> float:
    count = int(np.count_nonzero(confidence >= 1 - _WORST_ROW * (1 - precision)))
    if count < _fewest_rows(precision):
        return math.inf
    risk = _RISK - _RESTARTS * _RESTART_RISK
    start = min(count // 2, round(_START_ERRORS / (1 - precision)))
    start = min(count, max(start, _fewest_rows(precision, risk)))
    grid = np.unique(confidence[np.linspace(start - 1, count - 1, _GRID).astype(np.int64)])[::-1]
    restarts = [(len(grid) - 1) * number // _RESTARTS for number in range(1, _RESTARTS + 1)]
    errors, threshold = np.cumsum(~right), math.inf
    stranger_surplus = np.cumsum((right - precision) * unfamiliar)
    for step, answers in enumerate(np.searchsorted(-confidence, -grid, "right").tolist()):
        risk += _RESTART_RISK * restarts.count(step)
        if not (risk and clears(int(errors[answers - 1]), answers, precision, risk)):
            risk = 0
        # New rows are seldom as familiar as held-out ones, so the stranger half must pass too.
        elif stranger_surplus[answers - 1] >= 0 or step == 0:
            threshold = float(grid[step])
    return threshold


def _rows_needed(right: Mask, precision: float) -> int:
    """How many more rows would make the bound clear, if they went as these did."""
    count, fewest = len(right), _fewest_rows(precision)
    answers = np.arange(1, count + 1)[count // 5 :]
    lead = np.cumsum(right)[count // 5 :] / answers - precision
    enough = _Z**2 * precision * (1 - precision) / lead[lead > 0] ** 2
    growth = (np.maximum(enough, 1.5 * fewest) / answers[lead > 0]).min(initial=np.inf)
    # If no share of the rows is that precise yet, the model itself must get better.
    total = count * min(max(growth, 1.5), 5)
    return math.ceil(max(total, 2 * fewest) - count)
