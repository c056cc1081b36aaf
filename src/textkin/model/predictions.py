"""The result of `predict`: labels, confidence, and why a row has no answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from textkin.calibration.drift import Drift, Reference
from textkin.calibration.promise import Promise
from textkin.encoder.link import EncoderLink
from textkin.kernels.arrays import Doubles, Ints, Mask, concatenated
from textkin.kernels.threads import run_tasks
from textkin.model.examples import Label, as_targets
from textkin.model.trained import Outcome, Trained
from textkin.text.vocabulary import chunks_of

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
    _outcome: Outcome = field(repr=False)
    _reference: Reference = field(repr=False)

    def __len__(self) -> int:
        return len(self.guess)

    @property
    def drift(self) -> bool:
        """Whether the batch is unlike the calibration rows. It never changes a row's answer."""
        return self.drift_evidence.noticed

    @cached_property
    def drift_evidence(self) -> Drift:
        answers, said = self._outcome.answers, self._outcome.fingerprints != 0
        measures = answers.verdict.familiarity.measures
        return self._reference.compare(answers.confidence[said], measures[said])

    def columns(self) -> dict[str, Sequence[Label]]:
        """The four columns, ready for a data frame."""
        return {
            "prediction": self.prediction,
            "guess": self.guess,
            "confidence": self.confidence.tolist(),
            "reason": self.reason,
        }


def answer(trained: Trained, link: EncoderLink, texts: list[str], n_jobs: int | None) -> Outcome:
    chunks = chunks_of(texts, n_jobs, row_cost=len(trained.classes) // 8)
    embeddings = link.embed(texts, n_jobs)
    if len(chunks) == 1 and n_jobs in (None, 1):
        return trained.answer(texts, embeddings)
    ends = np.cumsum([len(chunk) for chunk in chunks])[:-1]
    parts = [None] * len(chunks) if embeddings is None else np.split(embeddings, ends)
    pairs = zip(chunks, parts, strict=True)
    return concatenated(run_tasks(lambda pair: trained.answer(*pair), pairs, n_jobs))


def conclude(
    trained: Trained, outcome: Outcome, promise: Promise | None, pins: bool = True
) -> Predictions:
    answers, labels = outcome.answers, trained.classes
    classes, answered = answers.classes, answers.answerable
    given = answers.guessed
    if promise is not None:
        given = given & (answers.label_confidence >= promise.thresholds[classes])
        answered &= given.any(axis=1)
    if not trained.multilabel:
        guess = [labels[number] for number in classes[:, 0].tolist()]
        prediction = guess.copy()
    else:
        guess = _label_lists(labels, classes, answers.guessed)
        prediction = _label_lists(labels, classes, given)
    reason: list[str | None] = [None] * len(guess)
    if not answered.all():
        rows = np.flatnonzero(~answered)
        codes = _reason_codes(outcome, promise, trained.gauge.far)[rows]
        for row, code in zip(rows.tolist(), codes.tolist(), strict=True):
            prediction[row], reason[row] = None, REASONS[code]
    confidence = answers.confidence.astype(np.float64)
    result = Predictions(guess, prediction, confidence, reason, outcome, trained.reference)
    if pins and len(trained.roster.pins.keys):
        _apply_pins(trained, trained.roster.pins.find(outcome.fingerprints), result)
    return result


def probabilities(trained: Trained, result: Predictions) -> Doubles:
    """Rows by classes, with one label a row. Each row adds up to 1, and its guess has the most.

    The guess has its confidence where that allows; the other classes share the rest.
    """
    listed, rows = result._outcome.answers.verdict.listed, np.arange(len(result))
    guesses = as_targets(result.guess, trained.classes).columns
    others = np.full((len(result), len(trained.classes)), 1e-6)
    others[rows[:, None], listed.classes] += listed.chances
    others[rows, guesses] = 0
    others /= others.sum(axis=1, keepdims=True)
    rival = others.max(axis=1)
    own = np.maximum(result.confidence, rival / (1 + rival) + 1e-9)
    chances: Doubles = others * (1 - own)[:, None]
    chances[rows, guesses] = own
    return chances


def _label_lists(labels: Sequence[Label], classes: Ints, given: Mask) -> list[Label]:
    lists: list[list[Label]] = [[] for _ in classes]
    for row, number in zip(np.nonzero(given)[0].tolist(), classes[given].tolist(), strict=True):
        lists[row].append(labels[number])
    return lists


def _reason_codes(outcome: Outcome, promise: Promise | None, far: float) -> Ints:
    """For every row, the first of REASONS that would apply if it had no answer."""
    answers, empty = outcome.answers, outcome.fingerprints == 0
    verdict = answers.verdict
    chances = verdict.listed.chances
    alone = (verdict.nearest >= 0) & (verdict.nearest <= far)
    strange = alone | (verdict.decided & (answers.on_topic < 0.5))
    close = ~verdict.decided | (3 * chances[:, 1] >= chances[:, 0])
    barred = np.isinf(promise.thresholds[answers.classes[:, 0]]) if promise else empty
    causes = [empty, ~verdict.familiarity.evidence, strange, close, barred, np.ones_like(empty)]
    codes: Ints = np.argmax(causes, axis=0)
    return codes


def _apply_pins(trained: Trained, pins: Ints, result: Predictions) -> None:
    for row in np.flatnonzero(pins >= 0).tolist():
        labels = trained.roster.pinned_labels.row(pins[row]).tolist()
        result.guess[row], result.prediction[row] = map(trained.labels_of, [labels, labels])
        result.confidence[row], result.reason[row] = 1.0, None
