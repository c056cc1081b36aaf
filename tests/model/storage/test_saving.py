"""Replacing a model loses no correction and no calibration row."""

import os
import pickle
import shutil
import sys
import warnings
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import textkin
from textkin.cli import run

FIX, OTHER_FIX = ("sue you", "legal"), ("where is my parcel", "delivery")
FRESH = [("a refund please", "billing"), ("new password", "login")]
RELEASED = Path(__file__).parents[2] / "released" / "format-1"


def rows_of(path):
    examples = textkin.load(path).examples
    return list(zip(examples.texts, examples.labels, strict=True))


@pytest.fixture
def corrected(user, rows):
    """m.kin, with one correction, whose id is 5."""
    user.train("m.kin", rows)
    user.update("m.kin", [FIX])


@pytest.mark.parametrize("harm", [lambda path: None, os.remove, lambda path: os.truncate(path, 99)])
def test_training_again_sets_corrections_aside(user, corrected, rows, set_aside, harm):
    harm("m.kin")
    user.train("m.kin", rows)
    assert (rows_of("m.kin"), set_aside("m.corrections-1.jsonl")) == (rows, [FIX])


def test_corrections_that_the_data_has_are_not_set_aside(user, corrected, rows, set_aside):
    user.train("m.kin", [*rows, FIX])
    assert set_aside() == []


def test_the_output_of_an_update_keeps_its_own_corrections(user, corrected, rows, set_aside):
    """Even one whose id is that of a row which the update removes."""
    user.train("a.kin", rows)
    user.update("a.kin", [OTHER_FIX])
    user.update("a.kin", remove=[5], output="m.kin")
    assert set_aside("m.*.jsonl") == [FIX]


def test_what_the_user_removes_or_overrules_is_not_set_aside(user, corrected, set_aside):
    user.calibrate("m.kin", FRESH)
    user.update("m.kin", [(FIX[0], "login")], remove=["calibration-6"])
    user.update("m.kin", remove=[5], output="next.kin")
    user.update("next.kin", output="m.kin")
    assert (rows_of("m.kin")[4:], set_aside()) == (FRESH[1:], [])


def test_nor_is_it_when_the_model_was_never_loaded(tiny, front_ends, set_aside):
    model = tiny.update([FIX[0]], [FIX[1]])
    model.save("m.kin")
    model.update(remove=[5]).update(["more"], ["login"]).save("m.kin")
    assert set_aside() == []


def test_earlier_calibration_rows_are_set_aside(user, rows, set_aside):
    later = [("late refund again", "billing")]
    user.train("m.kin", rows)
    user.calibrate("m.kin", FRESH)
    user.calibrate("m.kin", [FRESH[0], *later])
    assert set_aside("m.calibration-1.jsonl") == FRESH[1:]
    user.train("m.kin", rows)
    assert set_aside("m.calibration-2.jsonl") == [FRESH[0], *later]


@pytest.mark.parametrize(
    "labels", [["a", "a", "b", "b"], [1, 1, 2, 2], [["a"], ["a", "c"], ["b"], ["b"]]]
)
def test_the_commands_in_the_warnings_bring_the_rows_back(tiny_rows, front_ends, labels):
    plain = textkin.train(tiny_rows[0], labels)
    model = plain.update(['=1+1, "é"\u2028\nmore'], labels[1:2]).calibrate(
        ["refund it"], labels[:1]
    )
    model.save("m.kin")
    with pytest.warns(UserWarning, match="To apply again") as caught:
        plain.save("m.kin")
    for warning in caught:
        assert run(str(warning.message).split("textkin ")[1].split()) == 0
    back = textkin.load("m.kin").examples
    assert (back.texts, back.labels) == (model.examples.texts, model.examples.labels)
    assert back.roles == model.examples.roles


def test_saving_the_same_model_again_sets_nothing_aside(tiny, front_ends):
    model = tiny.update(["half an emoji \ud83d"], ["login"])
    with warnings.catch_warnings(action="error"):
        model.save("m.kin")
        model.save("m.kin")
    assert sorted(os.listdir()) == ["m.examples.parquet", "m.kin"]


