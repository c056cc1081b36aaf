"""Finds the delimiter and the quoting of a delimited file from its first lines."""

import csv
import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from textkin.data import names
from textkin.data.limits import MAX_DOCUMENT_CHARACTERS
from textkin.errors import InputError

NO_DELIMITER = "\uffff"
"""A noncharacter, for tables of one column."""
_DELIMITERS = "\t,;|"
_SPELLED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    quote: str | None = '"'
    escape: str | None = None
    padded: bool = False
    """Whether a space follows each delimiter."""

    def reader(self, lines: Any) -> Any:
        # The module's limit is global, and only ever raised here.
        if csv.field_size_limit() < MAX_DOCUMENT_CHARACTERS:
            csv.field_size_limit(MAX_DOCUMENT_CHARACTERS)
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=self.padded,
            strict=True,
        )

    def split(self, line: str) -> list[str]:
        """A line's cells, with quotes taken as ordinary characters."""
        return line.rstrip("\r\n").split(self.delimiter)

    def split_loosely(self, line: str) -> list[str]:
        """A line's cells, with quotes taken as marks only where they wrap a whole cell."""
        mark, quote = re.escape(self.delimiter), self.quote or '"'
        wrapped = f"{quote}((?:[^{quote}]|{quote * 2})*+){quote} *"
        cells = re.findall(
            f"{wrapped}{mark}|([^{mark}]*){mark}", line.rstrip("\r\n") + self.delimiter
        )
        return [inside.replace(quote * 2, quote) or bare for inside, bare in cells]


@dataclass(frozen=True)
class ParsedHead:
    """The first lines as one dialect reads them."""

    dialect: Dialect
    rows: list[list[str]]
    starts: list[int]
    """The line on which each row starts, and then the one after the last."""
    width: int
    fit: float
    """The share of lines that lie in well-formed rows of the commonest width."""

    @classmethod
    def of(cls, dialect: Dialect, lines: list[str], *, complete: bool) -> "ParsedHead":
        rows, starts, start = [], [], 0
        spans: Counter[int] = Counter()
        while start < len(lines):
            offset, reader = start, dialect.reader(lines[start:])
            try:
                for row in reader:
                    rows.append(row)
                    starts.append(start)
                    if row and (len(row) > 1 or row[0].strip()):
                        spans[len(row)] += offset + reader.line_num - start
                    start = offset + reader.line_num
            except csv.Error as error:
                if not complete and "end of data" in str(error) and rows:
                    break
                rows.append(dialect.split(lines[start]))
                starts.append(start)
                spans[0] += 1
                start += 1
        width = max(spans, key=lambda width: (width > 1, spans[width], width), default=1)
        fit = spans[width] / max(spans.total(), 1) if width else 0
        return cls(dialect, rows, [*starts, start], max(width, 1), fit)

    @property
    def names_columns(self) -> bool:
        """Whether an early row of the right width holds a usual column name."""
        full = [row for row in self.rows[:20] if len(row) >= self.width][:1] + self.rows[:1]
        return any(names.is_known(cell) for row in full if len(row) > 1 for cell in row[:100])


def checked_delimiter(delimiter: str) -> str:
    delimiter = _SPELLED.get(delimiter.lower(), delimiter)
    if len(delimiter) != 1 or delimiter in "\r\n\"'\\":
        raise InputError(
            f"--delimiter takes one character, such as ';', or tab; not {delimiter!r}."
        )
    return delimiter


