"""Confidence: a logistic regression from a row's scores and vocabulary coverage to P(correct)."""

from functools import partial
from typing import NamedTuple

import numpy as np

from textkin.archive import Archive
from textkin.classifiers.label_modes import LabelMode
from textkin.classifiers.logit import Prior, fit_logistic, weighted_sum
from textkin.classifiers.scores import Scores
from textkin.kernels.arrays import Doubles, Floats, Ints, Mask, Matrix, taken
from textkin.kernels.jit import kernel
from textkin.kernels.sparse import Sparse
from textkin.kernels.steps import Step, run
from textkin.text.coverage import GRAMS, LENGTH, PHRASES, WORDS

# A row's features: the log odds of its guess, 1, its strength, four measures of vocabulary
# coverage, whether neighbours were asked, and the nearest one's similarity.
_ODDS, _ONE, _STRENGTH, _MEASURES, _ASKED, _NEAREST, _FEATURES = 0, 1, 2, 3, 7, 8, 9
_PRIORS = [Prior(1, 0.2, 0), *(Prior(0, spread) for spread in (0.7, 0.05, 1, 1, 1, 0.2, 0.3, 1))]
_PLATT_PRIORS = [Prior(1, 0.3, least=0.05), Prior(0, 1)]
_SUREST = 1 - 1e-6

# Chosen on classes withheld from training, and on texts of another corpus: how much more these
# features should count than on-topic rows alone suggest, in standard deviations of the log odds.
_AGAINST_OFF_TOPIC = {
    _STRENGTH: 1.1,
    _MEASURES + WORDS: 0.25,
    _MEASURES + PHRASES: 0.1,
    _MEASURES + LENGTH: -0.3,
}
# The topic gate may cost the held-out rows the confidence of so many of them. A model of up to
# _SMALL rows, which off-topic texts fool most, may spend a share instead.
_TOPIC_ROWS, _SMALL, _SMALL_TOPIC_COST = 8, 480, 0.08
_UNSURE_PENALTY = 4.0  # Log odds, for a standard deviation of topicality.
_MOST_MADE_UP = 0.5  # Log odds that all rows may get back, for what the gates cost them.
_HIGHEST_MIDDLE = 3.0  # Off-topic texts seldom reach this topicality, whatever the model.
_FEWEST_ROWS, _USUAL_LOW_COVERAGE = 30, 0.45


class CoverageGate(NamedTuple):
    """A sigmoid of the known share of words and grams, by which the confidence is multiplied."""

    low: float  # The share that 99% of the held-out rows reach. The gate is open down to it,
    drop: float = 0.24  # and about half shut this far below it.
    steepness: float = 12.0
    height: float = 1.1


class TopicGate(NamedTuple):
    """A sigmoid of the text's topicality, by which the confidence is multiplied too.

    A guess that is unsure anyway also loses log odds, if its topicality is below the `usual`.
    """

    middle: float = -1000.0  # Where it is half shut. By default it is always open.
    steepness: float = 1.2
    usual: float = 0.0
    unsure_penalty: float = 0.0  # For each unit below `usual`, at a probability of 0.

    @classmethod
    def fit(cls, topicality: Floats, confidence: Floats) -> "TopicGate":
        """The strictest that keeps within the budget, by bisection."""
        rows, gate = len(confidence), cls()
        if not topicality.any():
            return gate
        smallness = min(_SMALL / rows, 1) ** 3
        budget = max(_TOPIC_ROWS / max(rows, _SMALL), _SMALL_TOPIC_COST * smallness)
        low, high = -30.0, _HIGHEST_MIDDLE
        for _ in range(12):
            middle = (low + high) / 2
            shut = 1 / (1 + np.exp(np.minimum(gate.steepness * (topicality - middle), 30)))
            affordable = (confidence * shut).sum() <= budget * confidence.sum()
            low, high = (middle, high) if affordable else (low, middle)
        penalty = _UNSURE_PENALTY * smallness / max(float(topicality.std()), 1)
        return cls(low, gate.steepness, float(np.median(topicality)), penalty)


