"""Class names, the pool and distillation."""

import pickle
import shutil
from itertools import combinations

import numpy as np
import pyarrow.parquet as pq
import pytest

import textkin
from textkin.classifiers import propagation
from textkin.model import guessing

NAMES = {"Cat": "", "food_bread": "soup", "weather": "rain"}
LABELS = dict(zip(("animals", "food", "weather"), NAMES, strict=True))


@pytest.fixture
def encoder(make_tiny, tmp_path):
    return make_tiny(tmp_path / "encoder").folder


@pytest.fixture(scope="module")
def rows(topics):
    """Distinct texts of three words of one topic, with the topics in turn."""
    by_topic = [
        [(" ".join(words), LABELS[topic]) for words in combinations(own, 3)]
        for topic, own in topics.items()
    ]
    return tuple(
        map(list, zip(*(row for rows in zip(*by_topic, strict=True) for row in rows), strict=True))
    )


def knows_every_word(model, topics):
    words = [(word, LABELS[topic]) for topic, own in topics.items() for word in own]
    return model.predict([word for word, _ in words]).prediction == [label for _, label in words]


def test_names_read_as_words_even_without_an_encoder(tmp_path):
    names = ["card_arrival", "LostPassword", "refund"]
    textkin.train([], [], classes=names).save(tmp_path / "m.kin")
    model = textkin.load(tmp_path / "m.kin")
    assert model.predict(["my card", "my password", "zebra"]).prediction == [*names[:2], None]
    assert model.explain("my card").neighbors == []
    assert model.describe()["rows"] == 0
    assert not model.promise(0.5).supported
    with pytest.warns(UserWarning, match="abstain"):
        assert model.predict(["my card"], precision=0.9).prediction == [None]


def test_names_alone_teach_an_encoder_model(encoder, topics):
    model = textkin.train([], [], classes=NAMES, encoder=encoder)
    assert knows_every_word(model, topics)
    assert model.estimate is None
    assert "promises nothing" in model.notes[-1]


def test_a_named_class_needs_no_rows_and_survives_updates(tiny_rows):
    model = textkin.train(*tiny_rows, classes={"delivery": "a parcel", "billing": None})
    assert model.classes[-1] == "delivery"
    assert "'login'" in model.notes[0]
    model = model.update(["cannot sign in"], ["login"], rename={"delivery": "post"})
    assert model.predict(["my parcel"]).prediction == ["post"]


def test_updating_names_with_rows_is_like_training_on_both(invent):
    (texts, labels), fresh = invent(200), invent(300, seed=1)[0]
    named = textkin.train([], [], classes=set(labels))
    both = textkin.train(texts, labels, classes=set(labels))
    assert named.update(texts, labels).predict(fresh).guess == both.predict(fresh).guess
    assert named.update(texts, [[label] for label in labels]).describe()["multilabel"]


def test_a_distilled_model_predicts_and_updates_without_its_encoder(
    encoder, rows, topics, tmp_path
):
    path = tmp_path / "m.kin"
    textkin.train([], [], classes=NAMES, pool=rows[0], encoder=encoder, distill=True).save(path)
    shutil.rmtree(encoder)
    assert knows_every_word(textkin.load(path), topics)
    textkin.load(path).update(["a new cat", "volcano lava"], ["Cat", "rocks"]).save(path)
    model = textkin.load(path)
    assert knows_every_word(model, topics)
    assert model.predict(["lava"]).prediction == ["rocks"]
    assert model.describe()["encoder"] is None


def test_an_update_with_nothing_new_changes_nothing(encoder, rows, tmp_path):
    texts, labels = rows
    model = textkin.train(texts[:12], labels[:12], pool=texts, encoder=encoder)
    model.save(tmp_path / "m.kin")
    again = textkin.load(tmp_path / "m.kin").update()
    shuffled = textkin.train(
        texts[11::-1], labels[11::-1], pool=texts[::-1], encoder=encoder, n_jobs=1
    )
    for other in (again, shuffled):
        assert np.allclose(other.probabilities(texts), model.probabilities(texts), atol=1e-5)


