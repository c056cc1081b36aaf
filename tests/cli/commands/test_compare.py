import csv
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

METHODS = ("--method", "svm", "--method", "knn:n_neighbors=2..4,weights=uniform")
SELECTIONS = ("--select", "ig", "--select", "trl", "--terms", 20, "--terms", 200, "--folds", 3)


@pytest.fixture
def matrix(tmp_path):
    rows = [f"{row % 2} {row % 2 + 1}:2 {row + 3}:1\n" for row in range(20)]
    (tmp_path / "toy.svm").write_text("".join(rows))
    return "toy.svm"


@pytest.fixture
def folder(tmp_path):
    """Its test part swaps the labels, spells one otherwise, and has an unlabelled row."""
    (tmp_path / "corpus").mkdir()
    texts = [f"{word} {word}{n}x" for word in ("refund", "password") for n in range(10)]
    parts = {
        "train": {"text": ["", *texts], "label": ["billing"] * 11 + ["login"] * 10},
        "test": {"text": ["refund", "password", "zebra"], "label": ["Login", "billing", None]},
    }
    for name, columns in parts.items():
        pq.write_table(pa.table(columns), tmp_path / "corpus" / f"{name}.parquet")
    return "corpus"


def test_the_table_json_and_csv_hold_the_same_figures(cli, tickets_csv, matrix):
    command = ("compare", tickets_csv, matrix, *METHODS, *SELECTIONS)
    shown, found = cli(*command, "-o", "out.csv").out, cli(*command, "--json").json
    rows = list(csv.DictReader(Path("out.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert len(rows) == 16
    for row, result in zip(rows, found["results"], strict=True):
        assert float(row["macro_f1"]) == pytest.approx(sum(result["splits"]["macro_f1"]) / 3)
        assert f"{result['macro_f1']:.3f}" in shown
    assert {result["macro_f1"] for result in found["results"][8:]} == {1}
    assert found["success_rates"]["toy"] == {"ig": 0.5, "trl": 0.5}
    assert all(word in shown for word in ("Friedman", "Success rate", "Most chosen", "Holm"))


def test_a_corpus_folder_is_pooled_unless_its_split_is_asked_for(cli, folder):
    pooled = cli("compare", folder, "--method", "nb", "--json").json
    assert pooled["corpora"] == [{"name": "corpus", "rows": 22, "classes": 2, "skipped": 2}]
    assert pooled["results"][0]["accuracy"] > 0.8
    given = cli("compare", folder, "--method", "nb", "--given-split", "--json").json
    assert given["results"][0]["splits"]["accuracy"] == [0]


def test_piped_csv_stands_alone(cli, matrix):
    rows = list(
        csv.DictReader(cli("compare", matrix, "--method", "nb", "-o", "-").out.splitlines())
    )
    assert [(row["method"], row["macro_f1"]) for row in rows] == [("nb", "1.0")]


def test_files_of_one_name_are_told_apart(cli, matrix):
    Path("other").mkdir()
    Path("other", matrix).write_text(Path(matrix).read_text())
    found = cli("compare", matrix, f"other/{matrix}", "--json").json
    assert [corpus["name"] for corpus in found["corpora"]] == [matrix, f"other/{matrix}"]


def test_the_page_draws_its_charts_and_keeps_names_as_text(cli, tickets_csv, matrix, phone):
    odd = Path(matrix).rename("<img src=x>.svm")
    ran = cli("compare", tickets_csv, odd, *METHODS, *SELECTIONS, "--report", "page.html")
    assert ran.status == 0
    page = phone("page.html")
    titles = ["Overall", "Success rate", "tickets", "<img src=x>", "Robustness"]
    assert page.locator("h2").all_inner_texts() == [*titles, "How to read the tables"]
    assert page.locator(".chart polyline").count() == 2 * 2 * 2
    assert page.locator(".chart .box").count() == 2 * 8


def test_the_page_says_what_won_on_shared_axes_with_whole_names(cli, tickets_csv, phone):
    command = ("compare", tickets_csv, *METHODS, *SELECTIONS)
    ran, found = cli(*command, "--report", "page.html"), cli(*command, "--json").json
    page, best = phone("page.html"), max(found["results"], key=lambda one: one["macro_f1"])
    assert found["verdict"].startswith(f"{best['method']} / {best['select']} {best['terms']} has")
    assert page.locator(".verdict").inner_text() == ran.out.splitlines()[-1] == found["verdict"]
    for charts in (".plot", ".boxes .across"):
        first, second = (
            one.locator("text").all_text_contents() for one in page.locator(charts).all()
        )
        assert first == second
    assert f"{METHODS[3]} / trl 200" in page.locator(".boxes bdi").all_inner_texts()
    assert "lowers recall and F1, but not precision" in page.locator("#legend").inner_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--metric", "auc"), "Choose from: macro_f1"),
        (("--ngrams", "1-2"), "count matrix"),
        (("--select", "ig", "--terms", "20,10"), "one pass"),
        (("-o", "out.pdf"), "End its name in .csv"),
        (("--report", "toy.svm"), "also an input"),
        (("--report", "missing/page.html"), "folder does not exist"),
        (("-o", "-", "--json"), "Drop one"),
        (("--jobs", 0), "number of jobs"),
    ],
)
def test_bad_options_get_one_line_and_no_results(cli, matrix, arguments, message):
    ran = cli("compare", matrix, *arguments)
    assert message in ran.error
    assert not ran.out


def test_a_narrow_terminal_loses_lesser_columns_and_keeps_the_metric(cli, tickets_csv, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    shown = cli("compare", tickets_csv, "--metric", "macro_recall").out
    lines = shown.splitlines()
    assert "Macro-R" in lines[1]
    assert "Macro-P" not in lines[1]
    assert lines[8].split()[0] == "nb"  # No row is folded.
    assert "Left out to fit" in shown
