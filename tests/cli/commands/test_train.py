import os
from pathlib import Path

import pytest

import textkin


def test_the_summary_gives_the_figures_of_the_json(cli, tickets_csv, tickets):
    told = cli("train", tickets_csv, "--json").json
    ran = cli("train", tickets_csv, "--report", "page.html")
    assert (told["rows"], told["classes"], told["skipped"]) == (len(tickets[0]), 8, 0)
    assert told["files"] == {"model": "model.kin", "examples": "model.examples.parquet"}
    estimate = told["estimate"]
    for figure in (estimate["accuracy"], *estimate["macro_f1_interval"]):
        assert f"{figure:.1%}" in ran.out
    weakest = min(estimate["per_class"], key=lambda one: one["f1"])
    assert ran.out.split("Weakest classes")[1].splitlines()[1].startswith(weakest["label"])
    assert f"0.90 would answer {told['promises'][0]['coverage']:.1%}" in ran.out
    most = told["promises"][2]["highest_supported"]
    assert f"0.99 is not supported yet: the highest supported is {most:.2f}" in ran.out
    assert "model.examples.parquet: holds your texts" in ran.out
    assert "Text column: text" in ran.err
    assert weakest["label"] in Path("page.html").read_text("utf-8")


def test_the_model_is_that_of_the_library_at_any_thread_count(
    cli, tickets_csv, tickets, tickets_model
):
    for jobs in (1, 2):
        cli("train", tickets_csv, "-o", f"{jobs}.kin", "--jobs", jobs)
    assert Path("1.kin").read_bytes() == Path("2.kin").read_bytes()
    saved, direct = (model.predict(tickets[0]) for model in (textkin.load("1.kin"), tickets_model))
    assert saved.confidence.tolist() == direct.confidence.tolist()


def test_every_option_reaches_the_model(cli, tickets_csv):
    Path("stop.txt").write_text("parcel\nrefund\n")
    flags = "--method nwknn:n_neighbors=7 --select ssng+chi2 --terms 400,200 --ngrams 1-3 "
    flags += "--min-df 2 --stop-words stop.txt --drop-links --within-sentences --sublinear"
    assert cli("train", tickets_csv, *flags.split()).status == 0
    settings = textkin.load("model.kin").trained.settings
    assert settings[:3] == ("nwknn:n_neighbors=7", "ssng+chi2", "400,200")
    assert (settings.min_df, settings.sublinear, settings.text.longest) == (2, True, 3)
    assert settings.text.stop_words == ("parcel", "refund")
    assert settings.text.drop_links
    assert settings.text.within_sentences


def test_ids_groups_and_times_are_kept_with_the_examples(cli, write_csv, four_rows):
    rows = [(*row, f"k{n}", f"g{n % 2}", n) for n, row in enumerate(four_rows)]
    data = write_csv("t.csv", rows, ["text", "label", "key", "who", "day"])
    assert cli("train", data, "--id", "key", "--group", "4", "--time", "day").status == 0
    examples = textkin.load("model.kin").examples
    assert (examples.ids[1], examples.groups[1], examples.times[1]) == ("k1", "g1", 1)


def test_reading_options_overrule_what_would_be_detected(cli, four_rows):
    lines = [f"{label}~{text} café\n" for text, label in four_rows]
    flags = "--format csv --delimiter ~ --no-header --encoding cp850 --text 2 --label 1 --json"
    assert cli("train", "-", *flags.split(), stdin="".join(lines).encode("cp850")).json["rows"] == 4
    assert textkin.load("model.kin").examples.texts[0] == "refund my money café"


def test_rows_with_no_text_or_label_are_skipped_and_counted(cli, write_csv, four_rows):
    data = write_csv("t.csv", [*four_rows, *[(" ", "login")] * 5, ("a", ""), ("b", "NaN")])
    told = cli("train", data, "--json").json
    assert (told["rows"], told["classes"], told["skipped"]) == (4, 2, 7)
    assert "Skipped 7 rows" in cli("train", data).out