def test_guesses_and_names_are_nobodys_examples(encoder, rows, tmp_path):
    (texts, labels), path = rows, tmp_path / "m.kin"
    model = textkin.train(texts[:6], labels[:6], classes=NAMES, pool=texts, encoder=encoder)
    assert model.estimate.rows == model.describe()["rows"] == 6
    assert not model.promise(0.9).supported
    model.save(path)
    model = textkin.load(path)
    assert model.examples.texts == texts[:6]
    assert {one.text for one in model.explain(texts[-1], neighbors=50).neighbors} <= {*texts[:6]}
    table = pq.read_table(tmp_path / "m.examples.parquet")
    assert table["label"].drop_null().to_pylist() == labels[:6]
    assert texts[-1].encode() not in path.read_bytes() + pickle.dumps(model)
    textkin.train(texts[:3], labels[:3]).save(path)
    assert sorted(file.name for file in tmp_path.glob("m.*")) == ["m.examples.parquet", "m.kin"]


def test_a_removed_example_does_not_live_on_in_the_pool(encoder, rows, tmp_path):
    texts, labels = rows
    model = textkin.train(texts[:6], labels[:6], pool=texts, encoder=encoder)
    model = model.update([texts[9]], [labels[9]], ids=["x"]).update(remove=["x", "1"])
    model.save(tmp_path / "m.kin")
    kept = pq.read_table(tmp_path / "m.examples.parquet")["text"].to_pylist()
    assert set(texts) - set(kept) == {texts[0], texts[9]}


@pytest.mark.parametrize("distill", [False, True])
def test_random_labels_are_estimated_at_chance_despite_near_copies(encoder, rows, invent, distill):
    texts = [f"{one} {other}" for one, other in zip(rows[0], invent(168, signal=0)[0], strict=True)]
    labels = np.random.default_rng(0).integers(2, size=len(texts))
    pool = [f"{text} {number}" for text in texts for number in range(3)]
    model = textkin.train(texts, labels, pool=pool, encoder=encoder, distill=distill)
    assert model.estimate.accuracy < 0.62


def test_no_fold_sees_its_held_out_texts_or_their_near_copies(encoder, rows, invent, monkeypatch):
    texts, labels = invent(30, signal=0.9)
    pool, seen = [f"{text} 7" for text in texts], []

    def guess_labels(graph, present, nodes, *rest):
        seen.append((present.sum(), len(nodes)))
        return propagation.guess_labels(graph, present, nodes, *rest)

    monkeypatch.setattr(guessing, "guess_labels", guess_labels)
    textkin.train(texts, labels, pool=pool, encoder=encoder)
    assert len(seen) == 6
    assert all(present == 2 * taught for present, taught in seen)
    assert sum(30 - taught for _, taught in seen) == 30


def test_calibration_rows_leave_the_pool(encoder, rows):
    texts, labels = rows
    model = textkin.train(texts[:6], labels[:6], pool=texts, encoder=encoder, distill=True)
    calibrated = model.calibrate(texts[60:150], labels[60:150])
    assert "trained again without them" in calibrated.notes[-1]
    assert calibrated.promise(0.9).supported
    assert "for 72 unlabelled texts" in " ".join(calibrated.update().notes)


@pytest.mark.parametrize("distill", [False, True])
def test_the_pool_learns_several_labels_and_no_tag(encoder, rows, distill):
    tags = {"Cat": ["pet", "alive"], "food_bread": ["food"], "weather": []}
    texts, labels = rows[0], [tags[label] for label in rows[1]]
    model = textkin.train(
        texts[:9], labels[:9], classes=["pet"], pool=texts, encoder=encoder, distill=distill
    )
    guesses = model.predict(["mouse otter goat", "stew curry salad", "frost thunder hail"]).guess
    assert list(map(sorted, guesses)) == list(map(sorted, tags.values()))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pool": ["a b"]}, "A pool needs a sentence encoder"),
        ({"distill": True}, "Distilling needs a sentence encoder"),
        ({"distill": True, "encoder": "any", "pool": [" "]}, "needs texts that have no label"),
        ({"classes": "billing"}, "a list of names"),
        ({"classes": ["a", ""]}, "not empty"),
        ({"classes": [1, 2]}, "several types"),
        ({"classes": ["a"], "method": "knn"}, "need the method 'auto'"),
        ({"pool": "one text"}, "not one string"),
    ],
)
def test_what_cannot_work_is_refused(tiny_rows, options, message):
    with pytest.raises(textkin.InputError, match=message):
        textkin.train(*tiny_rows, **options)
