"""The one path from labelled rows to a trained model."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from textkin import progress
from textkin.calibration.drift import Reference
from textkin.calibration.promise import Calibration
from textkin.calibration.replies import ReplyRule
from textkin.calibration.shortlists import ShortlistCalibration
from textkin.classifiers.duplicates import DuplicateGroups, find_duplicates, first_of_each
from textkin.classifiers.folds import Plan, plan_folds
from textkin.classifiers.label_modes import NO_TAG, Label, OneLabel, SeveralLabels
from textkin.classifiers.scores import Scores
from textkin.classifiers.settings import Settings, parse_method
from textkin.classifiers.single import indexed_rows, train_single
from textkin.classifiers.stacking import train_ensemble
from textkin.classifiers.task import Task, as_rows
from textkin.encoder.link import EncoderLink
from textkin.errors import InputError
from textkin.kernels.allocator import return_freed_memory
from textkin.kernels.arrays import Floats, Hashes, Mask, Offsets
from textkin.kernels.rounding import rounded
from textkin.kernels.threads import run_both
from textkin.model.example_index import ExampleIndex
from textkin.model.examples import FAIR, PINS, Examples, as_targets
from textkin.model.guessing import with_guesses
from textkin.model.held_out import LEAST_GAIN, Counted, fit_scorer
from textkin.model.hints import Hints
from textkin.model.screen import fit_screen
from textkin.model.source import Source
from textkin.model.trained import Trained
from textkin.text.corpus import Corpus
from textkin.text.counting import NO_UNKNOWN_WORDS
from textkin.text.coverage import KnownTerms
from textkin.text.quotes import own_words

_REFERENCE_ROWS = 2_000
_SHORTEST_OWN_WORDS = 20  # Characters. Fewer, such as "See below", teach less than their quote.
_LARGE = 15_000_000  # Counts. With fewer, mapping memory again costs more than keeping it.


class Training(NamedTuple):
    """A model, and what was learnt on the way that the model does not keep."""

    trained: Trained
    examples: Examples
    held_out: Offsets
    scores: Scores  # Of the held-out rows, each from a model that had not seen it.
    counted: Mask  # Those that the estimate rests on.
    duplicates: DuplicateGroups
    left_empty: int  # Rows that have none of the terms that the model uses.
    unjudged: list[Label]  # Classes too small to be both taught and held out.
    fingerprints: Hashes
    quotes_mislead: bool
    accuracy: float  # On the held-out rows.


def fit(
    examples: Examples,
    settings: Settings,
    source: Source,
    link: EncoderLink,
    n_jobs: int | None = None,
    audit: bool = False,
    hints: Hints = Hints(),  # noqa: B008 (it is frozen)
) -> Training:
    """Every row must have a text and a label. With `audit`, every row is held out once."""
    _check_trainable(examples, settings, source, hints)
    options = settings.for_texts(examples.texts + hints.texts), source, link, n_jobs, audit, hints
    training = _fit(examples, *options)
    if not training.quotes_mislead:
        return training
    own = replace(examples, texts=list(map(_own_words_if_enough, examples.texts)))
    # A model of whole texts is a poor judge of own words, so a model of those has the last word.
    of_own = _fit(own, *options, training.fingerprints)._replace(examples=examples)
    return of_own if of_own.accuracy > training.accuracy + LEAST_GAIN else training


def _own_words_if_enough(text: str) -> str:
    own = own_words(text)
    return own if own and len(own) >= _SHORTEST_OWN_WORDS else text


def _fit(
    examples: Examples,
    settings: Settings,
    source: Source,
    link: EncoderLink,
    n_jobs: int | None,
    audit: bool,
    hints: Hints,
    of_whole_texts: Hashes | None = None,
) -> Training:
    """If the examples' texts are only their own words, pins need the fingerprints of the whole."""
    texts = examples.texts + hints.texts
    task, classes, order = _make_task(examples, hints, texts, settings, link, n_jobs)
    counts, prints, targets = task.corpus.counts.terms, task.corpus.fingerprints, task.targets
    if task.names:
        counts, prints = counts.take(np.arange(len(examples))), prints[: len(examples)]

    whole = prints if of_whole_texts is None else of_whole_texts
    sizes, pinned = targets.column_sizes()[task.first_labels], examples.has_role(*PINS)
    indexed = indexed_rows(parse_method(settings.method), order)
    duplicates, index = run_both(
        lambda: find_duplicates(counts, prints, order, sizes, task.corpus.numbers()),
        lambda: ExampleIndex.of(examples.ids, whole, targets, pinned, indexed),
        n_jobs,
    )
    groups = examples.groups if any(examples.groups) else None
    dated = examples.times.count(None) < len(examples)
    times = np.array(examples.times, np.float64) if dated else None
    fair = _fair_rows(examples, duplicates)
    plan = plan_folds(order, task, duplicates, fair, groups, times, every_row=audit)
    if task.names:
        plan = with_guesses(plan, task, texts, hints, n_jobs)
    counted = _count_held_out(plan, task, duplicates, fair)

    train_classifier = train_ensemble if settings.is_ensemble else train_single
    fitted = train_classifier(task, plan, counted.tuning, n_jobs)
    rule = ReplyRule(own_first=of_whole_texts is not None)
    full = fit_scorer(task, plan, fitted, counted, examples.texts, rule, link, n_jobs)
    screen = fit_screen(task, plan, counted, examples.texts, rule, full, n_jobs)
    scorer, scores, quotes_mislead = full

    truth, known = targets.take(plan.held_out), fitted.final.known
    coverage = scores.known.measures[counted.promise]
    if groups is None and times is None and not task.names:
        coverage = _coverage_by_the_rest(task, known, order, duplicates)
    trained = Trained(
        settings,
        source,
        tuple(classes),
        link.identity,
        scorer,
        index,
        Calibration.of_held_out(scores, scorer.mode, truth, counted.promise),
        ShortlistCalibration.of(scores, scorer.mode, truth, counted.estimate),
        Reference.of(scores.confidence[counted.promise], coverage),
        screen,
    )
    judged = truth.take(np.flatnonzero(counted.tuning)).column_sizes()[: len(classes)]
    unjudged = [classes[number] for number in np.flatnonzero(judged == 0)]
    left_empty = _count_left_empty(task, known)
    return Training(
        trained,
        examples,
        plan.held_out,
        scores,
        counted.estimate,
        duplicates,
        left_empty,
        unjudged,
        whole,
        quotes_mislead,
        float(scores.is_right(truth).sum() / max(truth.height, 1)),
    )


