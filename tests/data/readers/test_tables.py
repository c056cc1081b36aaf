import json
import zipfile
from datetime import date

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from textkin.data import limits
from textkin.data.readers.tables import open_table
from textkin.errors import InputError

ROWS = [["text", "label"], ["refund is late", "billing"], ["password expired", "login"]]
FRAME = pd.DataFrame(ROWS[1:], columns=ROWS[0])
RECORDS = FRAME.to_dict("records")


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        json.dumps({"count": 2, "tickets": RECORDS}),
        json.dumps(FRAME.to_dict("list")),
        FRAME.to_json(),
        FRAME.to_json(orient="split"),
        FRAME.to_json(orient="records", lines=True),
        "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    ],
)
@pytest.mark.parametrize("name", ["data.json", "data"])
def test_json_in_its_usual_shapes(saved, rows_of, content, name):
    assert rows_of(saved(content, name)) == ROWS


def test_nested_fields_are_columns_and_numbers_keep_their_digits(saved, rows_of):
    path = saved('{"fields": {"summary": "late"}, "label": 1.10}\n', "data.jsonl")
    assert rows_of(path) == [["fields.summary", "label"], ["late", "1.10"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a"}\n\n{"text": "b\n', "line 3: not valid JSON"),
        ('{"text": "a"}\n{"text": "b"} {"text": "c"}\n', "line 2: several records"),
        ('{"a":' * 100 + "1" + "}" * 100, "nested"),
        ("[" * 100_000, "nested"),
    ],
    ids=["cut", "two on a line", "deep objects", "deep lists"],
)
def test_bad_json_is_refused(saved, rows_of, content, message):
    with pytest.raises(InputError, match=message):
        rows_of(saved(content, "data.jsonl"))


def test_fasttext_marks_are_labels_only_outside_a_table(saved, rows_of):
    marked = "__label__billing refund, late\n__label__a __label__b both\nlast __label__c\n"
    expected = [["refund, late", "billing"], ["both", '["a", "b"]'], ["last", "c"]]
    assert rows_of(saved(marked, "train.txt"))[1:] == expected
    assert rows_of(saved("text,label\n__label__x hi,a\n"))[1] == ["__label__x hi", "a"]


def test_parquet_is_known_by_its_content(tmp_path, rows_of, piped):
    FRAME.to_parquet(tmp_path / "data")
    assert rows_of(tmp_path / "data") == ROWS
    assert rows_of(piped((tmp_path / "data").read_bytes())) == ROWS


def test_parquet_batches_are_bounded_when_a_long_text_repeats(tmp_path):
    pq.write_table(pa.table({"text": ["x" * 100_000] * 200}), tmp_path / "data.parquet")
    assert max(map(len, open_table(tmp_path / "data.parquet").batches())) < 100


@pytest.mark.parametrize("name", ["data.parquet", "data.xlsx"])
def test_a_cut_file_is_called_damaged(tmp_path, name):
    path = tmp_path / name
    (FRAME.to_excel if name.endswith("xlsx") else FRAME.to_parquet)(path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        open_table(path)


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


def test_a_folder_has_one_subfolder_for_each_class(tmp_path, saved, rows_of):
    saved(
        "Die Rechnung für März ist zu hoch, bitte prüfen Sie das".encode("cp1252"),
        "billing/2024/a.txt",
    )
    saved("reset\nit", "login/b")
    saved(b"\x00\x01", "login/.DS_Store")
    saved(b"%PDF-1.4", "login/scan.pdf")
    (tmp_path / "login" / "loop").symlink_to(tmp_path)
    assert rows_of(tmp_path) == [
        ["id", "text", "label"],
        [
            "billing/2024/a.txt",
            "Die Rechnung für März ist zu hoch, bitte prüfen Sie das",
            "billing",
        ],
        ["login/b", "reset\nit", "login"],
        ["login/scan.pdf", "", "login"],
    ]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["train/pos/1.txt", "test/neg/1.txt"], "not classes"),
        (["part-1.csv", "part-2.csv"], "holds tables"),
        (["a/1.pdf", "b/2.pdf"], "plain text"),
    ],
)
def test_a_folder_of_something_else_is_refused(tmp_path, saved, rows_of, names, message):
    for name in names:
        saved("words", name)
    with pytest.raises(InputError, match=message):
        rows_of(tmp_path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv does not exist"):
        open_table(tmp_path / "gone.csv")
