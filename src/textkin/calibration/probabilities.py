"""A calibrated probability for every class, in agreement with a row's guess and confidence."""

import numpy as np

from textkin.classifiers.label_modes import LabelMode
from textkin.classifiers.scores import Scores
from textkin.kernels.arrays import Floats, Ints, Matrix
from textkin.kernels.jit import kernel

_MOST_STEPS, _CLOSE_ENOUGH = 30, 1e-5
_LEAST_SHARPNESS = 1e-3  # Even the flattest row keeps its classes in order.


def class_probabilities(scores: Scores, mode: LabelMode) -> Floats:
    """Rows by classes, from scores that have kept `all_logits`.

    With one label a text, a row adds up to 1, and its guess has its confidence, or the most if
    that is less than an even share. With several, each label has its own probability.
    """
    rows, (classes, _, of_candidates) = (
        np.arange(len(scores.confidence))[:, None],
        scores.candidates,
    )
    probabilities = mode.link(scores.all_logits)
    if mode.one_vs_rest:
        probabilities[rows, classes] = of_candidates
        probabilities *= (scores.on_topic * scores.known.evidence)[:, None]
        return probabilities
    # The cascade may have moved probability between the candidates.
    shares = of_candidates * probabilities[rows, classes].sum(axis=1, keepdims=True)
    np.minimum(probabilities, shares[:, :1] * np.float32(0.999), out=probabilities)
    probabilities[rows, classes] = shares
    blind = ~scores.known.evidence  # Their guess is the commonest class, which is the first.
    probabilities[blind] = np.linspace(1, 0.5, probabilities.shape[1])
    logs = np.log(np.maximum(probabilities, np.float32(1e-30)))
    _temper(logs, classes[:, 0].copy(), scores.confidence, probabilities)
    return probabilities


@kernel
def _temper(logs: Matrix[Floats], guesses: Ints, confidence: Floats, out: Matrix[Floats]) -> None:
    """Temperature scaling for each row, by Newton's method, until its guess has its confidence."""
    for row in range(len(logs)):
        guess, wanted = guesses[row], min(max(confidence[row], 1e-9), 1 - 1e-7)
        sharpness, rivals = 1.0, 0.0
        for _ in range(_MOST_STEPS):
            rivals = slope = 0.0
            for label in range(logs.shape[1]):
                gap = min(logs[row, label] - logs[row, guess], -1e-3)
                out[row, label] = 0 if label == guess else np.exp(sharpness * gap)
                rivals, slope = rivals + out[row, label], slope + gap * out[row, label]
            excess = np.log(rivals * wanted / (1 - wanted))
            if excess > -_CLOSE_ENOUGH and sharpness == 1:
                break  # It needs no flattening.
            if abs(excess) < _CLOSE_ENOUGH or (excess < 0 and sharpness == _LEAST_SHARPNESS):
                break
            sharpness = max(sharpness - excess * rivals / slope, _LEAST_SHARPNESS)
        own = max(wanted, 1 / (1 + rivals))
        for label in range(logs.shape[1]):
            out[row, label] = own if label == guess else out[row, label] * (1 - own) / rivals
