from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

import textkin

AGAINST = ("evaluate", "new.kin", "test.csv", "--against", "old.kin")


@pytest.fixture
def rows(cli, tickets, write_csv):
    """old.kin was taught the first 60, new.kin the next 260, and test.csv has the rest."""
    texts, labels = tickets
    textkin.train(texts[:60], labels[:60]).save("old.kin")
    textkin.train(texts[60:320], labels[60:320]).save("new.kin")
    write_csv("test.csv", zip(texts[320:], labels[320:], strict=True))
    return list(zip(texts, labels, strict=True))


def test_the_figures_are_those_of_the_two_models(cli, rows):
    texts, labels = zip(*rows[320:], strict=True)
    new, old = (textkin.load(name).predict(texts).guess for name in ("new.kin", "old.kin"))
    new_right, old_right = np.array([new, old]) == np.array(labels)
    mended, broken = (new_right > old_right).sum(), (new_right < old_right).sum()
    told = cli(*AGAINST, "--json").json
    against = told["against"]
    assert (told["accuracy"], against["accuracy"]) == (new_right.mean(), old_right.mean())
    assert against["p_value"] == pytest.approx(binomtest(mended, mended + broken).pvalue)
    changed = {one["text"] for one in against["changed"] if one["old_guess"] != one["new_guess"]}
    assert changed == {text for text, a, b in zip(texts, new, old, strict=True) if a != b}
    assert [one["change"] for one in against["changed"]][:broken] == ["broken"] * broken
    assert cli(*AGAINST).out.splitlines()[0] == against["verdict"]
    assert against["verdict"].startswith("new.kin is better than old.kin")
    assert cli("evaluate", "old.kin", "test.csv", "--against", "new.kin").out.startswith(
        "old.kin is worse than new.kin"
    )


def test_taught_rows_and_repeats_are_no_evidence(cli, rows, write_csv):
    expected = cli(*AGAINST, "--json").json["against"]
    write_csv("test.csv", [*rows, *rows[320:], (rows[0][0], "")])
    ran = cli(*AGAINST, "--json")
    assert (ran.json["rows"], ran.json["skipped"], ran.json["against"]["left_out"]) == (320, 1, 320)
    assert ran.json["against"]["p_value"] == expected["p_value"]
    assert "Left out 320 rows" in ran.err
    write_csv("test.csv", rows[:320])
    assert "none is left" in cli(*AGAINST).error


def test_a_model_is_no_better_than_itself_under_other_spellings(cli, rows):
    new = textkin.load("new.kin")
    new.update(rename={label: label.upper() for label in new.classes}).save("old.kin")
    against = cli(*AGAINST, "--json", "--precision", 0.9).json["against"]
    assert (against["p_value"], against["changed"], against["only_old"]) == (1, [], [])
    assert all(one["old_f1"] == one["new_f1"] for one in against["per_class"])
    assert against["verdict"].startswith("There is no clear difference")


def test_classes_that_only_one_model_knows_are_named(cli, rows):
    textkin.load("new.kin").update(rename={"billing": "money"}).save("old.kin")
    ran, billing = cli(*AGAINST), sum(label == "billing" for _, label in rows[320:])
    assert "Only new.kin knows these classes: billing." in ran.err
    assert "Only old.kin knows these classes: money." in ran.err
    assert f"of which {billing} have a class that only one of them knows." in ran.out


def test_each_model_reads_its_own_columns(cli, rows, write_csv):
    table, header = [("hello", *row) for row in rows], ["subject", "body", "label"]
    cli("train", write_csv("train.csv", table[:320], header), "--text", "body", "-o", "old.kin")
    cli("train", "train.csv", "--text", "subject", "-o", "new.kin")
    write_csv("test.csv", [(f"hello {n}", *row) for n, row in enumerate(rows[320:])], header)
    alone = cli("evaluate", "old.kin", "test.csv", "--json").json
    assert cli(*AGAINST, "--json").json["against"]["accuracy"] == alone["accuracy"]


def test_the_old_models_shortfall_is_named_as_its_own(cli, rows):
    lines = cli(*AGAINST, "--precision", 0.9).err.splitlines()
    assert [line[:8] for line in lines if "cannot support" in line] == ["old.kin:"]


def test_bad_pairs_are_refused(cli, rows, tiny_rows):
    old = Path("old.kin").read_bytes()
    assert "also an input" in cli(*AGAINST, "--report", "old.kin").error
    assert Path("old.kin").read_bytes() == old
    textkin.train(tiny_rows[0], [[label] for label in tiny_rows[1]]).save("old.kin")
    assert "only one gives several labels" in cli(*AGAINST).error
