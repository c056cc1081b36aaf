"""Reads labelled rows for training, evaluating and correcting."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from textkin import progress
from textkin.data.batches import Batch, ReadOptions, Table
from textkin.data.columns.choice import (
    ColumnChoice,
    find_id_column,
    find_label_column,
    find_text_columns,
    resolve_column,
    texts_of,
)
from textkin.data.columns.labels import (
    label_cells,
    merge_spellings,
    refuse_text_as_labels,
    separator_notes,
)
from textkin.data.columns.times import parse_times
from textkin.data.display import excerpt, listed
from textkin.data.readers.tables import open_table
from textkin.errors import InputError

_SAMPLE_ROWS = 5_000


@dataclass(frozen=True)
class Labelled:
    """Every row read, including those with no text or no label."""

    texts: list[str]
    labels: list[Any]
    """A string, a list of strings or None; a known label keeps the type that it has."""
    ids: list[str] | None
    """None if no row has one. An id that is missing or repeated is empty."""
    groups: list[str] | None
    times: list[float | None] | None
    text_columns: list[str]
    label_column: str
    id_column: str | None
    notes: list[str] = field(default_factory=list)


Read = Callable[[ColumnChoice], Labelled]
Interpret = Callable[[Table, ColumnChoice, Read], Labelled]
"""Looks at a table, and has it read by the user's choice of columns or by another."""


def read_labelled(
    sources: str | Path | Sequence[str | Path],
    choice: ColumnChoice = ColumnChoice(),  # noqa: B008 (it is frozen)
    options: ReadOptions = ReadOptions(),  # noqa: B008
    *,
    text_hint: Sequence[str] = (),
    label_hint: str | None = None,
    id_hint: str | None = None,
    known_labels: Sequence[Any] = (),
    interpret: Interpret | None = None,
) -> Labelled:
    """Read the sources one after another. The hints and known labels are a saved model's."""
    parts: list[Labelled] = []
    for source in [sources] if isinstance(sources, str | Path) else sources:
        expected = [*choice.named(), *text_hint, *filter(None, [label_hint])]
        table = open_table(source, options, expected=expected, labelled=True)
        hinted = choice.id is None and table.has_header and id_hint in table.columns
        own = replace(choice, id=id_hint) if hinted else choice
        read = partial(_read_table, table, text_hint=text_hint, label_hint=label_hint)
        parts.append(interpret(table, own, read) if interpret else read(own))
        text_hint, label_hint = parts[0].text_columns, parts[0].label_column
    if not parts:
        raise InputError("No data was given. Name a file of labelled texts.")
    parts = [replace(part, ids=part.ids or [""] * len(part.texts)) for part in parts]
    whole = parts[0]
    for name in ("texts", "labels", "ids", "groups", "times", "notes"):
        columns = [getattr(part, name) for part in parts]
        joined: Any = None if None in columns else [cell for cells in columns for cell in cells]
        whole = replace(whole, **{name: joined})
    labels, merges = merge_spellings(
        label_cells(whole.labels, choice.label_separator), known_labels
    )
    where = f"The label column '{excerpt(whole.label_column)}'"
    refuse_text_as_labels(labels, whole.texts, known_labels, where, choice.label is not None)
    notes = whole.notes + merges + separator_notes(labels)
    whole = replace(whole, labels=labels, notes=list(dict.fromkeys(notes)))
    return _with_checked_ids(whole, chosen=choice.id is not None)


def _read_table(
    table: Table, choice: ColumnChoice, text_hint: Sequence[str], label_hint: str | None
) -> Labelled:
    batches, rows = [], 0
    for batch in table.batches():
        batches.append(batch)
        rows += len(batch)
        progress.report("Reading", rows, table.row_count)
    if not batches:
        raise InputError(
            f"{table.name} has no rows of data. If it should, check that it was saved whole."
        )
    columns = list(dict.fromkeys(column for batch in batches for column in batch.columns))
    table = replace(table, columns=columns, read=lambda: iter(batches))
    sample = _SpreadSample(batches, rows // _SAMPLE_ROWS + 1)

    def strings(column: str | None) -> list[str] | None:
        if column is None:
            return None
        return [cell.strip() for batch in batches for cell in batch.strings(column)]

    id_column = resolve_column(table, choice.id, "--id") if choice.id else find_id_column(table)
    group = resolve_column(table, choice.group, "--group") if choice.group else None
    time = resolve_column(table, choice.time, "--time") if choice.time else None
    text_columns = find_text_columns(table, choice, text_hint, sample=sample)
    taken = [*text_columns, *filter(None, (id_column, group, time))]
    label = find_label_column(table, choice, taken, label_hint, sample)
    if label in text_columns:
        raise InputError(
            f"Column '{excerpt(label)}' of {table.name} cannot be both the text and the label. "
            "Check --text and --label."
        )
    if not (choice.text and choice.label):
        ids = f" Id column: {excerpt(id_column)}." if id_column else ""
        table.note(f"Text column: {listed(text_columns)}. Label column: {excerpt(label)}.{ids}")
    texts = [text for batch in batches for text in texts_of(batch, text_columns)]
    cells = [cell for batch in batches for cell in batch.cells(label)]
    if label in cells:  # Files joined end to end repeat their header, which is no class.
        header = ("\n".join(text_columns), label)
        cells = [None if row == header else row[1] for row in zip(texts, cells, strict=True)]
    return Labelled(
        texts=texts,
        labels=cells,
        ids=strings(id_column),
        groups=strings(group),
        times=_times(strings(time), cells, f"Column '{time}' of {table.name}"),
        text_columns=text_columns,
        label_column=label,
        id_column=id_column,
        notes=table.notes,
    )


def _times(cells: list[str] | None, labels: list[Any], where: str) -> list[float | None] | None:
    """An unlabelled row, such as a line of totals, needs no time."""
    if cells is None:
        return None
    rows = zip(cells, labels, strict=True)
    needed = [None if label in (None, "") else cell for cell, label in rows]
    if "" in needed:
        raise InputError(f"{where} is empty in row {needed.index('') + 1:,}. Give each row a time.")
    return parse_times(needed, where)


class _SpreadSample(dict[str, list[str]]):
    """Rows from all through a file, whose head may hold one class. Made a column at a time."""

    def __init__(self, batches: list[Batch], step: int) -> None:
        self._batches, self._step = batches, step

    def __missing__(self, column: str) -> list[str]:
        cells = (batch.strings(column)[:: self._step] for batch in self._batches)
        return self.setdefault(column, [cell for some in cells for cell in some])


def _with_checked_ids(data: Labelled, *, chosen: bool) -> Labelled:
    counts = Counter(filter(None, data.ids or ()))
    if data.ids is None or not counts:
        return replace(data, ids=None)
    if len(counts) == counts.total():
        return data
    fault = f"'{excerpt(counts.most_common(1)[0][0])}' is repeated"
    if chosen:
        raise InputError(f"Each row needs its own id, but {fault}. Mend it, or drop --id.")
    ids = [id if counts[id] == 1 else "" for id in data.ids]
    note = f"The id {fault}. Rows that share an id are treated as having none."
    return replace(data, ids=ids, notes=[*data.notes, note])
