"""Trains the default classifier by stacking (Wolpert 1992).

Every member is fitted on each fold, and the stacking weights on the rows that the folds held out.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from textkin import progress
from textkin.classifiers.base import Fitted
from textkin.classifiers.cascade import NO_CASCADE, Rescorers, fit_cascade
from textkin.classifiers.ensemble import Ensemble
from textkin.classifiers.features import DesignMatrix, TrainingRows
from textkin.classifiers.folds import Fold, Plan
from textkin.classifiers.linear_members import LinearMembers, MemberScores
from textkin.classifiers.logit import Prior, weighted_sum
from textkin.classifiers.members import MEMBERS
from textkin.classifiers.members.base import LinearMember, LinearWeights, RescoringMember
from textkin.classifiers.scores import CANDIDATES, Scores, include_label, is_label, pick
from textkin.classifiers.task import Task, in_batches
from textkin.kernels.allocator import return_freed_memory
from textkin.kernels.arrays import Floats, Mask, Offsets, concatenated, put
from textkin.kernels.threads import run_both, run_tasks
from textkin.linear.methods import Linear
from textkin.linear.weights import Weights
from textkin.text.views import Views

# One for each view, and a last one for the biases and embeddings, which have no views.
_VIEW_PRIORS = [Prior(mean, 0.3) for mean in (1, 0, 0, 0, 0, 1)]
_LARGE = 50_000_000  # Feature values. With fewer, mapping memory again costs more than keeping it.


class _FoldFit(NamedTuple):
    linear: LinearMembers
    side_by_side: Weights
    scores: MemberScores
    rescorers: Rescorers


def train_ensemble(task: Task, plan: Plan, counted: Mask, n_jobs: int | None) -> Fitted:
    """The `counted` held-out rows tune the stacking."""
    design = DesignMatrix.of(task, plan, n_jobs)
    count = max(CANDIDATES, int(task.targets.lengths.max(initial=1)) + CANDIDATES // 2)
    samples = _stacking_samples(plan, counted, task.mode.stacking_rows)

    def fit_fold(number: int | None) -> Any:
        fold = plan.whole if number is None else plan.folds[number]
        taught, numbers = fold.taught(task)
        rows = TrainingRows(taught, design, numbers)
        linear = _fit_linear_members(rows)
        rows = rows.first(task.targets.height)  # Only a person's examples are neighbours.
        if number is None:
            return linear, _fit_rescorers(rows)
        side_by_side = linear.side_by_side(fold.held_out, n_jobs)
        scores = linear.score_held_out(samples[number], side_by_side, count, plan.every_row)
        return _FoldFit(linear.without_weights(), side_by_side, scores, _fit_rescorers(rows))

    turns = [None, *range(len(plan.folds))]
    (linear, rescorers), *fits = run_tasks(fit_fold, turns, n_jobs, "Training")
    progress.report("Calibrating")
    sample = np.concatenate([plan.whole.held_out, *samples])
    scores = concatenated(
        [fit.scores for fit in fits]
        or [linear.score_held_out(sample, linear.side_by_side(sample, 1), count, False)]
    )
    weights, views = _fit_stacking(
        linear, scores, is_label(task.targets.take(sample), scores.classes)
    )

    def first_stage(members: LinearMembers, table: Linear) -> Ensemble:
        tables = table, members.embedding_table(weights)
        return Ensemble(members.known, members.vectorizer, views, *tables, count, NO_CASCADE)

    of_folds = [
        first_stage(fit.linear, fit.linear.stacked_later(fit.side_by_side, weights)) for fit in fits
    ]

    def score_fold(fitted: tuple[Ensemble, Fold]) -> Scores:
        return _score_held_out(*fitted, task, plan.every_row)

    final, parts = run_both(
        lambda: first_stage(linear, linear.term_table(weights, n_jobs)),
        lambda: run_tasks(score_fold, zip(of_folds, plan.folds, strict=True), n_jobs),
        n_jobs,
    )
    held_out = concatenated(parts or [score_fold((final, plan.whole))])
    folds = [(fold, fit.rescorers) for fold, fit in zip(plan.folds, fits, strict=True)]
    cascade = fit_cascade(task, rescorers, folds, held_out, counted, n_jobs)
    of_folds = [
        one._replace(cascade=replace(cascade, rescorers=fit.rescorers))
        for one, fit in zip(of_folds, fits, strict=True)
    ]
    return Fitted(final._replace(cascade=cascade), of_folds, held_out)


def _stacking_samples(plan: Plan, counted: Mask, wanted: int) -> list[Offsets]:
    """The same share of each fold's `counted` rows. Their order is as good as random."""
    share = wanted / max(int(counted.sum()), 1)
    pairs = zip(plan.folds, plan.places(), strict=True)
    held_out = (fold.held_out[counted[places]] for fold, places in pairs)
    return [rows[: math.ceil(share * len(rows))] for rows in held_out]


