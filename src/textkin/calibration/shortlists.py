"""Shortlists by split conformal prediction (Vovk et al. 2005; Sadinle et al. 2019).

A row's shortlist is its guess, and every class whose probability reaches a threshold. The threshold
is the quantile that the calibration rows' true classes reach.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textkin.archive import Archive
from textkin.calibration.probabilities import class_probabilities
from textkin.calibration.promise import Promise
from textkin.classifiers.label_modes import LabelMode
from textkin.classifiers.scores import Scores
from textkin.kernels.arrays import Floats, Ints, Mask, taken
from textkin.kernels.sparse import Sparse


@dataclass(frozen=True)
class ShortlistRule:
    """The least probability that gets a class listed, for rows that are answered and the others."""

    answered: float
    abstained: float
    shortfall: str | None = None

    def lengths(self, probabilities: Floats, is_answered: Mask) -> Ints:
        thresholds = np.where(is_answered, self.answered, self.abstained)
        lengths: Ints = np.maximum((probabilities >= thresholds[:, None]).sum(axis=1), 1)
        return lengths


class ShortlistCalibration(NamedTuple):
    """One item for each calibration row that is not empty and has a known class."""

    needed: Floats  # The threshold that lists its class: that class's probability, or 1 if guessed.
    confidence: Floats  # -1 for a row that abstains at any precision.
    guesses: Ints

    @classmethod
    def of(
        cls, scores: Scores, mode: LabelMode, truth: Sparse, counted: Mask
    ) -> "ShortlistCalibration | None":
        """None with several labels a text, of which no one is the right class."""
        if mode.one_vs_rest:
            return None
        truth = truth.keep(truth.columns < scores.all_logits.shape[1])
        rows = np.flatnonzero(counted & (truth.lengths == 1) & (scores.fingerprints != 0))
        true, guesses = truth.take(rows).columns, scores.classes[rows, 0]
        needed, wrong = np.ones(len(rows), np.float32), np.flatnonzero(true != guesses)
        probabilities = class_probabilities(taken(scores, rows[wrong]), mode)
        needed[wrong] = probabilities[np.arange(len(wrong)), true[wrong]]
        return cls(
            needed,
            np.where(scores.answerable, scores.confidence, np.float32(-1))[rows],
            guesses,
        )

    def rule(self, share: float, promise: Promise | None) -> ShortlistRule:
        """With a promise, `share` holds for the rows that abstain, and for the others, apart."""
        overall, fewest = _threshold(self.needed, share), math.ceil(share / (1 - share) - 1e-9)
        if overall is None:
            cause = f"Shortlists at {share * 100:g}% need {fewest:,} calibration rows"
            shortfall = (
                f"{cause}, and there are {len(self.needed):,}, so every class is listed. "
                "Label more rows, or ask for less."
            )
            return ShortlistRule(0.0, 0.0, shortfall)
        if promise is None:
            return ShortlistRule(overall, overall)
        is_answered = self.confidence >= promise.thresholds[self.guesses]
        answered, abstained = (
            _threshold(self.needed[g], share) for g in (is_answered, ~is_answered)
        )
        if abstained is None:
            shortfall = (
                f"Only {np.count_nonzero(~is_answered):,} calibration rows abstain, and "
                f"{fewest:,} are needed. So shortlists hold the right class for {share * 100:g}% "
                "of all rows, but may for fewer of those that abstain."
            )
            return ShortlistRule(overall, overall, shortfall)
        return ShortlistRule(overall if answered is None else answered, abstained)

    def save(self, archive: Archive) -> None:
        archive.put(needed=self.needed, confidence=self.confidence, guesses=self.guesses)

    @classmethod
    def load(cls, archive: Archive, class_count: int) -> "ShortlistCalibration":
        needed = archive.array("needed", np.float32)
        guesses = archive.array("guesses", np.int32, len(needed))
        archive.require("guesses", ((guesses >= 0) & (guesses < class_count)).all())
        return cls(needed, archive.array("confidence", np.float32, len(needed)), guesses)


def _threshold(needed: Floats, share: float) -> float | None:
    """The highest that lists the class of a new row with probability `share`, if any does."""
    misses = min(math.floor((len(needed) + 1) * (1 - share) + 1e-9), len(needed)) - 1
    return None if misses < 0 else float(np.partition(needed, misses)[misses])
