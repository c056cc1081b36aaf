"""Finds where a table keeps its labels, and reads each row's."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from textkin.data import names
from textkin.data.batches import Batch, Table
from textkin.data.columns.choice import (
    ColumnChoice,
    Sample,
    ambiguous_column,
    columns_named,
    find_label_candidates,
    label_candidates,
    match_column,
)
from textkin.data.columns.indicators import (
    indicated_labels,
    is_ever_set,
    is_indicator,
    listed_labels,
)
from textkin.data.exports.base import Export
from textkin.errors import InputError

COLUMN_JOINER = ", "
"""Joins several label columns into the one name that messages show and a model remembers."""


class LabelCells(NamedTuple):
    columns: list[str]
    """As the user would name them."""
    cells: Sequence[Any]
    export: Export | None = None


def read_label_cells(
    table: Table,
    rows: Batch,
    export: Export | None,
    choice: ColumnChoice,
    taken: Sequence[str],
    hint: str | None,
    sample: Sample,
) -> LabelCells:
    """From the columns chosen; else those of the model's training; else those of classes."""
    if export and (name := _export_column(table, export, choice, taken, hint, sample)):
        return LabelCells([name], export.labels(name), export)
    if choice.labels:
        columns = columns_named(table, choice.labels, "--label")
    else:
        columns = table.with_repeats(_find_columns(table, rows, taken, hint, sample))
    shown = [column for column in columns if table.repeats.get(column) not in columns]
    if len(columns) == 1:
        return LabelCells(shown, rows.cells(columns[0]))
    if len(shown) > 1 and any(_is_set_indicator(rows, column) for column in columns):
        return LabelCells(shown, indicated_labels(rows, columns, table.name))
    return LabelCells(shown, listed_labels(rows, columns))


def _find_columns(
    table: Table, rows: Batch, taken: Sequence[str], hint: str | None, sample: Sample
) -> list[str]:
    hinted = [match_column(table, name) or "" for name in (hint or "").split(COLUMN_JOINER)]
    if len(hinted) > 1 and all(hinted):
        return hinted
    found = find_label_candidates(table, taken, hint, sample)
    if len(found) == 1 and (found[0] == hint or names.is_named(found[0], names.LABEL_NAMES)):
        return found
    free = [column for column in table.distinct_columns if column not in taken]
    indicators = [column for column in free if _is_set_indicator(rows, column)]
    if len(indicators) > 1 and table.has_header and set(found) <= set(indicators):
        return indicators
    if len(found) != 1:
        raise ambiguous_column(table, "label", found)
    return found


def _is_set_indicator(rows: Batch, column: str) -> bool:
    cells = rows.strings(column)
    return is_indicator(cells) and is_ever_set(cells)


def _export_column(
    table: Table,
    export: Export,
    choice: ColumnChoice,
    taken: Sequence[str],
    hint: str | None,
    sample: Sample,
) -> str | None:
    """Which of the tool's label columns to read. None if another of the table's is wanted."""
    own = [column for column in export.label_columns if column not in taken]
    if len(choice.labels) > 1:
        return None
    for wanted in filter(None, [*choice.labels, hint, "label"]):
        if alike := [column for column in own if names.key_of(column) == names.key_of(wanted)]:
            return alike[0]
        if choice.labels or match_column(table, wanted):
            column = columns_named(table, [wanted], "--label")[0]
            return column if column in own else None
    if not own:
        raise InputError(
            f"{table.name} is from {export.tool}, but no text in it was given a class. "
            "Label some and export them again, or name another column with --label."
        )
    if len(own) > 1 and set(own) <= set(table.columns):
        own = label_candidates(own, sample)
    if len(own) != 1:
        raise ambiguous_column(table, "label", own)
    return own[0]
