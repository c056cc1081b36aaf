import csv
import io

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from textkin.data.cells import json_of
from textkin.data.writers.columns import format_column
from textkin.kernels.packed import LF, Packed, byte_set, join_rows

seeded = settings(derandomize=True, deadline=None)
texts = st.lists(st.sampled_from([*'a,"\r\n 猫😀', "x" * 31, "y" * 62]), max_size=6).map("".join)


def as_json(cells):
    return list(map(json_of, cells))


@seeded
@given(st.lists(st.text("a\0猫😀\n", max_size=4)))
def test_strings_come_back_as_they_were_packed(cells):
    packed = Packed.of(cells)
    assert packed.strings() == packed.compact().strings() == cells
    shouted = packed.edited(byte_set("a"), lambda found: [cell.upper() for cell in found])
    assert shouted.strings() == [cell.upper() if cell[:1] == "a" else cell for cell in cells]


@seeded
@given(st.integers(1, 3).flatmap(lambda n: st.lists(st.tuples(*[texts] * n), min_size=1)))
def test_rows_are_quoted_as_the_csv_module_does(rows):
    expected = []
    for row in rows:
        csv.writer(line := io.StringIO()).writerow(row)
        expected.append(line.getvalue()[:-2] + "\n")
    columns = list(map(Packed.of, zip(*rows, strict=True)))
    joined = join_rows(columns, ord(","), LF, ',"\r\n')
    assert joined.tobytes().decode() == "".join(expected)


def test_probabilities_are_written_as_python_writes_them():
    millionths = np.r_[0:3000, 3000:1_000_000:37, 0:1_000_001:100] / 1e6
    values = np.r_[millionths, -0.0, -0.5, 1.5, 1 / 3, 1e300, np.nan, np.inf]
    assert format_column(values, as_json).strings() == as_json(values.tolist())


labels = st.sampled_from(["a", "1", None, 1, 1.0, True, 0, 0.0, -0.0, False])


@seeded
@given(st.lists(labels) | st.lists(st.none() | st.lists(labels, max_size=2) | st.just({"a": 1})))
def test_equal_values_of_different_types_keep_their_spelling(cells):
    assert format_column(cells, as_json).strings() == as_json(cells)
