"""Reads the rows for `update`: labelled texts, an edited audit, or just ids and labels."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from textkin.cli.console import counted
from textkin.cli.files import read_rows
from textkin.data.batches import ReadOptions, Table
from textkin.data.columns.choice import ColumnChoice, find_id_column, named_column, resolve_column
from textkin.data.display import listed
from textkin.data.names import LABEL_NAMES, is_named
from textkin.errors import InputError

if TYPE_CHECKING:
    from textkin.data.columns.labelled import Labelled, Read
    from textkin.model.model import Model

_AUDIT_COLUMNS = {"id", "text", "label", "suggested", "score"}
_AUDIT_EVIDENCE = {"words", "similar_to", "conflicts_with"}
_MIN_MATCH_LENGTH = 15  # Characters.
_MAX_COMPARED_LENGTH = 30_000  # A spreadsheet may have cut a longer text short.


def read_corrections(
    data: list[str], choice: ColumnChoice, options: ReadOptions, model: "Model", removed: list[str]
) -> "Labelled":
    return read_rows(data, choice, options, model, partial(_interpret, model, removed))


def _interpret(
    model: "Model", removed: list[str], table: Table, choice: ColumnChoice, read: "Read"
) -> "Labelled":
    source = model.trained.source
    if _AUDIT_COLUMNS.issubset(table.columns):
        # Flags that were right for the training file mean nothing here.
        label = _checked_column(table, next(iter(choice.labels), None), source.label_column)
        own = replace(choice, text=("text",), label=label, id="id")
        rows = _noting_strangers(_with_model_ids(read(own), model), model, removed)
    elif by_id := _id_and_label(table, choice, source.label_column):
        rows = _with_model_texts(read(by_id), model)
    else:
        return read(choice)
    return replace(rows, text_columns=list(source.text_columns))


def _checked_column(table: Table, chosen: str | None, trained_on: str | None) -> str:
    """`label`, unless the user names a column that they added to the audit."""
    column = named_column(table, chosen or "label") or "label"
    if column == "suggested" and not str(chosen).isdecimal():
        raise InputError(
            "Unchecked suggestions would make the model its own judge, and its promise false. "
            "Correct the column 'label' where you agree, and leave out --label."
        )
    return "label" if column in {*_AUDIT_COLUMNS, *_AUDIT_EVIDENCE, trained_on} else column


def _with_model_ids(rows: "Labelled", model: "Model") -> "Labelled":
    """An audit may name its rows otherwise than training did. Then the texts say which is which."""
    texts = model.examples.texts_by_id()
    ids_by_text = {text: id for id, text in texts.items()}
    lines = list(zip(rows.ids or (), rows.texts, strict=True))
    ids = [id if texts.get(id) == text else ids_by_text.get(text, id) for id, text in lines]
    own_texts = [texts.get(id, text) for id, text in zip(ids, rows.texts, strict=True)]
    pairs = zip(rows.texts, own_texts, strict=True)
    if _are_same_rows(
        [(a[:_MAX_COMPARED_LENGTH], b[:_MAX_COMPARED_LENGTH]) for a, b in pairs if a not in ("", b)]
    ):
        return replace(rows, ids=ids, texts=own_texts)
    note = "These ids name other texts in the model, so the rows are matched by their texts."
    return replace(rows, ids=None, notes=[*rows.notes, note])


def _noting_strangers(rows: "Labelled", model: "Model", removed: list[str]) -> "Labelled":
    """An audit of the original file still lists the rows that were removed from the model since."""
    held = model.examples.texts_by_id()
    texts = {held[id] for id in held.keys() - removed}
    lines = zip(rows.ids or rows.texts, rows.texts, rows.labels, strict=True)
    strangers = [name for name, text, label in lines if text not in texts and label is not None]
    if not strangers:
        return rows
    note = (
        f"The model lacks {counted(len(strangers), 'row')} of this audit, which it now adds: "
        f"{listed(strangers)}. If you had removed one on purpose, remove it again with --remove."
    )
    return replace(rows, notes=[*rows.notes, note])


def _are_same_rows(differing: list[tuple[str, str]]) -> bool:
    """Either side may be joined from more columns. A shared word or two could be chance."""
    pairs = [sorted(pair, key=len) for pair in differing]
    nested = all(f"\n{shorter}\n" in f"\n{longer}\n" for shorter, longer in pairs)
    return not pairs or (nested and any(len(shorter) >= _MIN_MATCH_LENGTH for shorter, _ in pairs))


def _id_and_label(table: Table, choice: ColumnChoice, hint: str | None) -> ColumnChoice | None:
    """For a table of only those two, a choice in which the id stands in for the text."""
    id = resolve_column(table, choice.id, "--id") if choice.id else find_id_column(table)
    if choice.text or id is None or len(table.columns) != 2:
        return None
    other = next(column for column in table.columns if column != id)
    if not (choice.label or other == hint or is_named(other, LABEL_NAMES)):
        return None
    return replace(choice, text=(id,), id=id, label=choice.label or other)


def _with_model_texts(rows: "Labelled", model: "Model") -> "Labelled":
    texts = model.examples.texts_by_id() | {"": ""}
    if unknown := set(rows.ids or ()).difference(texts):
        raise InputError(f"The model has no example with the id {min(unknown)!r}. Give its text.")
    return replace(rows, texts=[texts[id] for id in rows.ids or ()])
