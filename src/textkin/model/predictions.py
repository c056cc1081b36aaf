"""The result of `predict`: labels, confidence, and why a row has no answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from textkin.calibration.drift import Drift
from textkin.calibration.probabilities import class_probabilities
from textkin.calibration.promise import Promise
from textkin.calibration.shortlists import ShortlistRule
from textkin.classifiers.label_modes import Label
from textkin.classifiers.scores import Scores, pick
from textkin.kernels.arrays import Doubles, Floats, Ints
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
    """The likeliest label; given no evidence, the commonest class, or no tag."""
    prediction: list[Label | None]
    """The guess, or None where the model abstains."""
    confidence: Doubles
    """The calibrated probability that the guess is right; 0 for a text with no evidence."""
    reason: list[str | None]
    """Why the model abstained, else None."""
    pinned: list[bool]
    """Whether a correction gave the answer."""
    _scores: Scores = field(repr=False)
    _trained: Trained = field(repr=False)
    shortlist: list[list[Label]] | None = None
    """If asked for: the classes that hold the right one as often as promised, likeliest first."""
    top: list[list[tuple[Label, float]]] | None = None
    """If asked for: the likeliest classes, each with its probability."""
    _top_count: int = field(default=0, repr=False)

    def __len__(self) -> int:
        return len(self.guess)

    @property
    def drift(self) -> bool:
        """Whether the batch is unlike the calibration rows. It never changes a row's answer."""
        return self.drift_evidence.noticed

    @cached_property
    def drift_evidence(self) -> Drift:
        scores, said = self._scores, self._scores.fingerprints != 0
        return self._trained.reference.compare(scores.confidence[said], scores.known.measures[said])

    def columns(self) -> dict[str, Sequence[Label]]:
        """Ready for a data frame: four columns, and those that the model and the options add."""
        columns: dict[str, Sequence[Label]] = {
            "prediction": self.prediction,
            "guess": self.guess,
            "confidence": self.confidence.tolist(),
            "reason": self.reason,
        }
        if self._trained.examples.has_pins:
            columns["pinned"] = self.pinned
        if self.shortlist is not None:
            columns["shortlist"] = self.shortlist
        for place in range(self._top_count):
            columns[f"label_{place + 1}"] = [row[place][0] for row in self.top or ()]
            columns[f"probability_{place + 1}"] = [row[place][1] for row in self.top or ()]
        return columns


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
        codes = _reason_codes(scores, promise, trained.scorer.confidence.far)[rows]
        for row, code in zip(rows.tolist(), codes.tolist(), strict=True):
            prediction[row], reason[row] = None, REASONS[code]
    confidence, pinned = scores.confidence.astype(np.float64), [False] * len(guess)
    result = Predictions(guess, prediction, confidence, reason, pinned, scores, trained)
    if pins and trained.examples.has_pins:
        _apply_pins(result)
    return result


def probabilities_of(result: Predictions) -> Floats:
    """Rows by the user's classes, for a result whose scores have kept `all_logits`."""
    trained, rows = result._trained, np.flatnonzero(result.pinned)
    probabilities = class_probabilities(result._scores, trained.mode)
    pins = trained.examples.pins.find(result._scores.fingerprints[rows])
    probabilities[rows] = trained.examples.pinned_targets.take(pins).to_dense()
    return probabilities[:, : len(trained.classes)]


def with_alternatives(result: Predictions, top: int, rule: ShortlistRule | None) -> Predictions:
    """`result` with its `top` classes, and with shortlists if there is a rule for them."""
    probabilities, names = probabilities_of(result), result._trained.classes
    top, lengths = min(top, len(names)), np.zeros(len(result), np.int32)
    if rule:
        is_answered = np.array([reason is None for reason in result.reason], np.bool_)
        lengths = rule.lengths(probabilities, is_answered)
        lengths[result.pinned], lengths[result._scores.fingerprints == 0] = 1, 0
    ranked = np.argsort(-probabilities, axis=1, kind="stable")
    if rule:
        rows = zip(ranked, lengths.tolist(), strict=True)
        lists = [[names[number] for number in row[:length].tolist()] for row, length in rows]
        result = replace(result, shortlist=lists)
    if top:
        best = zip(
            ranked[:, :top].tolist(), pick(probabilities, ranked[:, :top]).tolist(), strict=True
        )
        pairs = [[(names[n], p) for n, p in zip(*row, strict=True)] for row in best]
        result = replace(result, top=pairs, _top_count=top)
    return result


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


def _apply_pins(result: Predictions) -> None:
    trained = result._trained
    pins = trained.examples.pins.find(result._scores.fingerprints)
    for row in np.flatnonzero(pins >= 0).tolist():
        labels = trained.examples.pinned_targets.row(pins[row]).tolist()
        result.guess[row], result.prediction[row] = map(trained.label_of, [labels, labels])
        result.confidence[row], result.reason[row], result.pinned[row] = 1.0, None, True
