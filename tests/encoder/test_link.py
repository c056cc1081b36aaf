import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest

import textkin
from textkin import InputError
from textkin.encoder.embedding import Encoder

UNSEEN = ["the otter", "the curry", "the thunder"]
TOPICS = ["animals", "food", "weather"]


@pytest.fixture(scope="module")
def rows(topics):
    """Each topic's last word is never used."""
    random, labels = np.random.default_rng(0), TOPICS * 100
    return ["the " + " ".join(random.choice(topics[label][:-1], 3)) for label in labels], labels


@pytest.fixture(scope="module")
def model(rows, make_tiny, tmp_path_factory):
    return textkin.train(*rows, encoder=make_tiny(tmp_path_factory.mktemp("tiny")).folder)


@pytest.fixture
def embedded(monkeypatch):
    texts, embed = [], Encoder.embed

    def recording(self, new, n_jobs):
        texts.extend(new)
        return embed(self, new, n_jobs)

    monkeypatch.setattr(Encoder, "embed", recording)
    return texts


def answers(model):
    return model.predict([*UNSEEN, "cat soup", "rain dog rice", ""]).columns()


def test_words_never_seen_are_sorted_by_their_meaning(model, rows):
    assert model.predict(UNSEEN).guess == TOPICS
    assert model.predict(["otter mouse", "curry stew"]).prediction == TOPICS[:2]
    assert textkin.train(*rows).predict(UNSEEN).guess != TOPICS


def test_texts_with_no_evidence_still_abstain(model):
    assert model.predict(["", "  ", "zzz qqq"]).prediction == [None] * 3
    assert len(model.predict([])) == 0


def test_an_answer_does_not_depend_on_its_batch(model, rows):
    texts = [*rows[0][:20], *UNSEEN, "cat soup", "cat soup"]
    alone = [model.predict([text]).confidence[0] for text in texts]
    assert model.predict(texts, n_jobs=2).confidence.tolist() == alone


def test_the_promise_holds_on_new_rows(model, topics):
    texts = [" ".join(topics[label][first : first + 3]) for label in TOPICS for first in range(5)]
    result = model.evaluate(texts, np.repeat(TOPICS, 5), precision=0.9)
    assert result.precision >= 0.9
    assert result.coverage > 0.5


def test_the_parts_of_an_explanation_add_up_to_the_lead(model):
    text = "otter mouse soup"
    why = model.explain(text)
    candidates = model.predict([text])._scores.candidates
    parts = sum(word.weight for word in why.words) + sum(why.other.values())
    assert parts == pytest.approx(candidates.logits[0, 0] - candidates.logits[0, 1], abs=1e-3)
    assert why.other["meaning"] > 0
    assert {example.label for example in model.explain("otter mouse").neighbors} == {"animals"}


def test_an_audit_finds_a_wrong_label(rows, tiny, embedded):
    texts, labels = [*rows[0], "the otter goat"], [*rows[1], "food"]
    suspect = textkin.audit(texts, labels, encoder=tiny.folder).suspects[0]
    assert (suspect.text, suspect.suggested) == ("the otter goat", "animals")
    assert set(embedded) == set(texts)


def test_several_labels_a_text(rows, tiny):
    texts, labels = rows
    pairs = [" ".join(texts[row : row + 2]) for row in range(90)]
    lists = [[label] for label in labels] + [labels[row : row + 2] for row in range(90)]
    model = textkin.train(texts + pairs, lists, encoder=tiny.folder)
    assert sorted(model.predict(["cat dog otter rain snow thunder"]).guess[0]) == TOPICS[::2]


def test_an_update_embeds_only_new_rows(model, embedded, tmp_path, monkeypatch):
    model.save(tmp_path / "m.kin")
    change = (["otter goat", "hail thunder"], ["animals", "weather"])
    updated = textkin.load(tmp_path / "m.kin").update(*change, remove=["1"])
    assert sorted(embedded) == sorted(change[0])
    monkeypatch.setattr(type(model.trained), "embeddings_by_id", lambda self: {})
    assert answers(updated) == answers(model.update(*change, remove=["1"]))


def test_saved_and_pickled_models_answer_alike(model, tmp_path):
    model.save(tmp_path / "m.kin")
    assert answers(textkin.load(tmp_path / "m.kin")) == answers(model)
    assert answers(pickle.loads(pickle.dumps(model))) == answers(model)


def test_another_encoder_is_refused(model, make_tiny, tmp_path):
    model.save(tmp_path / "m.kin")
    loaded = textkin.load(tmp_path / "m.kin", encoder=make_tiny(tmp_path / "other", seed=1).folder)
    for use in (lambda: loaded.predict(["cat"]), lambda: loaded.update(["cat"], ["animals"])):
        with pytest.raises(InputError, match="not the one that this model was trained with"):
            use()


def test_a_relative_folder_is_found_from_elsewhere_and_after_a_move(
    rows, make_tiny, tmp_path, monkeypatch
):
    home, moved = tmp_path / "home", tmp_path / "moved"
    make_tiny(home / "encoders" / "tiny")
    monkeypatch.chdir(home)
    model = textkin.train(*rows, encoder="encoders/tiny")
    model.save("m.kin")
    monkeypatch.chdir(tmp_path)
    assert answers(textkin.load(home / "m.kin")) == answers(model)

    shutil.move(home, moved)
    with pytest.raises(InputError, match=r"no encoder folder.*--encoder"):
        answers(textkin.load(moved / "m.kin"))
    told = textkin.load(moved / "m.kin", encoder="moved/encoders/tiny")
    monkeypatch.chdir(moved)
    assert answers(told) == answers(textkin.load("m.kin")) == answers(model)


def test_a_newer_revision_leaves_a_saved_model_as_it_was(rows, publish, tmp_path):
    publish(1)
    model = textkin.train(*rows, encoder="own/tiny")
    model.save(tmp_path / "m.kin")
    publish(2)
    assert answers(textkin.load(tmp_path / "m.kin")) == answers(model)


@pytest.mark.parametrize("by_folder", [False, True])
def test_the_hub_client_is_imported_only_for_a_hub_name(tiny, by_folder):
    script = (
        "import sys, textkin\n"
        "textkin.train(['cat', 'soup'], ['a', 'b'], encoder=sys.argv[1] or None).predict(['dog'])\n"
        "print(*sorted({'huggingface_hub', 'onnxruntime', 'torch'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", script, str(tiny.folder) * by_folder]
    assert subprocess.check_output(command, text=True).split() == ["onnxruntime"] * by_folder
