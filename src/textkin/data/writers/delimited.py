"""Writes CSV and TSV. Quoting a column at a time is several times faster than the csv module."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from textkin.data.batches import Batch, CsvStyle
from textkin.data.cells import guarded, texts_in
from textkin.data.display import printable
from textkin.data.writers.base import Added, Output, WriteBatch, format_column


@contextmanager
def write_csv(output: Output) -> Iterator[WriteBatch]:
    """A file may be opened in a spreadsheet, so its cells are guarded against formulas."""
    delimiter, bom = output.csv_style if output.path else CsvStyle()
    with output.open_text() as write_text:
        if bom:
            write_text("\ufeff")
        yield _DelimitedWriter(output, write_text, delimiter, guard=output.is_file).write


@contextmanager
def write_tsv(output: Output) -> Iterator[WriteBatch]:
    with output.open_text() as write_text:
        yield _DelimitedWriter(output, write_text, "\t", guard=False).write


class _DelimitedWriter:
    def __init__(
        self, output: Output, write_text: Callable[[str], Any], delimiter: str, *, guard: bool
    ) -> None:
        self._output, self._write_text = output, write_text
        self._delimiter, self._guard = delimiter, guard
        self._write_columns([self._quoted([name]) for name in output.header])

    def write(self, batch: Batch, added: Added) -> None:
        kept = [self._quoted(batch.strings(column)) for column in self._output.kept]
        new = [format_column(cells, self._formatted) for cells in added.values()]
        self._write_columns(kept + new)

    def _write_columns(self, columns: list[list[str]]) -> None:
        if len(columns) == 1:  # A blank line would not be read as a row.
            columns = [[cell or '""' for cell in columns[0]]]
        if text := "\n".join(map(self._delimiter.join, zip(*columns, strict=True))):
            text = printable(text, keep_layout=True) if self._output.is_terminal else text
            self._write_text(text + "\n")

    def _formatted(self, cells: list[Any]) -> list[str]:
        return self._quoted(texts_in(cells))

    def _quoted(self, cells: list[str]) -> list[str]:
        mark = other_mark = self._delimiter
        if self._guard:
            # A spreadsheet splits a CSV file at commas or at semicolons, by its country.
            cells, other_mark = guarded(cells), "," if mark == ";" else ";"
        joined = "".join(cells)
        if not any(special in joined for special in (mark, other_mark, '"', "\n", "\r")):
            return cells
        return [
            '"' + cell.replace('"', '""') + '"'
            if mark in cell or '"' in cell or "\n" in cell or "\r" in cell or other_mark in cell
            else cell
            for cell in cells
        ]
