"""A copy that lacks the files of sentence-transformers, and its original, own/tiny."""

import shutil

import numpy as np
import pytest

import textkin
from textkin.encoder import files
from textkin.encoder.embedding import Encoder
from textkin.encoder.link import EncoderLink

pytestmark = pytest.mark.filterwarnings("error:The encoder")

TEXT = "the cat a soup rain"


def unit(vector):
    return pytest.approx(vector / np.linalg.norm(vector), abs=1e-6)


def vector(tiny):
    return Encoder.open(tiny.folder).embed([TEXT])[0]


def write_card(tiny, front_matter):
    (tiny.folder / "README.md").write_text(f"---\n{front_matter}\n---\nA copy.")


@pytest.fixture
def original(publish):
    original = publish(1)
    original.write("1_Pooling/config.json", {"pooling_mode_cls_token": True})
    prompts = {"prompts": {"q": "query "}, "default_prompt_name": "q"}
    original.write("config_sentence_transformers.json", prompts)
    return original


@pytest.fixture
def forbid_the_hub(monkeypatch):
    return lambda: monkeypatch.setattr(files, "_hub", lambda: pytest.fail("asked the Hub"))


@pytest.mark.usefixtures("original")
@pytest.mark.parametrize(
    ("card", "exported_from"),
    [
        ("base_model: own/tiny", "own/other"),
        ("base_model:\n- own/tiny\nbase_model_relation: quantized", ""),
        ("license: mit", "own/tiny"),
        ("base_model: [", "own/tiny"),
    ],
)
def test_pooling_and_prompt_come_from_the_original(tiny, card, exported_from):
    write_card(tiny, card)
    tiny.write("config.json", {"_name_or_path": exported_from})
    assert vector(tiny) == unit(tiny.tokens(f"query {TEXT}")[0])


@pytest.mark.usefixtures("original")
def test_a_model_that_states_its_pooling_takes_nothing_from_its_base(tiny):
    write_card(tiny, "base_model: own/tiny")
    tiny.write("1_Pooling/config.json", {"pooling_mode": "max"})
    assert vector(tiny) == unit(tiny.tokens(TEXT).max(axis=0))


@pytest.mark.parametrize(
    ("card", "cause"),
    [
        ("license: mit", "names no original"),
        ("base_model: own/tiny\nbase_model_relation: finetune", "names no original"),
        ("base_model: [own/tiny, own/other]", "names no original"),
        ("base_model: own/absent", "own/absent, could not be fetched"),
        ("base_model: own/tiny", "neither does its original"),
    ],
)
def test_what_was_assumed_is_said(tiny, publish, card, cause):
    publish(1)
    write_card(tiny, card)
    with pytest.warns(UserWarning, match=f"{cause}.*assumed mean pooling and no prompt"):
        assert vector(tiny) == unit(tiny.tokens(TEXT).mean(axis=0))


def test_a_step_of_the_original_that_the_copy_lacks_is_named(tiny, original):
    write_card(tiny, "base_model: own/tiny")
    original.write("modules.json", [{"type": "models.Dense", "path": "2_Dense"}])
    with pytest.warns(UserWarning, match="without a step of its original, own/tiny: Dense"):
        assert vector(tiny) == unit(tiny.tokens(f"query {TEXT}")[0])


@pytest.mark.usefixtures("original")
def test_a_saved_model_never_needs_the_original_again(tiny, topics, tmp_path, forbid_the_hub):
    write_card(tiny, "base_model: own/tiny")
    rows = [(word, topic) for topic, words in topics.items() for word in words]
    model = textkin.train(*zip(*rows, strict=True), encoder=tiny.folder)
    model.save(tmp_path / "m.kin")
    forbid_the_hub()
    moved = shutil.move(tiny.folder, tmp_path / "moved")
    for change in (lambda model: model, lambda model: model.update(["cat dog"], ["animals"])):
        change(textkin.load(tmp_path / "m.kin", encoder=moved)).save(tmp_path / "again.kin")
        loaded = textkin.load(tmp_path / "again.kin")
        assert loaded.predict([TEXT]).columns() == change(model).predict([TEXT]).columns()


@pytest.mark.usefixtures("original")
def test_a_model_of_format_1_keeps_the_pooling_that_it_was_trained_with(tiny, forbid_the_hub):
    with pytest.warns(UserWarning, match="assumed mean pooling"):
        then = Encoder.open(tiny.folder)
    write_card(tiny, "base_model: own/tiny")
    forbid_the_hub()
    link = EncoderLink("tiny", f"{then.identity.digest} {tiny.folder}", then.width)
    for _ in ("as it was saved", "saved again"):
        assert link.embed([TEXT], 1)[0] == unit(tiny.tokens(TEXT).mean(axis=0))
        link = EncoderLink(link.name, link.identity, then.width)
