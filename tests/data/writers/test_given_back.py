"""An output opens in the program that its input came from."""

import sys
from datetime import date, time, timedelta

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from textkin.data.readers import workbooks
from textkin.data.readers.tables import open_table
from textkin.data.writers.output import open_writer

FRENCH = "Le délai de livraison est dépassé, où est ma commande"


def copy(source, target):
    table = open_table(source)
    assert list(table.sample) == table.columns
    with open_writer(target, [table], {"guess": str}) as write:
        for batch in table.batches():
            write(batch, {"guess": ["a"] * len(batch)})
    return target


@pytest.mark.parametrize(
    ("encoding", "written"),
    [("utf-8-sig", "utf-8-sig"), ("cp1252", "utf-8-sig"), ("utf-8", "utf-8")],
)
def test_csv_keeps_its_separator_and_a_bom(saved, tmp_path, encoding, written):
    source = saved(("text;Labels;Labels\n" + f"{FRENCH};x;y\n" * 50).encode(encoding))
    expected = "text;Labels;Labels;guess\n" + f'"{FRENCH}";x;y;a\n' * 50
    assert copy(source, tmp_path / "out.csv").read_bytes() == expected.encode(written)


def test_csv_is_guarded_when_redirected_into_a_file_and_exact_in_a_pipe(saved, tmp_path, capsys):
    source = saved("text,label\n=1+1,b\n")
    copy(source, None)
    assert capsys.readouterr().out == "text,label,guess\n=1+1,b,a\n"
    with (tmp_path / "out.csv").open("w") as file, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdout", file)
        copy(source, None)
    assert (tmp_path / "out.csv").read_text() == "text,label,guess\n'=1+1,b,a\n"


def test_a_workbook_keeps_its_values_and_number_formats(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "_BATCH_ROWS", 2)
    values = [7, 0.25, 1.1, "#N/A", time(14, 30), timedelta(hours=30), date(2024, 1, 31), "007"]
    formats = ["00000", "0%", "0.00", "General", "hh:mm", "[h]:mm", "dd.mm.yyyy", "@"]
    book = openpyxl.Workbook()
    book.active["B2"], book.active["C2"] = "text", "value"
    for place, (value, format) in enumerate(zip(values, formats, strict=True)):
        book.active.cell(3 + 2 * place, 2, "refund my money")
        book.active.cell(3 + 2 * place, 3, value).number_format = format
    book.save(tmp_path / "in.xlsx")

    def cells(path, column):
        found = openpyxl.load_workbook(path).active[column]
        return [(c.value, c.data_type, c.number_format) for c in found if c.value is not None]

    written = cells(copy(tmp_path / "in.xlsx", tmp_path / "out.xlsx"), "B")
    assert written == cells(tmp_path / "in.xlsx", "C")


@pytest.mark.parametrize("name", ["out.parquet", "out.csv", "out.jsonl", "out.xlsx"])
def test_parquet_times_that_python_cannot_hold_pass_through(tmp_path, rows_of, name):
    far = pa.array([3_000_000], pa.date32())
    columns = {"text": ["refund"], "wait": pa.array([1_001], pa.duration("ns")), "until": far}
    columns["all"] = pa.ListArray.from_arrays([0, 1], far)
    pq.write_table(pa.table(columns, metadata={"huggingface": "{}"}), tmp_path / "in.parquet")
    row = rows_of(copy(tmp_path / "in.parquet", tmp_path / name))[1]
    assert row == ["refund", "1001", "10183-09-21", '["10183-09-21"]', "a"]
    if name == "out.parquet":
        before, after = (pq.read_table(tmp_path / each) for each in ("in.parquet", name))
        assert after.drop_columns("guess").equals(before)
        assert after.schema.metadata == before.schema.metadata
