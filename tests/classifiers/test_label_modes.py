import numpy as np
import pytest

import textkin


def tagged(rows, tags=2):
    texts, labels = rows
    return texts, [[label] * (int(label.split()[1]) < tags) for label in labels]


@pytest.fixture(scope="module")
def model(invent):
    return textkin.train(*tagged(invent(4000, classes=10, signal=0.4)))


def test_no_tag_is_learnt_and_each_kind_of_answer_keeps_the_promise(model, invent):
    figures = model.evaluate(*tagged(invent(5000, 1, classes=10, signal=0.4)), precision=0.9)
    assert sorted(model.classes) == ["class 0", "class 1"]
    assert figures.no_tag.recall > 0.9
    assert min(figures.precision, figures.no_tag.answered_precision) > 0.9 - 0.02
    assert figures.result.prediction.count([]) == figures.no_tag.answered > 3000
    assert figures.coverage == 1 - figures.result.prediction.count(None) / 5000
    assert "no tag" in model.notes[0]


def test_easy_untagged_rows_cannot_hide_wrong_tags(invent):
    texts, labels = tagged(invent(3000, classes=12, signal=0.7))
    coin = np.random.default_rng(0).random(3000) < 0.3
    labels = [
        ["odd"] if label and flip else label for label, flip in zip(labels, coin, strict=True)
    ]
    model = textkin.train(texts, labels)
    with pytest.warns(UserWarning, match="for tags"):
        predictions = model.predict(invent(500, 1, classes=12, signal=0.7)[0], 0.9).prediction
    assert {None if one is None else len(one) for one in predictions} == {None, 0}


def test_no_tag_survives_saving_pinning_calibrating_and_explaining(model, invent, tmp_path):
    texts, labels = tagged(invent(300, 2, classes=10, signal=0.9))
    first = labels.index(["class 0"])
    model.update([texts[first]], [[]]).calibrate(texts, labels).save(tmp_path / "m.kin")
    loaded = textkin.load(tmp_path / "m.kin")
    assert (loaded.predict([texts[first], ""]).guess, [] in loaded.examples.labels) == (
        [[], []],
        True,
    )
    explanation = loaded.explain(texts[labels.index([])])
    assert (explanation.guess, explanation.neighbors[0].label) == ([], [])
    assert explanation.runner_up in loaded.classes
    assert loaded.probabilities(texts).shape == (300, 2)
    assert (
        textkin.audit(
            texts, [["class 1"] if n == labels.index([]) else one for n, one in enumerate(labels)]
        )
        .suspects[0]
        .suggested
        == []
    )


def test_one_tag_against_none_is_enough(invent):
    model = textkin.train(*tagged(invent(400, classes=2, signal=0.6), tags=1))
    assert model.classes == ["class 0"]
    assert model.evaluate(*tagged(invent(200, 1, classes=2, signal=0.6), tags=1)).accuracy > 0.9


def test_empty_label_says_what_an_empty_row_means_and_is_remembered(invent):
    texts, labels = tagged(invent(400, signal=0.8))
    skipping = textkin.train(texts, labels, empty_label="skip")
    assert skipping.skipped == labels.count([]) == skipping.evaluate(texts, labels).skipped
    assert all(skipping.predict([*texts, ""]).guess)
    plain = [label[0] if label else None for label in labels]
    assert textkin.train(texts, plain).skipped == labels.count([])
    assert textkin.train(texts, plain, empty_label="no-tag").examples.labels == labels


def test_a_model_of_one_label_refuses_rows_with_no_tag(tiny):
    with pytest.raises(textkin.InputError, match="no tag"):
        tiny.update(["hello"], [[]])
