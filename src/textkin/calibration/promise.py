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

from textkin.archive import Archive
from textkin.classifiers.label_modes import LabelMode
from textkin.classifiers.scores import Scores, is_label
from textkin.errors import InputError
from textkin.kernels.arrays import Floats, Ints, Mask
from textkin.kernels.sparse import Sparse
from textkin.text.coverage import PHRASES, WORDS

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
    low_coverage: Mask  # The answers on the less familiar half of the rows, if from folds.
    rows: int  # Including those that had no answer. With several labels a row, the labels.
    fresh: bool  # From rows given to `calibrate`, not from folds.

    @classmethod
    def of(
        cls,
        confidence: Floats,
        right: Mask,
        classes: Ints,
        rows: int,
        low_coverage: Mask | None = None,
    ) -> "Calibration":
        """Fresh rows have no `low_coverage`: they are as familiar as those to come."""
        order, fresh = np.argsort(-confidence, kind="stable"), low_coverage is None
        marked = np.zeros(len(order), np.bool_) if low_coverage is None else low_coverage[order]
        return cls(
            confidence[order], right[order], classes[order].astype("i4"), marked, rows, fresh
        )

    @classmethod
    def of_scores(
        cls, scores: Scores, mode: LabelMode, truth: Sparse, counted: Mask, fresh: bool
    ) -> "Calibration":
        guessed = scores.guessed & counted[:, None]
        given, right = guessed & scores.answerable[:, None], is_label(truth, scores.classes)
        items = mode.label_confidence(scores)[given], right[given], scores.classes[given]
        if fresh or not counted.any():
            return cls.of(*items, int(guessed.sum()))._replace(fresh=fresh)
        known = scores.known.measures[:, [WORDS, PHRASES]].sum(axis=1, keepdims=True)
        low_coverage = np.broadcast_to(known <= np.median(known[counted]), given.shape)
        return cls.of(*items, int(guessed.sum()), low_coverage[given])

    def save(self, archive: Archive) -> None:
        archive.put(confidence=self.confidence, right=self.right, classes=self.classes)
        archive.put(low_coverage=self.low_coverage, rows=self.rows, fresh=self.fresh)

    @classmethod
    def load(cls, archive: Archive, class_count: int) -> "Calibration":
        confidence, rows = archive.array("confidence", np.float32), archive.setting("rows", int)
        classes = archive.array("classes", np.int32, len(confidence))
        archive.require("classes", ((classes >= 0) & (classes < class_count)).all())
        archive.require("rows", len(confidence) <= rows)
        right, low = (archive.array(name, "?", len(classes)) for name in ("right", "low_coverage"))
        return cls(confidence, right, classes, low, rows, archive.setting("fresh", bool))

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
                self.confidence[members], right, self.low_coverage[members], precision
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


def _lowest_threshold(
    confidence: Floats, right: Mask, low_coverage: Mask, precision: float
) -> float:
    count = int(np.count_nonzero(confidence >= 1 - _WORST_ROW * (1 - precision)))
    if count < _fewest_rows(precision):
        return math.inf
    risk = _RISK - _RESTARTS * _RESTART_RISK
    start = min(count // 2, round(_START_ERRORS / (1 - precision)))
    start = min(count, max(start, _fewest_rows(precision, risk)))
    grid = np.unique(confidence[np.linspace(start - 1, count - 1, _GRID).astype(np.int64)])[::-1]
    restarts = [(len(grid) - 1) * number // _RESTARTS for number in range(1, _RESTARTS + 1)]
    errors, threshold = np.cumsum(~right), math.inf
    low_coverage_surplus = np.cumsum((right - precision) * low_coverage)
    for step, answers in enumerate(np.searchsorted(-confidence, -grid, "right").tolist()):
        risk += _RESTART_RISK * restarts.count(step)
        if not (risk and clears(int(errors[answers - 1]), answers, precision, risk)):
            risk = 0
        # New rows are seldom as familiar as held-out ones, so the less familiar half must pass too.
        elif low_coverage_surplus[answers - 1] >= 0 or step == 0:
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