def _score_held_out(first_stage: Ensemble, fold: Fold, task: Task, with_own_class: bool) -> Scores:
    """With `with_own_class`, a row's true class is among its candidates."""
    mode, rows, width = task.mode, fold.held_out, first_stage.table.weights.width
    scores = in_batches(lambda part: first_stage.score(task.batch(part), mode), task, rows, width)
    if with_own_class:
        missing = include_label(task.targets.take(rows), scores.candidates.classes)
        classes, all_logits = scores.candidates.classes[missing], scores.all_logits[missing]
        ranked = mode.rerank(classes, pick(all_logits, classes))
        logits = pick(all_logits, ranked.classes) - mode.baseline(all_logits)
        put(scores.candidates, missing, ranked._replace(logits=logits))
    # Only shortlists reach past the candidates, and several labels have none.
    return scores.without_logits() if mode.one_vs_rest and len(rows) else scores


def _linear_members(task: Task) -> list[LinearMember]:
    return [one for one in MEMBERS if isinstance(one, LinearMember) and one.priors(task)]


def _by_weight_name(member: LinearMember, by_score: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{member.name}.{name}": value for name, value in by_score.items()}


def _fit_linear_members(rows: TrainingRows) -> LinearMembers:
    scores: dict[str, LinearWeights] = {}
    for member in _linear_members(rows.task):
        if rows.design.most_values > _LARGE:
            return_freed_memory()
        scores |= _by_weight_name(member, member.fit(rows))
    return LinearMembers.of(rows, scores)


def _fit_rescorers(rows: TrainingRows) -> Rescorers:
    members = (one for one in MEMBERS if isinstance(one, RescoringMember))
    return {member.name: member.fit(rows) for member in members if member.priors(rows.task)}


def _under_views(linear: LinearMembers, scores: MemberScores, views: Views) -> Floats:
    """Rows by candidates by the members' scores."""
    whole = scores.rest.copy()
    whole[..., linear.over_terms] += weighted_sum(scores.by_view.swapaxes(2, 3), views.weights)
    return whole


def _fit_stacking(linear: LinearMembers, scores: MemberScores, right: Mask) -> tuple[Floats, Views]:
    """The weights of the members' scores, and of the views. Each is fitted with the other held."""
    task = linear.task
    priors: dict[str, Prior] = {}
    for member in _linear_members(task):
        priors |= _by_weight_name(member, member.priors(task))

    def fit_members(views: Views) -> Floats:
        in_order = [priors[name] for name in linear.scores]
        return task.mode.fit_weights(_under_views(linear, scores, views), right, in_order)

    views = Views.each_alone()[0]
    weights = fit_members(views)
    if not task.settings.switches.emphasis:
        return weights, views
    by_view = weighted_sum(scores.by_view, weights[linear.over_terms])
    features = np.dstack([by_view, weighted_sum(scores.rest, weights)])
    views = Views(task.mode.fit_weights(features, right, _VIEW_PRIORS)[:-1].copy())
    return fit_members(views), views
