import math
from collections import Counter

import pytest

import textkin


@pytest.mark.parametrize("in_full_table", [0, 120, 10**6])
def test_the_ratio_is_that_of_the_plain_formula(invent, monkeypatch, in_full_table):
    monkeypatch.setattr("textkin.calibration.topicality._COMMON_RATIOS", in_full_table)
    texts, labels = invent(300, classes=12)
    model = textkin.train(texts, labels)
    scorer, overall = model.trained.scorer, Counter(" ".join(texts).split())
    queries = [f"{text}, volcano!" for text in invent(50, seed=1, classes=12)[0]]
    scores = model.predict(queries)._scores
    guesses, found = scores.classes[:, 0], scores.topicality
    for query, guess, ratio in zip(queries, guesses, found, strict=True):
        own = (t for t, label in zip(texts, labels, strict=True) if label == model.classes[guess])
        in_class, words = Counter(" ".join(own).split()), set(query[:-1].replace(",", "").split())
        shares = [
            sum(max(of[w] - 0.9, 0) / of.total() for of in (in_class, overall)) for w in words
        ]
        logs = [math.log(0.4 * share / 10 ** (-1 - 0.55 * 7) + 0.8) for share in shares]
        assert ratio == pytest.approx(sum(logs), abs=len(words) * scorer.topicality.step / 2)


@pytest.mark.parametrize("text", ["does the moon have water", "What is the capital of Peru?"])
def test_one_strong_word_does_not_get_an_off_topic_text_answered(tickets_model, text):
    assert tickets_model.predict([text], 0.95).prediction == [None]


def test_most_of_the_examples_own_rows_are_still_answered(tickets_model):
    assert tickets_model.promise(0.95).coverage >= 0.6
