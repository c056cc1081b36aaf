import json
import subprocess
import sys
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from textkin.data.cells import column_type
from textkin.data.readers import source
from textkin.data.readers.tables import open_table
from textkin.data.writers.output import open_writer, output_name, write_rows
from textkin.errors import InputError

FORMATS = ["csv", "tsv", "jsonl", "csv.gz", "jsonl.gz", "parquet", "xlsx"]
RISKY = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", " =1", "'=1", "<r><t>x</t></r>", "{=1}"]


def label_all(source, output, guess="a"):
    table, types = open_table(source), {"prediction": column_type([guess]), "confidence": float}
    with open_writer(output, [table], types) as write:
        for batch in table.batches():
            predictions = [guess, *[None] * (len(batch) - 1)]
            confidence = np.full(len(batch), 0.1, np.float32)
            write(batch, {"prediction": predictions, "confidence": confidence})
    return output


@pytest.mark.parametrize("format", FORMATS)
def test_input_cells_come_through_unchanged(tmp_path, rows_of, format):
    texts = [*RISKY, "two\r\nlines", "", "007", "1.10", "_x000D_ \x1b", 'a "b", c']
    ids = [f"0{n}" for n in range(len(texts))]
    write_rows(tmp_path / "in.csv", {"id": ids, "text": texts})
    header, *rows = rows_of(label_all(tmp_path / "in.csv", tmp_path / f"out.{format}"))
    assert header == ["id", "text", "prediction", "confidence"]
    assert [row[:2] for row in rows] == [list(row) for row in zip(ids, texts, strict=True)]
    assert [row[2:] for row in rows[:2]] == [["a", "0.1"], ["", "0.1"]]


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_a_terminal_gets_no_escape_sequence(capsys, monkeypatch, format):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    write_rows(None, {"text": ["\x1b[2J\x9b\u202eok"]}, format=format)
    shown = capsys.readouterr().out
    assert "ok" in shown
    assert shown.replace("\n", "").isprintable()


@pytest.mark.parametrize("guess", ["a", 7, True, 1.5, ["a", "b"], [1]])
def test_parquet_keeps_its_types(tmp_path, guess):
    when = pa.array([datetime(2024, 1, 1), None], pa.timestamp("ns", "UTC"))
    given = pa.table({"text": ["a", None], "n": pa.array([1, 2], pa.int8()), "when": when})
    pq.write_table(given, tmp_path / "in.parquet")
    result = pq.read_table(label_all(tmp_path / "in.parquet", tmp_path / "out.parquet", guess))
    assert result.select(given.column_names) == given
    assert result["prediction"].to_pylist() == [guess, None]


def test_json_lines_keep_their_own_spelling(saved, tmp_path):
    path = saved('{"text":"a","n":1.10,"meta":{"k":[1,null]}}\n', "in.jsonl")
    assert label_all(path, tmp_path / "out.jsonl").read_text() == (
        '{"text":"a","n":1.10,"meta":{"k":[1,null]}, "prediction": "a", "confidence": 0.1}\n'
    )


def test_a_key_that_first_appears_late_is_not_lost(saved, tmp_path, rows_of, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 64)
    path = saved('{"text": "a"}\n' * 20 + '{"text": "b", "late": 1}\n', "in.jsonl")
    assert rows_of(label_all(path, tmp_path / "out.csv"))[-1][:2] == ["b", "1"]


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_an_input_column_named_like_an_added_one_is_kept(tmp_path, format):
    write_rows(tmp_path / f"in.{format}", {"text": ["t"], "prediction": ["old"]})
    row = json.loads(label_all(tmp_path / f"in.{format}", tmp_path / "out.jsonl").read_text())
    assert row == {"text": "t", "input_prediction": "old", "prediction": "a", "confidence": 0.1}


@pytest.mark.parametrize("format", ["csv", "tsv", "parquet", "xlsx"])
def test_an_input_with_no_rows_still_gives_a_header(saved, tmp_path, rows_of, format):
    output = label_all(saved("id,text\n"), tmp_path / f"out.{format}")
    assert rows_of(output) == [["id", "text", "prediction", "confidence"]]


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.csv"):
        write_rows(tmp_path / "out.docx", {"text": []})


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "text,label\nx,y", "a.csv"),
        ("a.jsonl.gz", '{"text": "x"}', "a.jsonl.gz"),
        ("a.json", '[{"text": "x"}]', "a.json.jsonl"),
        ("a.txt", "a line", "a.txt.csv"),
    ],
)
def test_a_folder_output_keeps_the_format_where_it_can(saved, name, content, expected):
    path = saved(content, name)
    assert output_name(path, open_table(path)) == expected


def test_reading_and_writing_import_nothing_heavy(saved, tmp_path):
    script = """
import sys
from textkin.data.readers import counts
from textkin.data.columns import labelled
from textkin.data.readers import tables
from textkin.data.writers import output as writers
texts = labelled.read_labelled("data.csv").texts
assert not {"numba", "scipy"} & set(sys.modules)
writers.write_rows("b.csv", {"text": texts})
assert "pyarrow" not in sys.modules
writers.write_rows("b.parquet", {"text": ["a"], "label": [["b"]], "n": [0.5]})
labelled.read_labelled("b.parquet")
assert not {"pandas", "scipy.sparse"} & set(sys.modules)
"""
    saved("text,label\nrefund,a\n")
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
