import numpy as np
import pytest
from scipy.special import softmax

from textkin.classifiers.scores import Candidates


@pytest.mark.parametrize("width", [2, 7, 8, 15, 16, 17, 63, 64, 65, 77, 200])
@pytest.mark.parametrize("count", [1, 8, 12])
@pytest.mark.parametrize("levels", [1, 3, 10**6])  # Few of them make ties.
def test_the_best_are_those_of_a_stable_sort(width, count, levels):
    steps = np.random.default_rng(width).integers(0, levels, (200, width))
    logits = ((steps - levels // 2) * 8 / levels).astype(np.float32)
    logits[::2] *= -1  # This makes negative zeros too.
    expected = np.argsort(-logits, kind="stable")[:, :count]
    own = np.take_along_axis(logits, expected, 1)

    best = Candidates.best_of(logits, count, sigmoid=False)
    assert best.classes.tolist() == expected.tolist()
    assert best.logits == pytest.approx(own - logits.mean(axis=1, keepdims=True), abs=1e-5)
    assert best.probabilities == pytest.approx(softmax(own, axis=1), abs=1e-6)
