import pytest

from textkin.data.columns.choice import ColumnChoice
from textkin.data.columns.labelled import read_labelled
from textkin.errors import InputError

TEXTS = ["refund my money", "refund is late", "reset my password", "password expired"]
LABELS = ["billing", "billing", "login", "login"]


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
        ("data.csv", ["a| b|a", "a", "#N/A"], "|"),
    ],
)
def test_several_labels_for_a_row(table, name, cells, separator):
    path = table(name, text=TEXTS[:3], label=cells)
    data = read_labelled([path], ColumnChoice(label_separator=separator))
    assert data.labels == [["a", "b"], ["a"], None]


def test_a_text_column_is_refused_as_the_label(table):
    texts = [f"words about case number {n}" for n in range(40)]
    with pytest.raises(InputError, match="looks like text or ids"):
        read_labelled([table(text=texts, body=texts)], ColumnChoice(label="body"))
    with pytest.raises(InputError, match="looks like text or ids"):
        read_labelled([table(text=TEXTS, label=LABELS)], ColumnChoice(("label",), "text"))


def test_too_many_classes_are_refused(table):
    with pytest.raises(InputError, match="5,000 classes"):
        read_labelled([table(text=["a"] * 10_002, label=list(range(5_001)) * 2)])
