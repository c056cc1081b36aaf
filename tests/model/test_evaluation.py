import json

import numpy as np
import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import textkin


def test_a_class_never_guessed_has_no_precision(tiny):
    figures = tiny.evaluate(["refund"] * 3, ["billing", "billing", "login"])
    by_label = {row.label: row for row in figures.per_class}
    assert by_label["billing"].f1 == pytest.approx(0.8)
    assert (by_label["login"].precision, by_label["login"].recall) == (None, 0)
    assert figures.confusions == [("login", "billing", 1)]


def test_coverage_and_precision_are_of_the_predictions(tiny):
    texts = ["refund", "password", "refund", "volcano", "refund"]
    figures = tiny.evaluate(texts, ["billing", "login", "login", "login", None])
    assert (figures.coverage, figures.precision, figures.skipped) == (3 / 4, 2 / 3, 1)


def test_an_unknown_label_counts_as_wrong_and_is_reported(tiny):
    figures = tiny.evaluate(["refund", "refund"], ["billing", "delivery"])
    assert (figures.accuracy, figures.unknown_labels) == (0.5, {"delivery": 1})
    assert json.loads(json.dumps(figures.as_dict(), allow_nan=False))["accuracy"] == 0.5


def test_texts_that_the_model_was_taught_are_counted(tiny):
    assert tiny.evaluate(["Refund is late", "refund"], ["billing"] * 2).trained_on == 1


def test_f1_matches_scikit_learn(tickets_model):
    figures = tickets_model.estimate
    truth, guesses = figures.examples.labels, figures.result.guess
    assert figures.macro_f1 == pytest.approx(f1_score(truth, guesses, average="macro"))
    assert figures.micro_f1 == pytest.approx(figures.accuracy)
    for low, high in figures.accuracy_interval, figures.macro_f1_interval:
        assert 0.04 < high - low < 0.1


@pytest.fixture(scope="module")
def tagged(invent):
    def rows(count, seed):
        first, second = (invent(count, seed + part, classes=6, signal=0.6) for part in (0, 100))
        both = np.arange(count) % 2 == 0
        texts = [
            f"{a} {b}" if two else a for a, b, two in zip(first[0], second[0], both, strict=True)
        ]
        return texts, [
            [a, b] if two else [a] for a, b, two in zip(first[1], second[1], both, strict=True)
        ]

    return rows


def test_several_labels_are_learnt_promised_saved_and_updated(tagged, tmp_path):
    textkin.train(*tagged(1500, 0)).save(tmp_path / "m.kin")
    model, (texts, labels) = textkin.load(tmp_path / "m.kin"), tagged(1500, 1)
    figures = model.evaluate(texts, labels, precision=0.97)
    encode = MultiLabelBinarizer().fit(labels).transform
    for average in "micro", "macro":
        expected = f1_score(encode(labels), encode(figures.result.guess), average=average)
        assert figures[f"{average}_f1"] == pytest.approx(expected)
    assert figures.micro_f1 > 0.85
    assert figures.precision > 0.96
    assert figures.coverage > 0.6
    for prediction, guess in zip(figures.result.prediction, figures.result.guess, strict=True):
        assert set(prediction or ()) <= set(guess)
    explanation = model.explain(texts[0])
    assert explanation.runner_up not in explanation.guess
    updated = model.update([texts[0]], [["class 0", "new"]])
    assert updated.predict(texts[:1]).prediction == [["class 0", "new"]]


def test_a_model_of_one_label_refuses_rows_with_several(tiny):
    with pytest.raises(textkin.InputError, match="several labels"):
        tiny.evaluate(["refund"], [["billing", "login"]])
