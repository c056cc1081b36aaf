import os
import shutil

import pytest

import textkin


def labels_by_id(path):
    examples = textkin.load(path).examples
    return dict(zip(examples.ids, examples.labels, strict=True))


def test_it_adds_relabels_and_removes_in_place(cli, tiny, write_csv):
    data = write_csv("t.csv", [("Refund is late", "LOGIN"), ("sue you", "legal"), ("hm", "")])
    told = cli("update", tiny, data, "--remove", 1, "--remove", 3, "--json").json
    counts = [told[name] for name in ("rows", "classes", "pinned", "removed", "skipped")]
    assert counts == [3, 2, 2, 2, 1]
    assert labels_by_id(tiny) == {"2": "login", "4": "login", "5": "legal"}
    assert "login (pinned" in cli("explain", tiny, "refund is late").out


def test_the_summary_ends_with_the_new_promise(cli, model_file, write_csv):
    out = cli("update", model_file, write_csv("t.csv", [("sue you", "legal")])).out
    assert out.startswith("Pinned 1 row. Trained again on")
    assert f"0.90 would answer {textkin.load(model_file).promise(0.9).coverage:.1%}" in out
    assert "New classes: 'legal'" in out
    assert "promise was recomputed" in out


def test_an_id_and_a_label_are_enough_to_relabel(cli, tiny, write_csv):
    assert cli("update", tiny, write_csv("t.csv", [("2", "login")], ["id", "label"])).status == 0
    assert labels_by_id(tiny) == {"1": "billing", "2": "login", "3": "login", "4": "login"}
    assert textkin.load(tiny).examples.texts[1] == "refund is late"


def test_ids_and_texts_may_come_in_separate_files_or_a_pipe(cli, tiny, write_csv):
    texts = write_csv("t.csv", [("sue you", "legal")])
    assert cli("update", tiny, "-", texts, stdin="id,label\n2,login\n").status == 0
    assert list(labels_by_id(tiny).values()) == ["billing", "login", "login", "login", "legal"]


@pytest.mark.parametrize("column", ["1", "ref"])
def test_the_id_column_of_training_is_found_again(cli, write_csv, four_rows, column):
    rows = [(f"T-{number}", *row) for number, row in enumerate(four_rows)]
    cli("train", write_csv("t.csv", rows, ["ref", "text", "label"]), "--id", column)
    cli("update", "model.kin", write_csv("fix.csv", [("T-0", "login")], ["ref", "label"]))
    assert list(labels_by_id("model.kin").values()) == ["login", "billing", "login", "login"]


@pytest.mark.parametrize(
    ("label", "outcome"), [("checked", "login"), ("6", "login"), ("2", "billing"), ("x", "billing")]
)
def test_a_column_added_to_an_audit_can_hold_the_labels(cli, tiny, label, outcome):
    audit = "id,text,label,suggested,score,checked\n1,refund my money,billing,legal,1,login\n"
    assert "own judge" in cli("update", tiny, "-", "--label", "Suggested", stdin=audit).error
    assert cli("update", tiny, "-", "--label", label, stdin=audit).status == 0
    assert labels_by_id(tiny)["1"] == outcome


def test_an_audit_line_whose_id_is_that_of_a_longer_text_is_a_new_row(cli, tiny):
    cli("update", tiny, "-", stdin="id,text,label,suggested,score\n1,refund,login,,\n")
    assert list(labels_by_id(tiny).values()) == ["billing", "billing", "login", "login", "login"]


def test_an_audit_of_more_columns_than_the_model_read_finds_its_rows(cli, tiny):
    audit = 'id,text,label,suggested,score\n1,"Urgent\nrefund my money",login,,\n'
    cli("update", tiny, "-", stdin=audit)
    assert list(labels_by_id(tiny).values()) == ["login", "billing", "login", "login"]


def test_a_line_that_shares_only_a_word_with_the_row_of_its_id_is_new(cli, write_csv, four_rows):
    cli("train", write_csv("t.csv", [("Thanks", "billing"), *four_rows]))
    cli(
        "update",
        "model.kin",
        "-",
        stdin='id,text,label,suggested,score\n1,"Help\nThanks",login,,\n',
    )
    assert labels_by_id("model.kin").items() >= {("1", "billing"), ("6", "login")}


def test_with_nothing_to_change_it_mends_a_save_that_was_cut_short(cli, tiny, write_csv):
    shutil.copy(tiny, "old")
    cli("update", tiny, write_csv("t.csv", [("sue you", "legal")]))
    shutil.copy("old", tiny)
    assert "rebuilt" in cli("update", tiny).out
    assert "legal" in textkin.load(tiny).classes


def test_the_output_may_be_another_model_or_the_same_one(cli, tiny):
    cli("update", tiny, "--remove", 1, "-o", "new.kin")
    assert (len(labels_by_id(tiny)), len(labels_by_id("new.kin"))) == (4, 3)
    cli("update", tiny, "--remove", 1, "-o", os.path.abspath(tiny))
    assert len(labels_by_id(tiny)) == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--remove 9", "no example with the id '9'"),
        ("unknown.csv", "no example with the id '9'"),
        ("unlabelled.csv", "looks like the label"),
        ("blank.csv", "has no labels"),
        ("clash.csv", "belongs to another text"),
        ("--remove 1 --remove 2", "only one class"),
        ("tiny.csv -o tiny.csv", "not the name of a model"),
        ("tiny.examples.parquet", "tiny.examples.parquet is also an input"),
    ],
)
def test_bad_input_is_refused_and_harms_no_file(cli, tiny, write_csv, snapshot, arguments, cause):
    write_csv("unknown.csv", [("9", "login")], ["id", "label"])
    write_csv("unlabelled.csv", [("1", "refund my money")], ["id", "text"])
    write_csv("clash.csv", [("1", "something else", "login")], ["id", "text", "label"])
    write_csv("blank.csv", [("something else", "")])
    before = snapshot()
    assert cause in cli("update", tiny, *arguments.split()).error
    assert snapshot() == before


def test_it_needs_the_examples(cli, tiny):
    os.remove("tiny.examples.parquet")
    assert "Cannot read the examples" in cli("update", tiny).error


def test_several_labels_a_row_go_through_every_command(cli, write_csv, tickets):
    rows = [
        (text, label + "|order" * ("order" in text)) for text, label in zip(*tickets, strict=True)
    ]
    trained = cli("train", write_csv("t.csv", rows[:300]), "--label-separator", "|")
    assert "in 9 classes" in trained.out
    assert "Micro-F1" in trained.out
    fresh = write_csv("fresh.csv", rows[300:])
    assert cli("evaluate", "model.kin", fresh, "--json").json["unknown_labels"] == []
    assert "of the assigned labels" in cli("evaluate", "model.kin", fresh).out
    assert "of labels" in cli("calibrate", "model.kin", fresh).out
    cli("update", "model.kin", write_csv("fix.csv", [("my card app", "billing|app")]))
    assert sorted(cli("explain", "model.kin", "my card app", "--json").json["guess"]) == [
        "app",
        "billing",
    ]
    assert "billing, app" in cli("explain", "model.kin", "my card app").out
