"""The result of `predict`: labels, confidence, and why a row has no answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from textkin.calibration.drift import Drift, Reference
from textkin.calibration.promise import Promise
from textkin.classifiers.label_modes import Label
from textkin.classifiers.scores import Scores
from textkin.kernels.arrays import Doubles, Ints
from textkin.model.examples import as_targets
from textkin.model.trained import Trained

EMPTY = "empty"
NOTHING_KNOWN = "nothing known"
NOTHING_SIMILAR = "nothing similar"
TOO_CLOSE = "too close to call"
LOW_CONFIDENCE = "low confidence"
UNSUPPORTED = "precision not supported"
REASONS = (EMPTY, NOTHING_KNOWN, NOTHING_SIMILAR, TOO_CLOSE, UNSUPPORTED, LOW_CONFIDENCE)


@dataclass(frozen=True, eq=False)
class Predictions:
    """One item for each text. With several labels a text, each guess is a list."""

    guess: list[Label]
    """The likeliest label; the commonest class, given no evidence."""
    prediction: list[Label | None]
    """The guess, or None where the model abstains."""
    confidence: Doubles
    """The calibrated probability that the guess is right; 0 for a text with no evidence."""
    reason: list[str | None]
    """Why the model abstained, else None."""
    _scores: Scores = field(repr=False)
    _reference: Reference = field(repr=False)

    def __len__(self) -> int:
        return len(self.guess)

    @property
    def drift(self) -> bool:
        """Whether the batch is unlike the calibration rows. It never changes a row's answer."""
        return self.drift_evidence.noticed

    @cached_property
    def drift_evidence(self) -> Drift:
        scores, said = self._scores, self._scores.fingerprints != 0
        return self._reference.compare(scores.confidence[said], scores.known.measures[said])

    def columns(self) -> dict[str, Sequence[Label]]:
        """The four columns, ready for a data frame."""
        return {
            "prediction": self.prediction,
            "guess": self.guess,
            "confidence": self.confidence.tolist(),
            "reason": self.reason,
        }


def decide(
    trained: Trained, scores: Scores, promise: Promise | None = None, pins: bool = True
) -> Predictions:
    mode, classes, answered, given = trained.mode, scores.classes, scores.answerable, scores.guessed
    if promise is not None:
        given = given & (mode.label_confidence(scores) >= promise.thresholds[classes])
        answered &= given.any(axis=1)
    guess = mode.as_labels(trained.classes, classes, scores.guessed)
    prediction = mode.as_predictions(guess, trained.classes, classes, given)
    reason: list[str | None] = [None] * len(guess)
    if not answered.all():
        rows = np.flatnonzero(~answered)
        codes = _reason_codes(scores, promise, trained.confidence.far)[rows]
        for row, code in zip(rows.tolist(), codes.tolist(), strict=True):
            prediction[row], reason[row] = None, REASONS[code]
    confidence = scores.confidence.astype(np.float64)
    result = Predictions(guess, prediction, confidence, reason, scores, trained.reference)
    if pins and len(trained.examples.pins.keys):
        _apply_pins(trained, trained.examples.pins.find(scores.fingerprints), result)
    return result


def probabilities(trained: Trained, result: Predictions) -> Doubles:
    """Rows by classes, with one label a row. Each row adds up to 1, and its guess has the most.

    The guess has its confidence where that allows; the other classes share the rest.
    """
    candidates, rows = result._scores.candidates, np.arange(len(result))
    guesses = as_targets(result.guess, trained.classes).columns
    others = np.full((len(result), len(trained.classes)), 1e-6)
    others[rows[:, None], candidates.classes] += candidates.probabilities
    others[rows, guesses] = 0
    others /= others.sum(axis=1, keepdims=True)
    rival = others.max(axis=1)
    own = np.maximum(result.confidence, rival / (1 + rival) + 1e-9)
    shares: Doubles = others * (1 - own)[:, None]
    shares[rows, guesses] = own
    return shares


def _reason_codes(scores: Scores, promise: Promise | None, far: float) -> Ints:
    """For every row, the first of REASONS that would apply if it had no answer."""
    empty, probabilities = scores.fingerprints == 0, scores.candidates.probabilities
    alone = (scores.nearest >= 0) & (scores.nearest <= far)
    strange = alone | (scores.decided & (scores.on_topic < 0.5))
    close = ~scores.decided | (3 * probabilities[:, 1] >= probabilities[:, 0])
    barred = np.isinf(promise.thresholds[scores.classes[:, 0]]) if promise else empty
    causes = [empty, ~scores.known.evidence, strange, close, barred, np.ones_like(empty)]
    codes: Ints = np.argmax(causes, axis=0)
    return codes


def _apply_pins(trained: Trained, pins: Ints, result: Predictions) -> None:
    for row in np.flatnonzero(pins >= 0).tolist():
        labels = trained.examples.pinned_targets.row(pins[row]).tolist()
        result.guess[row], result.prediction[row] = map(trained.label_of, [labels, labels])
        result.confidence[row], result.reason[row] = 1.0, None
