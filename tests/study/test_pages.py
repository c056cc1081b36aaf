import re

import pytest

from textkin.errors import TextkinError
from textkin.study.charts import Axis, box_plot, line_chart
from textkin.study.pages import write_page

MARKUP = '<script>alert(1)</script>"><img src=x>'


def test_names_stay_text(tmp_path):
    write_page("base.html", tmp_path / "page.html", title=MARKUP + "\u202e\ud800")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    lines = line_chart({MARKUP: [(0, 0)], "b": [(1, 1)]}, Axis(MARKUP), Axis(MARKUP))
    for html in (page, lines, box_plot({MARKUP: [1, 2]}, Axis(MARKUP))):
        assert "&lt;script&gt;" in html
        assert not re.search("<script|<img|\u202e", html)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(TextkinError, match="folder does not exist"):
        write_page("base.html", tmp_path / "no" / "page.html", title="A page")
