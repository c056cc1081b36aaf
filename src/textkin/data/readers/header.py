"""Finds where a grid of cells starts: title rows, then perhaps a header."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from textkin.data import names
from textkin.data.batches import column_names
from textkin.data.limits import check_columns
from textkin.data.profile import Profile, is_number_or_date, word_count

Rows = Sequence[Sequence[str]]

_MAX_TITLE_ROWS = 20


@dataclass(frozen=True)
class Layout:
    columns: list[str]
    has_header: bool
    first_row: int
    """Where the data starts."""
    notes: list[str]
    repeats: dict[str, str] = field(default_factory=dict)


def find_layout(rows: Rows, name: str, header: bool | None, expected: Sequence[str]) -> Layout:
    """Lay out a table from its first rows. `expected` holds names that a header may have."""
    check_columns(max(map(len, rows), default=0), name)
    known = {names.key_of(column) for column in expected}
    top = _top_row(rows, known) if header is not False else 0
    if top >= len(rows):
        return Layout([], False, top, [])
    notes = []
    if titles := sum(_filled(row) > 0 for row in rows[:top]):
        notes.append(f"Skipped {titles} title row(s) above the header of {name}.")
    if header is None:
        header = titles > 0 or is_header(rows[top], rows[top + 1 :], known)
        if not header:
            notes.append(f"{name} seems to have no header: its first row is data (or --header).")
        elif not known_names(rows[top], known):
            notes.append(f"Took the first row of {name} as its header (or --no-header).")
    if header:
        columns = column_names(rows[top])
        pairs = zip(columns, rows[top], strict=True)
        repeats = {column: cell for column, cell in pairs if column != cell and cell.strip()}
        return Layout(columns, True, top + 1, notes, repeats)
    widths = [len(row) for row in rows if _filled(row)] or [1]
    return Layout(column_names([""] * max(set(widths), key=widths.count)), False, top, notes)


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def known_names(row: Sequence[str], known: set[str]) -> list[int]:
    return [
        place
        for place, cell in enumerate(row)
        if len(cell) < 200 and (names.is_known(cell) or names.key_of(cell) in known)
    ]


def _top_row(rows: Rows, known: set[str]) -> int:
    """The header, if titles stand above it; else the first row that is not empty."""
    used = [place for place, row in enumerate(rows[:200]) if _filled(row)]
    if not used:
        return len(rows)
    first = rows[used[0]]
    if _filled(first) > 1 and len(known_names(first, known)) * 2 > _filled(first):
        return used[0]
    widest = 0
    for before, place in pairwise(used[:_MAX_TITLE_ROWS]):
        row = rows[place]
        widest = max(widest, _filled(rows[before]))
        named = len(known_names(row, known))
        apart = place > before + 1 and not known_names(first, known)
        stands_out = _filled(row) > widest or named > 1 or (apart and _filled(row) > 1)
        if stands_out and _is_clearly_header(row, rows[place + 1 :], known):
            return place
    return used[0]


def _is_clearly_header(row: Sequence[str], below: Rows, known: set[str]) -> bool:
    """A strict test, because the rows above a header are dropped as titles."""
    if any(is_number_or_date(cell.strip()) for cell in row):
        return False
    short = all(word_count(cell) <= 4 for cell in row)
    return header_evidence(row, below, known) >= (1 if short else 3)


def is_header(row: Sequence[str], below: Rows, known: set[str]) -> bool:
    if list(row) == [str(place) for place in range(len(row))] and len(row) > 1:
        return True  # pandas writes these for columns that have no names.
    return header_evidence(row, below, known) > 0


def header_evidence(row: Sequence[str], below: Rows, known: set[str]) -> int:
    """Above zero if the row's cells differ from their columns as names differ from values."""
    named = known_names(row, known)
    # Files joined end to end repeat their header.
    below = [other for other in below[:500] if other != row or len(named) < 2]
    evidence = 0
    for place, cell in enumerate(row[:100]):
        column = Profile.of([other[place][:200].lower() for other in below if place < len(other)])
        evidence += _cell_evidence(cell[:200].strip(), column, place in named)
    return evidence


def _cell_evidence(cell: str, column: Profile, is_known: bool) -> int:
    if not cell:
        return 0
    if repeats := column.counts[cell.lower()]:
        return 0 if is_known and repeats == 1 else -3
    if is_known:
        return 4
    if is_number_or_date(cell):
        return -2 if column.numeric > 0.5 else 0
    if column.numeric > 0.9:
        return 3
    words = word_count(cell)
    if names.is_named(cell, names.BODY_NAMES | names.LABEL_NAMES | names.ID_NAMES):
        return 1
    if column.is_prose:
        return 2 if words <= max(1, min(3, column.words / 4)) else -1 if words <= 3 else -2
    # A value that occurs once is remarkable only where hardly any other does.
    rows, lone = column.counts.total(), sum(count == 1 for count in column.counts.values())
    return 0 if rows < 4 or lone * 100 > rows else 2 if rows < 30 else 3