def test_labels_come_back_exactly_and_only_spellings_merge(cli, write_csv):
    labels = ["NA", "None", "007", "1.10", "1.1", "Billing / EU", "Billing"]
    rows = [(f"word{n} {more}", label) for n, label in enumerate(labels) for more in "ab"]
    ran = cli("train", write_csv("t.csv", [*rows, ("x", "billing"), ("y", "Billing ")]), "--json")
    assert sorted(ran.json["labels"]) == sorted(labels)
    assert "Merged the label 'billing', 'Billing ' into 'Billing'" in ran.err


def test_a_class_of_one_row_trains_and_is_said_to_be_unjudged(cli, write_csv, tickets):
    rows = [(text, "ab"[n % 2]) for n, text in enumerate(tickets[0][:20])]
    ran = cli("train", write_csv("t.csv", [*rows, ("volcano zebra", "rare")]))
    assert "cannot be evaluated: 'rare'" in ran.out


def test_two_rows_train_and_promise_nothing(cli, write_csv):
    data = write_csv("t.csv", [("猫", "a"), ("狗", "b")])
    ran = cli("train", data, "--report", "page.html")
    assert "accuracy is unknown" in ran.out
    assert "would answer" not in ran.out
    assert "Did not write page.html" in ran.err
    assert cli("train", data, "--json").json["estimate"] is None
    assert cli("explain", "model.kin", "我的猫", "--json").json["prediction"] == "a"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("one.csv", "'queue' has only one class"),
        ("two.csv", "--label category or --label topic"),
        ("counts.arff", "holds term counts, not texts"),
        ("absent.csv", "does not exist"),
        ("tiny.csv --text body", "no column 'body'"),
        ("tiny.csv --jobs 0", "number of jobs"),
        ("tiny.csv --stop-words french", "french"),
        ("absent.csv --method forest", "no method 'forest'"),
        ("absent.csv --ngrams 3-1", "out of range"),
    ],
)
def test_bad_input_is_refused_and_harms_no_file(
    cli, tiny, write_csv, four_rows, snapshot, arguments, cause
):
    write_csv("one.csv", four_rows[:2], ["text", "queue"])
    write_csv("two.csv", [(*row, row[1]) for row in four_rows], ["text", "category", "topic"])
    Path("counts.arff").write_text("@relation r\n@attribute a numeric\n@data\n{0 1}\n")
    before = snapshot()
    assert cause in cli("train", *arguments.split(), "-o", tiny).error
    assert snapshot() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("tiny.csv -o tiny.csv", "not the name of a model"),
        ("tiny.csv -o link", "not the name of a model"),
        ("tiny.csv --report ./tiny.csv", "also an input"),
        ("tiny.examples.parquet -o tiny.kin", "tiny.examples.parquet is also an input"),
        ("tiny.csv -o tiny.kin --report tiny.kin", "written twice"),
        ("tiny.csv -o absent/m.kin", "folder does not exist"),
        ("tiny.csv --report absent/page.html", "folder does not exist"),
        ("tiny.csv -o .", "it is a folder"),
        ("tiny.csv -o taken.kin", "taken.examples.parquet: it is a folder"),
        ("tiny.csv -o -", "cannot be piped"),
    ],
)
def test_a_bad_output_is_refused_before_training(
    cli, tiny, snapshot, monkeypatch, symlink, arguments, cause
):
    if arguments.endswith("link"):
        symlink("tiny.csv", "link")
    os.mkdir("taken.examples.parquet")
    before = snapshot()
    monkeypatch.setattr(textkin, "train", lambda *_, **__: pytest.fail("It trained."))
    assert cause in cli("train", *arguments.split()).error
    assert snapshot() == before


def test_a_model_may_be_thrown_away(cli, tiny):
    assert cli("train", "tiny.csv", "-o", os.devnull, "--json").json["files"] == {
        "model": os.devnull
    }


@pytest.mark.parametrize(
    ("name", "flags", "rows"),
    [
        ("banking77-train.csv", "", 10_003),
        ("github-issues-train.csv", "--text title --text body", 530),
        ("waimai_10k.csv", "", 11_987),
        ("agnews-test.csv", "--text 2 --text 3", 3_850),
        ("germeval2018-test.txt", "--label 2", 3_532),
    ],
)
def test_public_files_train_with_all_their_rows(cli, public_files, name, flags, rows):
    command = ["train", public_files / name, "--method", "nb", "--json"]
    if flags:
        assert flags in cli(*command).error
    assert cli(*command, *flags.split()).json["rows"] == rows