class ConfidenceModel(NamedTuple):
    """Held-out rows show how often a guess is right on text like the training rows.

    They hold no off-topic text. So weak rows and those with few known words are ranked lower than
    held-out rows would have it, and a row with fewer than nearly all of them loses more.
    """

    lows: Floats  # Each feature is held within the range that was seen.
    highs: Floats
    weights: Floats
    gate: CoverageGate
    topic_gate: TopicGate
    far: float  # A nearest example below this similarity is not similar.
    slope: float = 1.0  # Platt scaling, after a calibration on fresh rows.
    shift: float = 0.0
    most_raise: float = 1.0  # In log odds: strong words for two classes make neither one sure.

    @classmethod
    def fit(
        cls, scores: Scores, mode: LabelMode, truth: Sparse, fair: Mask, spare: Mask
    ) -> "ConfidenceModel":
        """On the `fair` rows, or if they are too few, on the `spare` ones, which include them."""
        guessed, probabilities = mode.guess(scores.candidates)
        usable = scores.known.evidence & (fair if fair.sum() >= _FEWEST_ROWS else spare)
        right = scores._replace(guessed=guessed).is_right(truth)[usable]
        features, collect = _collecting(scores, probabilities)
        collect()
        features = features[usable]
        centre = features.sum(axis=0, dtype=np.float64) / max(len(features), 1)
        centre[[_ODDS, _ONE]] = 0
        centred = (features - centre).astype(np.float32)
        weights, low, far = fit_logistic(centred, right, _PRIORS), _USUAL_LOW_COVERAGE, 0.0
        topic_gate = TopicGate()
        if len(features) >= _FEWEST_ROWS:
            weights = _rank_off_topic_lower(weights, centred, right)
            topic_gate = TopicGate.fit(scores.topicality[usable], probabilities[usable])
            known = (features[:, _MEASURES + WORDS] + features[:, _MEASURES + GRAMS]) / 2
            low = float(np.quantile(known, 0.01))
            far = float(np.quantile(np.r_[1, features[features[:, _ASKED] > 0, _NEAREST]], 0.1))
        weights[_ONE] -= (weights * centre).sum()
        lows, highs = features.min(axis=0, initial=1), features.max(axis=0, initial=1)
        lows[[_ODDS, _STRENGTH]], highs[_ODDS] = -100, 100
        model = cls(lows, highs, weights, CoverageGate(low), topic_gate, far)
        if len(features) >= _FEWEST_ROWS:  # One Newton step makes the mean confidence right again.
            trial = taken(scores.without_logits(), usable)
            run(model.steps(trial, mode))
            confidence, on_topic = trial.confidence, trial.on_topic
            slope = (confidence * (1 - confidence / on_topic.clip(1e-9))).sum() + 1
            weights[_ONE] += np.clip((right.sum() - confidence.sum()) / slope, 0, _MOST_MADE_UP)
        return model

    def without_coverage_gate(self) -> "ConfidenceModel":
        return self._replace(gate=self.gate._replace(low=0.0))

    def steps(self, scores: Scores, mode: LabelMode) -> list[Step]:
        """Those that fill in each row's guess and confidence, not yet rescaled."""
        probabilities, guess = mode.guessing(scores.candidates, scores.guessed)
        features, collect = _collecting(scores, probabilities)
        defaults = np.array(mode.default_candidates(scores.candidates.classes.shape[1]), np.int32)
        return [guess, collect, partial(_predict, self, features, defaults, scores)]

    def rescaling(self, scores: Scores) -> list[Step]:
        """Platt scaling. It keeps the rows' order, so a bound on the fresh rows stays exact."""
        arrays = scores.known.evidence, scores.ceiling, scores.confidence
        step = partial(_rescale, self.slope, self.shift, *arrays)
        return [] if (self.slope, self.shift) == (1, 0) else [step]

    def rescaled_to(self, scores: Scores, right: Mask) -> "ConfidenceModel":
        """Fitted to rows whose `scores` have not been rescaled."""
        evidence = scores.known.evidence
        slope, shift = _fit_platt(_log_odds(scores.confidence[evidence]), right[evidence])
        return self._replace(slope=slope, shift=shift)

    def save(self, archive: Archive) -> None:
        archive.put(lows=self.lows, highs=self.highs, weights=self.weights, far=self.far)
        archive.put(slope=self.slope, shift=self.shift, most_raise=self.most_raise)
        low, drop, steepness, height = self.gate
        archive.section("gate").put(low=low, drop=drop, steepness=steepness, height=height)
        middle, steepness, usual, penalty = self.topic_gate
        archive.section("topic_gate").put(
            middle=middle, steepness=steepness, usual=usual, unsure_penalty=penalty
        )

    @classmethod
    def load(cls, archive: Archive) -> "ConfidenceModel":
        lows, highs, weights = (
            archive.array(name, np.float32, _FEATURES) for name in ("lows", "highs", "weights")
        )
        gate = archive.section("gate").floats("low", "drop", "steepness", "height")
        topic_gate = archive.section("topic_gate").floats(
            "middle", "steepness", "usual", "unsure_penalty"
        )
        rest = archive.floats("far", "slope", "shift", "most_raise")
        return cls(lows, highs, weights, CoverageGate(*gate), TopicGate(*topic_gate), *rest)


