import pytest

from textkin.data.columns.choice import ColumnChoice
from textkin.data.columns.labelled import read_labelled
from textkin.errors import InputError

TEXTS = ["refund my money", "refund is late", "reset my password", "password expired"]
LABELS = ["billing", "billing", "login", "login"]


def test_one_row_of_corrections_is_read(saved):
    for content in ["text,label\nrefund is late,billing", "refund is late,billing\n"]:
        data = read_labelled([saved(content)])
        assert (data.texts, data.labels) == (["refund is late"], ["billing"])


def test_a_repeated_header_is_no_class(saved):
    data = read_labelled([saved("text,label\nrefund is late,billing\n" * 2)])
    assert data.labels == ["billing", None, "billing"]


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
