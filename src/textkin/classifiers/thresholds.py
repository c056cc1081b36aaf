"""With several labels a text, the probability from which each label is given.

F1 is highest at a threshold of half its own value (Lipton et al. 2014), so labels that are rare or
hard want lower ones.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from textkin.classifiers import metrics
from textkin.classifiers.scores import Candidates, is_label
from textkin.kernels.arrays import Doubles, Floats, Mask, Offsets
from textkin.kernels.sparse import Sparse

_RARE_LABEL = 30  # Rows at which a label is halfway between rare and common.
_FOR_RARE, _FOR_COMMON = (0.3, 0.4, 0.2, 0.1, 0.05, 0.0), (0.45, 0.5, 0.4, 0.35)
# Chosen on training rows: Reuters, its headlines, and forum titles with noisy labels.
_MACRO_WEIGHT, _PRIOR_ROWS, _ROUNDS = 2.0, 3.0, 4
_OPTIMISM = 0.005  # What a threshold for each label gains only on the rows that it was fitted to.


class _HeldOut(NamedTuple):
    candidates: Candidates
    right: Mask
    true: Offsets  # By class.
    guess: Callable[[Floats], Mask]

    def tally(self, thresholds: Floats) -> tuple[Offsets, Offsets]:
        """By class: the right guesses, and all guesses."""
        given, classes, width = self.guess(thresholds), self.candidates.classes, len(self.true)
        hits = np.bincount(classes[given & self.right], minlength=width)
        return hits, np.bincount(classes[given], minlength=width)

    def micro_and_macro(self, hits: Offsets, guessed: Offsets) -> tuple[float, float]:
        macro = metrics.f1(hits, guessed, self.true)[self.true > 0].mean()
        return metrics.micro_f1(hits, guessed, self.true), float(macro)

    def merit(self, thresholds: Floats) -> float:
        micro, macro = self.micro_and_macro(*self.tally(thresholds))
        return micro + macro / 3  # Macro-F1 is the noisier.


def fit_thresholds(
    candidates: Candidates, truth: Sparse, class_sizes: Offsets, guess: Callable[[Floats], Mask]
) -> Floats:
    """From held-out rows. `guess` says which of the `candidates` some thresholds would give.

    Rare labels are too rare to choose their own, so all are drawn towards one value by their
    rarity. Common labels share a second value, unless one for each does clearly better.
    """
    rows = _HeldOut(candidates, is_label(truth, candidates.classes), truth.column_sizes(), guess)
    commonness = class_sizes / (class_sizes + _RARE_LABEL)

    def curve(rare: float, common: float | Doubles) -> Floats:
        return np.asarray(rare + (common - rare) * commonness, np.float32)

    curves = [curve(rare, common) for rare in _FOR_RARE for common in _FOR_COMMON]
    if not rows.true.any():
        return curves[0]
    shared = max(curves, key=rows.merit)
    for_each = _for_each_label(rows, class_sizes, shared)
    own = max((curve(rare, for_each) for rare in _FOR_RARE), key=rows.merit)
    return own if rows.merit(own) > rows.merit(shared) + _OPTIMISM else shared


def _for_each_label(rows: _HeldOut, class_sizes: Offsets, start: Floats) -> Doubles:
    """Half of a blend of micro-F1 and the label's own F1, which counts more for a small label."""
    own_weight = _MACRO_WEIGHT * class_sizes.mean() / class_sizes.clip(1)
    raised_odds, thresholds = np.exp(_log_odds_too_high(rows)), start.astype(np.float64)
    for _ in range(_ROUNDS):
        hits, guessed = rows.tally(thresholds.astype(np.float32))
        micro, macro = rows.micro_and_macro(hits, guessed)
        own = (2 * hits + _PRIOR_ROWS * macro) / (guessed + rows.true + _PRIOR_ROWS)
        half = (micro + own_weight * own) / (1 + own_weight) / 2
        thresholds = half * raised_odds / (half * raised_odds + 1 - half)
    return thresholds


def _log_odds_too_high(rows: _HeldOut) -> Doubles:
    """By class, since labels share one calibration: a Newton step from 0, with a prior there."""
    classes, _, probabilities = rows.candidates

    def by_class(values: Floats) -> Doubles:
        return np.asarray(np.bincount(classes.ravel(), values.ravel(), len(rows.true)), np.float64)

    spread = by_class(probabilities * (1 - probabilities))
    return np.clip(by_class(probabilities - rows.right) / (spread + _PRIOR_ROWS), -2, 2)
