"""Calibrates a new model on the rows that its folds held out."""

from collections.abc import Sequence
from typing import NamedTuple

from textkin.calibration.confidence import ConfidenceModel
from textkin.calibration.topicality import Topicality
from textkin.classifiers.base import Fitted
from textkin.classifiers.folds import Plan
from textkin.classifiers.scores import Scores
from textkin.classifiers.task import Task
from textkin.encoder.link import EncoderLink
from textkin.kernels.arrays import Mask, put, taken
from textkin.kernels.threads import run_tasks
from textkin.model.scorer import Scorer


class Counted(NamedTuple):
    """Which held-out rows count for what. Of each near-duplicate group, only one does."""

    tuning: Mask  # Those whose fold was taught their class.
    promise: Mask  # Those that are a fair sample: neither corrections, nor chosen for labelling.

    @property
    def estimate(self) -> Mask:
        return self.tuning & self.promise


def fit_scorer(
    task: Task,
    plan: Plan,
    fitted: Fitted,
    counted: Counted,
    texts: Sequence[str],
    link: EncoderLink,
    n_jobs: int | None,
) -> tuple[Scorer, Scores]:
    """The final scorer, and what each held-out row gets from its fold's."""
    scores, truth = fitted.held_out, task.targets.take(plan.held_out)
    places = plan.places()

    def fit_topicality(number: int) -> Topicality | None:
        if task.embeddings:  # To an encoder, new words are not strange.
            return None
        if number == len(plan.folds):
            return Topicality.fit(*plan.whole.taught(task))
        fold, own = plan.folds[number], places[number]
        model = Topicality.fit(*fold.taught(task))
        scores.topicality[own] = model.measure(
            task.batch(fold.held_out), scores.candidates.classes[own, 0]
        )
        return model

    *of_folds, topicality = run_tasks(fit_topicality, range(len(plan.folds) + 1), n_jobs)
    mode = task.mode.tuned(scores.candidates, truth, task.targets.column_sizes())
    confidence = ConfidenceModel.fit(scores, mode, truth, counted.estimate, counted.tuning)
    if topicality is None:
        confidence = confidence.without_coverage_gate()
    scorer = Scorer(task.corpus.vocabulary, mode, fitted.final, topicality, confidence)
    scores = confidence.apply(scores, mode)

    def heed_own_words(number: int) -> None:
        of_fold = scorer._replace(classifier=fitted.of_folds[number], topicality=of_folds[number])
        own, rows = taken(scores, places[number]), plan.folds[number].held_out.tolist()
        if of_fold.heed_own_words(own, [texts[row] for row in rows], link, n_jobs):
            put(scores, places[number], own)

    run_tasks(heed_own_words, range(len(plan.folds)), n_jobs)
    return scorer, scores
