import zipfile
from datetime import date

import openpyxl
import pandas as pd
import pytest

from textkin.data import limits
from textkin.data.readers.tables import open_table
from textkin.errors import InputError

ROWS = [["text", "label"], ["refund is late", "billing"], ["password expired", "login"]]
FRAME = pd.DataFrame(ROWS[1:], columns=ROWS[0])


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_is_read_past_its_cover_and_title(tmp_path, rows_of):
    data = [["Tickets"], [], ["id", "text", "day"], [7, "007", date(2024, 3, 1)], [], [8, "b", 1.5]]
    path = workbook(tmp_path / "data.xlsx", Cover=[["Monthly export"]], Data=data)
    assert rows_of(path) == [["id", "text", "day"], ["7", "007", "2024-03-01"], ["8", "b", "1.5"]]


def test_two_sheets_of_data_need_a_choice(tmp_path, rows_of):
    path = workbook(tmp_path / "data.xlsx", March=ROWS, April=ROWS[:2])
    with pytest.raises(InputError, match=r"March, April.*--sheet"):
        rows_of(path)
    with pytest.raises(InputError, match="no sheet 'May'"):
        rows_of(path, sheet="May")
    assert rows_of(path, sheet="april") == rows_of(path, sheet="2") == ROWS[:2]


def test_a_label_merged_down_a_column_holds_for_each_row(tmp_path, rows_of):
    book = openpyxl.load_workbook(workbook(tmp_path / "data.xlsx", Data=ROWS))
    book["Data"].merge_cells("B2:B3")
    book.save(tmp_path / "data.xlsx")
    assert rows_of(tmp_path / "data.xlsx")[2] == ["password expired", "billing"]


def test_ods(tmp_path, rows_of):
    FRAME.to_excel(tmp_path / "data.ods", index=False)
    assert rows_of(tmp_path / "data.ods") == ROWS


def test_a_cell_in_the_far_corner_is_refused_without_a_crash(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "text", "stray"
    book.save(tmp_path / "data.xlsx")
    with pytest.raises(InputError, match="stray cells"):
        open_table(tmp_path / "data.xlsx")


def test_a_workbook_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "data.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 20_000)
    with pytest.raises(InputError, match="unpacks to over"):
        open_table(tmp_path / "data.xlsx")
