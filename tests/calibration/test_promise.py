import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

import textkin
from textkin.calibration.promise import Calibration, Outcomes, clears


def promise_of(confidence, right, precision=0.95, classes=None, groups=(0,), low=None):
    nothing = np.zeros(len(right), int)
    low = nothing > 0 if low is None else low
    outcomes = Outcomes(confidence, right, nothing if classes is None else classes, low, confidence)
    calibration = Calibration.of(outcomes, len(right), fresh=True)
    return calibration.promise(precision, np.array(groups), per_class=len(set(groups)) > 1)


@pytest.fixture(scope="module")
def model(invent):
    return textkin.train(*invent(2500))


@given(st.integers(1, 30_000), st.floats(0, 0.2), st.sampled_from([0.8, 0.9, 0.95, 0.99]))
def test_the_bound_is_the_binomial_test(answers, error_rate, precision):
    errors = int(answers * error_rate)
    assert clears(errors, answers, precision) == (binom.cdf(errors, answers, 1 - precision) <= 0.05)


def test_the_true_precision_falls_short_in_at_most_one_calibration_of_twenty():
    generator, misses, coverages = np.random.default_rng(0), 0, []
    for _ in range(300):
        confidence = generator.uniform(0.75, 1, 2000).astype(np.float32)
        right = generator.random(2000) < confidence
        promise = promise_of(confidence, right)
        misses += promise.supported and (1 + promise.thresholds[0]) / 2 < 0.95
        coverages.append(promise.coverage)
    assert misses <= 15
    assert np.mean(coverages) > 0.2  # Knowing the truth, one could answer 0.4.


def test_the_promise_holds_on_new_rows_and_answers_many(model, invent):
    figures = model.evaluate(*invent(4000, seed=1), precision=0.95)
    assert figures.accuracy < 0.943
    assert figures.precision > 0.943
    assert figures.coverage > 0.85
    assert figures.calibration_error < 0.04
    assert {"too close to call", "low confidence"} <= set(figures.result.reason)


def test_a_few_wrong_labels_among_the_surest_rows_do_not_end_the_walk():
    confidence, rows = np.linspace(1, 0.9, 2000, dtype="f4"), np.arange(2000)
    right = (rows % 50 != 0) & (rows >= 10)
    assert promise_of(confidence, right).coverage == 1


def test_a_weak_class_cannot_hide_in_the_average():
    confidence, classes = np.linspace(1, 0.9, 2100, dtype="f4"), np.arange(2100) % 21 == 0
    right = ~classes | (np.arange(2100) % 2 == 0)
    assert promise_of(confidence, right, classes=classes * 1, groups=[0, 0]).coverage == 1
    promise = promise_of(confidence, right, classes=classes * 1, groups=[0, 1])
    assert np.isinf(promise.thresholds).tolist() == [False, True]
    assert "1 of 2 classes" in promise.shortfall


def test_familiar_rows_cannot_carry_the_unfamiliar_ones():
    confidence, rows = np.linspace(1, 0.8, 4000, dtype="f4"), np.arange(4000)
    right, unfamiliar = (rows < 1000) | (rows % 12 != 0), rows % 2 == 0
    answers, errors = rows + 1, np.cumsum(~right)
    pooled = answers[binom.cdf(errors, answers, 0.05) <= 0.05].max()
    of_half = answers[errors <= 0.05 * np.cumsum(unfamiliar)].max()  # It has all the errors.
    assert of_half < pooled
    spacing = 4000 / 200 + 12  # Of the thresholds that are tried, and of the errors.
    for low, most in (None, pooled), (unfamiliar, of_half):
        assert most - spacing <= 4000 * promise_of(confidence, right, low=low).coverage <= most


def test_a_hard_task_is_answered_where_its_surest_rows_allow():
    generator, answered = np.random.default_rng(0), 0
    for _ in range(50):
        confidence = (1 - generator.beta(0.7, 2, 3000)).astype(np.float32)
        answered += promise_of(confidence, generator.random(3000) < confidence).supported
    assert answered == 50


def test_an_unsupported_precision_names_the_highest_that_is_supported():
    confidence, right = np.linspace(0.99, 0.9, 3000, dtype="f4"), np.arange(3000) % 14 != 0
    promise = promise_of(confidence, right, 0.97)
    highest = promise.highest_supported
    assert promise_of(confidence, right, highest).supported
    assert not promise_of(confidence, right, highest + 0.01).supported
    assert f"{highest:.0%}" in promise.shortfall
    assert promise.more_labels is None


def test_too_few_rows_promise_nothing_and_say_how_many_are_needed(tiny):
    with pytest.warns(UserWarning, match=r"cannot support 95% .* at least \d+ more"):
        result = tiny.predict(["refund"], precision=0.95)
    assert (result.prediction, result.reason) == ([None], ["precision not supported"])
    assert tiny.promise(0.99).more_labels > tiny.promise(0.95).more_labels >= 55


@pytest.mark.parametrize("precision", [0, 1, 95, float("nan"), "0.9", True])
def test_an_impossible_precision_is_refused(tiny, precision):
    with pytest.raises(textkin.InputError, match="such as 0\\.95"):
        tiny.predict(["refund"], precision)


def test_drift_is_noticed_only_where_there_is_some(model, invent):
    usual, strange = invent(500, seed=2)[0], invent(500, seed=3, first_word=1200)[0]
    assert not model.predict(usual).drift
    assert not model.predict(strange[:2]).drift
    mixed = model.predict(strange + usual[:5], 0.9)
    assert mixed.drift
    assert mixed.prediction[-5:] == model.predict(usual[:5], 0.9).prediction


def noisy(rows):
    """The same texts in a world where some of them belong to no known class."""
    texts, labels = rows
    return texts, ["elsewhere" if row % 16 == 0 else label for row, label in enumerate(labels)]


def test_calibrating_renews_the_promise_and_leaves_the_guesses(model, invent):
    later = noisy(invent(6000, seed=4))
    renewed = model.calibrate(*noisy(invent(3000, seed=5)))
    before, after = (one.evaluate(*later, precision=0.9) for one in (model, renewed))
    assert before.precision < 0.89 < after.precision
    assert after.result.guess == before.result.guess
    assert "off-topic" in renewed.notes[-1]
    assert model.describe()["calibrated_on"] == "folds"


def test_training_rows_cannot_calibrate(tickets, tickets_model):
    with pytest.raises(textkin.InputError, match="not trained on"):
        tickets_model.calibrate(*tickets)


def test_a_smaller_risk_asks_for_more_evidence():
    sure, right = np.linspace(1, 0.9, 80, dtype="f4"), np.ones(80, bool)
    outcomes, groups = Outcomes(sure, right, np.zeros(80, int), ~right, sure), np.zeros(2, int)
    assert Calibration(outcomes, 80, True).promise(0.95, groups).supported
    assert Calibration(outcomes, 80, True, risk=0.01).promise(0.95, groups).more_labels == 10
