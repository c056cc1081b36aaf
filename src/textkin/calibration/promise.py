"""The precision promise: the lowest confidence at which a binomial bound still clears a target.

With one-sided 95% confidence, at least the promised share of answers is right, on rows like the
calibration rows. The threshold is chosen by fixed-sequence testing: thresholds are tried from a
strict one down, each with an exact binomial test, until one fails.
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
from textkin.kernels.arrays import Floats, Ints, Mask, taken
from textkin.kernels.sparse import Sparse
from textkin.text.coverage import PHRASES, WORDS

RISK = 0.05
_GRID = 200  # The most thresholds that are tried.
_WORST_ROW = 6  # No answer may be this many times likelier wrong than the promise allows.
_LOWEST_OFFERED = 50  # Percent: no lower precision is suggested in place of an unsupported one.


@dataclass(frozen=True)
class Promise:
    """What a model can answer at some precision."""

    precision: float
    per_class: bool
    thresholds: Floats  # For each class; infinite where nothing can be answered.
    coverage: float  # The share of the calibration rows that it answers.
    more_labels: int | None
    """0 if it is supported. Else the fewest more labels that could support it, where the number
    of calibration rows alone rules it out; None where it is the model that must get better."""
    highest_supported: float | None
    """This precision, or else the highest whole percentage below it that is supported."""
    shortfall: str | None
    """Why some or all rows cannot be answered, and what would help."""

    @property
    def supported(self) -> bool:
        return bool(np.isfinite(self.thresholds).any())


class Outcomes(NamedTuple):
    """The answers that a model gave on rows that it had not seen, most confident first."""

    confidence: Floats
    right: Mask
    classes: Ints
    low_coverage: Mask  # For held-out rows: whether it is in the half with fewer known words.
    expected: Floats  # The confidence before these rows' labels rescaled it.


class Calibration(NamedTuple):
    outcomes: Outcomes
    rows: int  # Including those that had no answer. With several labels a row, the labels.
    fresh: bool  # From rows given to `calibrate`, not from folds.
    risk: float = RISK  # Less if this is one of several tests that share the risk.

    @classmethod
    def of(cls, outcomes: Outcomes, rows: int, fresh: bool) -> "Calibration":
        return cls(taken(outcomes, np.argsort(-outcomes.confidence, kind="stable")), rows, fresh)

    @classmethod
    def of_held_out(
        cls, scores: Scores, mode: LabelMode, truth: Sparse, counted: Mask
    ) -> "Calibration":
        known = scores.known.measures[:, [WORDS, PHRASES]].sum(axis=1)
        low_coverage = known <= (np.median(known[counted]) if counted.any() else 0)
        return cls._of_scores(scores, scores, mode, truth, counted, low_coverage, fresh=False)

    @classmethod
    def of_fresh(
        cls, before: Scores, rescaled: Scores, mode: LabelMode, truth: Sparse
    ) -> "Calibration":
        """Fresh rows have as many known words as those to come, so none is marked low in them."""
        every_row = np.ones(truth.height, np.bool_)
        return cls._of_scores(before, rescaled, mode, truth, every_row, ~every_row, fresh=True)

    @classmethod
    def _of_scores(
        cls,
        before: Scores,
        scores: Scores,
        mode: LabelMode,
        truth: Sparse,
        counted: Mask,
        low_coverage: Mask,
        fresh: bool,
    ) -> "Calibration":
        guessed = scores.guessed & counted[:, None]
        by_candidate = Outcomes(
            mode.label_confidence(scores),
            is_label(truth, scores.classes),
            scores.classes,
            np.broadcast_to(low_coverage[:, None], guessed.shape),
            mode.label_confidence(before),
        )
        outcomes = taken(by_candidate, guessed & scores.answerable[:, None])
        return cls.of(outcomes, int(guessed.sum()), fresh)

    def promise(self, precision: float, groups: Ints, per_class: bool = False) -> Promise:
        """`groups` numbers the classes: those of one group share a threshold and a promise.

        >>> sure, right = np.linspace(1, 0.9, 60, dtype="f4"), np.ones(60, bool)
        >>> outcomes = Outcomes(sure, right, np.zeros(60, int), ~right, sure)
        >>> calibration = Calibration(outcomes, rows=60, fresh=True)
        >>> calibration.promise(0.95, np.zeros(2, int)).coverage
        1.0
        >>> promise = calibration.promise(0.99, np.zeros(2, int))
        >>> promise.supported, promise.highest_supported, promise.more_labels
        (False, 0.95, 239)
        """
        check_share(precision, "precision")
        of_outcomes = groups[self.outcomes.classes]
        parts = [taken(self.outcomes, of_outcomes == group) for group in range(groups.max() + 1)]
        risk = self.risk
        by_group = np.array([_lowest_threshold(part, precision, risk) for part in parts], "f4")
        thresholds = by_group[groups]
        answered = np.count_nonzero(self.outcomes.confidence >= thresholds[self.outcomes.classes])
        coverage = int(answered) / max(self.rows, 1)
        lacking = [part for part, least in zip(parts, by_group, strict=True) if np.isinf(least)]
        if not lacking:
            return Promise(precision, per_class, thresholds, coverage, 0, precision, None)
        fewest = fewest_rows(precision, risk)
        more = sum(max(fewest - len(part.right), 0) for part in lacking) or None
        partly = len(lacking) < len(parts)
        highest = precision if partly else _highest_supported(parts, precision, risk)
        cause = _describe_shortfall(precision, by_group, per_class, highest, more)
        return Promise(precision, per_class, thresholds, coverage, more, highest, cause)

    def save(self, archive: Archive) -> None:
        confidence, right, classes, low_coverage, expected = self.outcomes
        archive.put(confidence=confidence, right=right, classes=classes, expected=expected)
        archive.put(low_coverage=low_coverage, rows=self.rows, fresh=self.fresh, risk=self.risk)

    @classmethod
    def load(cls, archive: Archive, class_count: int) -> "Calibration":
        confidence, rows = archive.array("confidence", np.float32), archive.setting("rows", int)
        outcomes = Outcomes(
            confidence,
            archive.array("right", np.bool_, len(confidence)),
            archive.array("classes", np.int32, len(confidence)),
            archive.array("low_coverage", np.bool_, len(confidence)),
            archive.array("expected", np.float32, len(confidence)),
        )
        archive.require(
            "classes", ((outcomes.classes >= 0) & (outcomes.classes < class_count)).all()
        )
        archive.require("confidence", (np.diff(confidence) <= 0).all() and len(confidence) <= rows)
        (risk,) = archive.floats("risk")
        archive.require("risk", 0 < risk < 1)
        return cls(outcomes, rows, archive.setting("fresh", bool), risk)


def check_share(share: float, name: str) -> None:
    if isinstance(share, bool) or not isinstance(share, Real) or not 0 < share < 1:
        raise InputError(
            f"A {name} of {share!r} cannot be promised. "
            "Give a fraction above 0 and below 1, such as 0.95."
        )


def clears(errors: int, answers: int, precision: float, risk: float = RISK) -> bool:
    """Whether so few errors would be a surprise if the true precision were only `precision`."""
    wrong = np.arange(errors)
    steps = np.log((answers - wrong) / (wrong + 1) * ((1 - precision) / precision))
    logs = answers * math.log(precision) + np.cumsum(np.r_[0, steps])
    return bool(np.exp(logs).sum() <= risk)


def fewest_rows(precision: float, risk: float = RISK) -> int:
    """The answers that a promise needs if none of them is wrong."""
    return math.ceil(math.log(risk) / math.log(precision))


def _lowest_threshold(outcomes: Outcomes, precision: float, risk: float) -> float:
    """The last threshold that passes before one fails, or infinity if the first one does.

    Which thresholds are tried, and in what order, never depends on `outcomes.right`.
    """
    confidence, right = outcomes.confidence, outcomes.right
    count = int(np.count_nonzero(outcomes.expected >= 1 - _WORST_ROW * (1 - precision)))
    fewest = fewest_rows(precision, risk)
    if count < fewest:
        return math.inf
    # Start where the model's own confidences say that the test has the most power.
    answers = np.arange(1, count + 1)
    power = np.cumsum(outcomes.expected[:count] - precision, dtype=np.float64) / np.sqrt(answers)
    start = fewest + int(power[fewest - 1 :].argmax())
    grid = np.unique(confidence[np.linspace(start - 1, count - 1, _GRID).astype(np.int64)])[::-1]
    errors, threshold = np.cumsum(~right), math.inf
    # New rows seldom have as many known words as held-out ones, so the half with fewer must pass.
    low_coverage_surplus = np.cumsum((right - precision) * outcomes.low_coverage)
    for step, answered in enumerate(np.searchsorted(-confidence, -grid, "right").tolist()):
        if not clears(int(errors[answered - 1]), answered, precision, risk):
            break
        if low_coverage_surplus[answered - 1] >= 0 or step == 0:
            threshold = float(grid[step])
    return threshold


def _highest_supported(parts: list[Outcomes], below: float, risk: float) -> float | None:
    percentages = range(math.ceil(below * 100 - 1e-9) - 1, _LOWEST_OFFERED - 1, -1)
    for precision in (percentage / 100 for percentage in percentages):
        if any(math.isfinite(_lowest_threshold(part, precision, risk)) for part in parts):
            return precision
    return None


def _describe_shortfall(
    precision: float, by_group: Floats, per_class: bool, highest: float | None, more: int | None
) -> str:
    lacking = np.isinf(by_group)
    if lacking.all():
        scope = ", so every row that is not pinned abstains"
    elif per_class:
        scope = f" for {lacking.sum()} of {len(lacking)} classes, so their rows abstain"
    else:
        scope = ' for tags, so only "no tag" is answered'
        scope = scope if lacking[0] else ' for "no tag", so those rows abstain'
    advice = [f"The labelled rows cannot support {precision * 100:g}% precision{scope}."]
    if highest not in (None, precision):
        advice.append(f"The highest that they support is {highest:.0%}.")
    if more:
        return " ".join([*advice, f"It takes at least {more:,} more random rows, labelled."])
    return " ".join([*advice, "More labelled rows may raise it."])
