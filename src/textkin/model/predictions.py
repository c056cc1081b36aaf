"""The result of `predict`: labels, confidence, and why a row has no answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from textkin.calibration.drift import Drift, Reference
from textkin.calibration.probabilities import class_probabilities
from textkin.calibration.promise import Promise
from textkin.calibration.shortlists import ShortlistRule
from textkin.classifiers.label_modes import Label
from textkin.classifiers.scores import Candidates, Scores, pick
from textkin.kernels.arrays import Bytes, Doubles, Floats, Ints, Mask, Matrix
from textkin.kernels.jit import kernel
from textkin.kernels.steps import run
from textkin.model.trained import Trained
from textkin.text.keys import KeyTable, find_key

EMPTY = "empty"
NOTHING_KNOWN = "nothing known"
NOTHING_SIMILAR = "nothing similar"
TOO_CLOSE = "too close to call"
LOW_CONFIDENCE = "low confidence"
UNSUPPORTED = "precision not supported"
REASONS = (EMPTY, NOTHING_KNOWN, NOTHING_SIMILAR, TOO_CLOSE, UNSUPPORTED, LOW_CONFIDENCE)
_EMPTY, _NOTHING_KNOWN, _NOTHING_SIMILAR, _TOO_CLOSE, _UNSUPPORTED, _LOW_CONFIDENCE = range(6)
_ANSWERED, _PINNED = 6, 7
_USUAL_LIST = 8


@dataclass(eq=False)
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
    _get_scores: Callable[[], Scores] = field(repr=False)
    _reference: Reference = field(repr=False)
    _has_pins: bool = field(repr=False)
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
    def _scores(self) -> Scores:
        return self._get_scores()

    @cached_property
    def drift_evidence(self) -> Drift:
        scores, said = self._scores, self._scores.fingerprints != 0
        return self._reference.compare(scores.confidence[said], scores.known.measures[said])

    def columns(self) -> dict[str, Sequence[Label]]:
        """Ready for a data frame: four columns, and those that the model and the options add."""
        columns: dict[str, Sequence[Label]] = {
            "prediction": self.prediction,
            "guess": self.guess,
            "confidence": self.confidence.tolist(),
            "reason": self.reason,
        }
        if self._has_pins:
            columns["pinned"] = self.pinned
        if self.shortlist is not None:
            columns["shortlist"] = self.shortlist
        for place in range(self._top_count):
            columns[f"label_{place + 1}"] = [row[place][0] for row in self.top or ()]
            columns[f"probability_{place + 1}"] = [row[place][1] for row in self.top or ()]
        return columns


class Decider:
    """Steps that apply a promise and the pins to some scores, and the result of having run them."""

    def __init__(
        self, trained: Trained, scores: Scores, promise: Promise | None, pins: bool
    ) -> None:
        self._trained, self._scores, self._classes = trained, scores, scores.classes
        self._has_pins, rows = trained.examples.has_pins, len(scores.fingerprints)
        self._codes, self._given = np.empty(rows, np.uint8), np.empty_like(scores.guessed)
        thresholds = promise.thresholds if promise else np.zeros(len(trained.all_classes), "f4")
        table = trained.examples.pins if pins else KeyTable.of(scores.fingerprints[:0])
        confidence, self.steps = trained.mode.measuring_label_confidence(scores)
        rule = thresholds, trained.scorer.confidence.far, table
        self.steps.append(partial(_decide, scores, confidence, *rule, self._given, self._codes))

    def predictions(self, get_scores: Callable[[], Scores]) -> Predictions:
        trained, codes = self._trained, self._codes.tobytes()
        mode, names, rows = trained.scorer.mode, trained.classes, len(codes)
        guess = mode.as_labels(names, self._classes, self._scores.guessed)
        result = Predictions(
            guess,
            mode.as_predictions(guess, names, self._classes, self._given),
            self._scores.confidence.astype(np.float64),
            [None] * rows,
            [False] * rows,
            get_scores,
            trained.reference,
            self._has_pins,
        )
        if codes.count(_ANSWERED) < rows:
            for row in (self._codes != _ANSWERED).nonzero()[0].tolist():
                if codes[row] == _PINNED:
                    self._give_pin(result, row)
                else:
                    result.prediction[row], result.reason[row] = None, REASONS[codes[row]]
        return result

    def _give_pin(self, result: Predictions, row: int) -> None:
        examples = self._trained.examples
        (pin,) = examples.pins.find(self._scores.fingerprints[row : row + 1])
        labels = examples.pinned_targets.row(pin).tolist()
        result.guess[row], result.prediction[row] = map(self._trained.label_of, [labels, labels])
        result.confidence[row], result.pinned[row] = 1.0, True


def decide(
    trained: Trained, scores: Scores, promise: Promise | None = None, pins: bool = True
) -> Predictions:
    decider = Decider(trained, scores, promise, pins)
    run(decider.steps)
    return decider.predictions(partial(Scores, *scores))


def probabilities_of(trained: Trained, result: Predictions) -> Floats:
    """Rows by the user's classes, for a result whose scores have kept `all_logits`."""
    rows = np.flatnonzero(result.pinned)
    probabilities = class_probabilities(result._scores, trained.mode)
    pins = trained.examples.pins.find(result._scores.fingerprints[rows])
    probabilities[rows] = trained.examples.pinned_targets.take(pins).to_dense()
    return probabilities[:, : len(trained.classes)]


