import pytest

from textkin.data.columns.choice import ColumnChoice, find_text_columns
from textkin.data.columns.labelled import read_labelled
from textkin.data.readers.tables import open_table
from textkin.errors import InputError

TEXTS = ["refund my money", "refund is late", "reset my password", "password expired"]
LABELS = ["billing", "billing", "login", "login"]


@pytest.mark.parametrize(
    "columns",
    [
        {"Text ": TEXTS, "LABEL": LABELS},
        {
            "Ticket ID": [1, 2, 3, 4],
            "Description": TEXTS,
            "Priority": list("abab"),
            "Queue": LABELS,
        },
        {"v1": LABELS, "v2": TEXTS, "v3": ["", "", "", "stray words here"], "v4": [""] * 4},
        {"id": [1, 2, 3, 4], "text": TEXTS, "label": LABELS, "suggested": LABELS[::-1]},
    ],
)
def test_plain_columns_are_found_and_the_choice_is_reported(table, columns):
    data = read_labelled([table(**columns)])
    assert (data.texts, data.labels) == (TEXTS, LABELS)
    assert any(data.label_column in note for note in data.notes)


def test_the_label_is_found_in_a_file_sorted_by_it(table):
    texts = [f"some words about case {n}" for n in range(6_000)]
    path = table(a=texts, b=["x"] * 5_000 + ["y"] * 1_000, c=["same"] * 6_000)
    assert read_labelled([path]).label_column == "b"


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"subject": TEXTS, "body": TEXTS, "label": LABELS}, "--text subject --text body"),
        ({"question": TEXTS, "reply": [f"we fixed it, {t}" for t in TEXTS]}, "question, reply"),
        ({"a": TEXTS, "b": TEXTS[::-1], "c": LABELS}, "--text a --text b"),
        (
            {"text": TEXTS, "team": LABELS, "urgency": list("abab")},
            "--label team or --label urgency",
        ),
        ({"label": LABELS, "amount": [1.5, 2.5, 3.5, 4.5]}, "looks like the text"),
        ({"text": TEXTS, "amount": [1.5, 2.5, 3.5, 4.5]}, "looks like the label"),
        ({"text": [], "label": []}, "no rows"),
    ],
)
def test_unclear_columns_get_a_message(table, columns, message):
    with pytest.raises(InputError, match=message):
        read_labelled([table(**columns)])


def test_columns_by_name_or_position_are_joined_in_order(table):
    path = table(title=["t1", ""], body=["b1", "b2"], label=["x", "y"])
    assert read_labelled([path], ColumnChoice(("2", "Title"), "3")).texts == ["b1\nt1", "b2"]
    with pytest.raises(InputError, match=r"no column 'txt' \(found: title, body, label\)"):
        read_labelled([path], ColumnChoice(("txt",)))


def test_the_columns_of_training_are_preferred(table):
    path = table(Title=TEXTS, Body=TEXTS, team=LABELS, urgency=list("abab"))
    assert find_text_columns(open_table(path), ColumnChoice(), ["title", "body"]) == [
        "Title",
        "Body",
    ]
    assert read_labelled([path], text_hint=["body"], label_hint="team").labels == LABELS
