import csv

from hypothesis import given
from hypothesis import strategies as st

from textkin.data.writers.output import write_rows

cells = st.text(st.sampled_from("=+-@'\" \t\r\n,;1.aé"), max_size=6)


@given(st.lists(cells, min_size=1, max_size=5))
def test_a_csv_file_reads_back_to_the_same_text(tmp_path, rows_of, texts):
    write_rows(tmp_path / "out.csv", {"id": range(len(texts)), "text": texts})
    assert [row[1] for row in rows_of(tmp_path / "out.csv")[1:]] == texts


def test_only_a_csv_file_guards_and_numbers_are_spared(tmp_path, capsys):
    columns = {"=name": ["=1+1", "-5", "+1.5e3", "@me"]}
    write_rows(tmp_path / "out.csv", columns)
    write_rows(None, columns)
    with (tmp_path / "out.csv").open(newline="") as file:
        assert [row[0] for row in csv.reader(file)] == ["'=name", "'=1+1", "-5", "+1.5e3", "'@me"]
    assert capsys.readouterr().out == "=name\n=1+1\n-5\n+1.5e3\n@me\n"
