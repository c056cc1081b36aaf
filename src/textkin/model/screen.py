"""Spares the encoder the texts that their words alone leave in no doubt."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textkin.archive import Archive
from textkin.calibration.confidence import ConfidenceModel
from textkin.calibration.replies import ReplyRule
from textkin.calibration.topicality import Topicality
from textkin.classifiers.ensemble import Ensemble
from textkin.classifiers.folds import Plan
from textkin.classifiers.label_modes import LabelMode
from textkin.classifiers.scores import Scores
from textkin.classifiers.stacking import train_ensemble
from textkin.classifiers.task import Task
from textkin.encoder.link import NO_ENCODER, EncoderLink
from textkin.kernels.arrays import Floats, Mask, put, taken
from textkin.kernels.steps import run
from textkin.model.held_out import Counted, HeldOut, fit_scorer
from textkin.model.scorer import Scorer

_MOST_LOST = 0.002  # Of the accuracy on held-out rows.
_FEWEST_ROWS = 1 / _MOST_LOST
# Shares of the held-out rows. Settling more would let off-topic texts through, and settling fewer
# is not worth a second table of weights.
_MOST_SETTLED, _FEWEST_SETTLED = 0.75, 0.1


class Screen(NamedTuple):
    """A model of words alone, which goes before the full one and settles the rows it is sure of."""

    words: Scorer  # Its confidence is never rescaled, so calibrating changes no guess.
    sure: float  # The confidence that settles a row.

    def score(
        self,
        full: Scorer,
        texts: Sequence[str],
        link: EncoderLink,
        n_jobs: int | None,
        all_logits: bool,
    ) -> Scores:
        scores = self.words.score(texts, NO_ENCODER, n_jobs, all_logits)
        in_doubt = np.flatnonzero(scores.confidence < self.sure)
        run(full.confidence.rescaling(scores))
        # Even with no text, so that a missing encoder is noticed at once and not on some later row.
        doubted = [texts[row] for row in in_doubt.tolist()]
        put(scores, in_doubt, full.score(doubted, link, n_jobs, all_logits))
        return scores

    def settles(self, text: str) -> bool:
        return bool(self.words.score([text], NO_ENCODER, 1).confidence[0] >= self.sure)

    def save(self, archive: Archive) -> None:
        words = self.words
        archive.put(sure=self.sure)
        _ensemble_of(words).save_table(archive)
        for name, part in (
            ("labels", words.mode),
            ("topicality", words.topicality),
            ("confidence", words.confidence),
            ("replies", words.replies),
        ):
            assert part is not None
            part.save(archive.section(name))

    @classmethod
    def load(cls, archive: Archive, full: Scorer) -> "Screen":
        archive.require("table", full.classifier.embeddings, "belongs to no encoder")
        ensemble, vocabulary = _ensemble_of(full), full.vocabulary
        mode = LabelMode.load(
            archive.section("labels"), ensemble.class_count - full.mode.has_no_tag
        )
        archive.require("labels", type(mode) is type(full.mode))
        archive.require("labels", mode.has_no_tag == full.mode.has_no_tag)
        words = Scorer(
            vocabulary,
            mode,
            ensemble.load_table(archive, vocabulary),
            Topicality.load(archive.section("topicality"), vocabulary, ensemble.class_count),
            ConfidenceModel.load(archive.section("confidence")),
            ReplyRule.load(archive.section("replies")),
        )
        return cls(words, archive.setting("sure", float))


def fit_screen(
    task: Task,
    plan: Plan,
    counted: Counted,
    texts: Sequence[str],
    rule: ReplyRule,
    full: HeldOut,
    n_jobs: int | None,
) -> Screen | None:
    """If there is to be one, the held-out scores of `full` become those that the two give."""
    judged = counted.estimate
    wanted = task.embeddings and task.settings.switches.screen and not plan.every_row
    if not wanted or judged.sum() < _FEWEST_ROWS:
        return None
    task = task._replace(settings=task.settings.without_neighbors(), embeddings=None)
    fitted = train_ensemble(task, plan, counted.tuning, n_jobs)
    words, scores, _ = fit_scorer(task, plan, fitted, counted, texts, rule, NO_ENCODER, n_jobs)
    truth = task.targets.take(plan.held_out)
    right = (one.is_right(truth)[judged] for one in (scores, full.scores))
    if (sure := choose_confidence(scores.confidence[judged], *right)) is None:
        return None
    settled = scores.confidence >= sure
    put(full.scores, settled, taken(scores, settled))
    own, shared = _ensemble_of(words), _ensemble_of(full.scorer)
    return Screen(words._replace(classifier=shared.with_table(own.views, own.table)), sure)


def choose_confidence(confidence: Floats, by_words: Mask, by_full: Mask) -> float | None:
    """The lowest from which words lose few rows to the full model, with a standard error added."""
    order = np.argsort(-confidence, kind="stable")
    lost, ranked = (by_full.astype(np.int64) - by_words)[order], confidence[order]
    bound = np.cumsum(lost) + np.sqrt(np.cumsum(lost**2) + 1)
    shares = np.arange(1, len(order) + 1) / len(order)
    allowed = (bound <= _MOST_LOST * len(order)) & (ranked > np.r_[ranked[1:], 0])  # No tie is cut.
    allowed &= (shares >= _FEWEST_SETTLED) & (shares <= _MOST_SETTLED)
    return float(ranked[allowed][-1]) if allowed.any() else None


def _ensemble_of(scorer: Scorer) -> Ensemble:
    """No other classifier takes an encoder."""
    assert isinstance(scorer.classifier, Ensemble)
    return scorer.classifier
