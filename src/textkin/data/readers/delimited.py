"""Reads CSV, TSV and other delimited files."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from textkin.data import limits, names
from textkin.data.batches import Batch, CsvStyle, ReadOptions, Table
from textkin.data.cells import unguarded
from textkin.data.profile import Profile
from textkin.data.readers.dialects import (
    ParsedHead,
    checked_delimiter,
    find_dialect,
    looks_like_punctuation,
    one_column,
)
from textkin.data.readers.header import find_layout, header_evidence, known_names
from textkin.data.readers.lines import read_lines
from textkin.data.readers.row_parser import RowParser
from textkin.data.readers.source import Source

_HEAD_LINES = 2_000
_HEAD_CHARACTERS = 200_000


def read_delimited(source: Source, options: ReadOptions) -> Table:
    """Read a table, or plain lines if nothing shows that the source is a table."""
    lines, complete = _head(source)
    delimiter = options.delimiter and checked_delimiter(options.delimiter)
    skipped = 0
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.IGNORECASE)):
        delimiter, skipped, lines = delimiter or checked_delimiter(declared[1]), 1, lines[1:]
    stated = bool(options.format or delimiter or options.header)
    if not any(map(str.strip, lines)):
        return read_lines(source, options)
    usual = "," if options.format == "csv" else "\t"
    parsed = find_dialect(lines, delimiter, usual, complete=complete)
    positions = [name for name in options.expected_columns if name.isdecimal()]
    certain = options.labelled or any(position != "1" for position in positions)
    expected = options.expected_names
    if parsed.width > 1 and not certain:
        certain = _is_table(parsed, lines, expected, stated=stated, piped=source.path is None)
    if not delimiter and not (certain and parsed.width > 1):
        if not stated and names.key_of(lines[0]) not in map(names.key_of, ["text", *expected]):
            return read_lines(source, options)
        parsed = one_column(lines, complete=complete)
    layout = find_layout(parsed.rows, source.name, options.header, expected)
    skipped += parsed.starts[layout.first_row]
    is_tsv = parsed.dialect.delimiter == "\t" or (parsed.width == 1 and options.format == "tsv")
    columns = layout.columns if is_tsv else unguarded(layout.columns)

    def read() -> Iterator[Batch]:
        # Every cell of a labelled file becomes a string anyway.
        parser = RowParser(table, parsed, lines)
        return parser.batches(source.passages(), skipped, packed=not options.labelled)

    source.notes += layout.notes
    table = Table(source.name, "tsv" if is_tsv else "csv", columns, read, source.notes)
    table.has_header, table.repeats = layout.has_header, layout.repeats
    mark = parsed.dialect.delimiter
    table.csv_style = CsvStyle(mark if mark in ";|" else ",", bom=not source.is_plain_utf8)
    return table


def _head(source: Source) -> tuple[list[str], bool]:
    """The first lines, and whether they are all."""
    head: list[str] = []
    size = 0
    for line in chain.from_iterable(source.lines()):
        if len(head) >= _HEAD_LINES or (size > _HEAD_CHARACTERS and len(head) >= 5):
            return head, False
        if len(line) > limits.MAX_COLUMNS and not head and '"' not in line and " " not in line:
            limits.check_columns(max(map(line.count, ",;\t|")), source.name)
        head.append(line)
        size += len(line)
    return head, True


def _is_table(
    parsed: ParsedHead, lines: list[str], expected: Sequence[str], *, stated: bool, piped: bool
) -> bool:
    """Whether the delimiter separates columns, and is not just punctuation in lines of text."""
    rows = [row for row in parsed.rows if len(row) >= parsed.width]
    known = {names.key_of(name) for name in expected}
    tally = [len(known_names(row, known)) for row in rows[:20]]
    if max(tally) > 1:
        rows = rows[tally.index(max(tally)) :]  # Past any title.
    named = len(known_names(rows[0], known))
    punctuation = looks_like_punctuation(parsed)
    if stated and (named or not punctuation):
        return True
    if named > punctuation and parsed.fit > 0.5 and all(len(c.split()) <= 3 for c in rows[0]):
        return True
    if parsed.fit < 0.9 or len(rows) < 2:
        return False
    mark = parsed.dialect.delimiter
    if mark == "\t" or f'"{mark}"' in lines[0]:
        return True
    columns = [Profile.of(column) for column in islice(zip(*rows[1:], strict=False), 100)]
    coded = any(column.is_categorical or column.numeric > 0.9 for column in columns)
    if stated:
        return coded and len(rows) >= 20
    if punctuation or not any(column.is_prose for column in columns):
        return False
    headed = all(re.fullmatch(r"[\w.-]*", cell) for cell in rows[0])
    headed = headed and header_evidence(rows[0], rows[1:], known) >= 3
    return headed or (coded and len(rows) >= 20 and not piped)
