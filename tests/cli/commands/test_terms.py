from pathlib import Path

import pytest

from textkin.terms.scores import SCORES

ROWS = """text,label
refund my money,billing
refund is late,billing
reset my password,login
the password expired,login
"""
ARFF = """@relation toy
@attribute both numeric
@attribute wine numeric
@attribute class {drink,other}
@data
1,3,drink
1,0,other
"""


def best(found):
    return {each["label"]: [term["term"] for term in each["terms"]] for each in found["classes"]}


def test_a_term_comes_with_its_score_and_counts(cli):
    found = cli("terms", "-", "--top", 1, "--json", stdin=ROWS).json
    assert best(found) == {"billing": ["refund"], "login": ["password"]}
    (term,) = found["classes"][0]["terms"]
    assert (term["score"], term["inside"], term["outside"]) == (4, 2, 0)


@pytest.mark.parametrize("score", SCORES)
def test_every_score_lists_only_terms_that_lean_to_the_class(cli, score):
    found = best(cli("terms", "-", "--score", score, "--json", stdin=ROWS).json)
    assert set(found["billing"]) == {"refund", "money", "is", "late"}


def test_text_options_decide_what_a_term_is(cli):
    options = ("--ngrams", 2, "--min-df", 1, "--stop-words", "english", "--json")
    found = best(cli("terms", "-", *options, stdin=ROWS).json)
    assert set(found["login"]) == {"reset password", "password expired"}
    assert best(cli("terms", "-", "--min-df", 2, "--json", stdin=ROWS).json)["login"] == [
        "password"
    ]


def test_a_matrix_names_or_numbers_its_columns(cli):
    Path("toy.arff").write_text(ARFF)
    Path("toy.svm").write_text("1 1:1 2:3\n2 1:1\n")
    assert best(cli("terms", "toy.arff", "--json").json) == {"drink": ["wine"], "other": []}
    assert best(cli("terms", "toy.svm", "--json").json) == {"1": ["#2"], "2": []}
    assert "No term is commoner" in cli("terms", "toy.svm").out


def test_a_row_counts_for_each_of_its_labels(cli):
    rows = "text,label\nred wine,drink;red\nred car,red\nwhite wine,drink\nwhite car,other\n"
    found = cli("terms", "-", "--label-separator", ";", "--top", 1, "--json", stdin=rows).json
    assert (best(found)["drink"], best(found)["red"]) == (["wine"], ["red"])


def test_a_label_cannot_drive_the_terminal(cli):
    shown = cli("terms", "-", stdin=ROWS.replace("login", "log\x1b[2Jin")).out
    assert "log\\x1b[2Jin (2 rows)" in shown


@pytest.mark.parametrize(
    ("arguments", "rows", "message"),
    [
        (("--score", "ssng+chi2"), ROWS, "one score"),
        (("--score", "tfidf"), ROWS, "Choose from"),
        (("--label", "label"), ROWS.replace("login", "billing"), "only one class"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, rows, message):
    assert message in cli("terms", "-", *arguments, stdin=rows).error
