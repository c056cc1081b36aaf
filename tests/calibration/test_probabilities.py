import numpy as np
import pytest

import textkin


@pytest.mark.parametrize("method", ["auto", "svm", "nwknn", "medoid"])
def test_each_row_adds_up_to_one_and_gives_its_guess_its_confidence(invent, method):
    model = textkin.train(*invent(900, classes=12), method=method).update(["pinned"], ["class 3"])
    texts = [*invent(300, seed=1, classes=12)[0], "", "volcano", "pinned"]
    probabilities, result = model.probabilities(texts), model.predict(texts)
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert [model.classes[column] for column in probabilities.argmax(axis=1)] == result.guess
    above_chance = result.confidence > 0.15
    assert probabilities.max(axis=1)[above_chance] == pytest.approx(
        result.confidence[above_chance], abs=1e-3
    )


def test_the_classes_that_are_not_guessed_are_calibrated_too(invent):
    model = textkin.train(*invent(3000, classes=20, signal=0.2))
    texts, labels = invent(4000, seed=1, classes=20, signal=0.2)
    probabilities = model.probabilities(texts)
    true = np.array(labels)[:, None] == np.array(model.classes)
    order = np.argsort(-probabilities, axis=1)
    probabilities, true = (np.take_along_axis(each, order, 1) for each in (probabilities, true))
    for places in slice(1), slice(1, 3), slice(3, 20):
        expected = probabilities[:, places].sum(axis=1).mean()
        assert true[:, places].any(axis=1).mean() == pytest.approx(expected, abs=0.06)


def test_off_topic_text_is_unlikely_in_every_class(tickets):
    classifier = textkin.TextClassifier().fit(*tickets)
    assert classifier.predict_proba(["Who won the chess olympiad in Baku?", "volcano"]).max() < 0.3


def test_top_gives_the_likeliest_classes_as_columns(tickets_model):
    texts = ["I want a refund", "cannot log in"]
    columns, best = (
        tickets_model.predict(texts, top=2).columns(),
        tickets_model.probabilities(texts),
    )
    assert list(columns)[4:] == ["label_1", "probability_1", "label_2", "probability_2"]
    assert columns["label_1"] == columns["guess"]
    assert columns["probability_2"] == np.sort(best)[:, -2].tolist()
    everything = tickets_model.predict([], top=99).columns()
    assert len(everything) == 4 + 2 * len(tickets_model.classes)
