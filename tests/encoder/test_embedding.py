import multiprocessing
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from textkin import InputError, MissingExtraError, progress
from textkin.encoder.embedding import Encoder

TEXT = "the cat a soup rain"


def unit(vector):
    return pytest.approx(vector / np.linalg.norm(vector), abs=1e-6)


def vector(tiny, text=TEXT):
    return Encoder.open(tiny.folder).embed([text])[0]


def modules(*steps):
    return [
        {"type": f"sentence_transformers.models.{step}", "path": f"{number}_{step}"}
        for number, step in enumerate(["Transformer", *steps])
    ]


@pytest.fixture(scope="module")
def texts(topics):
    random, words = np.random.default_rng(0), np.concatenate(list(topics.values()))
    return [" ".join(random.choice(words, random.integers(0, 9))) for _ in range(600)]


def test_without_a_configuration_tokens_are_averaged_unpadded_and_uncut(tiny):
    assert vector(tiny) == unit(tiny.tokens(TEXT).mean(axis=0))


@pytest.mark.parametrize(
    ("settings", "pool"),
    [
        ({"pooling_mode_cls_token": True}, lambda t: t[0]),
        ({"pooling_mode_lasttoken": True}, lambda t: t[-1]),
        ({"pooling_mode_weightedmean_tokens": True}, lambda t: np.arange(1, 8) @ t),
        ({"pooling_mode": "max"}, lambda t: t.max(0)),
        (
            {"pooling_mode_cls_token": True, "pooling_mode_mean_sqrt_len_tokens": True},
            lambda t: np.r_[t[0], t.sum(0) / 7**0.5],
        ),
    ],
)
def test_pooling_follows_the_configuration(tiny, settings, pool):
    tiny.write("modules.json", modules("Pooling", "Normalize"))
    tiny.write("1_Pooling/config.json", {"pooling_mode_mean_tokens": False, **settings})
    assert vector(tiny) == unit(pool(tiny.tokens(TEXT)))


@pytest.mark.parametrize(
    ("path", "settings", "read_as"),
    [
        ("sentence_bert_config.json", {"max_seq_length": 4}, "the cat"),
        ("tokenizer_config.json", {"model_max_length": 5}, "the cat a"),
        ("tokenizer_config.json", {"model_max_length": 4, "truncation_side": "left"}, "soup rain"),
        ("config.json", {"max_position_embeddings": 3}, "the"),
        ("config_sentence_transformers.json", {"prompts": {"q": "query "}}, TEXT),
        (
            "config_sentence_transformers.json",
            {"prompts": {"q": "query "}, "default_prompt_name": "q"},
            f"query {TEXT}",
        ),
    ],
)
def test_limits_and_prompts_follow_the_configuration(tiny, path, settings, read_as):
    tiny.write(path, settings)
    assert vector(tiny) == unit(tiny.tokens(read_as).mean(axis=0))


def test_case_is_kept_unless_the_configuration_lowers_it(tiny):
    assert vector(tiny, "CAT") == unit(tiny.tokens("[UNK]").mean(axis=0))
    tiny.write("sentence_bert_config.json", {"do_lower_case": True})
    assert vector(tiny, "CAT") == unit(tiny.tokens("cat").mean(axis=0))


def test_a_huge_text_is_read_up_to_the_limit(tiny):
    text = "cat " * 200 + "dog " * 2_500_000
    assert vector(tiny, text) == unit(tiny.tokens("cat " * 200 + "dog " * 54).mean(axis=0))


def test_a_graph_that_pools_for_itself_is_trusted(tmp_path, make_tiny):
    tiny = make_tiny(tmp_path, output="sentence_embedding")
    tiny.write("modules.json", modules("Dense"))
    assert vector(tiny) == unit(tiny.tokens(TEXT).min(axis=0))


@pytest.mark.parametrize("marks", [True, False])
def test_odd_texts_get_unit_vectors(tmp_path, make_tiny, marks):
    encoder = Encoder.open(make_tiny(tmp_path, marks=marks).folder)
    vectors = encoder.embed(["", " \n", "cat \ud83d", "\x00", "猫🙂", "x" * 100_000])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(np.ones(6), abs=1e-6)
    assert (encoder.embed([]).shape, vectors.dtype) == ((0, 16), np.float32)


