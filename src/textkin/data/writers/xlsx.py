"""Writes an Excel workbook in which text is only ever text."""

import io
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime, time, timedelta
from functools import cache
from itertools import repeat
from tempfile import TemporaryDirectory
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from textkin.data.batches import Batch
from textkin.data.cells import encodable, text_of
from textkin.data.readers.cell_formats import GENERAL, CellFormat, SheetBatch
from textkin.data.writers.base import Added, Output, WriteBatch
from textkin.errors import InputError

_EXACT_INTEGERS = 10**15
_MAX_CHARACTERS = 32_767
_ERRORS = ("#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
_TIME_FORMATS = {
    date: "yyyy-mm-dd",
    datetime: "yyyy-mm-dd hh:mm:ss",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}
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


def _fits_a_cell(moment: Any) -> bool:
    """A workbook has no time zones, and its calendar starts in 1900 with a day too many."""
    return getattr(moment, "year", 1901) > 1900 and not getattr(moment, "tzinfo", None)


class _Worksheet(Worksheet):  # type: ignore[misc]
    def _xml_formula_element(self, formula: str, result: str, attributes: Any = ()) -> None:
        """The library writes an error such as #N/A only as a formula's result. Keep the result."""
        self._xml_start_tag("c", attributes)
        self._xml_data_element("v", result)
        self._xml_end_tag("c")


class _SheetWriter:
    def __init__(self, book: Any, output: Output) -> None:
        self._output, self._row = output, 0
        self._sheet = book.add_worksheet(worksheet_class=_Worksheet)
        self._sheet.freeze_panes(1, 0)
        self._style = cache(lambda code: book.add_format({"num_format": code}) if code else None)
        self._sheet.set_column(0, len(output.names) - 1, 20)
        self._write_row(output.header, repeat(GENERAL))

    def write(self, batch: Batch, added: Added) -> None:
        own = batch.formats if isinstance(batch, SheetBatch) else {}
        formats = [own.get(column) or repeat(GENERAL) for column in self._output.kept]
        by_row = zip(*formats, *(repeat(GENERAL) for _ in added), strict=False)
        for row in zip(*map(batch.cells, self._output.kept), *added.values(), strict=True):
            self._write_row(row, next(by_row))

    def _write_row(self, cells: Sequence[Any], formats: Iterable[CellFormat]) -> None:
        if self._row >= self._sheet.xls_rowmax or len(cells) > self._sheet.xls_colmax:
            raise InputError(
                "A workbook holds at most 1,048,576 rows and 16,384 columns. Write .csv instead."
            )
        for column, (cell, format) in enumerate(zip(cells, formats, strict=False)):
            self._write_cell(column, cell, format)
        self._row += 1

    def _write_cell(self, column: int, cell: Any, format: CellFormat) -> None:
        kind, place = type(cell), (self._row, column)
        code = _TIME_FORMATS.get(kind) if format == GENERAL else format.number_format
        if format.error in _ERRORS:
            self._sheet.write_formula(*place, "NA()", None, format.error)
        elif kind is bool:
            self._sheet.write_boolean(*place, cell)
        elif (kind is int and (code or abs(cell) < _EXACT_INTEGERS)) or (
            kind is float and math.isfinite(cell)
        ):
            self._sheet.write_number(*place, cell, self._style(code))
        elif kind in _TIME_FORMATS and _fits_a_cell(cell):
            self._sheet.write_datetime(*place, cell, self._style(code))
        elif text := format.error or text_of(cell):
            self._write_text(column, encodable(text), self._style(code))

    def _write_text(self, column: int, text: str, style: Any) -> None:
        if len(text) > _MAX_CHARACTERS:
            raise InputError(
                f"Row {self._row:,} has a text of {len(text):,} characters, and a workbook's cell "
                f"holds {_MAX_CHARACTERS:,}. Write .csv or .parquet, which lose nothing."
            )
        if text.startswith("<r>") and text.endswith("</r>"):
            # The library would copy this into the sheet as XML. In pieces, it is escaped.
            self._sheet.write_rich_string(self._row, column, text[0], text[1], text[2:])
        else:
            self._sheet.write_string(self._row, column, text, style)
