"""Writes an Excel workbook in which text is only ever text."""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime
from tempfile import TemporaryDirectory
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from textkin.data.batches import Batch
from textkin.data.cells import encodable, text_of
from textkin.data.writers.base import Added, Output, WriteBatch
from textkin.errors import InputError

_EXACT_INTEGERS = 10**15
_MAX_CHARACTERS = 32_767
_CREATED = datetime(2000, 1, 1)  # Not the clock, so that the same rows give the same bytes.


@contextmanager
def write_xlsx(output: Output) -> Iterator[WriteBatch]:
    with TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        # Packed in memory: on a full disk, an open archive would complain again when collected.
        packed = io.BytesIO()
        book = xlsxwriter.Workbook(packed, options)
        book.set_properties({"created": _CREATED})
        try:
            yield _SheetWriter(book, output).write
            book.close()
            with output.open_binary() as file:
                file.write(packed.getbuffer())
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            with suppress(OSError):
                book.worksheets()[0].row_data_fh.close()


class _SheetWriter:
    def __init__(self, book: Any, output: Output) -> None:
        self._output, self._row = output, 0
        self._sheet = book.add_worksheet()
        self._sheet.freeze_panes(1, 0)
        self._date_formats = {
            date: book.add_format({"num_format": "yyyy-mm-dd"}),
            datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        self._sheet.set_column(0, len(output.names) - 1, 20)
        self._write_row(output.names)

    def write(self, batch: Batch, added: Added) -> None:
        for row in zip(*map(batch.cells, self._output.kept), *added.values(), strict=True):
            self._write_row(row)

    def _write_row(self, cells: Sequence[Any]) -> None:
        if self._row >= self._sheet.xls_rowmax or len(cells) > self._sheet.xls_colmax:
            raise InputError(
                "A workbook holds at most 1,048,576 rows and 16,384 columns. Write .csv instead."
            )
        for column, cell in enumerate(cells):
            self._write_cell(column, cell)
        self._row += 1

    def _write_cell(self, column: int, cell: Any) -> None:
        kind, place = type(cell), (self._row, column)
        if kind is bool:
            self._sheet.write_boolean(*place, cell)
        elif (kind is int and abs(cell) < _EXACT_INTEGERS) or (
            kind is float and math.isfinite(cell)
        ):
            self._sheet.write_number(*place, cell)
        elif kind in self._date_formats and cell.year > 1900 and not getattr(cell, "tzinfo", None):
            self._sheet.write_datetime(*place, cell, self._date_formats[kind])
        elif text := text_of(cell):
            self._write_text(column, encodable(text))

    def _write_text(self, column: int, text: str) -> None:
        if len(text) > _MAX_CHARACTERS:
            raise InputError(
                f"Row {self._row:,} has a text of {len(text):,} characters, and a workbook's cell "
                f"holds {_MAX_CHARACTERS:,}. Write .csv or .parquet, which lose nothing."
            )
        if text.startswith("<r>") and text.endswith("</r>"):
            # The library would copy this into the sheet as XML. In pieces, it is escaped.
            self._sheet.write_rich_string(self._row, column, text[0], text[1], text[2:])
        else:
            self._sheet.write_string(self._row, column, text)