def with_alternatives(
    trained: Trained, result: Predictions, top: int, rule: ShortlistRule | None
) -> Predictions:
    """`result` with its `top` classes, and with shortlists if there is a rule for them."""
    probabilities, names = probabilities_of(trained, result), trained.classes
    top, lengths = min(top, len(names)), np.zeros(len(result), np.int32)
    if rule:
        is_answered = np.array([reason is None for reason in result.reason], np.bool_)
        lengths = rule.lengths(probabilities, is_answered)
        lengths[result.pinned], lengths[result._scores.fingerprints == 0] = 1, 0
    ranked = _likeliest(probabilities, np.maximum(lengths, top))
    if rule:
        rows = zip(ranked, lengths.tolist(), strict=True)
        lists = [[names[number] for number in row[:length]] for row, length in rows]
        result = replace(result, shortlist=lists)
    if top:
        best = np.array([row[:top] for row in ranked], np.int32).reshape(-1, top)
        rows_of_pairs = zip(best.tolist(), pick(probabilities, best).tolist(), strict=True)
        pairs = [[(names[n], p) for n, p in zip(*row, strict=True)] for row in rows_of_pairs]
        result = replace(result, top=pairs, _top_count=top)
    return result


def _likeliest(probabilities: Floats, lengths: Ints) -> list[list[int]]:
    """At least `lengths` classes for each row, in order. Only the long lists need a whole sort."""
    ranked: list[list[int]] = Candidates.best_of(probabilities, _USUAL_LIST, True).classes.tolist()
    long = np.flatnonzero(lengths > _USUAL_LIST)
    for row, order in zip(long, np.argsort(-probabilities[long], kind="stable"), strict=True):
        ranked[row] = order[: lengths[row]].tolist()
    return ranked


@kernel
def _decide(
    scores: Scores,
    confidence: Matrix[Floats],
    thresholds: Floats,
    far: float,
    pins: KeyTable,
    given: Matrix[Mask],
    codes: Bytes,
) -> None:
    """Each row is pinned, or is answered, or gets the first of REASONS that applies."""
    classes, _, probabilities = scores.candidates
    for row in range(len(codes)):
        is_sure, evidence, decided = False, scores.known.evidence[row], scores.decided[row]
        for place in range(given.shape[1]):
            reaches = confidence[row, place] >= thresholds[classes[row, place]]
            given[row, place] = scores.guessed[row, place] and reaches
            is_sure |= given[row, place]
        if find_key(pins.keys, pins.slots, scores.fingerprints[row]) >= 0:
            codes[row] = _PINNED
        elif is_sure and evidence and decided:
            codes[row] = _ANSWERED
        elif scores.fingerprints[row] == 0:
            codes[row] = _EMPTY
        elif not evidence:
            codes[row] = _NOTHING_KNOWN
        elif 0 <= scores.nearest[row] <= far or (decided and scores.on_topic[row] < 0.5):
            codes[row] = _NOTHING_SIMILAR
        elif not decided or 3 * probabilities[row, 1] >= probabilities[row, 0]:
            codes[row] = _TOO_CLOSE
        else:
            codes[row] = _UNSUPPORTED if thresholds[classes[row, 0]] == np.inf else _LOW_CONFIDENCE
