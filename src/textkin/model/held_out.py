"""Calibrates a new model on the rows that its folds held out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textkin.calibration.confidence import ConfidenceModel
from textkin.calibration.replies import ReplyRule
from textkin.calibration.topicality import Topicality
from textkin.classifiers.base import Fitted
from textkin.classifiers.folds import Plan
from textkin.classifiers.scores import Scores
from textkin.classifiers.task import Task
from textkin.encoder.link import EncoderLink
from textkin.kernels.arrays import Mask, Offsets, concatenated, taken
from textkin.kernels.steps import run
from textkin.kernels.threads import run_tasks
from textkin.model.scorer import Scorer

LEAST_GAIN = 0.01  # Of the held-out rows: what is worth training a second time for.


class Counted(NamedTuple):
    """Which held-out rows count for what. Of each near-duplicate group, only one does."""

    tuning: Mask  # Those whose fold was taught their class.
    promise: Mask  # Those that are a fair sample: neither corrections, nor chosen for labelling.

    @property
    def estimate(self) -> Mask:
        return self.tuning & self.promise


class HeldOut(NamedTuple):
    scorer: Scorer  # The final one.
    scores: Scores  # What each held-out row gets from its fold's.
    quotes_mislead: bool  # Whether replies' own words did better than their whole texts.


def fit_scorer(
    task: Task,
    plan: Plan,
    fitted: Fitted,
    counted: Counted,
    texts: Sequence[str],
    rule: ReplyRule,
    link: EncoderLink,
    n_jobs: int | None,
) -> HeldOut:
    scores, truth = fitted.held_out, task.targets.take(plan.held_out)
    places = plan.places()
    run(task.mode.putting_guess_first(scores.candidates, task.targets.width))

    def fit_topicality(number: int) -> Topicality | None:
        if task.embeddings:  # To an encoder, new words are not strange.
            return None
        if number == len(plan.folds):
            return Topicality.fit(*plan.whole.taught(task))
        fold, own = plan.folds[number], places[number]
        model = Topicality.fit(*fold.taught(task))
        part = taken(scores.without_logits(), own)
        model.measuring(task.batch(fold.held_out), part)()
        scores.topicality[own] = part.topicality
        return model

    *of_folds, topicality = run_tasks(fit_topicality, range(len(plan.folds) + 1), n_jobs)
    mode = task.mode.tuned(scores.candidates, truth, task.targets.column_sizes())
    confidence = ConfidenceModel.fit(scores, mode, truth, counted.estimate, counted.tuning)
    if topicality is None:
        confidence = confidence.without_coverage_gate()
    scorer = Scorer(task.corpus.vocabulary, mode, fitted.final, topicality, confidence, rule)
    run(confidence.steps(scores, mode))

    def score_own_words(number: int) -> tuple[Offsets, Scores] | None:
        of_fold = scorer._replace(classifier=fitted.of_folds[number], topicality=of_folds[number])
        held_out = plan.folds[number].held_out
        own_texts, rows = [texts[row] for row in held_out.tolist()], task.corpus.may_quote[held_out]
        found = of_fold.score_own_words(own_texts, np.flatnonzero(rows), link, n_jobs)
        return (places[number][found[0]], found[1]) if found else None

    found = [one for one in run_tasks(score_own_words, range(len(plan.folds)), n_jobs) if one]
    if not found:
        return HeldOut(scorer, scores, quotes_mislead=False)
    rows, own = np.concatenate([one[0] for one in found]), concatenated([one[1] for one in found])
    by_own, by_whole = own.is_right(truth.take(rows)), scores.is_right(truth)[rows]
    gained, lost = int((by_own & ~by_whole).sum()), int((by_whole & ~by_own).sum())
    rule = rule.tuned(own, by_own, by_whole, task.targets.width)
    rule.resolve(scores, rows, own, task.targets.width)
    enough = max((gained + lost) ** 0.5, LEAST_GAIN * truth.height)  # One standard error.
    return HeldOut(scorer._replace(replies=rule), scores, quotes_mislead=gained - lost > enough)
