"""Reads labelled rows for training, evaluating and correcting."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from textkin import progress
from textkin.data.batches import Batch, CsvStyle, ReadOptions, Table
from textkin.data.columns.annotations import COLUMN_JOINER, LabelCells, read_label_cells
from textkin.data.columns.choice import (
    WHOLE_LABELS,
    ColumnChoice,
    find_id_column,
    find_text_columns,
    match_column,
    resolve_column,
    texts_of,
)
from textkin.data.columns.gaps import merge_annotators, settle_empty, without_headers, without_total
from textkin.data.columns.labels import (
    in_one_form,
    label_cells,
    merge_spellings,
    refuse_joined_labels,
    refuse_text_as_labels,
    without_fraction,
)
from textkin.data.columns.predicted import suggestion_columns
from textkin.data.columns.times import parse_times
from textkin.data.display import counted, excerpt, listed
from textkin.data.exports import recognize_export
from textkin.data.exports.base import Gap
from textkin.data.readers.tables import open_table
from textkin.errors import InputError

_SAMPLE_ROWS = 5_000
_ROW_FIELDS = ("texts", "labels", "ids", "groups", "times", "picked", "annotated")


@dataclass(frozen=True)
class Labelled:
    """Every row read, including those with no text or no label."""

    texts: list[str]
    labels: list[Any]
    """A string, a list of strings (empty for no tag) or None; a known label keeps its type."""
    ids: list[str] | None
    """None if no row has one. An id that is missing or repeated is empty."""
    groups: list[str] | None
    times: list[float | None] | None
    text_columns: list[str]
    label_column: str
    id_column: str | None
    notes: list[str] = field(default_factory=list)
    picked: list[str] | None = None
    """How each row came to be labelled: "random", "chosen" or "". None if no file says."""
    annotated: list[bool] = field(default_factory=list)
    """Whether each row is from a labelling tool, where several people may label one text."""
    csv_style: CsvStyle = field(default_factory=CsvStyle)


class _Hints(NamedTuple):
    text: Sequence[str]
    label: str | None
    empty_label: str | None
    classes: Sequence[Any]


Read = Callable[[ColumnChoice], Labelled]
Interpret = Callable[[Table, ColumnChoice, Read], Labelled]
"""Looks at a table, and has it read by the user's choice of columns or by another."""


def read_labelled(
    sources: str | Path | Sequence[str | Path | Table],
    choice: ColumnChoice = ColumnChoice(),  # noqa: B008 (it is frozen)
    options: ReadOptions = ReadOptions(),  # noqa: B008
    *,
    text_hint: Sequence[str] = (),
    label_hint: str | None = None,
    id_hint: str | None = None,
    empty_hint: str | None = None,
    known_labels: Sequence[Any] = (),
    interpret: Interpret | None = None,
) -> Labelled:
    """Read the sources one after another. The hints and known labels are a saved model's."""
    parts: list[Labelled] = []
    for source in [sources] if isinstance(sources, str | Path) else sources:
        expected = [*choice.named(), *text_hint, *filter(None, [label_hint])]
        table = (
            source
            if isinstance(source, Table)
            else open_table(source, options, expected=expected, labelled=True)
        )
        hinted = choice.id is None and table.has_header and id_hint in table.columns
        own = replace(choice, id=id_hint) if hinted else choice
        read = partial(
            _read_table, table, hints=_Hints(text_hint, label_hint, empty_hint, known_labels)
        )
        parts.append(interpret(table, own, read) if interpret else read(own))
        text_hint, label_hint = parts[0].text_columns, parts[0].label_column
    if not parts:
        raise InputError("No data was given. Name a file of labelled texts.")
    whole = _joined(parts)
    if any(whole.annotated):
        whole = _with_annotators_merged(whole)
    labels, merges = merge_spellings(in_one_form(whole.labels), known_labels)
    where = f"The label column '{excerpt(whole.label_column)}'"
    refuse_text_as_labels(labels, whole.texts, known_labels, where, bool(choice.labels))
    notes = whole.notes + merges
    if untagged := labels.count([]):
        notes.append(f"Read {counted(untagged, 'row')} as having no tag (or --empty-label skip).")
    whole = replace(whole, labels=labels, notes=list(dict.fromkeys(notes)))
    return _with_checked_ids(whole, chosen=choice.id is not None)


def _joined(parts: list[Labelled]) -> Labelled:
    parts = [replace(part, ids=part.ids or [""] * len(part.texts)) for part in parts]
    if any(part.picked for part in parts):
        parts = [replace(part, picked=part.picked or [""] * len(part.texts)) for part in parts]
    joined: dict[str, Any] = {}
    for name in (*_ROW_FIELDS, "notes"):
        columns = [getattr(part, name) for part in parts]
        joined[name] = None if None in columns else [cell for cells in columns for cell in cells]
    return replace(parts[0], **joined)


def _with_annotators_merged(data: Labelled) -> Labelled:
    rows = zip(data.ids or (), data.texts, data.annotated, strict=True)
    keys = [(id, text) if annotated else None for id, text, annotated in rows]
    labels, notes = merge_annotators(data.labels, keys)
    columns = {name: getattr(data, name) for name in _ROW_FIELDS}
    kept: dict[str, Any] = {
        n: cells and [cells[row] for row in labels] for n, cells in columns.items()
    }
    kept.update(labels=list(labels.values()), notes=data.notes + notes)
    return replace(data, **kept)


