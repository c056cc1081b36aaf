import pytest

from textkin.data.formats import FORMATS
from textkin.data.readers.tables import open_table
from textkin.data.writers.output import write_rows


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_has_a_reader_and_a_way_to_be_written(name):
    format = FORMATS[name]
    assert callable(format.load_reader())
    assert callable((format if format.writer else FORMATS[format.written_as]).load_writer())


@pytest.mark.parametrize(
    ("name", "suffix"),
    [(each.name, suffix) for each in FORMATS.values() if each.writer for suffix in each.suffixes],
)
def test_what_a_format_writes_is_read_back_as_that_format(tmp_path, rows_of, name, suffix):
    path = tmp_path / f"rows{suffix}"
    write_rows(path, {"text": ["late, again", "café"], "label": ["a", "b"]})
    assert open_table(path).format == name
    assert rows_of(path) == [["text", "label"], ["late, again", "a"], ["café", "b"]]
