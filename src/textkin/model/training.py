"""The one path from labelled rows to a trained model."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textkin import progress
from textkin.calibration.answers import Answers, best_cuts, guess, wholly_right
from textkin.calibration.confidence import Gauge
from textkin.calibration.drift import Reference
from textkin.classifiers.duplicates import DuplicateGroups, find_duplicates, first_of_each
from textkin.classifiers.ensemble import Fused
from textkin.classifiers.folds import Plan, plan_folds
from textkin.classifiers.settings import Auto, Settings, parse_method
from textkin.classifiers.single import Single, indexed_rows, train_single
from textkin.classifiers.stacking import train_fused
from textkin.classifiers.task import Task, as_rows
from textkin.encoder.link import EncoderLink
from textkin.errors import InputError
from textkin.kernels.allocator import return_freed_memory
from textkin.kernels.arrays import Floats, Hashes, Mask, Offsets
from textkin.kernels.sparse import Sparse
from textkin.kernels.threads import run_both
from textkin.model.examples import CONFIRMED, TRAINING, Examples, Label, as_targets
from textkin.model.source import Source
from textkin.model.trained import Outcome, Roster, Trained
from textkin.text.corpus import Corpus
from textkin.text.keys import KeyTable
from textkin.text.vocabulary import NO_UNKNOWN_WORDS

_REFERENCE_ROWS = 2_000
_LARGE = 15_000_000  # Counts. With fewer, mapping memory again costs more than keeping it.


class Training(NamedTuple):
    """A model, and what was learnt on the way that the model does not keep."""

    trained: Trained
    examples: Examples
    held_out: Offsets
    outcome: Outcome  # Of the held-out rows, each judged by a model that had not seen it.
    counted: Mask  # Those that stand for their copies, and whose class that model had seen.
    duplicates: DuplicateGroups
    left_empty: int  # Rows that have none of the terms that the model uses.
    unjudged: list[Label]  # Classes too small to be both taught and held out.


def fit(
    examples: Examples,
    settings: Settings,
    source: Source,
    link: EncoderLink,
    n_jobs: int | None = None,
    audit: bool = False,
) -> Training:
    """Every row must have a text and a label. With `audit`, every row is held out once."""
    method = parse_method(settings.method)
    _check_trainable(examples, settings, source)
    grams = isinstance(method, Auto) and method.grams and settings.select is None
    corpus = Corpus.read(examples.texts, settings.text, *settings.minimums, grams, n_jobs)
    if len(corpus.counts.terms.values) > _LARGE:
        return_freed_memory()
    progress.report("Training")
    order = np.argsort(corpus.fingerprints, kind="stable")
    classes = examples.classes(order)
    targets = as_targets(examples.labels, classes)
    embeddings = as_rows(link.embed(examples.texts, n_jobs))
    task = Task(settings, corpus, targets, examples.multilabel, embeddings)

    sizes = targets.column_sizes()[targets.columns[targets.starts[:-1]]]
    pinned, confirmed = ~examples.has_role(TRAINING), examples.has_role(CONFIRMED[TRAINING])
    duplicates, roster = run_both(
        lambda: find_duplicates(
            corpus.counts.terms, corpus.fingerprints, order, sizes, corpus.numbers()
        ),
        lambda: _roster(
            examples.ids, corpus.fingerprints, targets, pinned, indexed_rows(method, order)
        ),
        n_jobs,
    )
    groups = examples.groups if any(examples.groups) else None
    dated = examples.times.count(None) < len(examples)
    times = np.array(examples.times, np.float64) if dated else None
    plan = plan_folds(
        order, targets, duplicates, pinned & ~confirmed, groups, times, every_row=audit
    )
    held_out, truth = plan.held_out, targets.take(plan.held_out)
    once = first_of_each(duplicates.near[held_out])
    fair = once & _class_was_seen(targets, plan)

    classifier: Fused | Single
    if isinstance(method, Auto):
        classifier, verdict = train_fused(task, method, plan, fair, audit, n_jobs)
    else:
        classifier, verdict = train_single(task, plan, fair, n_jobs)
    cuts = best_cuts(verdict.listed, truth, targets.column_sizes()) if task.multilabel else None
    guessed, chances = guess(verdict.listed, cuts)
    right = wholly_right(verdict.listed.classes, guessed, truth)
    gauge = Gauge.fit(verdict, chances, right, fair & verdict.familiarity.evidence)
    if embeddings:  # To an encoder, new words are not strange.
        gauge = gauge._replace(strangest=0.0)
    answers = Answers.of(verdict, gauge, cuts)

    measures = verdict.familiarity.measures[once]
    if groups is None and times is None:
        measures = _familiarity_to_the_rest(task, classifier, order, duplicates)
    trained = Trained(
        settings,
        source,
        tuple(classes),
        cuts,
        corpus.vocabulary,
        link.identity,
        classifier,
        gauge,
        answers.calibration(truth, once, fresh=False),
        Reference.of(answers.confidence[once], measures),
        roster,
    )
    left_empty = 0
    if settings.select or settings.min_df or settings.text.stop_words:
        evidence = classifier.acquaintance.measure(corpus.counts.terms, NO_UNKNOWN_WORDS).evidence
        left_empty = int(np.count_nonzero(~evidence))
        if not evidence.any():
            raise InputError("No term is left to learn from. Lower min_df, or drop fewer words.")
    outcome = Outcome(answers, corpus.fingerprints[held_out])
    judged = truth.take(np.flatnonzero(fair)).column_sizes()
    unjudged = [classes[number] for number in np.flatnonzero(judged == 0)]
    return Training(trained, examples, held_out, outcome, fair, duplicates, left_empty, unjudged)


def _check_trainable(examples: Examples, settings: Settings, source: Source) -> None:
    column = f"The column {source.label_column!r}" if source.label_column else "The label column"
    if not len(examples):
        raise InputError("No row has both a text and a label. Give at least two that do.")
    examples.check_ids()
    first: Label = examples.labels[0]
    if all(label == first for label in examples.labels) and not (examples.multilabel and first[1:]):
        raise InputError(f"{column} has only one class, {first!r}. Add rows of a second one.")
    if examples.multilabel and not isinstance(parse_method(settings.method), Auto):
        raise InputError(
            f"The method {settings.method!r} gives one label a row, and these rows have several. "
            "Use the method 'auto'."
        )


def _class_was_seen(targets: Sparse, plan: Plan) -> Mask:
    seen = [np.zeros(0, np.bool_)]
    for fold in plan.folds:
        taught, held_out = (
            targets.take(fold.training).column_sizes() > 0,
            targets.take(fold.held_out),
        )
        seen.append(held_out.keep(taught[held_out.columns]).lengths > 0)
    return np.concatenate(seen)


def _familiarity_to_the_rest(
    task: Task, classifier: Fused | Single, order: Offsets, duplicates: DuplicateGroups
) -> Floats:
    """How familiar rows are to all the others, as a new row of the same kind will be.

    Held-out rows would understate that, and so hide drift: their threads were held out too.
    """
    counts, known = task.corpus.counts.terms, classifier.acquaintance
    originals = order[duplicates.exact[order] == order]
    frequencies = duplicates.frequencies
    (min_words, min_phrases), words = task.settings.minimums, len(known.words)
    others = known._replace(
        words=np.where(frequencies[:words] > min_words, known.words, np.minimum(known.words, 0)),
        phrases=known.phrases & (frequencies[words:] > min_phrases),
    )
    return others.measure(counts.take(originals[:_REFERENCE_ROWS]), NO_UNKNOWN_WORDS).measures


def _roster(
    ids: Sequence[str], fingerprints: Hashes, targets: Sparse, pinned: Mask, rows: Offsets
) -> Roster:
    names = json.dumps([ids[row] for row in rows.tolist()], separators=(",", ":"))
    pins = np.flatnonzero(pinned & (fingerprints != 0))
    return Roster(
        np.frombuffer(bytearray(names.encode()), np.uint8),
        fingerprints[rows],
        KeyTable.of(fingerprints[pins]),
        targets.take(pins),
    )
