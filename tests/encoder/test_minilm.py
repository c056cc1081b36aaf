"""On a real encoder. These are skipped where it is neither cached nor within reach."""

from importlib.util import find_spec

import numpy as np
import pytest

import textkin
from textkin.encoder.embedding import Encoder
from textkin.encoder.files import Files
from textkin.encoder.usage import Usage, intended_usage

NAME = "Xenova/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def files():
    if not find_spec("onnxruntime"):
        pytest.skip("ONNX Runtime is not installed")
    try:
        return Files.find(NAME)
    except textkin.InputError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def encoder(files):
    return Encoder.open(files.folder)


def test_its_vectors_stay_as_saved_models_know_them(encoder):
    vectors = encoder.embed(["This is an example sentence", "Each sentence is converted"])
    assert vectors.shape == (2, 384)
    assert vectors[0, :2] == pytest.approx([0.0677, 0.0635], abs=1e-3)


def test_a_vector_is_the_same_to_the_bit_in_any_batch(encoder, tickets):
    texts = [*tickets[0][:40], "", "yes", "no", "\ud800", "word " * 300]
    alone = np.concatenate([encoder.embed([text], 1) for text in texts])
    assert np.array_equal(encoder.embed(texts, 2), alone)


def test_once_cached_it_opens_without_a_request(encoder, monkeypatch):
    from huggingface_hub import HfApi

    for request in ("repo_info", "list_repo_tree"):
        monkeypatch.setattr(HfApi, request, lambda *_, **__: pytest.fail("asked the Hub"))
    named = Encoder.open(NAME)
    assert named.identity == Encoder.open(named.address).identity
    assert named.identity.digest == encoder.identity.digest


def test_its_original_is_found_and_agrees_with_what_format_1_assumed(files):
    assert files.original_name() == "sentence-transformers/all-MiniLM-L6-v2"
    assert intended_usage(files) == (Usage.read(files), None)


@pytest.mark.usefixtures("files")
def test_it_sorts_texts_that_share_no_word_with_the_examples():
    texts = ["refund my money", "wrong invoice", "reset my password", "cannot sign in"]
    model = textkin.train(texts, ["billing", "billing", "login", "login"], encoder=NAME)
    assert model.predict(["overcharged", "forgot credentials"]).guess == ["billing", "login"]
