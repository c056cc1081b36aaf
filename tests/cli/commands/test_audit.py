import csv
import json
import shlex

import pytest

import textkin

TOPICS = {
    "billing": "=refund my order",
    "login": "reset the password",
    "app": "screen keeps crashing",
}


@pytest.fixture
def data(write_csv):
    """Key 1006 is billing, wrongly labelled login. Its two last columns together are the text."""
    pairs = [(f"{text} {n}", label) for n in range(20) for label, text in TOPICS.items()]
    rows = [[1000 + n, label, text, f"from desk {n}"] for n, (text, label) in enumerate(pairs)]
    rows[6][1] = "login"
    return write_csv("t.csv", [["999", "", "skipped", ""], *rows], ["key", "score", "text", "body"])


def accept_suggestions(path):
    with open(path, encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | {"label": row["suggested"] or row["label"]} for row in rows)


def test_it_names_the_wrong_label_with_its_evidence(cli, data):
    command = ["audit", data, "--label", "score", "--id", "key"]
    told = cli(*command, "--json").json
    suspect = told["suspects"][0]
    assert (told["rows"], told["skipped"]) == (60, 1)
    assert (suspect["id"], suspect["suggested"]) == ("1006", "billing")
    out = cli(*command).out
    assert "login -> billing (id 1006)" in out
    assert f"Words: {suspect['words'][0]}" in out
    assert f"Similar ids: {suspect['neighbors'][0]['id']}" in out
    piped = cli(*command, "-o", "-", "--json").out
    assert json.loads(piped.splitlines()[0])["id"] == "1006"


def test_it_shows_conflicts_and_overlaps(cli, write_csv, tickets):
    texts, labels = tickets
    halved = [f"{label}{n % 2}" if label == "billing" else label for n, label in enumerate(labels)]
    data = write_csv("t.csv", [*zip(texts, halved, strict=True), (texts[0], "privacy")])
    conflicts, overlaps = cli("audit", data).out.split("labels differ")[1].split("that overlap")
    assert f"privacy (id {len(texts) + 1}): {texts[0]}" in conflicts
    assert sorted(overlaps.splitlines()[2].split()[:2]) == ["billing0", "billing1"]


@pytest.mark.parametrize("texts", ["--text text", "--text text --text body"])
@pytest.mark.parametrize("trained_with", ["", "--id key"])
@pytest.mark.parametrize("audited_with", ["", "--id key"])
def test_its_edited_output_goes_straight_into_update(cli, data, texts, trained_with, audited_with):
    columns = ["--label", "score", *texts.split()]
    cli("train", data, *columns, *trained_with.split())
    before = textkin.load("model.kin").examples
    assert "textkin update MODEL out.csv" in (
        cli("audit", data, *columns, *audited_with.split(), "-o", "out.csv").out
    )
    accept_suggestions("out.csv")
    assert cli("update", "model.kin", "out.csv").status == 0
    after = textkin.load("model.kin").examples
    assert (after.ids, after.texts) == (before.ids, before.texts)
    assert after.labels == list(TOPICS) * 20


@pytest.mark.parametrize("output", ["out.xlsx", "out.parquet", "out.jsonl"])
def test_an_audit_is_read_from_any_format_but_never_accepted_unseen(cli, data, output):
    cli("train", data, "--label", "score")
    cli("audit", data, "--label", "score", "-o", output)
    assert "its own judge" in cli("update", "model.kin", output, "--label", "suggested").error
    assert cli("update", "model.kin", output).status == 0
    assert textkin.load("model.kin").describe()["pinned"] > 0


def test_the_flags_of_training_do_no_harm_to_an_update_from_an_audit(cli, data):
    flags = ["--label", "score", "--text", 3, "--text", "body", "--id", "key"]
    cli("train", data, *flags)
    cli("audit", data, *flags, "-o", "out.csv")
    accept_suggestions("out.csv")
    cli("update", "model.kin", "out.csv", *flags)
    assert textkin.load("model.kin").examples.labels == list(TOPICS) * 20


def test_the_row_numbers_of_another_file_overwrite_nothing(cli, data, write_csv):
    cli("train", write_csv("other.csv", [(f"text {n}", "ab"[n % 2]) for n in range(10)]))
    cli("audit", data, "--label", "score", "-o", "out.csv")
    assert cli("update", "model.kin", "out.csv").status == 0
    examples = textkin.load("model.kin").examples
    assert (examples.labels[:10], examples.texts[10]) == (list("ab" * 5), "=refund my order 2")


def test_several_labels_a_row_come_back_from_its_output(cli, write_csv):
    rows = [[f"{text} {n}", f"{label},ticket"] for n in range(20) for label, text in TOPICS.items()]
    rows[6][1] = "login,ticket"
    flags = [write_csv("t.csv", rows), "--label-separator", ","]
    cli("train", *flags)
    cli("audit", *flags, "-o", "out.csv")
    accept_suggestions("out.csv")
    cli("update", "model.kin", "out.csv")
    assert sorted(textkin.load("model.kin").examples.labels[6]) == ["billing", "ticket"]


@pytest.mark.parametrize(
    ("output", "cause"),
    [("t.csv", "also an input"), ("out.pdf", "Cannot tell"), ("absent/a.csv", "does not exist")],
)
def test_a_bad_output_is_refused_before_the_work(cli, data, snapshot, monkeypatch, output, cause):
    before = snapshot()
    monkeypatch.setattr(textkin, "audit", lambda *_, **__: pytest.fail("It audited."))
    assert cause in cli("audit", data, "--label", "score", "-o", output).error
    assert snapshot() == before


def test_its_merge_command_runs_and_gains_about_what_it_says(cli, write_csv, tickets):
    texts, labels = tickets
    split = [f"pay = {n % 2}" if label == "billing" else label for n, label in enumerate(labels)]
    data = write_csv("t.csv", zip(texts, split, strict=True))
    before = cli("train", data, "--json").json["estimate"]["accuracy"]
    overlap, out = cli("audit", data, "--json").json["overlaps"][0], cli("audit", data).out
    assert f"{overlap['accuracy']:.1%} to {overlap['merged_accuracy']:.1%}" in out
    command = next(line for line in out.splitlines() if "--rename" in line)
    merged = cli("update", "model.kin", *shlex.split(command)[3:], "--json").json
    assert merged["classes"] == len(set(labels))
    gain = overlap["merged_accuracy"] - overlap["accuracy"]
    assert merged["estimate"]["accuracy"] - before == pytest.approx(gain, rel=0.5)


def test_a_removed_row_that_an_audit_brings_back_is_named(cli, data):
    flags = [data, "--label", "score", "--id", "key"]
    cli("train", *flags)
    cli("audit", *flags, "-o", "out.csv")
    assert "lacks" not in cli("update", "model.kin", "out.csv").err
    cli("update", "model.kin", "--remove", 1006)
    assert (
        "1 row of this audit, which it now adds: 1006." in cli("update", "model.kin", "out.csv").err
    )
