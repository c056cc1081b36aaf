import numpy as np
import pytest

import textkin
from textkin.labeling.choosing import choose


def test_a_few_choices_cover_every_class(invent):
    texts, labels = invent(600, classes=6, signal=0.8)
    chosen = textkin.suggest(texts, 8)
    assert len(set(chosen)) == 8
    assert {labels[row] for row in chosen} == set(labels)
    assert textkin.suggest(texts, 8) == chosen


def test_copies_empty_texts_and_taught_texts_are_never_chosen(invent):
    texts, labels = invent(60, signal=0.9)
    model = textkin.train(texts[:20], labels[:20])
    copies = [f"{text} {number}" for number, text in enumerate(texts)]
    chosen = textkin.suggest([*texts, *copies, "", " ", None], 200, model)
    assert sorted(row % 60 for row in chosen) == list(range(20, 60))
    assert textkin.suggest(texts[:20], 5, model.without_examples()) == []
    assert textkin.suggest([], 5) == textkin.suggest(texts, 0) == []


def test_a_model_asks_about_the_texts_that_it_gets_wrong(invent):
    model = textkin.train(*invent(100))
    texts, labels = invent(1000, seed=1)
    wrong = np.array(model.predict(texts).guess) != labels
    assert wrong[textkin.suggest(texts, 40, model)].mean() > 1.5 * wrong.mean()


def test_only_texts_with_embeddings_are_chosen_and_by_those(invent):
    texts, _ = invent(300)
    embeddings = {text: np.eye(5, dtype="f4")[row % 5] for row, text in enumerate(texts[:100])}
    chosen = choose(texts, 5, embeddings=embeddings)
    assert max(chosen) < 100
    assert sorted(row % 5 for row in chosen) == list(range(5))
    assert len(set(choose(texts, 9, embeddings=embeddings))) == 9


@pytest.mark.parametrize("arguments", [(-1,), (2.5,), ("3",), (3, "model.kin")])
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(textkin.InputError, match="must be"):
        textkin.suggest(["a", "b"], *arguments)
