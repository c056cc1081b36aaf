import hashlib
import json
import struct
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

import textkin
from textkin.classifiers.settings import METHODS
from textkin.model.storage.model_file import FORMAT_VERSION

HEADER = 44
PROBES = ["refund my café money", "pasword reset!", "我的猫", "", "late " * 40]


@pytest.fixture(scope="module")
def files(tickets, tmp_path_factory):
    path, (texts, labels) = tmp_path_factory.mktemp("models") / "m.kin", tickets
    contents = []
    for method in "auto", "nb", "medoid":
        model = textkin.train(texts[:40], labels[:40], method=method).update(["late"], ["new"])
        model.save(path)
        contents.append(path.read_bytes())
    return contents


@pytest.mark.parametrize("method", METHODS)
def test_a_loaded_model_predicts_the_same(tickets, method, tmp_path):
    texts, labels = tickets
    model = textkin.train(texts[:400], labels[:400], method=method, ngrams="1-3")
    model.save(tmp_path / "m.kin")
    loaded = textkin.load(tmp_path / "m.kin")
    assert loaded.predict(texts).columns() == model.predict(texts).columns()
    assert (loaded.describe(), loaded.examples) == (model.describe(), model.examples)


def test_the_default_model_takes_about_a_byte_for_each_weight(tickets_model, tmp_path):
    tickets_model.save(tmp_path / "m.kin")
    arrays = safetensors.numpy.load((tmp_path / "m.kin").read_bytes()[HEADER:])
    stored = sum(one.nbytes for name, one in arrays.items() if name.startswith("classifier.table."))
    assert stored < 1.2 * len(tickets_model.trained.scorer.classifier.table.weights.values)


def test_the_model_file_holds_no_training_text(tickets_model, tmp_path):
    tickets_model.save(tmp_path / "m.kin")
    content = (tmp_path / "m.kin").read_bytes()
    assert [word for word in (b"refund", b"password", b"parcel") if word in content] == []


@pytest.mark.parametrize("share", [0, 0.0001, 0.01, 0.5, 0.995])
def test_a_cut_file_is_damaged(files, share, tmp_path):
    (tmp_path / "m.kin").write_bytes(files[0][: int(len(files[0]) * share)])
    with pytest.raises(textkin.ModelFileError, match="damaged"):
        textkin.load(tmp_path / "m.kin")


@given(place=st.integers(0, HEADER) | st.integers(0, 10**7), change=st.integers(1, 255))
def test_one_changed_byte_is_damage(files, tmp_path, place, change):
    content = bytearray(files[0])
    content[place % len(content)] ^= change
    (tmp_path / "m.kin").write_bytes(content)
    with pytest.raises(textkin.ModelFileError, match="damaged"):
        textkin.load(tmp_path / "m.kin")


def test_a_newer_format_is_refused_naming_both_versions(files, tmp_path):
    (tmp_path / "m.kin").write_bytes(files[0][:8] + struct.pack("<HH", 7, 0xFFF8) + files[0][12:])
    with pytest.raises(textkin.ModelFileError, match=f"version 7, .* version {FORMAT_VERSION}"):
        textkin.load(tmp_path / "m.kin")


@pytest.mark.parametrize("name", ["tickets.csv", "notes"])
def test_saving_never_replaces_a_file_of_another_kind(tiny, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(textkin.InputError, match="not the name of a model"):
        tiny.save(tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def leaves(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from leaves(node[key])


def forged(content, generator):
    """One array or setting is changed, and the checksum is made to match."""
    arrays = safetensors.numpy.load(content[HEADER:])
    name = generator.choice(sorted(arrays))
    array = arrays[name].copy()
    if generator.random() < 0.35:
        outline = json.loads(arrays["settings"].tobytes())
        places = list(leaves(outline))
        node, key = places[generator.integers(len(places))]
        values = [None, -1, 0, 1, 3, 10**9, 10**30, 0.5, 1e308, "x", "svm", "tknn", [], {}, True]
        node[key] = values[generator.integers(len(values))]
        arrays["settings"] = np.frombuffer(json.dumps(outline).encode(), np.uint8)
    elif generator.random() < 0.7 and len(array):
        value = np.array(generator.choice([0, 1, 7, 300, -1, 2**31 - 1])).astype(array.dtype)
        array[generator.integers(len(array))] = value
        arrays[name] = array
    else:
        shapes = [array[:-1], array[:0], np.r_[array, array], array[None], array.astype("f8")]
        arrays[name] = shapes[generator.integers(len(shapes))]
    body = safetensors.numpy.save(arrays)
    return content[:12] + hashlib.sha256(body).digest() + body


@settings(max_examples=400)
@given(seed=st.integers(0, 2**32))
@pytest.mark.filterwarnings("ignore")
def test_a_forged_file_is_refused_or_works(files, tmp_path, seed):
    (tmp_path / "m.kin").write_bytes(forged(files[seed % 3], np.random.default_rng(seed)))
    with suppress(textkin.TextkinError):
        model = textkin.load(tmp_path / "m.kin")
        assert set(model.predict(PROBES, 0.6).guess) <= set(model.classes)
        assert model.explain(PROBES[0]).guess in model.classes


def test_the_manual_lists_every_entry_of_the_format(files):
    page = (Path(__file__).parents[3] / "docs" / "storage.md").read_text("utf-8")
    table = page.partition("| Name | What it holds |")[2].partition("\n\n")[0]
    listed = [name for row in table.splitlines()[2:] for name in row.split("|")[1].split("`")[1::2]]
    for content in files:
        arrays = safetensors.numpy.load(content[HEADER:])
        names = [*json.loads(arrays.pop("settings").tobytes()), *arrays]
        assert [n for n in names if not any(f"{n}.".startswith(f"{x}.") for x in listed)] == []


def test_a_model_is_named_by_the_checksum_in_its_file(tmp_path):
    model, path = textkin.train(["refund me", "reset it"], ["billing", "login"]), tmp_path / "m.kin"
    assert model.checksum is None
    model.save(path)
    loaded, in_header = textkin.load(path), path.read_bytes()[12:18].hex()
    assert model.checksum == loaded.checksum == loaded.without_examples().checksum == in_header
    assert loaded.update(["pay me"], ["billing"]).checksum is None