def _fair_rows(examples: Examples, duplicates: DuplicateGroups) -> Mask:
    """Those that may calibrate. A correction's near-duplicates would be judged on its label."""
    fair = examples.has_role(*FAIR)
    corrected = duplicates.near[examples.has_role(*PINS) & ~fair]
    return fair & ~np.isin(duplicates.near, corrected)


def _count_held_out(plan: Plan, task: Task, duplicates: DuplicateGroups, fair: Mask) -> Counted:
    groups, fair = duplicates.near[plan.held_out], fair[plan.held_out]
    fair_first = np.argsort(~fair, kind="stable")
    once = np.empty_like(fair)
    once[fair_first] = first_of_each(groups[fair_first])
    return Counted(once & plan.class_was_seen(task), once & fair)


def _check_trainable(examples: Examples, settings: Settings, source: Source, hints: Hints) -> None:
    column = f"The column {source.label_column!r}" if source.label_column else "The label column"
    examples.check_ids()
    if hints.texts and not settings.is_ensemble:
        raise InputError(f"Class names and a pool need the method 'auto', not {settings.method!r}.")
    if hints.names:
        if len({*hints.classes, *examples.unknown_labels(())}) + ([] in examples.labels) < 2:
            raise InputError(f"There is only one class, {hints.classes[0]!r}. Name a second one.")
        return
    if not len(examples):
        raise InputError("No row has both a text and a label. Give at least two that do.")
    first: Label = examples.labels[0]
    if not any(label != [] for label in examples.labels):
        raise InputError(f"{column} has no tag in any row. Add rows that have one.")
    if all(label == first for label in examples.labels) and not (examples.multilabel and first[1:]):
        raise InputError(f"{column} has only one class, {first!r}. Add rows of a second one.")
    if examples.multilabel and not settings.is_ensemble:
        raise InputError(
            f"The method {settings.method!r} gives one label a row, and these rows have several. "
            "Use the method 'auto'."
        )


def _make_task(
    examples: Examples,
    hints: Hints,
    texts: list[str],
    settings: Settings,
    link: EncoderLink,
    n_jobs: int | None,
) -> tuple[Task, list[Label], Offsets]:
    """Also returns the classes, and an order of the rows that depends on their texts alone."""
    grams = settings.is_ensemble and settings.switches.grams and settings.select is None
    corpus = Corpus.read(texts, settings.text, *settings.minimums, grams, n_jobs)
    if len(corpus.counts.terms.values) > _LARGE:
        return_freed_memory()
    progress.report("Training")
    order = np.argsort(corpus.fingerprints[: len(examples)], kind="stable")
    classes = examples.classes(order, hints.classes)
    has_no_tag = examples.multilabel and [] in examples.labels
    mode = SeveralLabels(has_no_tag) if examples.multilabel else OneLabel()
    targets = as_targets(examples.labels, [*classes, NO_TAG] if has_no_tag else classes)
    embeddings = as_rows(
        (link.remembering(hints.embeddings) if hints.pool else link).embed(texts, n_jobs)
    )
    if embeddings:  # As the model keeps them, so that `update` learns what `train` would.
        embeddings = embeddings.with_values(rounded(embeddings.values.copy(), limit=1))
    task = Task(settings, corpus, targets, mode, embeddings)
    if hints.texts:
        names = as_targets([label for label, _ in hints.names], classes)
        pool_start = len(texts) - len(hints.pool) if hints.pool else None
        task = task._replace(names=names._replace(width=targets.width), pool_start=pool_start)
    return task, classes, order


def _count_left_empty(task: Task, known: KnownTerms) -> int:
    settings = task.settings
    if not (settings.select or settings.min_df or settings.text.stop_words):
        return 0
    evidence = known.measure(task.corpus.counts.terms, NO_UNKNOWN_WORDS).evidence
    if not evidence.any():
        raise InputError("No term is left to learn from. Lower min_df, or drop fewer words.")
    return int(np.count_nonzero(~evidence[: task.targets.height]))


def _coverage_by_the_rest(
    task: Task, known: KnownTerms, order: Offsets, duplicates: DuplicateGroups
) -> Floats:
    """How much of each row the other rows' terms cover, as they will a new row of the same kind.

    Held-out rows would understate that, and so hide drift: their threads were held out too.
    """
    originals, frequencies = order[duplicates.exact[order] == order], duplicates.frequencies
    (min_words, min_phrases), words = task.settings.minimums, len(known.words)
    others = known._replace(
        words=np.where(frequencies[:words] > min_words, known.words, np.minimum(known.words, 0)),
        phrases=known.phrases & (frequencies[words:] > min_phrases),
    )
    sample = task.corpus.counts.terms.take(originals[:_REFERENCE_ROWS])
    return others.measure(sample, NO_UNKNOWN_WORDS).measures
