import numpy as np
import pytest
from scipy.sparse import csr_matrix

from textkin.data.columns.choice import ColumnChoice
from textkin.data.columns.labelled import read_labelled
from textkin.data.values import as_labels
from textkin.errors import InputError

TEXTS = ["refund my money", "refund is late", "reset my password", "password expired"]
TAGS = [["a", "b"], ["a"], [], None]


def labels(path, **choice):
    return read_labelled([path], ColumnChoice(**choice)).labels


@pytest.mark.parametrize("name", ["data.csv", "data.xlsx", "data.jsonl", "data.parquet"])
@pytest.mark.parametrize(("yes", "no"), [(1, 0), (True, False), ("TRUE", "FALSE"), (1.0, 0.0)])
def test_a_column_for_each_label(table, name, yes, no):
    path = table(name, text=TEXTS, a=[yes, yes, no, None], b=[yes, no, no, None])
    assert labels(path) == labels(path, label=("a", "b")) == TAGS
    assert labels(path, empty_label="skip") == [*TAGS[:2], None, None]


def test_a_model_remembers_its_label_columns(table):
    path = table(text=TEXTS, a=[1, 1, 0, None], b=[1, 0, 0, None], read=[1, 0, 1, 0])
    first = read_labelled([path], ColumnChoice(label=("a", "b")))
    assert read_labelled([path], label_hint=first.label_column).labels == TAGS


def test_marks_without_zeros_and_other_values_are_not_guessed_at(table):
    with pytest.raises(InputError, match="--empty-label"):
        labels(table(text=TEXTS, a=["x", "x", "", ""], b=["x", "", "x", ""]))
    with pytest.raises(InputError, match=r"row 3.*'maybe'"):
        labels(table(text=TEXTS, a=[1, 1, 0, 0], b=[1, 0, "maybe", 0]), label=("a", "b"))


def test_a_table_of_zeros_and_ones_from_python():
    import pandas as pd
    import polars as pl
    import pyarrow as pa

    columns = {"a": [1, 1, 0, None], "b": [1, 0, 0, None]}
    for frame in (pd.DataFrame(columns), pl.DataFrame(columns), pa.table(columns)):
        assert as_labels(frame) == TAGS
    assert as_labels(pd.DataFrame(columns).astype("boolean")) == TAGS
    rows = [[1, 1], [1, 0], [0, 0]]
    for matrix in (rows, np.array(rows), np.array(rows, bool), csr_matrix(rows)):
        assert as_labels(matrix) == [[0, 1], [0], []]
    with pytest.raises(InputError, match="0 and 1"):
        as_labels(pd.DataFrame({"text": TEXTS, "label": TEXTS}))


def test_columns_of_one_name_are_read_together(saved):
    path = saved("Summary,Labels,Labels,Comment,Comment\nrefund it,a,b,one,two\nreset it,c,,,\n")
    data = read_labelled([path], ColumnChoice(("Summary", "Comment"), "Labels"))
    assert (data.texts, data.labels) == (["refund it\none\ntwo", "reset it"], [["a", "b"], ["c"]])
    assert (data.text_columns, data.label_column) == (["Summary", "Comment"], "Labels")
    assert labels(path, text=("1",), label="2") == ["a", "c"]


@pytest.mark.parametrize("mark", ["#", ";", ", ", "|"])
@pytest.mark.parametrize("cells", [["a", "b", "a+b", "b"], ["a", "b", "a+late", "b+late"]])
def test_joined_labels_are_split_or_kept_whole_only_when_told(table, cells, mark):
    whole = [cell.replace("+", mark) for cell in cells]
    path = table(text=TEXTS, label=whole)
    with pytest.raises(InputError, match=r"--label-separator .*--label-separator none"):
        labels(path)
    assert labels(path, label_separator=mark.strip()) == [cell.split("+") for cell in cells]
    assert labels(path, label_separator="none") == whole
    assert read_labelled([path], known_labels=whole).labels == whole


def test_a_mark_inside_a_label_is_no_separator(table):
    cells = ["C", "C#", "Toys, games", "Toys"]
    assert labels(table(text=TEXTS, label=cells)) == cells


@pytest.mark.parametrize("name", ["data.jsonl", "data.csv"])
def test_an_empty_list_is_no_tag(table, name):
    path = table(name, text=TEXTS, label=TAGS)
    assert labels(path) == TAGS
    assert labels(path, empty_label="skip") == [*TAGS[:2], None, None]
    assert labels(path, empty_label="no-tag") == [*TAGS[:2], [], []]


def test_empty_cells_beside_a_separator_need_the_flag(table):
    path, choice = table(text=TEXTS[:3], label=["a;b", "a", ""]), ColumnChoice(label_separator=";")
    with pytest.raises(InputError, match="--empty-label"):
        read_labelled([path], choice)
    assert read_labelled([path], choice, empty_hint="no-tag").labels == TAGS[:3]


def test_a_partly_filled_sheet_needs_no_flags(table):
    suggestions = {"label_1": list("abab"), "probability_1": [0.5] * 4}
    picked = ["random", "chosen", "chosen", "random"]
    path = table(
        body=TEXTS, queue=[""] * 4, **suggestions, picked=picked, label=["a;b", "a", "[]", ""]
    )
    hints = {"label_hint": "queue", "empty_hint": "no-tag"}
    data = read_labelled([path], ColumnChoice(label_separator=";"), **hints)
    assert (data.texts, data.labels, data.picked) == (TEXTS, TAGS, picked)
    both = read_labelled(
        [table("more.csv", body=TEXTS[:1], label=["a"]), path], ColumnChoice(label_separator=";")
    )
    assert both.picked == ["", *picked]


@pytest.mark.parametrize("name", ["data.xlsx", "data.csv"])
def test_a_total_is_not_a_class(table, name):
    assert labels(table(name, text=[*TEXTS, "Total"], label=[*"aabb", 4])) == [*"aabb"]
    assert labels(table(name, text=[*TEXTS, "sum"], label=[1, 1, 2, 2, 2])) == [*"11222"]
    columns = {"a": [1, 1, 0, None, 2], "b": [1, 0, 0, None, 1]}
    assert labels(table(name, text=[*TEXTS, "Total"], **columns)) == TAGS


def test_numbers_that_read_alike_are_one_class(table):
    data = read_labelled(
        [table(text=["words"] * 6, label=["1", "1.0", "2", "2\u200b", "1.10", "1.1"])]
    )
    assert data.labels == ["1", "1", "2", "2", "1.10", "1.1"]
    assert sum("Merged" in note for note in data.notes) == 2


def test_ids_that_became_floats_are_whole_again(table):
    def ids(*cells):
        return read_labelled([table(id=cells, text=TEXTS[:2], label=["a", "b"])]).ids

    assert (ids("12.0", "13.0"), ids("1.0", "1.1")) == (["12", "13"], ["1.0", "1.1"])


@pytest.mark.parametrize("between", [", ", ","])
def test_fasttext_labels_lose_their_commas(saved, between):
    path = saved(f"__label__a{between}__label__b refund it\n__label__a, reset it\n", "data.txt")
    data = read_labelled([path])
    assert (data.texts, data.labels) == (["refund it", "reset it"], TAGS[:2])


def test_a_markdown_fence_is_not_a_row(saved):
    data = read_labelled([saved("```csv\ntext,label\nrefund it,a\nreset it,b\n```\n")])
    assert data.texts == ["refund it", "reset it"]
