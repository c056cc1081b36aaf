"""Trains the default classifier by stacking (Wolpert 1992).

Every member is fitted on each fold, and the stacking weights on the rows that the folds held out.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from textkin import progress
from textkin.classifiers.base import Fitted
from textkin.classifiers.cascade import Rescorers, fit_cascade
from textkin.classifiers.ensemble import Ensemble
from textkin.classifiers.features import DesignMatrix, TrainingRows
from textkin.classifiers.folds import Fold, Plan
from textkin.classifiers.linear_members import LinearMembers, MemberScores
from textkin.classifiers.logit import Prior, weighted_sum
from textkin.classifiers.members import MEMBERS
from textkin.classifiers.members.base import LinearMember, LinearWeights, RescoringMember
from textkin.classifiers.scores import CANDIDATES, Scores, is_label
from textkin.classifiers.task import Task
from textkin.kernels.arrays import Floats, Mask, Offsets, concatenated, taken
from textkin.kernels.threads import run_both, run_tasks
from textkin.linear.methods import Linear
from textkin.linear.weights import Weights
from textkin.text.views import Views

# One for each view, and a last one for the biases and embeddings, which have no views.
_VIEW_PRIORS = [Prior(mean, 0.3) for mean in (1, 0, 0, 0, 0, 1)]


class _FoldFit(NamedTuple):
    linear: LinearMembers
    side_by_side: Weights
    scores: MemberScores
    rescorers: Rescorers


def train_ensemble(task: Task, plan: Plan, counted: Mask, n_jobs: int | None) -> Fitted:
    """The `counted` held-out rows tune the stacking."""
    design = DesignMatrix.of(task, plan, n_jobs)
    count = max(CANDIDATES, int(task.targets.lengths.max(initial=1)) + CANDIDATES // 2)

    def fit_fold(fold: Fold | None) -> Any:
        taught, numbers = (fold or plan.whole).taught(task)
        rows = TrainingRows(taught, design, numbers)
        linear = _fit_linear_members(rows)
        rows = rows.first(task.targets.height)  # Only a person's examples are neighbours.
        if fold is None:
            return rows, linear
        scores, side_by_side = linear.score_held_out(fold.held_out, count, plan.every_row, n_jobs)
        return _FoldFit(linear.without_weights(), side_by_side, scores, _fit_rescorers(rows))

    (rows, linear), *fits = run_tasks(fit_fold, [None, *plan.folds], n_jobs, "Training")
    progress.report("Calibrating")
    parts = [fit.scores for fit in fits] or [
        linear.score_held_out(plan.held_out, count, False, 1)[0]
    ]
    scores = concatenated(parts)
    right = is_label(task.targets.take(plan.held_out), scores.classes)
    stacking, rescorers = run_both(
        lambda: _fit_stacking(linear, taken(scores, counted), right[counted]),
        lambda: _fit_rescorers(rows),
        n_jobs,
    )
    weights, views = stacking
    held_out = _stacked_scores(linear, scores, weights, views, plan.held_out)
    folds = [(fold, fit.rescorers) for fold, fit in zip(plan.folds, fits, strict=True)]
    table, cascade = run_both(
        lambda: linear.term_table(weights, n_jobs),
        lambda: fit_cascade(task, rescorers, folds, held_out, counted, n_jobs),
        n_jobs,
    )

    def assemble(members: LinearMembers, table: Linear, rescorers: Rescorers) -> Ensemble:
        tables, own = (
            (table, members.embedding_table(weights)),
            replace(cascade, rescorers=rescorers),
        )
        return Ensemble(members.known, members.vectorizer, views, *tables, count, own)

    of_folds = [
        assemble(fit.linear, fit.linear.stacked_later(fit.side_by_side, weights), fit.rescorers)
        for fit in fits
    ]
    if of_folds and not task.mode.one_vs_rest:  # Shortlists reach past the candidates.
        pairs = zip(of_folds, plan.folds, strict=True)
        logits = run_tasks(lambda pair: pair[0].logits(task.batch(pair[1].held_out)), pairs, n_jobs)
        held_out = held_out._replace(all_logits=np.concatenate(logits))
    return Fitted(assemble(linear, table, rescorers), of_folds, held_out)


def _stacked_scores(
    linear: LinearMembers, scores: MemberScores, weights: Floats, views: Views, rows: Offsets
) -> Scores:
    logits, task = weighted_sum(_under_views(linear, scores, views), weights), linear.task
    candidates = task.mode.rerank(scores.classes, logits)
    candidates.logits[:] = -np.sort(-logits)  # Already centred, and over all the classes.
    no_logits = np.empty((len(rows), 0 if len(rows) else task.targets.width), np.float32)
    return Scores.of(
        candidates, no_logits, scores.known, task.corpus.fingerprints[rows], task.mode.one_vs_rest
    )


def _linear_members(task: Task) -> list[LinearMember]:
    return [one for one in MEMBERS if isinstance(one, LinearMember) and one.priors(task)]


def _by_weight_name(member: LinearMember, by_score: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{member.name}.{name}": value for name, value in by_score.items()}


def _fit_linear_members(rows: TrainingRows) -> LinearMembers:
    scores: dict[str, LinearWeights] = {}
    for member in _linear_members(rows.task):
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