@pytest.mark.parametrize("quantised", [False, True])
def test_a_vector_depends_on_neither_batch_nor_threads(tmp_path, make_tiny, texts, quantised):
    tiny = make_tiny(tmp_path, quantised=quantised)
    encoder = Encoder.open(tiny.folder)
    alone = np.concatenate([encoder.embed([text]) for text in texts])
    for n_jobs in (1, 3):
        assert np.array_equal(encoder.embed(texts, n_jobs), alone)


def test_threads_and_forks_share_an_encoder(tiny, texts):
    encoder = Encoder.open(tiny.folder)
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(encoder.embed, [texts] * 4)
    assert all(np.array_equal(first, other) for other in others)
    if "fork" in multiprocessing.get_all_start_methods():
        child = multiprocessing.get_context("fork").Process(
            target=lambda: sys.exit(not np.array_equal(encoder.embed(texts, 2), first)), daemon=True
        )
        child.start()
        child.join(60)
        assert child.exitcode == 0


def test_progress_counts_batches_and_an_interrupt_gets_through(tiny, texts):
    encoder, seen = Encoder.open(tiny.folder), []
    with progress.watching(lambda *step: seen.append(step)):
        encoder.embed(texts)
    stage, done, total = seen[-1]
    assert stage == "Embedding"
    assert 1 < done == total < len(texts) / 10

    def interrupt(stage, done, total):
        if done:
            raise KeyboardInterrupt

    with progress.watching(interrupt), pytest.raises(KeyboardInterrupt):
        encoder.embed(texts, 2)


def test_identity_covers_what_shapes_the_vectors_and_nothing_else(tmp_path, make_tiny, tiny):
    def identity(folder):
        return Encoder.open(folder).identity.digest

    first, copy = identity(tiny.folder), shutil.copytree(tiny.folder, tmp_path / "copy")
    (copy / "onnx" / "model.onnx").rename(copy / "model.onnx")
    (copy / "config.json").write_text('{"transformers_version": "9"}')
    assert identity(copy) == first
    tiny.write("1_Pooling/config.json", {"pooling_mode": "cls"})
    changes = [{"seed": 1}, {"marks": False}, {"external": True}, {"external": True, "seed": 1}]
    others = [make_tiny(tmp_path / str(n), **change) for n, change in enumerate(changes)]
    assert len({first, *(identity(other.folder) for other in [tiny, *others])}) == 6


def test_weights_may_lie_beside_the_graph(tmp_path, make_tiny):
    tiny = make_tiny(tmp_path, external=True)
    assert (tmp_path / "onnx" / "model.onnx_data").exists()
    assert vector(tiny) == unit(tiny.tokens(TEXT).mean(axis=0))


def test_a_name_and_its_folder_are_one_encoder(publish):
    folder = publish(1).folder
    named = Encoder.open("own/tiny")
    assert (named.identity.digest, named.address) == (
        Encoder.open(folder).identity.digest,
        f"own/tiny@{'1' * 40}",
    )


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        ("modules.json", modules("Dense"), "cannot follow: Dense"),
        ("modules.json", modules("Pooling"), "1_Pooling/config.json is missing"),
        ("1_Pooling/config.json", {"pooling_mode": "median"}, "cannot follow: median pooling"),
        ("config.json", [1], "cannot be used"),
        ("tokenizer.json", {}, "cannot be used"),
        ("onnx/model.onnx", "version https://git-lfs", "cannot be used.*Fetch it again"),
        ("onnx/model.onnx", None, "has no onnx/model.onnx.*optimum-cli"),
        ("tokenizer.json", None, "has no tokenizer.json"),
    ],
)
def test_what_cannot_be_followed_is_refused_in_one_line(tiny, capfd, path, content, message):
    (tiny.folder / path).unlink() if content is None else tiny.write(path, content)
    with pytest.raises(InputError, match=message) as caught:
        Encoder.open(tiny.folder)
    assert "\n" not in str(caught.value)
    assert capfd.readouterr() == ("", "")


def test_a_classifier_is_no_encoder(tmp_path, make_tiny):
    with pytest.raises(InputError, match="'logits', not embeddings"):
        Encoder.open(make_tiny(tmp_path, output="logits").folder)


def test_a_missing_model_says_what_to_fetch(publish):
    publish(1)
    with pytest.raises(InputError, match="hf download own/absent"):
        Encoder.open("own/absent")
    for name in ("", "absent", "./own/absent", "/own/absent"):
        with pytest.raises(InputError, match="no encoder folder"):
            Encoder.open(name)


def test_a_missing_extra_says_what_to_install(tiny, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(MissingExtraError, match=r"pip install .*\[encoder\]"):
        Encoder.open(tiny.folder)
