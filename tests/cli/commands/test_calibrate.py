import os
from pathlib import Path

import pytest

import textkin


@pytest.fixture
def fresh(cli, write_csv, tickets):
    """Rows that model.kin has not seen, and one that it has."""
    rows = list(zip(*tickets, strict=True))
    cli("train", write_csv("train.csv", rows[:300]))
    return write_csv("fresh.csv", [*rows[299:], ("what is the weather in Oslo", "weather")])


def test_it_rests_the_promise_on_the_fresh_rows_in_place(cli, fresh, tickets):
    guesses = textkin.load("model.kin").predict(tickets[0]).guess
    ran = cli("calibrate", "model.kin", fresh)
    model = textkin.load("model.kin")
    assert model.describe()["calibrated_on"] == "fresh rows"
    assert model.predict(tickets[0]).guess == guesses
    assert f"Calibrated on {len(tickets[0]) - 299} fresh rows. Skipped 1 " in ran.out
    assert "Left out" not in ran.out
    assert f"0.90 would answer {model.promise(0.9).coverage:.1%}" in ran.out
    assert "off-topic, since the model does not know them: 'weather'" in ran.out


def test_another_output_leaves_the_original(cli, fresh, snapshot):
    before = snapshot()
    told = cli("calibrate", "model.kin", fresh, "-o", "new.kin", "--json").json
    assert (told["calibrated_on"], told["skipped"]) == ("fresh rows", 1)
    assert snapshot().keys() - before.keys() == {"new.kin", "new.examples.parquet"}
    assert before.items() <= snapshot().items()


def test_the_model_file_alone_is_enough(cli, fresh):
    os.remove("model.examples.parquet")
    assert cli("calibrate", "model.kin", fresh, "--json").json["files"] == {"model": "model.kin"}
    assert not Path("model.examples.parquet").exists()


def test_training_rows_are_refused(cli, tiny, snapshot):
    before = snapshot()
    assert "not trained on" in cli("calibrate", tiny, "tiny.csv").error
    assert snapshot() == before


def test_a_model_is_not_judged_by_its_own_answers(cli, tiny, write_csv, tmp_path):
    cli(
        "predict",
        tiny,
        write_csv("new.csv", [["a refund"], ["a password"]], ["text"]),
        "-o",
        "out.csv",
    )
    for command in ("calibrate", "evaluate", "update"):
        assert "a model's answers" in cli(command, tiny, "out.csv").error
    assert "own answers" in cli("calibrate", tiny, "out.csv", "--label", "guess").error
    (tmp_path / "out.csv").write_text(
        (tmp_path / "out.csv").read_text().replace("login", "billing")
    )
    assert cli("calibrate", tiny, "out.csv", "--label", "guess").status == 0
