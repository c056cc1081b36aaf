"""Reads the unlabelled texts of a file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from textkin.data.batches import ReadOptions
from textkin.data.columns.choice import ColumnChoice, find_text_columns, match_column, texts_of
from textkin.data.columns.labelled import Labelled, read_labelled
from textkin.data.display import listed
from textkin.data.readers.tables import open_table


def read_pool(
    source: str | Path,
    choice: ColumnChoice,
    options: ReadOptions,
    text_hint: Sequence[str],
    label_hint: str | None,
) -> Labelled:
    """Rows can have labels only in the training data's label column, or one called label."""
    table = open_table(source, options, expected=[*choice.named(), *text_hint])
    named = filter(None, [label_hint, *choice.labels, "label", "labels"])
    label = next(filter(None, (match_column(table, name) for name in named)), None)
    choice = replace(choice, text=choice.text if len(table.columns) > 1 else (), label=label)
    choice = replace(choice, id=None, group=None, time=None, empty_label="skip")
    if label and table.has_header:
        return read_labelled([table], choice, text_hint=text_hint)
    columns = find_text_columns(table, replace(choice, label=None), text_hint)
    texts = [text for batch in table.batches() for text in texts_of(batch, columns)]
    if not choice.text and len(table.columns) > 1:
        table.note(f"Text column of {table.name}: {listed(columns)}.")
    return Labelled(texts, [None] * len(texts), None, None, None, columns, "", None, table.notes)
