"""Finds labels that are likely wrong, copies that disagree, and classes that overlap."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from string import punctuation
from typing import Any

import numpy as np

from textkin import progress
from textkin.classifiers.duplicates import DuplicateGroups
from textkin.classifiers.label_modes import Label
from textkin.classifiers.scores import Candidates, is_label
from textkin.classifiers.settings import Settings
from textkin.encoder.link import EncoderLink
from textkin.kernels.arrays import Doubles, Offsets, taken
from textkin.kernels.sparse import Sparse
from textkin.model.evaluation import Evaluation
from textkin.model.examples import Examples, as_targets
from textkin.model.explanation import Example, explain
from textkin.model.predictions import Predictions, decide
from textkin.model.source import Source
from textkin.model.training import Training, fit
from textkin.study.audit.findings import Audit as Audit
from textkin.study.audit.findings import Conflict, Overlap, Row, Suspect, label_set

EXPLAINED = 500
"""The suspects that get evidence. Each costs a search of all rows, so their number is capped."""

_LEAST_SCORE = 0.75
_SEARCHED, _EXAMPLES, _WORDS = 30, 3, 5
_MARKS = punctuation + " "  # A term of these alone tells a reader nothing.
_FEWEST_EACH_WAY, _LEAST_OVERLAP = 2, 0.02

_Labels = frozenset[Label]


def audit(
    texts: Any,
    labels: Any,
    *,
    ids: Any = None,
    groups: Any = None,
    encoder: str | PathLike[str] | None = None,
    n_jobs: int | None = None,
) -> Audit:
    """Check each row's label with a model that saw neither the row, its copies nor its group.

    >>> texts = [f"{start} {n}" for n in range(20) for start in ("refund order", "reset password")]
    >>> labels = ["billing", "login"] * 20
    >>> labels[6] = "login"
    >>> suspect = audit(texts, labels).suspects[0]
    >>> suspect.row, suspect.text, suspect.suggested
    (6, 'refund order 3', 'billing')
    """
    given = Examples.given(texts, labels, ids, groups)
    given.check_ids()
    examples, settings = given.labelled().with_text(), Settings.parse(encoder=encoder)
    link, places = EncoderLink(settings.encoder), {name: row for row, name in enumerate(given.ids)}
    training = fit(examples, settings, Source(), link, n_jobs, audit=True)

    def row_of(example: int) -> tuple[int, str, str, Label]:
        name = examples.ids[example]
        return places[name], name, examples.texts[example], examples.labels[example]

    ranked, scores = _rank(training, as_targets(examples.labels, training.trained.all_classes))
    doubted, guesses = training.held_out[ranked].tolist(), _held_out_result(training, ranked).guess
    found = zip(doubted, guesses, scores.tolist(), strict=True)
    suspects = [Suspect(*row_of(example), guess, score) for example, guess, score in found]
    top = suspects[:EXPLAINED]
    suspects[:EXPLAINED] = _with_evidence(top, ranked, training, examples, link, n_jobs)

    clashes = sorted(
        _clashes(examples, training.duplicates), key=lambda one: (not one[1], -len(one[0]))
    )
    conflicts = [Conflict([Row(*row_of(one)) for one in group], exact) for group, exact in clashes]
    listed = (*doubted, *(example for group, _ in clashes for example in group))
    exact_groups = {
        row_of(example)[0]: int(training.duplicates.exact[example]) for example in listed
    }
    overlaps, skipped = _overlaps(training, examples), len(given) - len(examples)
    return Audit(
        len(examples), skipped, suspects, conflicts, overlaps, training.unjudged, exact_groups
    )


def _rank(training: Training, targets: Sparse) -> tuple[Offsets, Doubles]:
    """The suspects' places among the held-out rows, and their scores."""
    held_out, truth = training.scores, targets.take(training.held_out)
    scores = _rejection(held_out.candidates, truth)
    unjudged = as_targets(training.unjudged, training.trained.classes).columns
    judged = held_out.answerable & (truth.keep(np.isin(truth.columns, unjudged)).lengths == 0)
    wrong = ~held_out.is_right(truth)
    places = np.flatnonzero(judged & wrong & (scores >= _LEAST_SCORE))
    ranked = places[np.argsort(-scores[places], kind="stable")]
    return ranked, scores[ranked]


