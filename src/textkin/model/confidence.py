"""Turns a verdict into the probability that its guess is right."""

from typing import NamedTuple

import numpy as np

from textkin.arrays import Floats, Mask
from textkin.jit import kernel
from textkin.model.choice import Prior, fit_choice
from textkin.model.shortlist import Verdict
from textkin.text.familiarity import GRAMS, LENGTH, PHRASES, WORDS

# The log odds of the guess, 1, its strength, the four measures of familiarity, whether
# neighbours were asked, and the nearest one's similarity.
_PRIOR = Prior([1, 0, 0, 0, 0, 0, 0, 0, 0], [0.2, 0.7, 0.5, 1, 1, 1, 0.2, 0.3, 1])
_SIGNALS = 9
_ODDS, _STRENGTH, _MEASURES, _NEAREST = 0, 2, 3, 8
_RESCALE_PRIOR = Prior([1, 0], [0.3, 1])
_SUREST = 1 - 1e-6


class Gauge(NamedTuple):
    """Held-out rows show how often a guess is right on text like the training rows.

    They hold no off-topic text, so a second factor lowers the confidence in a row that is
    weaker or stranger than nearly all of them.
    """

    lows: Floats  # Each signal is held within the range that was seen.
    highs: Floats
    weights: Floats
    novelty: Floats  # Weights that give the log odds of a row being on topic.
    slope: float = 1.0  # These two rescale the log odds after a calibration on fresh rows.
    shift: float = 0.0

    @property
    def is_consistent(self) -> bool:
        return all(len(array) == _SIGNALS for array in self[:4])

    @classmethod
    def fit(cls, verdict: Verdict, chances: Floats, right: Mask, usable: Mask) -> "Gauge":
        signals, right = _signals(verdict, chances)[usable], right[usable]
        if not len(signals):
            signals, right = np.zeros((0, _SIGNALS), np.float32), right[:0]
        centre = signals.sum(axis=0, dtype=np.float64) / max(len(signals), 1)
        centre[:2] = 0
        centred = (signals - centre).astype(np.float32)
        weights = fit_choice(centred[:, None], right[:, None], _PRIOR, independent=True)
        weights[_ODDS] = max(weights[_ODDS], 0)
        weights[1] -= (weights * centre).sum()
        lows, highs = signals.min(axis=0, initial=1), signals.max(axis=0, initial=0)
        lows[_ODDS], highs[_ODDS] = -np.log(1 / (1 - _SUREST)), np.log(1 / (1 - _SUREST))
        return cls(np.minimum(lows, highs), np.maximum(lows, highs), weights, _novelty(signals))

    def read(self, verdict: Verdict, chances: Floats) -> tuple[Floats, Floats]:
        """Each row's confidence, and the factor by which strangeness lowered it."""
        confidence, on_topic = np.empty((2, len(chances)), np.float32)
        _read(self, _signals(verdict, chances), verdict.familiarity.evidence, confidence, on_topic)
        return confidence, on_topic

    def rescaled(self, confidence: Floats, right: Mask) -> "Gauge":
        """Fitted to fresh rows. It keeps their order, so a bound on those rows stays exact."""
        odds = np.column_stack([_log_odds(confidence), np.ones_like(confidence)])
        slope, shift = fit_choice(odds[:, None], right[:, None], _RESCALE_PRIOR, True).tolist()
        slope = max(slope, 0.1)
        return self._replace(slope=self.slope * slope, shift=self.shift * slope + shift)


NOVELTY = {_STRENGTH: 1.0, _MEASURES + WORDS: 0.3, _MEASURES + PHRASES: 0.0, _MEASURES + GRAMS: 0.0}
QUANTILE, STEEP, AT = 0.02, 3.0, 0.0


def _novelty(signals: Floats) -> Floats:
    weights = np.zeros(_SIGNALS, np.float32)
    if len(signals) < 30:
        weights[1], weights[_MEASURES + GRAMS] = -2, 10
        return weights
    for signal, weight in NOVELTY.items():
        weights[signal] = weight / max(float(signals[:, signal].std()), 0.1)
    scores = (signals * weights).sum(axis=1)
    scale = STEEP / max(float(scores.std()), 0.5)
    weights *= scale
    weights[1] = AT - scale * np.quantile(scores, QUANTILE)
    return weights


def _log_odds(chances: Floats) -> Floats:
    held = np.clip(chances, 1 - _SUREST, _SUREST)
    odds: Floats = np.log(held / (1 - held))
    return odds


def _signals(verdict: Verdict, chances: Floats) -> Floats:
    signals = np.empty((len(chances), _SIGNALS), np.float32)
    measures = verdict.familiarity.measures
    _collect(np.ascontiguousarray(chances), verdict.strength, measures, verdict.nearest, signals)
    return signals


@kernel
def _collect(
    chances: Floats, strength: Floats, measures: Floats, nearest: Floats, signals: Floats
) -> None:
    for row in range(len(chances)):
        chance = min(max(chances[row], 1 - _SUREST), _SUREST)
        signals[row, _ODDS], signals[row, 1] = np.log(chance / (1 - chance)), 1
        signals[row, _STRENGTH] = np.arcsinh(strength[row])
        for measure in (WORDS, PHRASES, GRAMS, LENGTH):
            signals[row, _MEASURES + measure] = measures[row, measure]
        signals[row, _NEAREST - 1], signals[row, _NEAREST] = nearest[row] >= 0, max(nearest[row], 0)


@kernel
def _read(gauge: Gauge, signals: Floats, evidence: Mask, out: Floats, on_topic: Floats) -> None:
    for row in range(len(signals)):
        right = usual = 0.0
        for signal in range(_SIGNALS):
            value = signals[row, signal]
            right += gauge.weights[signal] * min(
                max(value, gauge.lows[signal]), gauge.highs[signal]
            )
            usual += gauge.novelty[signal] * value
        on_topic[row] = 1 / (1 + np.exp(-usual))
        chance = min(on_topic[row] / (1 + np.exp(-right)), _SUREST)
        odds = gauge.slope * np.log(chance / (1 - chance)) + gauge.shift
        out[row] = 1 / (1 + np.exp(-odds)) if evidence[row] else 0