def _rank_off_topic_lower(weights: Floats, centred: Floats, right: Mask) -> Floats:
    spread = float(weighted_sum(centred, weights).std())
    for feature, share in _AGAINST_OFF_TOPIC.items():
        weights[feature] += share * spread / max(float(centred[:, feature].std()), 0.1)
    weights /= 1 + _AGAINST_OFF_TOPIC[_STRENGTH]
    slope, shift = _fit_platt(weighted_sum(centred, weights), right)
    weights *= slope
    weights[_ONE] += shift
    return weights


def _log_odds(confidence: Floats) -> Doubles:
    held = np.clip(confidence.astype(np.float64), 1 - _SUREST, _SUREST)
    return np.log(held / (1 - held))


def _fit_platt(odds: Floats | Doubles, right: Mask) -> tuple[float, float]:
    features = np.column_stack([odds, np.ones_like(odds)]).astype(np.float32)
    slope, shift = fit_logistic(features, right, _PLATT_PRIORS).tolist()
    return slope, shift


def _collecting(scores: Scores, probabilities: Floats) -> tuple[Floats, Step]:
    features = np.empty((len(probabilities), _FEATURES), np.float32)
    columns = probabilities, scores.strength, scores.known.measures, scores.nearest
    return features, partial(_collect, *columns, features)


@kernel
def _collect(
    probabilities: Floats,
    strength: Floats,
    measures: Matrix[Floats],
    nearest: Floats,
    out: Matrix[Floats],
) -> None:
    for row in range(len(probabilities)):
        probability = min(max(probabilities[row], 1 - _SUREST), _SUREST)
        out[row, _ODDS], out[row, _ONE] = np.log(probability / (1 - probability)), 1
        out[row, _STRENGTH] = strength[row]
        for measure in range(LENGTH + 1):
            out[row, _MEASURES + measure] = measures[row, measure]
        out[row, _ASKED], out[row, _NEAREST] = nearest[row] >= 0, max(nearest[row], 0)


@kernel
def _predict(
    model: ConfidenceModel, features: Matrix[Floats], defaults: Ints, scores: Scores
) -> None:
    topicality, on_topic, out = scores.topicality, scores.on_topic, scores.confidence
    gate, topic_gate = model.gate, model.topic_gate
    for row in range(len(features)):
        odds = 0.0
        for feature in range(_FEATURES):
            value = min(max(features[row, feature], model.lows[feature]), model.highs[feature])
            odds += model.weights[feature] * value
        odds = min(odds, features[row, _ODDS] + model.most_raise)
        unsure = 1 / (1 + np.exp(odds))
        shortfall = max(topic_gate.usual - topicality[row], 0)
        odds -= topic_gate.unsure_penalty * np.square(unsure) * shortfall
        known = (features[row, _MEASURES + WORDS] + features[row, _MEASURES + GRAMS]) / 2
        opening = gate.height / (1 + np.exp(-gate.steepness * (known - gate.low + gate.drop)))
        surplus = topic_gate.steepness * (topicality[row] - topic_gate.middle)
        on_topic[row] = min(1, opening) / (1 + np.exp(-surplus))
        out[row] = min(on_topic[row] / (1 + np.exp(-odds)), _SUREST)
        if not scores.known.evidence[row]:
            out[row] = 0
            for place in range(len(defaults)):
                scores.candidates.classes[row, place] = defaults[place]
                scores.candidates.probabilities[row, place] = 0
            for place in range(1, scores.guessed.shape[1]):
                scores.guessed[row, place] = False


@kernel
def _rescale(slope: float, shift: float, evidence: Mask, ceiling: Floats, out: Floats) -> None:
    for row in range(len(out)):
        held = min(max(np.float64(out[row]), 1 - _SUREST), _SUREST)
        odds = slope * np.log(held / (1 - held)) + shift
        out[row] = min(evidence[row] / (1 + np.exp(-odds)), ceiling[row])
