"""Trains the default classifier: each member on every fold, then their mix on the held-out rows."""

from typing import Any, NamedTuple

import numpy as np

from textkin import progress
from textkin.classifiers.ensemble import Fused, Panel, margins
from textkin.classifiers.folds import Fold, Plan
from textkin.classifiers.logit import Prior, fit_choice, mixed
from textkin.classifiers.members import Design, Members, fit_members
from textkin.classifiers.scores import LISTED, Shortlist, Verdict, holds, pick
from textkin.classifiers.settings import Auto
from textkin.classifiers.task import Task
from textkin.classifiers.voters import Voters
from textkin.kernels.arrays import Floats, Ints, Mask, Offsets, concatenated, taken
from textkin.kernels.sparse import Sparse
from textkin.kernels.threads import run_both, run_ranges, run_tasks
from textkin.linear.methods import Linear
from textkin.linear.weights import Rows, multiply
from textkin.text.coverage import VocabularyCoverage
from textkin.text.views import ALONE

# The SVM, balanced and complement naive Bayes; then meaning, an intercept and the class's size.
_TABLES = 3
_MEMBER_PRIOR = Prior([4, 0.08, 0.05, 0, 0, 0], [2, 0.1, 0.15, 4, 3, 0.5])
_LEAST_SVM_WEIGHT = 0.25  # Folds of a few rows can make the members look worse than chance.
_READING_PRIOR = Prior([1, 0, 0, 0, 0, 1], [0.3] * 6)
_SCORES, _ENTRIES = 1_000_000, 100_000  # Scored at a time: rows times classes, and terms.
_FIXED = 1e-6  # The spread of a weight that is switched off.
_WIDEST_DOUBT, _MOST_IN_DOUBT = 0.6, 0.08  # A margin, and a share of rows: searches cost time.


class _Trial(NamedTuple):
    """The members' scores for the listed classes of held-out rows."""

    classes: Ints
    tables: Floats  # Rows by classes by readings by tables.
    bias: Floats  # Rows by classes.
    extras: Floats  # Rows by classes by: meaning, 1, log share.
    measures: Floats
    evidence: Mask


