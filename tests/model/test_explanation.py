import numpy as np
import pytest

import textkin
from textkin.classifiers.settings import METHODS


@pytest.mark.parametrize("method", METHODS)
def test_the_parts_add_up_to_the_lead_that_the_model_computed(tickets, method):
    texts, labels = tickets
    model, parts = textkin.train(texts[:380], labels[:380], method=method), set()
    for text in texts[380:]:
        explanation = model.explain(text)
        candidates = model.predict([text])._scores.candidates
        assert explanation.runner_up == model.classes[candidates.classes[0, 1]]
        if method != "medoid":  # Its winner is decided where its walk ends.
            lead = np.log(candidates.probabilities[0, 0] / candidates.probabilities[0, 1])
            assert explanation.score == pytest.approx(lead, abs=5e-3)
        parts |= explanation.other.keys()
    assert method != "auto" or parts == {"prior", "neighbors"}


def test_words_come_from_the_text_and_examples_from_the_training_rows(tiny_rows):
    model = textkin.train(*tiny_rows, ids=["a", "b", "c", "d"])
    explanation = model.explain("Refund my MONEY, pasword")
    assert (explanation.guess, explanation.runner_up) == ("billing", "login")
    assert (explanation.words[0].term, explanation.words[-1].term) == ("refund", "pasword")
    assert explanation.words[0].weight > 0 > explanation.words[-1].weight
    nearest = explanation.neighbors[0]
    assert (nearest.id, nearest.label, nearest.text) == ("a", "billing", "refund my money")


def test_phrases_are_named_whole(tickets_model):
    assert "log in" in [word.term for word in tickets_model.explain("I cannot log in").words]


def test_the_model_file_alone_explains_without_texts(tiny, tmp_path):
    tiny.save(tmp_path / "m.kin")
    (tmp_path / "m.examples.parquet").unlink()
    nearest = textkin.load(tmp_path / "m.kin").explain("password expired").neighbors[0]
    assert (nearest.id, nearest.label, nearest.text) == ("4", "login", None)


@pytest.mark.parametrize(("text", "reason"), [("", "empty"), ("volcano zebra", "nothing known")])
def test_a_text_with_nothing_known_has_no_evidence(tickets_model, text, reason):
    found = tickets_model.explain(text)
    assert (found.reason, found.runner_up, found.score) == (reason, None, 0)
    assert (found.words, found.other, found.neighbors) == ([], {}, [])


def test_each_of_several_labels_has_its_own_words(tags_model):
    found = tags_model.explain("invoice password")
    assert [own.label for own in found.labels] == found.guess
    strongest = {own.label: own.words[0].term for own in found.labels}
    assert strongest == {"billing": "invoice", "login": "password"}
    assert found.words[0].term == strongest[found.guess[0]]


def test_a_labels_parts_add_up_to_the_log_odds_that_the_model_computed(invent):
    (first, firsts), (second, seconds) = invent(500), invent(500, seed=1)
    texts = [f"{a} {b}" for a, b in zip(first, second, strict=True)]
    labels = [sorted({a, b}) for a, b in zip(firsts, seconds, strict=True)]
    model, parts = textkin.train(texts[:400], labels[:400]), set()
    for text in texts[400:]:
        candidates = model.predict([text])._scores.candidates
        given = dict(zip(candidates.classes[0], candidates.probabilities[0], strict=True))
        for own in model.explain(text).labels:
            expected = given[model.classes.index(own.label)]
            assert 1 / (1 + np.exp(-own.score)) == pytest.approx(expected, abs=1e-3)
            parts |= own.other.keys()
    assert parts == {"prior", "neighbors"}


def test_no_tag_is_explained_like_a_label(tags_model):
    found = tags_model.explain("hello, thanks")
    assert (found.guess, [own.label for own in found.labels]) == ([], [[]])
    assert found.labels[0].words[0].term in ("hello", "thanks")
