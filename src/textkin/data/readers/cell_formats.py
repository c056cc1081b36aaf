"""Reads what the fast workbook reader leaves out: number formats, and errors such as #N/A."""

import io
import warnings
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from textkin.data.batches import Batch
from textkin.errors import InputError


class CellFormat(NamedTuple):
    number_format: str
    error: str | None


GENERAL = CellFormat("General", None)


class SheetBatch(Batch):
    """Rows of an xlsx sheet."""

    def __init__(self, cells: dict[str, list[Any]], formats: Iterator[list[CellFormat]]) -> None:
        super().__init__(cells)
        self._formats = formats

    @cached_property
    def formats(self) -> dict[str, Sequence[CellFormat]]:
        """By column. Ask a table's batches in their order."""
        return dict(zip(self.columns, zip(*self._formats, strict=True), strict=True))


class SheetFormats:
    """Those of one xlsx sheet, read only if asked for, and only forwards."""

    def __init__(self, content: bytes, name: str, sheet: str, columns: range) -> None:
        self._content, self._name, self._sheet, self._columns = content, name, sheet, columns
        self._rows = enumerate(self._read())

    def of_rows(self, numbers: Sequence[int]) -> Iterator[list[CellFormat]]:
        """`numbers` ascend, and count the sheet's rows from 0."""
        for wanted in numbers:
            cells = next((row for number, row in self._rows if number == wanted), ())
            yield [_format_of(cell) for cell in cells] or [GENERAL] * len(self._columns)

    def _read(self) -> Iterator[Any]:
        import openpyxl

        warnings.filterwarnings("ignore", module="openpyxl")  # About features that it drops.
        try:
            book = openpyxl.load_workbook(
                io.BytesIO(self._content), read_only=True, data_only=True, keep_links=False
            )
            sheet = book[self._sheet]
            sheet.reset_dimensions()  # Some programs state them wrongly.
            yield from sheet.iter_rows(min_col=self._columns.start + 1, max_col=self._columns.stop)
        except (LookupError, OSError, SyntaxError, TypeError, ValueError) as error:
            raise InputError(
                f"Cannot read the number formats of {self._name}. "
                "Save it again in a spreadsheet, or write .csv."
            ) from error


def _format_of(cell: Any) -> CellFormat:
    if cell.value is None:
        return GENERAL
    return CellFormat(cell.number_format, cell.value if cell.data_type == "e" else None)