@pytest.mark.parametrize(
    "harm",
    [
        lambda path: os.truncate(path, 300),
        lambda path: pq.write_table(pq.read_table(path).replace_schema_metadata(), path),
    ],
)
def test_examples_that_cannot_be_read_are_kept_whole(user, corrected, rows, harm):
    harm("m.examples.parquet")
    content = Path("m.examples.parquet").read_bytes()
    user.train("m.kin", rows)
    assert Path("m.unreadable-1.parquet").read_bytes() == content


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")
def test_rows_that_are_set_aside_stay_private(user, corrected, rows):
    os.chmod("m.examples.parquet", 0o600)
    user.train("m.kin", rows)
    assert os.stat("m.corrections-1.jsonl").st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("first", "second"), [("x.kin", "x"), ("x", "x.kin")])
def test_a_name_without_the_extension_is_another_model(user, rows, first, second):
    user.train(first, rows)
    user.update(first, [FIX])
    user.train(second, rows[1:])
    assert (rows_of(first), rows_of(second)) == ([*rows, FIX], rows[1:])


@pytest.mark.parametrize("changed", ["x", "x.kin"])
def test_a_released_model_without_the_extension_keeps_its_examples(user, rows, changed):
    shutil.copyfile(RELEASED / "updated.kin", "x")
    shutil.copyfile(RELEASED / "updated.examples.parquet", "x.examples.parquet")
    before = rows_of("x")
    if changed == "x":
        user.update("x")
    else:
        user.train("x.kin", rows)
    assert rows_of("x") == before
    assert Path("x.examples.parquet").exists() == (changed == "x.kin")


def test_a_model_that_is_changed_through_a_link_keeps_its_examples(user, corrected):
    try:
        os.symlink("m.kin", "current.kin")
        os.readlink("current.kin")
    except OSError:
        pytest.skip("This Windows account cannot make links")
    user.update("current.kin", [OTHER_FIX])
    assert rows_of("m.kin")[4:] == rows_of("current.kin")[4:] == [FIX, OTHER_FIX]


def test_a_loaded_model_keeps_its_examples_whatever_becomes_of_the_file(user, corrected, rows):
    model = textkin.load("m.kin")
    model.save("m.kin")
    os.remove("m.examples.parquet")
    model.save("b.kin")
    assert rows_of("b.kin") == [*rows, FIX]


def test_a_rollback_undoes_an_update_for_good(user, rows, set_aside):
    user.train("m.kin", rows)
    old = textkin.load("m.kin")
    user.update("m.kin", [FIX])
    with pytest.warns(UserWarning, match="held 1 correction "):
        old.save("m.kin")
    user.update("m.kin", [OTHER_FIX])
    assert (rows_of("m.kin"), set_aside()) == ([*rows, OTHER_FIX], [FIX])
    assert textkin.load("m.kin").examples.ids[-1] == "6"


def test_a_rollback_without_examples_does_not_adopt_the_newer_ones(user, rows):
    user.train("m.kin", rows)
    old = textkin.load(shutil.copy("m.kin", "backup.kin"))
    user.update("m.kin", [FIX])
    old.save("m.kin")
    with pytest.raises(textkin.ModelFileError, match="without its examples"):
        textkin.load("m.kin").update()
    assert FIX[0] in pq.read_table("m.examples.parquet")["text"].to_pylist()


def test_a_save_that_was_cut_short_can_be_copied_but_not_calibrated(user, rows):
    user.train("m.kin", rows)
    shutil.copy("m.kin", "old")
    user.update("m.kin", [FIX])
    shutil.copy("old", "m.kin")
    with pytest.raises(textkin.TextkinError):
        user.calibrate("m.kin", FRESH)
    textkin.load("m.kin").save("b.kin")
    user.update("b.kin")
    assert rows_of("b.kin") == [*rows, FIX]


def test_the_pickle_of_a_loaded_model_holds_no_text(tiny, front_ends):
    tiny.save("m.kin")
    model = textkin.load("m.kin")
    model.explain("refund")
    pickled = pickle.dumps(model)
    assert b"refund my money" not in pickled
    assert Path("m.examples.parquet").read_bytes() not in pickled
    assert pickle.loads(pickled).examples == tiny.examples


def test_loading_during_a_save_gives_a_matching_pair(tiny, front_ends, monkeypatch):
    tiny.save("m.kin")
    newer, read_bytes = tiny.update([FIX[0]], [FIX[1]]), Path.read_bytes

    def save_first(path):
        monkeypatch.setattr(Path, "read_bytes", read_bytes)
        newer.save("m.kin")
        return read_bytes(path)

    monkeypatch.setattr(Path, "read_bytes", save_first)
    assert textkin.load("m.kin").examples == newer.examples