def train_fused(
    task: Task, method: Auto, plan: Plan, fair: Mask, audit: bool, n_jobs: int | None
) -> tuple[Fused, Verdict]:
    """The classifier, and its verdict on the held-out rows, of which the `fair` ones tune it.

    With `audit`, each held-out row's own class is always listed.
    """
    design, multilabel = Design.of(task, n_jobs), task.multilabel
    size = max(LISTED, int(task.targets.lengths.max()) + LISTED // 2)

    def run(fold: Fold | None) -> Any:
        members = fit_members(task, design, plan.order if fold is None else fold.training)
        if fold is None:
            return members
        voters = Voters.of(task, fold.training, members.scales)
        return _try_members(task, members, fold.held_out, size, audit, n_jobs), voters

    members, *tried = run_tasks(run, [None, *plan.folds], n_jobs, "Training")
    progress.report("Calibrating")
    trials = [trial for trial, _ in tried] or [_try_members(task, members, plan.held_out, size)]
    trial = concatenated(trials)
    targets = task.targets.take(plan.held_out)
    mixes, voters = run_both(
        lambda: _fit_linear_mix(trial, holds(targets, trial.classes), fair, task, method),
        lambda: Voters.of(task, plan.order, members.scales),
        n_jobs,
    )
    mix, readings = mixes
    logits = mixed(_member_scores(trial, readings), mix)
    unranked = Shortlist(trial.classes, logits, logits)
    listed = unranked.rescored(logits, multilabel)
    listed.logits[:] = -np.sort(-logits)  # Already centred, and over all classes.

    folds = [(fold, fold_voters) for fold, (_, fold_voters) in zip(plan.folds, tried, strict=True)]
    familiarity = VocabularyCoverage(trial.measures, trial.evidence)
    weights, concluded = run_both(
        lambda: members.combined(mix[:_TABLES], task.corpus.word_grams, n_jobs),
        lambda: _fit_panel(task, method, folds, listed, familiarity, targets, fair, n_jobs),
        n_jobs,
    )
    panel, verdict = concluded
    words = Linear(weights, mix[0] * members.svm.bias + mixed(_by_class(task), mix[-2:]))
    meaning = members.meaning and _scaled(members.meaning, mix[_TABLES])
    return Fused(members.lexicon, readings, words, meaning, size, voters, panel), verdict


def _by_class(task: Task) -> Floats:
    """What sets how readily each of several labels is given. With one label, nothing."""
    shares = task.targets.column_sizes() / task.targets.height
    columns = np.column_stack([np.ones_like(shares), np.log(shares)])
    return np.array(columns * task.multilabel, np.float32)


def _scaled(linear: Linear, factor: np.float32) -> Linear:
    weights = linear.weights._replace(values=linear.weights.values * factor)
    return Linear(weights, linear.bias * factor)


def _try_members(
    task: Task,
    members: Members,
    rows: Offsets,
    size: int,
    audit: bool = False,
    n_jobs: int | None = 1,
) -> _Trial:
    batch, lexicon = task.batch(rows), members.lexicon
    scales = np.array(_MEMBER_PRIOR.means, np.float32)[:_TABLES]  # So that pruning is fair to each.
    needed = (batch.counts.terms.column_sizes() > 0) & (lexicon.masses > 0)
    tables = members.side_by_side(scales, task.corpus.word_grams, needed, n_jobs)

    def listed(scores: Floats, classes: Ints) -> Floats:
        centre = 0 if task.multilabel else scores.mean(axis=1, keepdims=True)
        return np.asarray(pick(scores, classes) - centre)

    def score(first: int, last: int) -> _Trial:
        part = batch.take(np.arange(len(rows))[first:last])
        shape = (part.counts.terms.height, _TABLES, task.targets.width)
        readings = [multiply(lexicon.rows(part, mix), tables).reshape(shape) for mix in ALONE]
        first_scores = readings[0][:, 0] / scales[0]
        meaning, bias = np.zeros_like(first_scores), np.broadcast_to(members.svm.bias, shape[::2])
        if members.meaning and part.embeddings:
            meaning = members.meaning.scores(Rows.plain(part.embeddings))
        classes = Shortlist.of(first_scores + bias + meaning, size, task.multilabel).classes
        if audit:
            own = task.targets.take(rows[first:last])
            missing = ~holds(own, classes).any(axis=1)
            classes[missing, -1] = own.columns[own.starts[:-1]][missing]
        return _Trial(
            classes,
            np.stack([listed(scores.swapaxes(1, 2), classes) for scores in readings], axis=2)
            / scales,
            listed(bias, classes),
            np.dstack([listed(meaning, classes), _by_class(task)[classes]]),
            *lexicon.acquaintance.measure(part.counts.terms, part.strangers),
        )

    pieces = 1 + len(batch.counts.terms.values) // _ENTRIES
    step = 1 + min(_SCORES // tables.width, len(rows) // pieces)
    return concatenated(run_ranges(score, max(len(rows), 1), step, n_jobs))


def _member_scores(trial: _Trial, readings: Floats) -> Floats:
    tables = mixed(trial.tables.swapaxes(2, 3), readings)
    tables[..., 0] += trial.bias
    return np.dstack([tables, trial.extras])


def _fit_linear_mix(
    trial: _Trial, right: Mask, fair: Mask, task: Task, method: Auto
) -> tuple[Floats, Floats]:
    """The weights of the members and of the readings. Each is fitted with the other held."""
    trial, right = taken(trial, fair), right[fair]
    means, spreads = np.array(_MEMBER_PRIOR, np.float64)
    if task.embeddings:
        means[:_TABLES], means[_TABLES] = means[:_TABLES] / 2, means[0]
    if task.multilabel:
        means[1:_TABLES] = 0
    if not method.bayes:
        means[1:_TABLES], spreads[1:_TABLES] = 0, _FIXED

    def fit_members_given(readings: Floats) -> Floats:
        scores = _member_scores(trial, readings)
        mix = fit_choice(scores, right, Prior(means, spreads), task.multilabel)
        mix[0] = max(mix[0], _LEAST_SVM_WEIGHT)
        return mix

    mix = fit_members_given(ALONE[0])
    if not method.emphasis:
        return mix, ALONE[0]
    rest = mix[0] * trial.bias + mixed(trial.extras, mix[_TABLES:])
    scores = np.dstack([mixed(trial.tables, mix[:_TABLES]), rest])
    readings = fit_choice(scores, right, _READING_PRIOR, task.multilabel)[:-1].copy()
    return fit_members_given(readings), readings


def _fit_panel(
    task: Task,
    method: Auto,
    folds: list[tuple[Fold, Voters]],
    listed: Shortlist,
    familiarity: VocabularyCoverage,
    targets: Sparse,
    fair: Mask,
    n_jobs: int | None,
) -> tuple[Panel, Verdict]:
    searches = 2 if task.embeddings else 1
    prior = Prior([1, *[0.3, 1] * searches], [0.2, *[1, 2] * searches])
    gaps = margins(listed, task.multilabel)
    doubt = min(_WIDEST_DOUBT, float(np.quantile(np.r_[gaps, 1], _MOST_IN_DOUBT)))
    if task.embeddings:
        doubt = 2.0  # Beside the encoder, a search for every row costs nothing.
    panel = Panel(task.multilabel, doubt * method.neighbors, np.array(prior.means, "f4"), 2.0)
    rows = panel.doubtful(listed)
    firsts = np.cumsum([0, *(len(fold.held_out) for fold, _ in folds)])

    def ask(number: int) -> tuple[Floats, Floats]:
        (fold, voters), own = (
            folds[number],
            rows[(rows >= firsts[number]) & (rows < firsts[number + 1])],
        )
        batch = task.batch(fold.held_out[own - firsts[number]])
        return voters.opinions(batch, listed.classes[own], listed.logits[own])

    answers = np.zeros(0, np.float32), np.zeros(0, np.float32)
    if len(rows):
        opinions, nearest = zip(*run_tasks(ask, range(len(folds)), n_jobs), strict=True)
        answers = np.concatenate(opinions), np.concatenate(nearest)
        right = holds(targets, listed.classes)[rows]
        mix = fit_choice(answers[0][fair[rows]], right[fair[rows]], prior, task.multilabel)
        mix[0] = max(mix[0], _LEAST_SVM_WEIGHT)
        panel = panel._replace(mix=mix)
        if task.embeddings:
            panel = panel._replace(least_similarity=float(np.quantile(answers[1], 0.02)))
    return panel, panel.conclude(listed, familiarity, lambda *_: answers)
