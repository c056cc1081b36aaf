import openpyxl
import pytest

from textkin.data.writers.output import write_rows
from textkin.errors import InputError

RISKY = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", " =1", "'=1", "<r><t>x</t></r>", "{=1}"]


def test_a_workbook_holds_no_formula_link_or_markup(tmp_path):
    texts = [*RISKY, "https://example.com"]
    write_rows(tmp_path / "out.xlsx", {"text": texts})
    column = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"][1:]
    assert [(c.value, c.data_type, c.hyperlink) for c in column] == [(t, "s", None) for t in texts]


def test_a_text_too_long_for_a_workbook_is_refused_not_cut(tmp_path):
    with pytest.raises(InputError, match="32,767"):
        write_rows(tmp_path / "out.xlsx", {"text": ["x" * 40_000]})
    assert not list(tmp_path.iterdir())
