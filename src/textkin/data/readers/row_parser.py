"""Parses delimited lines into rows, losing and merging none."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice

from textkin.data import limits
from textkin.data.batches import SAMPLE_ROWS, Batch, Table
from textkin.data.cells import unguarded
from textkin.data.readers import source
from textkin.data.readers.dialects import NO_DELIMITER, ParsedHead
from textkin.errors import InputError

_MAX_MISSING_CELLS = 500
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|.+")


class RowParser:
    """Turns lines into rows of one width. A stray quote stays in its cell and takes no row."""

    def __init__(self, table: Table, parsed: ParsedHead, head: list[str]) -> None:
        self.table = table
        self.dialect = parsed.dialect
        self.width = len(table.columns)
        # Tab-separated files are often written with no quoting at all.
        self.maybe_unquoted = self.dialect.delimiter == "\t" and not self._shows_quoting(
            parsed, head
        )
        cells = (cell for row in parsed.rows for cell in row)
        self.needs_quotes = any(self.dialect.delimiter in cell or "\n" in cell for cell in cells)
        self.guarded = table.format == "csv"
        self.line = 1
        self.blanks = 0
        self.has_rows = False

    def _shows_quoting(self, parsed: ParsedHead, head: list[str]) -> bool:
        uneven = any(line.count("\t") != parsed.width - 1 for line in head if line.strip())
        return parsed.fit == 1 and (uneven or any('""' in line for line in head))

    def batches(self, passages: Iterator[str], skipped: int, *, packed: bool) -> Iterator[Batch]:
        """The rows past the first `skipped` lines. With `packed`, a kernel takes what it can."""
        waiting, retry_size = "", 0
        for passage in chain(passages, [""]):
            final = not passage
            start = 0
            for line in islice(_LINE.finditer(passage), skipped):
                skipped, self.line, start = skipped - 1, self.line + 1, line.end()
            waiting += passage[start:]
            # Doubling keeps the work on one very long cell linear.
            if final or len(waiting) > retry_size:
                if packed:
                    batches, waiting = self._regular_rows(waiting)
                    yield from batches
                cells, lines = self._parse(source.split_lines(waiting), final=final)
                step = source.MAX_BLOCK_LINES * self.width
                yield from (self._batch(cells[at : at + step]) for at in range(0, len(cells), step))
                waiting = "".join(lines)
                retry_size = 2 * len(waiting)

    def _regular_rows(self, text: str) -> tuple[list[Batch], str]:
        """The well-formed rows that start `text`, and the rest of it."""
        if self.blanks or not source.KERNEL_CHARACTERS < len(text) < limits.MAX_DOCUMENT_CHARACTERS:
            return [], text
        from textkin.data.readers.regular_rows import split_regular_rows

        columns, multiline = self.table.columns, not self.maybe_unquoted
        batches, lines, rest = split_regular_rows(
            text, self.dialect, columns, multiline=multiline, guarded=self.guarded
        )
        if rest and not self.has_rows and sum(map(len, batches)) < SAMPLE_ROWS:
            return [], text  # The first batch is the table's sample, and must not be cut short.
        self.line, self.has_rows = self.line + lines, True
        return batches, rest

    def _batch(self, cells: list[str]) -> Batch:
        self.has_rows = True
        columns = [cells[column :: self.width] for column in range(self.width)]
        columns = list(map(unguarded, columns)) if self.guarded else columns
        return Batch(dict(zip(self.table.columns, columns, strict=True)), all_text=True)

    def _parse(self, lines: list[str], *, final: bool) -> tuple[list[str], list[str]]:
        """The cells of the whole rows in `lines`, and the lines of an unfinished one."""
        cells: list[str] = []  # One flat list gives the garbage collector nothing to walk.
        start, width = 0, self.width
        while start < len(lines):
            offset = start
            reader = self.dialect.reader(map(lines.__getitem__, range(start, len(lines))))
            try:
                for row in reader:
                    end = offset + reader.line_num
                    if end - start > 1 and self._swallows_rows(row, lines[start:end]):
                        raise csv.Error("stray quote")
                    if len(row) == width and any(row) and not self.blanks:
                        cells += row
                    else:
                        cells += self._normalized(row, lines[start], self.line + start)
                    start = end
            except csv.Error as error:
                if "end of data" in str(error) and not final:
                    break
                cells += [""] * self.blanks
                cells += self._with_stray_quote(lines[start], self.line + start, str(error))
                start += 1
        self.line += start
        return cells, lines[start:]

    def _swallows_rows(self, row: list[str], lines: list[str]) -> bool:
        if len(row) == self.width and not self.maybe_unquoted:
            return False
        return all(len(self.dialect.split(line)) == self.width for line in lines if line.strip())

    def _normalized(self, row: list[str], line: str, number: int) -> list[str]:
        """The cells that an uneven or empty row stands for."""
        if self.width == 1 and self.dialect.delimiter == NO_DELIMITER:
            # In a lone column a blank line is an empty text, unless nothing follows it.
            blanks, self.blanks = self.blanks, 0 if row else self.blanks + 1
            return [""] * blanks + [NO_DELIMITER.join(row)] if row else []
        if not any(map(str.strip, row)) or line.strip() == "```":  # The end of pasted Markdown.
            return []
        if len(literal := self.dialect.split(line)) == self.width and self.maybe_unquoted:
            return literal
        if any(map(str.strip, row[self.width :])) or self.width - len(row) > _MAX_MISSING_CELLS:
            raise InputError(
                f"{self.table.name}, line {number:,}: {len(row):,} cells where the table has "
                f"{self.width}. Put quotes round a cell that holds {self.dialect.delimiter!r}, "
                "or use --delimiter or --format lines."
            )
        if len(row) < self.width:
            self.table.note(f"Some rows of {self.table.name} end early; the rest is read as empty.")
        return row[: self.width] + [""] * (self.width - len(row))

    def _with_stray_quote(self, line: str, number: int, fault: str) -> list[str]:
        where = f"{self.table.name}, line {number:,}"
        literal = self.dialect.split(line)
        row = literal if self.maybe_unquoted else self.dialect.split_loosely(line)
        if len(row) != self.width:
            row = literal
        # In a file that quotes its cells, an open quote is no stray: the row is cut short.
        endless = "field limit" in fault or "end of data" in fault
        broken = endless and not self.maybe_unquoted and (self.needs_quotes or row != literal)
        if len(row) != self.width or broken:
            if "field limit" in fault:
                limits.check_document(limits.MAX_DOCUMENT_CHARACTERS + 1, where)
            raise InputError(
                f"{where}: a quoted cell is not closed properly. Double each quote inside it, "
                "or check that the file is not cut short."
            )
        self.table.note(f"{self.table.name} has unpaired quotes; they are read as text.")
        self.blanks = 0
        return row
