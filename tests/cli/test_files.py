import json

import textkin
from textkin.model.examples import CHOSEN, CONFIRMED, SAMPLE, TRAINING

TAGGED = [
    ("refund my money", "billing;urgent"),
    ("refund is late", "billing"),
    ("reset my password", "login"),
    ("thanks a lot", ""),
]


def test_a_model_remembers_what_an_empty_label_means(cli, write_csv):
    train = ["train", write_csv("tagged.csv", TAGGED), "--label-separator", ";"]
    assert "--empty-label" in cli(*train).error
    trained = cli(*train, "--empty-label", "no-tag", "--json")
    assert trained.json["rows"] == 4
    assert "1 row as having no tag" in trained.err
    assert cli("evaluate", "model.kin", "tagged.csv", "--json").json["rows"] == 4
    skipping = cli("evaluate", "model.kin", "tagged.csv", "--empty-label", "skip", "--json")
    assert skipping.json["rows"] == 3


def test_the_blank_rows_of_a_sheet_are_never_taught(cli, write_csv):
    flags = ["--label-separator", ";", "--empty-label", "no-tag"]
    assert cli("train", write_csv("tagged.csv", TAGGED), *flags).status == 0
    rows = [
        ("charged twice", "login", 0.5, "random", "billing"),
        ("locked", "login", 1, "chosen", ""),
    ]
    sheet = write_csv("sheet.csv", rows, ["text", "label_1", "probability_1", "picked", "label"])
    assert cli("evaluate", "model.kin", sheet, "--json").json["rows"] == 1
    assert cli("update", "model.kin", sheet, "--json").json["rows"] == 5
    assert textkin.load("model.kin").examples.roles[-1] == CONFIRMED[SAMPLE]


def test_train_learns_how_rows_were_picked(cli, write_csv, four_rows):
    rows = [(*row, how) for row, how in zip(four_rows, ["random", "chosen"] * 2, strict=True)]
    assert cli("train", write_csv("sheet.csv", rows, ["body", "label", "picked"])).status == 0
    assert textkin.load("model.kin").examples.roles == [TRAINING, CHOSEN] * 2


def test_a_prodigy_file_about_one_label_trains(cli, four_rows, tmp_path):
    answers = {"billing": "accept", "login": "reject"}
    records = [{"text": t, "label": "billing", "answer": answers[label]} for t, label in four_rows]
    (tmp_path / "one.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert cli("train", "one.jsonl").status == 0
    assert textkin.load("model.kin").predict(["refund", "password"]).guess == [["billing"], []]
