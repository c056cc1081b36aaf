import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textkin.study.charts import Axis, box_plot, line_chart


def dots(chart):
    return [(float(x), float(y)) for x, y in re.findall(r'cx="(.*?)%" cy="(.*?)%"', chart)]


def test_a_log_axis_spaces_equal_ratios_equally():
    points = [(10, 0.1), (100, 0.2), (1000, 0.4)]
    (x0, y0), (x1, y1), (x2, y2) = dots(line_chart({"a": points}, Axis("x", log=True), Axis("y")))
    assert x1 - x0 == pytest.approx(x2 - x1, abs=0.2)
    assert 2 * (y0 - y1) == pytest.approx(y1 - y2, abs=0.3)
    assert x0 < x1
    assert y0 > y1


@given(st.lists(st.tuples(st.integers(1, 10**6), st.floats(-1e3, 1e3)), max_size=8), st.booleans())
def test_every_point_falls_inside_the_chart(points, log):
    placed = dots(line_chart({"a": points}, Axis("x", log=log), Axis("y")))
    assert len(placed) == len(points)
    assert all(0 <= x <= 100 and 0 <= y <= 100 for x, y in placed)


def test_undefined_values_are_left_out():
    assert len(dots(line_chart({"a": [(1, math.nan), (2, 1)]}, Axis("x"), Axis("y")))) == 1
    assert box_plot({"a": [math.nan], "b": [1, math.nan]}, Axis("x")).count("<rect") == 1


def test_a_box_spans_the_middle_half():
    chart = box_plot({"a": [0, 1, 2, 3, 8]}, Axis("x"))
    least, greatest = map(float, re.search(r'"whisker" x1="(.*?)%" x2="(.*?)%"', chart).groups())
    left, width = map(float, re.search(r'<rect x="(.*?)%" width="(.*?)%"', chart).groups())
    eighth = (greatest - least) / 8
    assert (left - least, width) == pytest.approx((eighth, 2 * eighth), abs=0.2)