def _rejection(candidates: Candidates, truth: Sparse) -> Doubles:
    """The probability that a row's label is not its class; of several, the worst given or left out.

    This finds more wrong labels than the lead of the best rival does, since a row can be
    plainly not of its class while two others compete for it.
    """
    probabilities, own = (
        candidates.probabilities.astype(np.float64),
        is_label(truth, candidates.classes),
    )
    worst = np.where(own, 1 - probabilities, probabilities).max(axis=1)
    # A label that is no candidate is no likelier than the last one.
    unlisted = (own.sum(axis=1) < truth.lengths) * (1 - probabilities[:, -1])
    scores: Doubles = np.maximum(worst, unlisted)
    return scores


def _held_out_result(training: Training, places: Offsets) -> Predictions:
    return decide(training.trained, taken(training.scores, places), pins=False)


def _with_evidence(
    suspects: list[Suspect],
    places: Offsets,
    training: Training,
    examples: Examples,
    link: EncoderLink,
    n_jobs: int | None,
) -> Iterator[Suspect]:
    """Each suspect, with the words and the other examples that speak for its suggestion."""
    trained, texts = training.trained, dict(zip(examples.ids, examples.texts, strict=True))
    ids, doubted = trained.examples.read_ids(), [one.text for one in suspects]
    if (vectors := link.embed(doubted, n_jobs)) is not None:
        link = link.remembering(dict(zip(doubted, vectors, strict=True)))
    for number, suspect in enumerate(suspects):
        progress.report("Finding evidence", number, len(suspects))
        own = slice(number, number + 1)
        result = _held_out_result(training, places[own])
        if examples.multilabel:  # The words are for the first label, so put an added one there.
            result.guess[0].sort(key=suspect.label.__contains__)
        reasons = explain(trained, suspect.text, link, result, _SEARCHED, ids, texts)
        words = [one.term for one in reasons.words if one.weight > 0 and one.term.strip(_MARKS)]
        backers = [example for example in reasons.neighbors if _backs(example, suspect)]
        yield replace(suspect, words=words[:_WORDS], neighbors=backers[:_EXAMPLES])


def _backs(example: Example, suspect: Suspect) -> bool:
    """Whether it has every suggested label, and none that the suggestion drops."""
    has, given, wanted = map(label_set, (example.label, suspect.label, suspect.suggested))
    return has >= wanted and not has & (given - wanted)


def _clashes(examples: Examples, duplicates: DuplicateGroups) -> Iterator[tuple[list[int], bool]]:
    """The groups of copies with more than one label, and whether exact ones differ."""
    groups = defaultdict(list)
    for example in np.flatnonzero(np.bincount(duplicates.near)[duplicates.near] > 1).tolist():
        groups[duplicates.near[example]].append(example)
    for group in groups.values():
        labels, exact_groups = (
            [label_set(examples.labels[one]) for one in group],
            duplicates.exact[group].tolist(),
        )
        if len(set(labels)) > 1:
            yield group, len(set(zip(exact_groups, labels, strict=True))) > len(set(exact_groups))


def _overlaps(training: Training, examples: Examples) -> list[Overlap]:
    places = np.flatnonzero(training.counted & training.scores.answerable)
    rows = examples.take(training.held_out[places].tolist())
    evaluation = Evaluation(rows, _held_out_result(training, places), training.trained.classes)
    outcomes = Counter(
        (label_set(label), label_set(guess))
        for label, guess in zip(rows.labels, evaluation.result.guess, strict=True)
    )
    sizes = {figures.label: figures.rows for figures in evaluation.per_class}
    seen: Counter[tuple[Label, Label]] = Counter()
    overlaps = []
    for truth, guess, count in evaluation.confusions:  # The commoner direction comes first.
        seen[truth, guess], back = count, seen[guess, truth]
        share = (count + back) / (sizes[truth] + sizes[guess])
        if back and count >= _FEWEST_EACH_WAY and share >= _LEAST_OVERLAP:
            merge = (guess, truth) if sizes[guess] < sizes[truth] else (truth, guess)
            accuracies = evaluation.accuracy, _merged_accuracy(outcomes, {truth, guess})
            overlaps.append(Overlap(guess, truth, back, count, share, merge, *accuracies))
    return sorted(overlaps, key=lambda overlap: -overlap.share)


def _merged_accuracy(outcomes: Counter[tuple[_Labels, _Labels]], pair: set[Label]) -> float:
    """From the number of rows that have each set of true labels and of guessed ones."""
    right = sum(
        rows
        for (truth, guess), rows in outcomes.items()
        if truth ^ guess <= pair and truth.isdisjoint(pair) == guess.isdisjoint(pair)
    )
    return right / outcomes.total()
