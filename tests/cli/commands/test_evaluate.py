from pathlib import Path

import pytest

import textkin


def line_of(start, out):
    return next(line.split() for line in out.splitlines() if line.strip().startswith(start))


@pytest.fixture
def halves(cli, write_csv, tickets):
    rows = list(zip(*tickets, strict=True))
    cli("train", write_csv("train.csv", rows[:360]))
    write_csv("test.csv", rows[360:])
    return rows[:360], rows[360:]


def test_the_figures_are_those_of_the_library(cli, halves):
    expected = textkin.load("model.kin").evaluate(*zip(*halves[1], strict=True), precision=0.9)
    told = cli("evaluate", "model.kin", "test.csv", "--precision", 0.9, "--json").json
    for name in ("accuracy", "macro_f1", "micro_f1", "coverage", "precision"):
        assert told[name] == getattr(expected, name)
    ran = cli("evaluate", "model.kin", "test.csv", "--precision", 0.9, "--report", "page.html")
    one = expected.per_class[0]
    assert line_of(one.label, ran.out)[-2:] == [str(one.answered), f"{one.answered_precision:.1%}"]
    assert line_of("Coverage", ran.out)[1] == f"{expected.coverage:.1%}"
    assert "with 90% promised" in ran.out
    assert "drift" not in ran.err
    assert "model.kin on test.csv" in Path("page.html").read_text()


def test_a_class_that_is_never_guessed_has_no_precision(cli, tiny, write_csv):
    data = write_csv("t.csv", [("refund", "billing"), ("my refund", "billing"), ("money", "login")])
    out = cli("evaluate", tiny, data).out
    assert line_of("billing", out) == ["billing", "2", "66.7%", "100.0%", "80.0%", "3", "66.7%"]
    assert line_of("login", out) == ["login", "1", "-", "0.0%", "0.0%", "0", "-"]
    assert "undefined" in out
    assert line_of("login", out.split("confusions")[1]) == ["login", "billing", "1"]
    assert cli("evaluate", tiny, data, "--json").json["per_class"][1]["precision"] is None


def test_abstentions_and_unknown_labels_are_counted(cli, tiny, write_csv):
    rows = [("refund", "billing"), ("password", "login"), ("money", "legal"), ("zebra", "login")]
    data = write_csv("t.csv", [*rows, ("refund", "")])
    told = cli("evaluate", tiny, data, "--json").json
    assert (told["coverage"], told["precision"], told["skipped"]) == (3 / 4, 2 / 3, 1)
    ran = cli("evaluate", tiny, data)
    assert "1 row: nothing known" in ran.out
    assert "count as wrong: legal (1)" in ran.err


def test_a_promise_that_the_rows_cannot_support_is_a_plain_notice(cli, tiny):
    ran = cli("evaluate", tiny, "tiny.csv", "--precision", 0.95, "--per-class", "--json")
    assert (ran.json["coverage"], ran.json["precision"]) == (0, None)
    assert "\nThe labelled rows cannot support 95% precision" in ran.err
    assert "The model was trained on 4 of these texts" in ran.err
    assert "undefined" in cli("evaluate", tiny, "tiny.csv", "--precision", 0.95).out


def test_unfamiliar_rows_get_a_drift_notice(cli, model_file, write_csv, tickets):
    rows = [(f"{text[::-1]} order", label) for text, label in zip(*tickets, strict=True)]
    ran = cli("evaluate", model_file, write_csv("t.csv", rows), "--json")
    assert ran.json["drift"]
    assert "textkin calibrate" in ran.err


def test_the_columns_of_training_are_found_again(cli, write_csv, four_rows):
    rows = [("please", text, label, "x") for text, label in four_rows]
    data = write_csv("t.csv", rows, ["text", "more", "team", "label"])
    cli("train", data, "--text", "text", "--text", "more", "--label", "team")
    assert cli("evaluate", "model.kin", data, "--json").json["accuracy"] == 1


def test_labels_match_a_model_trained_on_numbers(cli, write_csv, four_rows):
    texts = [text for text, _ in four_rows]
    textkin.train(texts, [0, 0, 1, 1]).save("model.kin")
    data = write_csv("t.csv", zip(texts, "0011", strict=True))
    assert cli("evaluate", "model.kin", data, "--json").json["accuracy"] == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("tiny.kin absent.csv --precision 95", "such as 0.95"),
        ("tiny.kin tiny.csv --precision nan", "such as 0.95"),
        ("tiny.kin tiny.csv --per-class", "needs a precision"),
        ("tiny.kin tiny.csv --report tiny.kin", "also an input"),
        ("tiny.kin tiny.csv --report tiny.examples.parquet", "also an input"),
        ("tiny.csv tiny.kin", "tiny.csv"),
        ("absent.kin tiny.csv", "Cannot read the model"),
        ("cut.kin tiny.csv", "damaged"),
    ],
)
def test_bad_input_is_refused_and_harms_no_file(cli, tiny, snapshot, arguments, cause):
    Path("cut.kin").write_bytes(Path(tiny).read_bytes()[:-20])
    before = snapshot()
    assert cause in cli("evaluate", *arguments.split()).error
    assert snapshot() == before
