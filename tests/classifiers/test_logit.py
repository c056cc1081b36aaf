import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

from textkin.classifiers.logit import Prior, fit_logistic, fit_softmax

PRIORS = [Prior(1, 0.5), Prior(0, 2), Prior(-1, 1)]


def minimum_of(loss):
    means, spreads, _ = np.array(PRIORS).T
    return minimize(lambda w: loss(w) + (((w - means) / spreads) ** 2).sum() / 2, means).x


def test_the_softmax_weights_minimise_the_penalised_log_loss():
    random = np.random.default_rng(0)
    features = random.normal(size=(300, 5, 3)).astype(np.float32)
    chosen = (features @ [2, -1, 0] + random.gumbel(size=(300, 5))).argmax(axis=1)
    right = (chosen[:, None] == np.arange(5)) & (np.arange(300) % 10 > 0)[:, None]
    expected = minimum_of(lambda w: -log_softmax(features @ w, axis=1)[right].sum())
    assert fit_softmax(features, right, PRIORS) == pytest.approx(expected, abs=0.01)


def test_the_logistic_weights_minimise_the_penalised_log_loss():
    random = np.random.default_rng(0)
    features = random.normal(size=(300, 3)).astype(np.float32)
    right = features @ [2, -1, 0] + random.logistic(size=300) > 0
    expected = minimum_of(lambda w: np.logaddexp(0, np.where(right, -1, 1) * (features @ w)).sum())
    assert fit_logistic(features, right, PRIORS) == pytest.approx(expected, abs=0.01)
