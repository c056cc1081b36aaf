"""How a model's answers compare with the true labels."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from textkin.classifiers import metrics
from textkin.classifiers.label_modes import Label
from textkin.kernels.arrays import Doubles, Mask
from textkin.kernels.sparse import Sparse
from textkin.model.examples import Examples, as_targets
from textkin.model.predictions import Predictions

_BINS, _RESAMPLES, _Z = 15, 200, 1.96


class ClassFigures(NamedTuple):
    """A figure is None where it is undefined, such as the precision of a class never guessed."""

    label: Label
    rows: int
    precision: float | None  # This and the next two are of the guesses.
    recall: float | None
    f1: float
    answered: int  # Predictions of this class,
    answered_precision: float | None  # and the share of them that are right.


class Confusion(NamedTuple):
    truth: Label
    guess: Label
    rows: int


class NoTagFigures(NamedTuple):
    rows: int  # Those that truly have no tag,
    recall: float | None  # and the share of them that is guessed so.
    answered: int  # Predictions of no tag,
    answered_precision: float | None  # and the share of them that are right.


class ShortlistFigures(NamedTuple):
    """Over the rows that are neither empty nor of an unknown class, and those that abstain."""

    rows: int
    coverage: float | None  # The share whose shortlist holds the true class.
    mean_length: float | None
    abstained_rows: int
    abstained_coverage: float | None
    abstained_mean_length: float | None


class Bin(NamedTuple):
    confidence: float
    accuracy: float
    rows: int


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Accuracy and F1 are of the guesses; coverage and precision are of the predictions.

    With several labels a row, accuracy is the share of rows whose whole set is right.
    """

    examples: Examples
    result: Predictions
    known_classes: Sequence[Label]
    promised: float | None = None
    skipped: int = 0
    trained_on: int = 0  # The rows whose text the model was taught, and which flatter it.

    def __repr__(self) -> str:
        names = ("rows", "accuracy", "macro_f1", "coverage", "precision")
        return f"Evaluation({', '.join(f'{name}={getattr(self, name)}' for name in names)})"

    def __getitem__(self, name: str) -> Any:
        return self.as_dict()[name]

    @property
    def rows(self) -> int:
        return len(self.examples)

    @cached_property
    def unknown_labels(self) -> dict[Label, int]:
        """The true labels that the model was never taught, and their rows. They count as wrong."""
        return self.examples.unknown_labels(self.known_classes)

    @cached_property
    def classes(self) -> list[Label]:
        return [*self.known_classes, *self.unknown_labels]

    @cached_property
    def right(self) -> Mask:
        """Whether each row's guess is right."""
        hits, guesses = self._hits.lengths, self._guesses.lengths
        right: Mask = (hits == guesses) & (hits == self._truth.lengths)
        return right

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def micro_f1(self) -> float:
        return metrics.micro_f1(*self._counts(np.ones(self.rows)))

    @property
    def macro_f1(self) -> float:
        """Over the classes that are true of, or guessed for, some row."""
        return metrics.macro_f1(*self._counts(np.ones(self.rows)))

    @property
    def coverage(self) -> float:
        return self.result.reason.count(None) / self.rows

    @property
    def pinned(self) -> int:
        """The rows that a correction answered."""
        return sum(self.result.pinned)

    @cached_property
    def no_tag(self) -> NoTagFigures | None:
        """None unless "no tag" is true of, or guessed for, some row."""
        true, guessed = self._truth.lengths == 0, self._guesses.lengths == 0
        if not (true | guessed).any():
            return None
        given = np.array([prediction == [] for prediction in self.result.prediction])
        rows, answered = int(true.sum()), int(given.sum())
        recall = _share(int((true & guessed).sum()), rows)
        return NoTagFigures(rows, recall, answered, _share(int((true & given).sum()), answered))

    @cached_property
    def shortlist(self) -> ShortlistFigures | None:
        """None unless shortlists were asked for."""
        if self.result.shortlist is None:
            return None
        rows = zip(self.examples.labels, self.result.shortlist, self.result.reason, strict=True)
        counted = [
            (label in classes, len(classes), reason)
            for label, classes, reason in rows
            if classes and label not in self.unknown_labels
        ]

        def figures(part: list[tuple[bool, int, str | None]]) -> list[Any]:
            totals = sum(held for held, _, _ in part), sum(length for _, length, _ in part)
            return [len(part), *(_share(total, len(part)) for total in totals)]

        return ShortlistFigures(*figures(counted), *figures([row for row in counted if row[2]]))

    @property
    def precision(self) -> float | None:
        """With several labels a row, of the tags given; `no_tag` has the other answers."""
        return _share(len(self._right_predictions.values), len(self._predictions.values))

    @property
    def accuracy_interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        rate, spread = self.accuracy, _Z**2 / self.rows
        half = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4)
        low, high = ((rate + spread / 2 + side) / (1 + spread) for side in (-half, half))
        return max(low, 0.0), min(high, 1.0)

    @cached_property
    def macro_f1_interval(self) -> tuple[float, float]:
        """By the Bayesian bootstrap, at 95%, and no narrower than the accuracy's."""
        generator, (low, high) = np.random.RandomState(0), self.accuracy_interval
        weights = (generator.exponential(size=self.rows) for _ in range(_RESAMPLES))
        scores = [metrics.macro_f1(*self._counts(each)) for each in weights]
        half, centre = _Z * float(np.std(scores)), self.macro_f1
        below, above = max(half, self.accuracy - low), max(half, high - self.accuracy)
        return max(centre - below, 0.0), min(centre + above, 1.0)

    @cached_property
    def per_class(self) -> list[ClassFigures]:
        tables = self._hits, self._guesses, self._truth, self._right_predictions, self._predictions
        counts = [table.column_sizes() for table in tables]
        columns = (column.tolist() for column in (metrics.f1(*counts[:3]), *counts))
        return [
            ClassFigures(
                label,
                rows,
                _share(hits, guesses),
                _share(hits, rows),
                f1,
                answered,
                _share(answered_right, answered),
            )
            for label, f1, hits, guesses, rows, answered_right, answered in zip(
                self.classes, *columns, strict=True
            )
            if rows + guesses
        ]

    @cached_property
    def confusions(self) -> list[Confusion]:
        """Commonest first. With several labels: each missed one against each wrongly guessed."""
        pairs: Counter[tuple[int, int]] = Counter()
        for row in np.flatnonzero(~self.right).tolist():
            true, guessed = set(self._truth.row(row).tolist()), set(self._guesses.row(row).tolist())
            pairs.update((missed, wrong) for missed in true - guessed for wrong in guessed - true)
        return [Confusion(self.classes[a], self.classes[b], n) for (a, b), n in pairs.most_common()]

    @cached_property
    def reliability(self) -> list[Bin]:
        """Rows in fifteen equal ranges of confidence."""
        confidence = self.result.confidence
        bins = np.minimum(confidence * _BINS, _BINS - 1).astype(np.int64)
        members = (bins == number for number in np.unique(bins))
        return [
            Bin(float(confidence[rows].mean()), float(self.right[rows].mean()), int(rows.sum()))
            for rows in members
        ]

    @property
    def calibration_error(self) -> float:
        gaps = (abs(part.confidence - part.accuracy) * part.rows for part in self.reliability)
        return sum(gaps) / self.rows

    def as_dict(self) -> dict[str, Any]:
        names = (
            "rows skipped trained_on accuracy accuracy_interval macro_f1 macro_f1_interval micro_f1"
        )
        names += " promised coverage precision pinned calibration_error"
        return {name: getattr(self, name) for name in names.split()} | {
            "drift": self.result.drift,
            "no_tag": self.no_tag and self.no_tag._asdict(),
            "shortlist": self.shortlist and self.shortlist._asdict(),
            "abstentions": dict(Counter(filter(None, self.result.reason))),
            "unknown_labels": [{"label": a, "rows": n} for a, n in self.unknown_labels.items()],
            "per_class": [figures._asdict() for figures in self.per_class],
            "confusions": [confusion._asdict() for confusion in self.confusions[:20]],
        }

    @cached_property
    def _truth(self) -> Sparse:
        return as_targets(self.examples.labels, self.classes)

    @cached_property
    def _guesses(self) -> Sparse:
        return as_targets(self.result.guess, self.classes)

    @cached_property
    def _predictions(self) -> Sparse:
        return as_targets(self.result.prediction, self.classes)

    @cached_property
    def _hits(self) -> Sparse:
        return _in_both(self._guesses, self._truth)

    @cached_property
    def _right_predictions(self) -> Sparse:
        return _in_both(self._predictions, self._truth)

    def _counts(self, weights: Doubles) -> list[Doubles]:
        """Each class's right guesses, guesses and true rows, with a weight for each row."""
        return [
            np.bincount(table.columns, np.repeat(weights, table.lengths), table.width).astype(float)
            for table in (self._hits, self._guesses, self._truth)
        ]


def _in_both(some: Sparse, other: Sparse) -> Sparse:
    own, others = (table.entry_rows() * table.width + table.columns for table in (some, other))
    return some.keep(np.isin(own, others))


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