def find_dialect(
    lines: list[str], delimiter: str | None, usual: str, *, complete: bool
) -> ParsedHead:
    """Try each delimiter with each way of quoting, and keep the one whose rows are most even."""
    text = "".join(lines)
    if delimiter:
        return _best_quoting(delimiter, lines, text, complete)
    marks = [mark for mark in _DELIMITERS if mark in text]
    # A header such as text,label settles it.
    named = [m for m in marks if sum(map(names.is_known, lines[0][:500].split(m))) > 1]
    attempts = [_best_quoting(mark, lines, text, complete) for mark in named or marks]
    tables = [t for t in attempts if t.width > 1 and (t.fit > 0.5 or t.names_columns)]
    if _is_lone_name(lines):
        tables = [t for t in tables if t.names_columns and t.fit > 0.5]
    if not tables:
        return one_column(lines, complete=complete)
    return max(
        tables,
        key=lambda t: (
            t.names_columns,
            round(t.fit, 1),
            not looks_like_punctuation(t),
            t.dialect.delimiter == usual,
        ),
    )


def one_column(lines: list[str], *, complete: bool) -> ParsedHead:
    return _best_quoting(NO_DELIMITER, lines, "".join(lines), complete)


def _is_lone_name(lines: list[str]) -> bool:
    return names.is_known(lines[0]) and not any(mark in lines[0] for mark in _DELIMITERS)


def looks_like_punctuation(parsed: ParsedHead) -> bool:
    """Whether the delimiter looks like punctuation, with a space after it."""
    if parsed.dialect.delimiter == "\t":
        return False
    cells = [cell for row in parsed.rows for cell in row[1:] if cell]
    return parsed.dialect.padded or sum(cell[0] == " " for cell in cells) * 2 > len(cells)


def _best_quoting(delimiter: str, lines: list[str], text: str, complete: bool) -> ParsedHead:
    def tried(dialect: Dialect) -> ParsedHead:
        return ParsedHead.of(dialect, lines, complete=complete)

    plain = Dialect(delimiter, padded=_is_padded(delimiter, lines))
    best = tried(plain)
    if '\\"' in text and (escaped := tried(replace(plain, escape="\\"))).fit > best.fit:
        best = escaped
    if _opens_a_cell("'", plain, text):
        single = tried(replace(plain, quote="'"))
        if single.fit > max(best.fit, 0.5) and (single.fit == 1 or _uses_single_quotes(best)):
            return single
        if (
            single.fit == best.fit
            and _uses_single_quotes(best)
            and not _opens_a_cell('"', plain, text)
        ):
            return single
    if delimiter == "\t" and '"' in text:
        bare = tried(replace(plain, quote=None))
        # A writer that quotes cells would have quoted one such as 27" monitor.
        unquoted = any('"' in cell[:-1] and cell[0] != '"' for row in bare.rows for cell in row)
        if bare.fit == 1 and bare.width > 1 and (best.fit < 1 or unquoted):
            return bare
    return best


def _opens_a_cell(quote: str, dialect: Dialect, text: str) -> bool:
    marks = ("\n", "\r", dialect.delimiter + " " * dialect.padded)
    return text.startswith(quote) or any(mark + quote in text for mark in marks)


def _uses_single_quotes(parsed: ParsedHead) -> bool:
    """Whether single quotes wrap cells by rule, not as an occasional quotation."""
    wrapped = [
        [cell for cell in row if len(cell) > 1 and cell[0] == cell[-1] == "'"]
        for row in parsed.rows
    ]
    doubled = any(re.search(r"\w''\w", cell) for row in wrapped for cell in row)
    nearly_all = sum(map(bool, wrapped)) >= max(3, 0.75 * len(wrapped))
    return doubled or nearly_all or len(wrapped[0]) > 1


def _is_padded(delimiter: str, lines: list[str]) -> bool:
    """Whether the first line, which has no reason to, and all the rest space their delimiters."""
    if delimiter in "\t ":
        return False
    marks = [line for line in lines[:50] if delimiter in line]
    unspaced = re.compile(re.escape(delimiter) + r'[^ "\r\n]')
    outside_quotes = [re.sub(r'"[^"]*("|$)', '"', line) for line in marks]
    return (
        bool(marks)
        and f"{delimiter} " in outside_quotes[0]
        and not any(map(unspaced.search, outside_quotes))
    )
