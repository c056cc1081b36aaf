"""Reads CSV, TSV and their kin."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from textkin.data import limits, names
from textkin.data.batches import Batch, ReadOptions, Table
from textkin.data.cells import unguarded
from textkin.data.dialects import (
    NO_DELIMITER,
    Dialect,
    Trial,
    checked_delimiter,
    find_dialect,
    in_prose,
    one_column,
)
from textkin.data.header import find_layout, header_evidence
from textkin.data.profile import Profile
from textkin.data.source import Source
from textkin.errors import InputError

_HEAD_LINES = 2_000
_HEAD_CHARACTERS = 200_000


def read_delimited(
    source: Source, options: ReadOptions, expected: Sequence[str], *, labelled: bool
) -> Table | None:
    """The table; or None if nothing says that the source is one, and it reads as plain lines."""
    lines, complete = _head(source)
    delimiter = options.delimiter and checked_delimiter(options.delimiter)
    skipped = 0
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.IGNORECASE)):
        delimiter, skipped, lines = delimiter or checked_delimiter(declared[1]), 1, lines[1:]
    stated = bool(options.format or delimiter or options.header)
    if not any(map(str.strip, lines)):
        return None
    usual = "," if options.format == "csv" else "\t"
    trial = find_dialect(lines, delimiter, usual, complete=complete)
    if not delimiter and not _is_table(trial, expected, stated=stated, labelled=labelled):
        if not stated and names.key_of(lines[0]) not in map(names.key_of, ["text", *expected]):
            return None
        trial = one_column(lines, complete=complete)
    layout = find_layout(trial.rows, source.name, options.header, expected)
    # The header's own end is not among the starts when nothing follows it.
    skipped += [*trial.starts, len(lines)][layout.first_row]
    is_tsv = trial.dialect.delimiter == "\t" or (trial.width == 1 and options.format == "tsv")
    columns = layout.columns if is_tsv else unguarded(layout.columns)

    def read() -> Iterator[Batch]:
        parser = _Parser(table, trial, lines)
        for rows in parser.blocks(source.lines(), skipped):
            cells = map(list if is_tsv else unguarded, zip(*rows, strict=True))
            yield Batch(dict(zip(columns, cells, strict=False)), all_text=True)

    source.notes += layout.notes
    table = Table(source.name, "tsv" if is_tsv else "csv", columns, read, source.notes)
    table.has_header = layout.has_header
    return table


def _head(source: Source) -> tuple[list[str], bool]:
    """The first lines, and whether they are all."""
    head, size = [], 0
    for line in chain.from_iterable(source.lines()):
        if len(head) >= _HEAD_LINES or (size > _HEAD_CHARACTERS and len(head) >= 5):
            return head, False
        if len(line) > limits.MAX_COLUMNS and not head and '"' not in line and " " not in line:
            limits.check_columns(max(map(line.count, ",;\t|")), source.name)
        head.append(line)
        size += len(line)
    return head, True


def _is_table(trial: Trial, expected: Sequence[str], *, stated: bool, labelled: bool) -> bool:
    """Whether the delimiter parts columns, and is not just punctuation in lines of text."""
    if trial.width == 1:
        return stated
    rows = [row for row in trial.rows if len(row) >= trial.width]
    known = {names.key_of(name) for name in expected}
    named = trial.names_columns or any(names.key_of(cell) in known for cell in rows[0])
    if labelled or (stated and (named or not in_prose(trial))):
        return True
    if named:
        return all(len(cell.split()) <= 3 for cell in rows[0]) and (
            not in_prose(trial) or sum(map(names.is_known, rows[0])) > 1
        )
    if trial.fit < 0.9 or len(rows) < 2:
        return False
    if trial.dialect.delimiter == "\t":
        return True
    columns = [Profile.of(column) for column in islice(zip(*rows[1:], strict=False), 100)]
    if stated:
        return any(column.is_categorical or column.figures > 0.9 for column in columns)
    if in_prose(trial) or not any(column.is_prose for column in columns):
        return False
    coded = any(column.is_categorical or column.figures > 0.9 for column in columns)
    return (coded and len(rows) >= 20) or header_evidence(rows[0], rows[1:], known) >= 3


class _Parser:
    """Turns lines into rows of one width. A stray quote stays in its cell and takes no row."""

    def __init__(self, table: Table, trial: Trial, head: list[str]) -> None:
        self.table = table
        self.dialect: Dialect = trial.dialect
        self.width = len(table.columns)
        # Tab-separated files are often written with no quoting at all.
        self.doubts_quotes = self.dialect.delimiter == "\t" and not self._shows_quoting(trial, head)
        self.line = 1
        self.blanks = 0

    def _shows_quoting(self, trial: Trial, head: list[str]) -> bool:
        uneven = any(line.count("\t") != trial.width - 1 for line in head if line.strip())
        return trial.fit == 1 and (uneven or any('""' in line for line in head))

    def blocks(self, blocks: Iterator[list[str]], skipped: int) -> Iterator[list[list[str]]]:
        waiting: list[str] = []
        retry_size = 0
        for block in blocks:
            drop = min(skipped, len(block))
            skipped, self.line = skipped - drop, self.line + drop
            waiting += block[drop:]
            # Doubling keeps the work on one very long cell linear.
            if not retry_size or sum(map(len, waiting)) > retry_size:
                rows, waiting = self._parse(waiting, final=False)
                retry_size = 2 * sum(map(len, waiting))
                yield rows
        yield self._parse(waiting, final=True)[0]

    def _parse(self, lines: list[str], *, final: bool) -> tuple[list[list[str]], list[str]]:
        """The whole rows in `lines`, and the lines of an unfinished one."""
        rows: list[list[str]] = []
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
                        rows.append(row)
                    else:
                        rows += self._mended(row, lines[start], self.line + start)
                    start = end
            except csv.Error as error:
                if "end of data" in str(error) and not final:
                    break
                rows.append(self._with_stray_quote(lines[start], self.line + start, str(error)))
                start += 1
        self.line += start
        return rows, lines[start:]

    def _swallows_rows(self, row: list[str], lines: list[str]) -> bool:
        if len(row) == self.width and not self.doubts_quotes:
            return False
        return all(len(self.dialect.split(line)) == self.width for line in lines if line.strip())

    def _mended(self, row: list[str], line: str, number: int) -> list[list[str]]:
        if self.width == 1 and self.dialect.delimiter == NO_DELIMITER:
            # In a lone column a blank line is an empty text, unless nothing follows it.
            blanks, self.blanks = self.blanks, 0 if row else self.blanks + 1
            return [[""]] * blanks + [row] if row else []
        if not any(map(str.strip, row)):
            return []
        if len(literal := self.dialect.split(line)) == self.width and self.doubts_quotes:
            return [literal]
        if any(map(str.strip, row[self.width :])):
            raise InputError(
                f"{self.table.name}, line {number:,}: {len(row):,} cells where the table has "
                f"{self.width}. Put quotes round a cell that holds {self.dialect.delimiter!r}, "
                "or use --delimiter or --format lines."
            )
        if len(row) < self.width:
            self.table.note(f"Some rows of {self.table.name} end early; the rest is read as empty.")
        return [row[: self.width] + [""] * (self.width - len(row))]

    def _with_stray_quote(self, line: str, number: int, fault: str) -> list[str]:
        where = f"{self.table.name}, line {number:,}"
        if "field limit" in fault and len(self.dialect.split(line)) != self.width:
            limits.check_document(limits.MAX_DOCUMENT_CHARACTERS + 1, where)
        row = self.dialect.split(line)
        # In a file that quotes its cells, the quote is no stray: the row is broken or cut short.
        opened = [cell for cell in row if cell[:1] == self.dialect.quote]
        if len(row) != self.width or (len(opened) > 1 and not self.doubts_quotes):
            raise InputError(
                f"{where}: a quoted cell is not closed properly. Double each quote inside it, "
                "or check that the file is not cut short."
            )
        self.table.note(f"{self.table.name} has unpaired quotes; they are read as text.")
        self.blanks = 0
        return row
