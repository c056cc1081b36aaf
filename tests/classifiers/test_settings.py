from itertools import product

import pytest

import textkin
from textkin.classifiers.settings import Settings

# Both classes have the same characters and the same pairs of them, but not the same triples.
THAI = {"a": "กขคกคขก", "b": "กคขกขคก"}


def thai_rows():
    rows = product(THAI.items(), "งจฉชซญดต", "ถทธนบปผฝ")
    return zip(*((f"{a}{b} {text}", label) for (label, text), a, b in rows), strict=True)


def longest(model):
    return model.trained.scorer.vocabulary.options.longest


def test_thai_words_are_told_apart_by_runs_longer_than_pairs(tmp_path):
    textkin.train(*thai_rows(), method="auto:emphasis=false").save(tmp_path / "m.kin")
    model = textkin.load(tmp_path / "m.kin")
    assert model.predict(["ขคกค", "คขกข"]).guess == ["a", "b"]
    assert model.explain("ขคกค").words[0].term.count(" ") >= 2


@pytest.mark.parametrize(("options", "after"), [({}, 4), ({"ngrams": "1-2"}, 2)])
def test_update_chooses_again_unless_ngrams_were_given(options, after, tmp_path):
    textkin.train(["red wine", "cold tea"], ["a", "b"], **options).save(tmp_path / "m.kin")
    model = textkin.load(tmp_path / "m.kin")
    assert (longest(model), longest(model.update(*thai_rows()))) == (2, after)


def test_other_methods_keep_single_tokens():
    assert longest(textkin.train(*thai_rows(), method="svm")) == 1


@pytest.mark.parametrize(("ngrams", "by_script"), [("1-2", True), ("1-3", False)])
def test_settings_of_format_1_follow_the_script_if_they_were_the_default(ngrams, by_script):
    saved = Settings.parse(ngrams=ngrams).as_json()
    del saved["ngrams_by_script"]
    assert Settings.from_json(saved).ngrams_by_script == by_script
