"""Reads the rows for `update`: labelled texts, an edited audit, or just ids and labels."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from textkin.cli.files import read_rows
from textkin.data.batches import ReadOptions, Table
from textkin.data.columns import ColumnChoice, find_id_column, resolve_column
from textkin.data.names import LABEL_NAMES, is_named
from textkin.errors import InputError

if TYPE_CHECKING:
    from textkin.data.labelled import Labelled
    from textkin.model.model import Model

_AUDIT_COLUMNS = {"id", "text", "label", "suggested", "score"}
_COMPARED = 30_000  # A spreadsheet may have cut a longer text short.


def read_corrections(
    data: list[str], choice: ColumnChoice, options: ReadOptions, model: "Model"
) -> "Labelled":
    from textkin.data.tables import open_table

    if not Path(data[0]).is_file():  # A pipe cannot be looked at first.
        return read_rows(data, choice, options, model)
    source = model.trained.source
    expected = [*choice.named(), *source.text_columns, *filter(None, [source.label_column])]
    table = open_table(data[0], options, expected=expected, labelled=True)
    if _AUDIT_COLUMNS.issubset(table.columns):
        if choice.label == "suggested":
            raise InputError(
                "Unchecked suggestions would make the model its own judge, and its promise false. "
                "Correct the column 'label' where you agree, and leave out --label."
            )
        # Flags that were right for the training file mean nothing here.
        choice = replace(choice, text=("text",), label="label", id=None)
        return _with_own_ids(read_rows(data, choice, options, model), model)
    if by_id := _id_and_label(table, choice, source.label_column):
        return _by_id_alone(read_rows(data, by_id, options, model), model)
    return read_rows(data, choice, options, model)


def _with_own_ids(rows: "Labelled", model: "Model") -> "Labelled":
    """An audit may name its rows otherwise than training did. Then the texts say which is which."""
    if rows.ids is None:
        return rows
    texts = dict(zip(model.examples.ids, model.examples.texts, strict=True))
    ids_by_text, ids = {text: id for id, text in texts.items()}, []
    for id, text in zip(rows.ids, rows.texts, strict=True):
        if id in texts and texts[id].startswith(text[:_COMPARED]):
            ids.append(id)
        elif text in ids_by_text or id not in texts:
            ids.append(ids_by_text.get(text, id))
        else:
            return replace(rows, ids=None)
    return replace(rows, ids=ids)


def _id_and_label(table: Table, choice: ColumnChoice, hint: str | None) -> ColumnChoice | None:
    """For a table of only those two, a choice in which the id stands in for the text."""
    id = resolve_column(table, choice.id, "--id") if choice.id else find_id_column(table)
    if choice.text or id is None or len(table.columns) != 2:
        return None
    other = next(column for column in table.columns if column != id)
    if not (choice.label or other == hint or is_named(other, LABEL_NAMES)):
        return None
    return replace(choice, text=(id,), id=id, label=choice.label or other)


def _by_id_alone(rows: "Labelled", model: "Model") -> "Labelled":
    named = set(filter(None, map(str.strip, rows.texts)))
    if unknown := named.difference(model.examples.ids):
        raise InputError(f"The model has no example with the id {min(unknown)!r}. Give its text.")
    return replace(rows, texts=[""] * len(rows.texts))
