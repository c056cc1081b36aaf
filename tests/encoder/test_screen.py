import pickle
import shutil

import numpy as np
import pytest

import textkin
from textkin.encoder.embedding import Encoder
from textkin.model.screen import choose_confidence

TOPICS = ["animals", "food", "weather"]
CLEAR, UNSEEN = "the cat dog horse sheep", ["the otter", "the curry", "the thunder"]


@pytest.fixture(scope="module")
def draw(topics):
    """A quarter of the words are of any topic. Each topic's last word is never used."""
    words = np.array([topics[topic][:-1] for topic in TOPICS])

    def rows(count, seed=0):
        random = np.random.default_rng(seed)
        labels = random.integers(3, size=count)
        strays = random.random((count, 5)) < 0.25
        kinds = np.where(strays, random.integers(3, size=strays.shape), labels[:, None])
        chosen = words[kinds, random.integers(7, size=strays.shape)]
        return [" ".join(["the", *row]) for row in chosen], [TOPICS[label] for label in labels]

    return rows


@pytest.fixture(scope="module")
def folder(make_tiny, tmp_path_factory):
    return make_tiny(tmp_path_factory.mktemp("tiny")).folder


@pytest.fixture(scope="module")
def model(draw, folder):
    return textkin.train(*draw(2000), encoder=folder)


@pytest.fixture
def embedded(monkeypatch):
    texts, embed = [], Encoder.embed
    monkeypatch.setattr(
        Encoder, "embed", lambda self, new, n_jobs: texts.extend(new) or embed(self, new, n_jobs)
    )
    return texts


def test_few_texts_are_embedded_and_accuracy_and_the_promise_are_kept(
    model, draw, folder, embedded
):
    texts, labels = draw(3000, seed=1)
    figures = model.evaluate(texts, labels, precision=0.97)
    assert 0 < len(embedded) < len(texts) / 3
    assert figures.precision > 0.97 - 0.005
    full = textkin.train(*draw(2000), method="auto:screen=false", encoder=folder)
    embedded.clear()
    assert figures.accuracy > full.evaluate(texts, labels).accuracy - 0.003
    assert set(embedded) == set(texts)


def test_unknown_words_still_reach_the_encoder(model, embedded):
    assert model.predict([CLEAR, *UNSEEN]).guess == ["animals", *TOPICS]
    assert embedded == UNSEEN


@pytest.mark.filterwarnings("ignore:Only 0 calibration rows abstain")
def test_an_answer_depends_on_neither_its_batch_nor_a_trip_to_disk(model, draw, tmp_path):
    texts = [*draw(40, seed=2)[0], *UNSEEN, "", f"{CLEAR}\n\n> rain snow wind\n> fog hail"]
    model.save(tmp_path / "m.kin")
    expected = model.predict(texts, 0.9, shortlist=0.95, top=2).columns()
    for copy in textkin.load(tmp_path / "m.kin"), pickle.loads(pickle.dumps(model)):
        alone = [copy.predict([text], 0.9, shortlist=0.95, top=2).columns() for text in texts]
        assert {name: [one[name][0] for one in alone] for name in expected} == expected
    assert len(model.predict([])) == 0


def test_an_explanation_is_of_the_model_that_answered(model):
    settled, doubted = model.explain(CLEAR), model.explain(UNSEEN[0])
    assert (set(settled.other), "meaning" in doubted.other) == ({"prior"}, True)
    logits = model.predict([CLEAR])._scores.candidates.logits[0]
    assert settled.score == pytest.approx(logits[0] - logits[1], abs=1e-3)
    assert settled.neighbors[0].label == "animals"


def test_calibrating_rescales_settled_rows_too_and_changes_no_guess(model, draw, embedded):
    texts, labels = draw(900, seed=3)
    labels[::3] = np.roll(labels[::3], 1).tolist()
    before, asked = model.predict(texts), list(embedded)
    calibrated = model.calibrate(texts, labels)
    embedded.clear()
    after = calibrated.predict(texts)
    assert (after.guess, embedded) == (before.guess, asked)
    assert after.confidence.mean() == pytest.approx(
        np.mean(np.array(labels) == after.guess), abs=0.03
    )
    assert calibrated.update(*draw(5, seed=4)).trained.screen


def test_several_labels_with_no_tag(draw, folder, embedded, tmp_path):
    def tagged(count, seed):
        texts, labels = draw(count, seed)
        tags = {"animals": ["animals", "alive"], "food": ["food"], "weather": []}
        return texts, [tags[label] for label in labels]

    textkin.train(*tagged(2000, 0), encoder=folder).save(tmp_path / "m.kin")
    embedded.clear()
    model = textkin.load(tmp_path / "m.kin")
    guesses = model.predict([CLEAR, "the rain snow wind fog", "the curry"]).guess
    assert list(map(sorted, guesses)) == [["alive", "animals"], [], ["food"]]
    assert (CLEAR in embedded, "the curry" in embedded) == (False, True)
    assert len(model.explain(CLEAR).labels) == 2


def test_names_and_a_pool_work_with_it(draw, folder):
    hints = {"classes": TOPICS, "pool": draw(300, seed=5)[0], "encoder": folder}
    model = textkin.train(*draw(2000), **hints)
    assert model.trained.screen
    assert model.predict([CLEAR, *UNSEEN]).guess == ["animals", *TOPICS]
    assert textkin.train(*draw(2000), **hints, distill=True).trained.screen is None


def test_few_labels_get_the_encoder_for_every_text(draw, folder):
    assert textkin.train(*draw(300), encoder=folder).trained.screen is None


def test_a_missing_encoder_is_noticed_even_by_a_text_that_does_not_need_it(draw, folder, tmp_path):
    shutil.copytree(folder, tmp_path / "gone")
    textkin.train(*draw(2000), encoder=tmp_path / "gone").save(tmp_path / "m.kin")
    (tmp_path / "gone" / "tokenizer.json").unlink()
    with pytest.raises(textkin.InputError, match="--encoder"):
        textkin.load(tmp_path / "m.kin").predict([CLEAR])


@pytest.mark.parametrize(("first_loss", "settled"), [(5000, 3750), (2000, 2007), (100, None)])
def test_words_settle_rows_only_until_they_start_to_lose_them(first_loss, settled):
    confidence, rows = np.linspace(1, 0.5, 5000, dtype=np.float32), np.arange(5000)
    sure = choose_confidence(confidence, rows < first_loss, rows >= 0)
    assert (sure and (confidence >= sure).sum()) == settled
