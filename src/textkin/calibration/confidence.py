"""Turns a verdict into the probability that its guess is right."""

from typing import NamedTuple

import numpy as np

from textkin.classifiers.logit import Prior, fit_choice, mixed
from textkin.classifiers.scores import Verdict
from textkin.kernels.arrays import Floats, Mask
from textkin.kernels.jit import kernel
from textkin.text.coverage import GRAMS, LENGTH, PHRASES, WORDS

# A row's signals: the log odds of its guess, 1, its strength, four measures of familiarity,
# whether neighbours were asked, and the nearest one's similarity.
_ODDS, _ONE, _STRENGTH, _MEASURES, _ASKED, _NEAREST, _SIGNALS = 0, 1, 2, 3, 7, 8, 9
_PRIOR = Prior([1, 0, 0, 0, 0, 0, 0, 0, 0], [0.2, 0.7, 0.05, 1, 1, 1, 0.2, 0.3, 1])
_RESCALE_PRIOR = Prior([1, 0], [0.3, 1])
_SUREST = 1 - 1e-6

# Chosen on classes withheld from training, and on texts of another corpus: how much more these
# signals should count than on-topic rows alone suggest, in standard deviations of the log odds.
_AGAINST_OFF_TOPIC = {
    _STRENGTH: 1.1,
    _MEASURES + WORDS: 0.25,
    _MEASURES + PHRASES: 0.1,
    _MEASURES + LENGTH: -0.3,
}
_MOST_RAISE = 1.0  # In log odds: strong words for two classes do not make either one sure.
_FEWEST_ROWS, _USUAL_STRANGEST = 30, 0.45


class Gauge(NamedTuple):
    """Held-out rows show how often a guess is right on text like the training rows.

    They hold no off-topic text. So weak and unfamiliar rows are ranked lower than they would
    have it, and a row stranger than nearly all of them loses more.
    """

    lows: Floats  # Each signal is held within the range that was seen.
    highs: Floats
    weights: Floats
    strangest: float  # The share of known words and grams that 99% of the rows reach.
    far: float  # A nearest example below this similarity is not similar.
    slope: float = 1.0  # These two rescale the log odds after a calibration on fresh rows.
    shift: float = 0.0

    @property
    def is_consistent(self) -> bool:
        return len(self.lows) == len(self.highs) == len(self.weights) == _SIGNALS

    @classmethod
    def fit(cls, verdict: Verdict, chances: Floats, right: Mask, usable: Mask) -> "Gauge":
        signals, right = _signals(verdict, chances)[usable], right[usable]
        centre = signals.sum(axis=0, dtype=np.float64) / max(len(signals), 1)
        centre[[_ODDS, _ONE]] = 0
        centred = (signals - centre).astype(np.float32)
        weights = fit_choice(centred[:, None], right[:, None], _PRIOR, independent=True)
        weights[_ODDS] = max(weights[_ODDS], 0)
        strangest, far = _USUAL_STRANGEST, 0.0
        if len(signals) >= _FEWEST_ROWS:
            weights = _rank_off_topic_lower(weights, centred, right)
            known = (signals[:, _MEASURES + WORDS] + signals[:, _MEASURES + GRAMS]) / 2
            strangest = float(np.quantile(known, 0.01))
            far = float(np.quantile(np.r_[1, signals[signals[:, _ASKED] > 0, _NEAREST]], 0.1))
        weights[_ONE] -= (weights * centre).sum()
        lows, highs = signals.min(axis=0, initial=1), signals.max(axis=0, initial=1)
        lows[[_ODDS, _STRENGTH]], highs[_ODDS] = -100, 100
        return cls(lows, highs, weights, strangest, far)

    def read(self, verdict: Verdict, chances: Floats) -> tuple[Floats, Floats]:
        """Each row's confidence, and the factor by which strangeness lowered it."""
        confidence, on_topic = np.empty((2, len(chances)), np.float32)
        _read(self, _signals(verdict, chances), verdict.familiarity.evidence, confidence, on_topic)
        return confidence, on_topic

    def rescaled(self, confidence: Floats, right: Mask) -> "Gauge":
        """Fitted to fresh rows. It keeps their order, so a bound on those rows stays exact."""
        held = np.clip(confidence, 1 - _SUREST, _SUREST)
        slope, shift = _rescale(np.log(held / (1 - held)), right)
        return self._replace(slope=self.slope * slope, shift=self.shift * slope + shift)


def _rank_off_topic_lower(weights: Floats, centred: Floats, right: Mask) -> Floats:
    spread = float(mixed(centred, weights).std())
    for signal, share in _AGAINST_OFF_TOPIC.items():
        weights[signal] += share * spread / max(float(centred[:, signal].std()), 0.1)
    weights /= 1 + _AGAINST_OFF_TOPIC[_STRENGTH]
    slope, shift = _rescale(mixed(centred, weights), right)
    weights *= slope
    weights[_ONE] += shift
    return weights


def _rescale(odds: Floats, right: Mask) -> tuple[float, float]:
    features = np.column_stack([odds, np.ones_like(odds)])[:, None]
    slope, shift = fit_choice(features, right[:, None], _RESCALE_PRIOR, independent=True).tolist()
    return max(slope, 0.05), shift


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
        signals[row, _ODDS], signals[row, _ONE] = np.log(chance / (1 - chance)), 1
        signals[row, _STRENGTH] = strength[row]
        for measure in range(LENGTH + 1):
            signals[row, _MEASURES + measure] = measures[row, measure]
        signals[row, _ASKED], signals[row, _NEAREST] = nearest[row] >= 0, max(nearest[row], 0)


@kernel
def _read(gauge: Gauge, signals: Floats, evidence: Mask, out: Floats, on_topic: Floats) -> None:
    for row in range(len(signals)):
        odds = 0.0
        for signal in range(_SIGNALS):
            value = min(max(signals[row, signal], gauge.lows[signal]), gauge.highs[signal])
            odds += gauge.weights[signal] * value
        odds = min(odds, signals[row, _ODDS] + _MOST_RAISE)
        known = (signals[row, _MEASURES + WORDS] + signals[row, _MEASURES + GRAMS]) / 2
        # 1 from a little below the strangest rows on, and a half at 0.25 below them.
        on_topic[row] = min(1, 1.1 / (1 + np.exp(-12 * (known - gauge.strangest + 0.24))))
        chance = min(on_topic[row] / (1 + np.exp(-odds)), _SUREST)
        odds = gauge.slope * np.log(chance / (1 - chance)) + gauge.shift
        out[row] = 1 / (1 + np.exp(-odds)) if evidence[row] else 0
