"""Labels that are spread over several columns: one for each label, or one for each of a row's."""

from typing import Any

from textkin.data.batches import Batch
from textkin.data.display import excerpt
from textkin.data.exports.base import Annotation, Gap
from textkin.errors import InputError

_TRUE = frozenset({"1", "1.0", "true", "yes", "x"})
_FALSE = frozenset({"0", "0.0", "false", "no"})
_MARKS = _TRUE | _FALSE | {"", "nan"}


def _marks(cells: list[str]) -> set[str]:
    return {cell.strip().lower() for cell in set(cells)}


def is_indicator(cells: list[str]) -> bool:
    """
    >>> is_indicator(["1", "0", ""]), is_indicator(["TRUE"]), is_indicator(["1", "2"])
    (True, True, False)
    """
    return _marks(cells[:100]) <= _MARKS and _marks(cells) <= _MARKS


def is_ever_set(cells: list[str]) -> bool:
    return not _TRUE.isdisjoint(_marks(cells))


def indicated_labels(rows: Batch, columns: list[str], name: str) -> list[Annotation]:
    """The names of the columns that are set in each row. A row of zeros has no tag."""
    labels: list[Any] = [[] for _ in range(len(rows))]
    filled, has_zeros = [False] * len(rows), False
    for column in columns:
        for row, cell in enumerate(rows.strings(column)):
            mark = cell.strip().lower()
            if mark in _TRUE:
                labels[row].append(column)
            elif mark in _FALSE:
                filled[row] = has_zeros = True
            elif (
                mark not in _MARKS and cell != column
            ):  # Files joined end to end repeat their header.
                raise InputError(
                    f"{name}, row {row + 1:,}: the column '{excerpt(column)}' holds "
                    f"'{excerpt(cell)}'. With a column for each label, write 1 or 0."
                )
    blank = Gap.EMPTY if has_zeros else Gap.UNCLEAR
    return [own if own or seen else blank for own, seen in zip(labels, filled, strict=True)]


def listed_labels(rows: Batch, columns: list[str]) -> list[Annotation]:
    """Each row's non-empty cells, as Jira writes its labels."""
    by_row = zip(*map(rows.strings, columns), strict=True)
    return [[cell for cell in cells if cell.strip()] or Gap.UNCLEAR for cells in by_row]
