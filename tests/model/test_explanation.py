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


def test_an_empty_text_has_nothing_to_show(tiny):
    explanation = tiny.explain("")
    assert (explanation.reason, explanation.words, explanation.neighbors) == ("empty", [], [])