def test_training_again_sets_aside_the_corrections_that_it_would_lose(cli, tiny, write_csv):
    cli("update", tiny, write_csv("fix.csv", [("sue you", "legal"), ("refund is late", "billing")]))
    assert "held 1 correction " in cli("train", "tiny.csv", "-o", tiny).err
    assert "correction" not in cli("train", "tiny.csv", "-o", tiny).err
    assert cli("update", tiny, "tiny.corrections-1.jsonl", "--json").json["pinned"] == 1
    assert textkin.load(tiny).predict(["sue you"]).prediction == ["legal"]


def test_a_correction_that_settled_a_conflict_is_set_aside_too(cli, write_csv, four_rows):
    data = write_csv("t.csv", [*four_rows, ("refund is late", "login")])
    cli("train", data)
    cli("update", "model.kin", write_csv("fix.csv", [("refund is late", "billing")]))
    assert "corrections-1.jsonl" in cli("train", data).err


def test_a_failed_look_up_is_no_class_and_joined_labels_are_asked_about(cli, write_csv, four_rows):
    train = ["train", write_csv("t.csv", [*four_rows, ("a", "#N/A"), ("b", "billing;login")])]
    assert "--label-separator" in cli(*train).error
    ran = cli(*train, "--label-separator", "none")
    assert "in 3 classes. Skipped 1 row" in ran.out


def test_class_names_alone_make_a_model_that_promises_nothing(cli, tmp_path):
    (tmp_path / "classes.csv").write_text("name,description\nCardArrival,\nlogin,lost password\n")
    ran = cli("train", "--classes", "classes.csv")
    assert "Trained on 0 rows in 2 classes." in ran.out
    assert "promises nothing" in ran.out
    assert "Classes in classes.csv: CardArrival, login." in ran.err
    assert "model.examples.parquet" in ran.out
    assert "CardArrival" in cli("predict", "model.kin", "-", stdin="where is my card\n").out
    assert "--classes" in cli("train").error


@pytest.mark.parametrize(
    ("pool", "content", "size"),
    [
        ("rows.csv", None, 2),
        ("more.txt", "sheep goat\nrice cheese\nrice cheese\ncat dog\n", 2),
        ("more.csv", "id,body\n1,sheep goat\n", 1),
        ("more.csv", "body,kind\nsheep goat,\nrice cheese,food\n", 1),
    ],
)
def test_the_pool_is_the_unlabelled_rows(cli, tmp_path, make_tiny, pool, content, size):
    encoder = make_tiny(tmp_path / "encoder").folder
    rows = "body,kind\ncat dog,Pets\nbread soup,food\nsheep goat,\nrice cheese,\n"
    (tmp_path / "rows.csv").write_text(rows)
    (tmp_path / "classes.txt").write_text("pets\nfood\n")
    (tmp_path / pool).write_text(content or rows)
    arguments = ["train", "rows.csv", "--label", "kind", "--classes", "classes.txt", "--pool", pool]
    assert "needs a sentence encoder" in cli(*arguments).error
    result = cli(*arguments, "--encoder", encoder, "--distill", "--json").json
    assert (result["rows"], result["encoder"], sorted(result["labels"])) == (
        2,
        None,
        ["food", "pets"],
    )
    assert f"for {size} unlabelled text" in result["notes"][0]
    assert "pets" in cli("predict", "model.kin", "-", stdin="the goat\n").out


def test_a_pattern_is_expanded_where_the_shell_does_not(cli, tmp_path):
    for label in ("fees", "parcels"):
        rows = "".join(f"my {label} number {n},{label}\n" for n in range(5))
        (tmp_path / f"part-{label}.csv").write_text(f"text,label\n{rows}")
    assert cli("train", tmp_path / "part-*.csv", "-o", tmp_path / "m.kin").status == 0
    assert textkin.load(tmp_path / "m.kin").classes == ["fees", "parcels"]
    assert "No file matches" in cli("train", tmp_path / "none-*.csv").error
