"""What a model says of some texts, in class numbers and before any promise."""

from itertools import product
from typing import NamedTuple

import numpy as np

from textkin.calibration.confidence import Gauge
from textkin.calibration.promise import Calibration
from textkin.classifiers.scores import Shortlist, Verdict, holds
from textkin.kernels.arrays import Floats, Ints, Mask, Offsets
from textkin.kernels.sparse import Sparse
from textkin.text.coverage import PHRASES, WORDS

_RARE_LABEL = 30  # Rows at which a label is halfway between rare and common.


class Answers(NamedTuple):
    verdict: Verdict
    guessed: Mask  # Rows by listed classes. With one label a row, the first alone.
    confidence: Floats  # That the whole guess is right.
    on_topic: Floats

    @classmethod
    def of(cls, verdict: Verdict, gauge: Gauge, cuts: Floats | None) -> "Answers":
        """`cuts` has the chance at which each of several labels is given; None for one label."""
        guessed, chances = guess(verdict.listed, cuts)
        answers = cls(verdict, guessed, *gauge.read(verdict, chances))
        evidence = verdict.familiarity.evidence
        if not evidence.all():  # With nothing to go by, guess the commonest class.
            verdict.listed.classes[~evidence] = np.arange(verdict.listed.classes.shape[1])
            verdict.listed.chances[~evidence] = 0
            guessed[~evidence, 1:] = False
        return answers

    @property
    def classes(self) -> Ints:
        return self.verdict.listed.classes[:, : self.guessed.shape[1]]

    @property
    def answerable(self) -> Mask:
        return self.verdict.familiarity.evidence & self.verdict.decided

    @property
    def label_confidence(self) -> Floats:
        """Like `guessed`: what the promise sets its thresholds on."""
        if self.guessed.shape[1] == 1:
            return self.confidence[:, None]
        return self.verdict.listed.chances * self.on_topic[:, None]

    def calibration(self, truth: Sparse, counted: Mask, fresh: bool) -> Calibration:
        guessed = self.guessed & counted[:, None]
        given, right = guessed & self.answerable[:, None], holds(truth, self.classes)
        items = self.label_confidence[given], right[given], self.classes[given]
        if fresh or not counted.any():
            return Calibration.of(*items, int(guessed.sum()))._replace(fresh=fresh)
        known = self.verdict.familiarity.measures[:, [WORDS, PHRASES]].sum(axis=1, keepdims=True)
        unfamiliar = np.broadcast_to(known <= np.median(known[counted]), given.shape)
        return Calibration.of(*items, int(guessed.sum()), unfamiliar[given])


def guess(listed: Shortlist, cuts: Floats | None) -> tuple[Mask, Floats]:
    """Which listed classes are guessed, and the chance that exactly those are right."""
    if cuts is None:
        return np.ones((len(listed.classes), 1), np.bool_), listed.chances[:, 0]
    guessed = listed.chances >= cuts[listed.classes]
    guessed[:, 0] = True
    return guessed, np.where(guessed, listed.chances, 1 - listed.chances).prod(axis=1)


def wholly_right(classes: Ints, guessed: Mask, truth: Sparse) -> Mask:
    hits = (holds(truth, classes[:, : guessed.shape[1]]) & guessed).sum(axis=1)
    right: Mask = (hits == guessed.sum(axis=1)) & (hits == truth.lengths)
    return right


def best_cuts(listed: Shortlist, truth: Sparse, taught: Offsets) -> Floats:
    """The chance at which to give each label, of which there were `taught` rows.

    F1 is highest at a cut of half its own value (Lipton et al. 2014), so rare labels want
    lower ones. They are too rare to choose their own: all lie on one curve.
    """
    right, sizes = holds(truth, listed.classes), truth.column_sizes()
    common = (taught / (taught + _RARE_LABEL)).astype(np.float32)

    def worth(cuts: Floats) -> float:
        guessed = guess(listed, cuts)[0]
        hits = 2 * np.bincount(listed.classes[guessed & right], minlength=truth.width)
        totals = sizes + np.bincount(listed.classes[guessed], minlength=truth.width)
        micro, macro = hits.sum() / totals.sum(), (hits / np.maximum(totals, 1))[sizes > 0].mean()
        return float(micro + macro / 3)  # A few rare labels make macro-F1 the noisier guide.

    ends = product((0.3, 0.4, 0.2, 0.1, 0.05, 0.0), (0.45, 0.5, 0.4, 0.35))
    curves = [rare + (usual - rare) * common for rare, usual in ends]
    return max(curves, key=worth) if len(right) else curves[0]
