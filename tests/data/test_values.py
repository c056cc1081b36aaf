from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from textkin.data.values import as_column, as_labels, as_texts
from textkin.errors import InputError

CONTAINERS = [
    list,
    tuple,
    iter,
    lambda rows: np.array(rows, object),
    lambda rows: np.array(rows, object)[:, None],
    pd.Series,
    lambda rows: pd.Series(rows, dtype="string"),
    pd.Categorical,
    lambda rows: pd.DataFrame({"a": rows}),
    pl.Series,
    lambda rows: pl.DataFrame({"a": rows}),
    pa.array,
    lambda rows: pa.chunked_array([rows]),
    lambda rows: pa.table({"a": rows}),
]


@pytest.mark.parametrize("container", CONTAINERS)
def test_any_column_becomes_a_plain_list(container):
    assert as_texts(container(["a", None, "NA"])) == ["a", "", "NA"]
    assert as_labels(container(["a", None, "", "NA "])) == ["a", None, None, "NA "]


@pytest.mark.parametrize(
    "texts",
    ["one text", pd.DataFrame({"a": ["x"], "b": ["y"]}), {"a": "x"}, {"x"}, [["x"]], [b"x"], None],
)
def test_what_is_not_a_column_of_texts_is_refused(texts):
    with pytest.raises(InputError, match="texts must be"):
        as_texts(texts)


def test_labels_become_python_scalars():
    labels = as_labels([np.int64(0), np.str_("a"), np.False_, np.float32(1.5), np.nan, pd.NA])
    assert labels == [0, "a", False, 1.5, None, None]
    assert list(map(type, labels[:4])) == [int, str, bool, float]


def test_rows_of_labels_become_lists():
    rows = [("a",), {"b", "a"}, np.array([1, 2]), [], None]
    assert as_labels(rows) == [["a"], ["a", "b"], [1, 2], [], None]


def test_times_stay_times():
    times = np.array(["2024-01-01", "NaT"], "datetime64[ns]")
    assert as_column(times, "times") == [datetime(2024, 1, 1), None]
