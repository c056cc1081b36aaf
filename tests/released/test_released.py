"""Models that released versions saved. `expected.json` holds what those versions answered."""

import json
from importlib.util import find_spec
from pathlib import Path

import pytest

import textkin

SAVED = [
    pytest.param(listing.parent / name, expected, id=f"{listing.parent.name}/{name}")
    for listing in sorted(Path(__file__).parent.glob("format-*/expected.json"))
    for name, expected in json.loads(listing.read_text("utf-8")).items()
]


def opened(path, expected, copy=None):
    if "encoder" in expected and not find_spec("onnxruntime"):
        pytest.skip("ONNX Runtime is not installed")
    encoder = path.parent / expected["encoder"] if "encoder" in expected else None
    return textkin.load(copy or path, encoder)


def assert_answers_as_released(model, expected):
    result = model.predict(expected["texts"])
    assert (result.guess, result.reason) == (expected["guess"], expected["reason"])
    assert result.confidence == pytest.approx(expected["confidence"], abs=1e-4)
    explanation = model.explain(expected["texts"][0])
    assert explanation.neighbors[0].text in model.examples.texts
    assert len(model.examples) == expected["rows"]
    if "score" in expected:
        assert explanation.score == pytest.approx(expected["score"], abs=1e-3)
        assert model.describe()["pinned"] == expected["pinned"]


@pytest.mark.parametrize(("path", "expected"), SAVED)
def test_it_answers_as_it_did(path, expected):
    assert_answers_as_released(opened(path, expected), expected)


@pytest.mark.parametrize(("path", "expected"), SAVED)
def test_saved_again_it_answers_as_it_did(path, expected, tmp_path):
    opened(path, expected).save(tmp_path / "m.kin")
    assert_answers_as_released(opened(path, expected, tmp_path / "m.kin"), expected)


@pytest.mark.parametrize(("path", "expected"), SAVED)
def test_it_can_be_updated(path, expected):
    updated = opened(path, expected).update(["one more"], expected["guess"][:1])
    assert len(updated.examples) == expected["rows"] + 1


def test_it_keeps_its_tokens_until_it_is_updated(tmp_path):
    old = textkin.load(Path(__file__).parent / "format-1" / "auto.kin")
    old.calibrate(["refund it", "my parcel"], ["billing", "delivery"]).save(tmp_path / "m.kin")
    marked, plain = textkin.load(tmp_path / "m.kin").predict(["refund™", "refund"]).confidence
    assert marked < plain
    marked, plain = old.update().predict(["refund™", "refund"]).confidence
    assert marked == plain
