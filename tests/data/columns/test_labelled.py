import pytest

from textkin.data.columns.choice import ColumnChoice, find_text_columns
from textkin.data.columns.labelled import read_labelled
from textkin.data.readers.tables import open_table
from textkin.data.writers.output import write_rows
from textkin.errors import InputError

TEXTS = ["refund my money", "refund is late", "reset my password", "password expired"]
LABELS = ["billing", "billing", "login", "login"]


@pytest.fixture
def table(tmp_path):
    def save(name="data.csv", **columns):
        write_rows(tmp_path / name, columns)
        return tmp_path / name

    return save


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


def test_labels_come_back_exactly_and_gaps_are_unlabelled(table):
    labels = ["NA", "None", "007", "1.10", "1.1", "Billing / EU", "[urgent]"]
    data = read_labelled([table(text=[""] + ["words"] * 9, label=[*labels, "", " ", "nan"])])
    assert data.labels == [*labels, None, None, None]


def test_spellings_merge_under_the_commonest_or_the_known_one(table):
    path = table(text=TEXTS, label=["billing", "Billing", "Billing ", "Billing"])
    data = read_labelled([path])
    assert data.labels == ["Billing"] * 4
    assert any("Merged" in note for note in data.notes)
    assert read_labelled([path], known_labels=["BILLING"]).labels == ["BILLING"] * 4
    apart = read_labelled([path], known_labels=["Billing", "billing"])
    assert apart.labels == ["billing", "Billing", "Billing", "Billing"]


def test_text_matches_classes_that_came_from_python(table):
    path = table(text=TEXTS, label=["1", "0", "1.0", "01"])
    assert read_labelled([path], known_labels=[0, 1]).labels == [1, 0, 1, "01"]
    path = table(text=TEXTS[:2], label=["TRUE", "false"])
    assert read_labelled([path], known_labels=[False, True]).labels == [True, False]


@pytest.mark.parametrize(
    ("name", "cells", "separator"),
    [
        ("data.parquet", [["a", "b"], ["a"], None], None),
        ("data.jsonl", [["a", "b"], "a", None], None),
        ("data.csv", [["a", "b"], ["a"], None], None),
        ("data.csv", ["['a', 'b']", "['a']", ""], None),
        ("data.csv", ["a| b|a", "a", ""], "|"),
    ],
)
def test_several_labels_for_a_row(table, name, cells, separator):
    path = table(name, text=TEXTS[:3], label=cells)
    data = read_labelled([path], ColumnChoice(label_separator=separator))
    assert data.labels == [["a", "b"], ["a"], None]


def test_one_row_of_corrections_is_read(saved):
    for content in ["text,label\nrefund is late,billing", "refund is late,billing\n"]:
        data = read_labelled([saved(content)])
        assert (data.texts, data.labels) == (["refund is late"], ["billing"])


def test_a_repeated_header_is_no_class(saved):
    data = read_labelled([saved("text,label\nrefund is late,billing\n" * 2)])
    assert data.labels == ["billing", None, "billing"]


def test_a_text_column_is_refused_as_the_label(table):
    texts = [f"words about case number {n}" for n in range(40)]
    with pytest.raises(InputError, match="looks like text or ids"):
        read_labelled([table(text=texts, body=texts)], ColumnChoice(label="body"))
    with pytest.raises(InputError, match="looks like text or ids"):
        read_labelled([table(text=TEXTS, label=LABELS)], ColumnChoice(("label",), "text"))


def test_too_many_classes_are_refused(table):
    with pytest.raises(InputError, match="5,000 classes"):
        read_labelled([table(text=["a"] * 10_002, label=list(range(5_001)) * 2)])


def test_ids_are_used_only_when_named_so_and_only_where_unique(table):
    def ids(choice=None, **column):
        path = table(text=TEXTS, label=LABELS, **column)
        return read_labelled([path], ColumnChoice(id=choice)).ids

    assert ids(ticket_id=["007", "8", "9", "10"]) == ["007", "8", "9", "10"]
    assert ids(customer_id=[1, 2, 3, 4]) is None
    assert ids(id=[1, 1, 2, 3]) == ["", "", "2", "3"]
    assert ids(id=["1", "2", "", ""]) == ["1", "2", "", ""]
    with pytest.raises(InputError, match="'1' is repeated"):
        ids("id", id=[1, 1, 2, 3])


def test_several_files_are_joined_with_their_groups_and_times(table):
    first = table("a.csv", text=TEXTS[:2], label=["billing", ""], who=["x", "y"], at=["2", ""])
    second = table("b.jsonl", at=[1], who=["x"], Label=["Billing "], Text=TEXTS[2:3])
    data = read_labelled([first, second], ColumnChoice(group="who", time="at"))
    assert (data.texts, data.labels) == (TEXTS[:3], ["billing", None, "billing"])
    assert (data.groups, data.times[::2]) == (["x", "y", "x"], [2, 1])


def test_a_labelled_row_needs_a_time(table):
    with pytest.raises(InputError, match="empty in row 2"):
        read_labelled(
            [table(text=TEXTS[:2], label=LABELS[:2], at=["1", ""])], ColumnChoice(time="at")
        )
