"""Decides which rows are unlabelled and which have no tag, and where annotators disagree."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from textkin.data import names
from textkin.data.batches import Batch, JoinedBatch, Table
from textkin.data.cells import NUMBER
from textkin.data.display import excerpt
from textkin.data.exports.base import Gap, agreed
from textkin.errors import InputError


def without_total(table: Table, batches: list[Batch]) -> Batch:
    """All the rows, but for a last one such as Total, 4."""
    rows, last = JoinedBatch(batches), batches[-1]
    cells = {column: cell for column in last.columns if (cell := last.strings(column)[-1].strip())}
    words = [names.key_of(cell) for cell in cells.values() if not NUMBER.fullmatch(cell)]
    if len(words) != 1 or words[0] not in names.TOTAL_NAMES or len(rows) == 1:
        return rows
    numbers = [c for c in cells if NUMBER.fullmatch(cells[c]) and not names.is_row_id(c)]
    if not any(rows.strings(column).count(cells[column]) == 1 for column in numbers):
        return rows  # Its numbers are classes that other rows have too.
    table.note(f"Skipped the last row of {table.name}, which looks like a total.")
    return JoinedBatch(batches, len(rows) - 1)


def without_headers(
    texts: list[str], cells: Sequence[Any], header: tuple[str, str]
) -> Sequence[Any]:
    """Files joined end to end repeat their header, which is no class."""
    if header[1] not in cells:
        return cells
    return [Gap.UNLABELLED if row == header else row[1] for row in zip(texts, cells, strict=True)]


def settle_empty(rows: list[Any], empty_label: str | None, name: str) -> list[Any]:
    """Turn empty cells and lists into `[]`, for no tag, or into `Gap.UNLABELLED`."""
    if empty_label is None and Gap.UNCLEAR in rows:
        raise InputError(
            f"{name} has {rows.count(Gap.UNCLEAR):,} row(s) with an empty label, starting at row "
            f"{rows.index(Gap.UNCLEAR) + 1:,}. Add --empty-label no-tag if no tag applies to "
            "them, or --empty-label skip if nobody has labelled them."
        )
    empty: Any = [] if empty_label == "no-tag" else Gap.UNLABELLED
    gaps: list[Any] = [Gap.EMPTY, Gap.UNCLEAR, []] if empty_label else [Gap.EMPTY]
    return [row if type(row) is str or row not in gaps else empty for row in rows]


def merge_annotators(
    labels: list[Any], keys: list[tuple[str, str] | None]
) -> tuple[dict[int, Any], list[str]]:
    """The rows to keep, with their labels, and a notice of any disagreement.

    Rows of an export with the same key, an id and a text, are annotations of one example.
    """
    examples: dict[Any, list[int]] = defaultdict(list)
    for row, key in enumerate(keys):
        examples[key or row].append(row)
    kept = {
        rows[0]: agreed(labels[row] for row in rows) if len(rows) > 1 else labels[rows[0]]
        for rows in examples.values()
    }
    disputed = [key for row, label in kept.items() if label is Gap.DISPUTED and (key := keys[row])]
    if not disputed:
        return kept, []
    id, text = disputed[0]
    first = f"'{excerpt(text)}'" + (f" (id {excerpt(id)})" if id else "")
    return kept, [
        f"Skipped {len(disputed):,} text(s) on which the annotators disagree, such as {first}. "
        "Settle them in the labelling tool, and export again."
    ]