def _read_table(table: Table, choice: ColumnChoice, hints: _Hints) -> Labelled:
    batches = _read_batches(table)
    rows = without_total(table, batches)
    table = replace(table, columns=rows.columns, read=lambda: iter(batches))
    sample = _SpreadSample(rows)

    def strings(column: str | None) -> list[str] | None:
        return None if column is None else [cell.strip() for cell in rows.strings(column)]

    id_column = resolve_column(table, choice.id, "--id") if choice.id else find_id_column(table)
    group = resolve_column(table, choice.group, "--group") if choice.group else None
    time = resolve_column(table, choice.time, "--time") if choice.time else None
    picked = _picked_column(table, rows)
    export = None if picked else recognize_export(table, rows)
    never = [picked, *suggestion_columns(table.columns)] if picked else []
    never += export.bookkeeping if export else ()
    text_columns = find_text_columns(table, choice, hints.text, sample=sample, never=never)
    taken = [*text_columns, *filter(None, (id_column, group, time)), *(never if picked else ())]
    label_hint = "label" if picked and "label" in table.columns else hints.label
    found = read_label_cells(table, rows, export, choice, taken, label_hint, sample)
    if both := [column for column in found.columns if column in text_columns]:
        raise InputError(
            f"Column '{excerpt(both[0])}' of {table.name} cannot be both the text and the label. "
            "Check --text and --label."
        )
    texts = texts_of(rows, text_columns)
    text_columns = [c for c in text_columns if table.repeats.get(c) not in text_columns]
    label = COLUMN_JOINER.join(found.columns)
    if found.export:
        table.note(f"Read {table.name} as an export from {found.export.tool}.")
    if not (choice.text and choice.label):
        ids = f" Id column: {excerpt(id_column)}." if id_column else ""
        table.note(
            f"Text column: {listed(text_columns)}. Label column: {listed(found.columns)}.{ids}"
        )
    cells = without_headers(texts, found.cells, ("\n".join(text_columns), label))
    labels = _labels(
        table, found._replace(cells=cells), texts, choice, hints, is_sheet=bool(picked)
    )
    return Labelled(
        texts=texts,
        labels=labels,
        ids=_ids(strings(id_column)),
        groups=strings(group),
        times=_times(strings(time), labels, f"Column '{time}' of {table.name}"),
        text_columns=text_columns,
        label_column=label,
        id_column=id_column,
        notes=table.notes,
        picked=strings(picked),
        annotated=[bool(found.export and found.export.has_annotators)] * len(texts),
        csv_style=table.csv_style,
    )


def _read_batches(table: Table) -> list[Batch]:
    batches, rows = [], 0
    for batch in table.batches():
        batches.append(batch)
        rows += len(batch)
        progress.report("Reading", rows, table.row_count)
    if not batches:
        raise InputError(
            f"{table.name} has no rows of data. If it should, check that it was saved whole."
        )
    return batches


def _picked_column(table: Table, rows: Batch) -> str | None:
    """The column in which `suggest` and `label` say how they picked each row."""
    column = match_column(table, "picked")
    values = {cell.strip().lower() for cell in rows.strings(column)} if column else set()
    return column if values & {"random", "chosen"} else None


def _labels(
    table: Table,
    found: LabelCells,
    texts: list[str],
    choice: ColumnChoice,
    hints: _Hints,
    *,
    is_sheet: bool,
) -> list[Any]:
    separator = None if choice.label_separator == WHOLE_LABELS else choice.label_separator
    labels = label_cells(found.cells, separator)
    if not choice.label_separator:
        joiner = found.export.separator if found.export else None
        refuse_joined_labels(labels, hints.classes, joiner)
    # In a sheet to label, an empty cell is a row that nobody has come to yet.
    labels = [
        Gap.EMPTY if label is Gap.UNCLEAR and (is_sheet or not text) else label
        for label, text in zip(labels, texts, strict=True)
    ]
    empty_label = choice.empty_label or (None if is_sheet else hints.empty_label)
    labels = settle_empty(labels, empty_label, table.name)
    if found.export and all(len(row) == 1 for row in labels if isinstance(row, list)):
        return [row[0] if isinstance(row, list) else row for row in labels]
    return labels


def _ids(cells: list[str] | None) -> list[str] | None:
    """Whole numbers lose a final .0. Among ids such as 1.0 and 1.1, it stays."""
    if cells is None or "." not in "".join(cells):
        return cells
    whole = list(map(without_fraction, cells))
    return cells if "." in "".join(whole) else whole


def _times(cells: list[str] | None, labels: list[Any], where: str) -> list[float | None] | None:
    """An unlabelled row, such as a line of totals, needs no time."""
    if cells is None:
        return None
    rows = zip(cells, labels, strict=True)
    needed = [None if isinstance(label, Gap) else cell for cell, label in rows]
    if "" in needed:
        raise InputError(f"{where} is empty in row {needed.index('') + 1:,}. Give each row a time.")
    return parse_times(needed, where)


class _SpreadSample(dict[str, list[str]]):
    """Rows from all through a file, whose head may hold one class. Made a column at a time."""

    def __init__(self, rows: Batch) -> None:
        self._rows, self._step = rows, len(rows) // _SAMPLE_ROWS + 1

    def __missing__(self, column: str) -> list[str]:
        return self.setdefault(column, self._rows.strings(column)[:: self._step])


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
