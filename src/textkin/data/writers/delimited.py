"""Writes CSV and TSV."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from textkin.data.batches import Batch, CsvStyle
from textkin.data.cells import FORMULA_STARTS, guarded, texts_in
from textkin.data.display import printable
from textkin.data.writers.base import Added, Output, WriteBatch, WriteBytes
from textkin.data.writers.columns import format_column
from textkin.kernels.packed import LF, Packed, byte_set, join_rows

_FORMULA_STARTS = byte_set("".join(FORMULA_STARTS))


@contextmanager
def write_csv(output: Output) -> Iterator[WriteBatch]:
    """A file may be opened in a spreadsheet, so its cells are guarded against formulas."""
    delimiter, bom = output.csv_style if output.path else CsvStyle()
    with output.open_text() as write_text:
        if bom:
            write_text("\ufeff".encode())
        yield _DelimitedWriter(output, write_text, delimiter, guard=output.is_file).write


@contextmanager
def write_tsv(output: Output) -> Iterator[WriteBatch]:
    with output.open_text() as write_text:
        yield _DelimitedWriter(output, write_text, "\t", guard=False).write


class _DelimitedWriter:
    def __init__(
        self, output: Output, write_text: WriteBytes, delimiter: str, *, guard: bool
    ) -> None:
        self._output, self._write_text = output, write_text
        self._delimiter, self._guard = delimiter, guard
        # A spreadsheet splits a CSV file at commas or at semicolons, by its country.
        other_mark = ("," if delimiter == ";" else ";") if guard else ""
        self._quoted_for = f'"\r\n{delimiter}{other_mark}'
        header = Packed.of(guarded(output.header) if guard else output.header)
        self._write_columns([header.take(slice(n, n + 1)) for n in range(len(output.header))])

    def write(self, batch: Batch, added: Added) -> None:
        kept = [batch.packed(column) for column in self._output.kept]
        if self._guard:
            kept = [column.edited(_FORMULA_STARTS, guarded) for column in kept]
        new = [format_column(cells, self._formatted) for cells in added.values()]
        self._write_columns(kept + new)

    def _formatted(self, cells: list[Any]) -> list[str]:
        return guarded(texts_in(cells)) if self._guard else texts_in(cells)

    def _write_columns(self, columns: list[Packed]) -> None:
        if not columns:
            return
        text = join_rows(columns, ord(self._delimiter), LF, self._quoted_for).data
        if self._output.is_terminal:
            self._write_text(printable(str(text, "utf-8"), keep_layout=True).encode())
        else:
            self._write_text(text)
