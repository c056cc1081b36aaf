"""Loads the old model of `evaluate --against`, and reads the texts that it would be given."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from textkin.cli import console, files
from textkin.data.batches import ReadOptions
from textkin.data.columns.choice import ColumnChoice
from textkin.data.columns.labelled import Labelled
from textkin.data.display import listed
from textkin.errors import InputError
from textkin.model.model import Model, load


def load_old(path: Path, new: Model, encoder: str | None) -> Model:
    """If the two models share an encoder, it has moved for both."""
    old = load(path)
    shared = old.trained.encoder_identity == new.trained.encoder_identity
    return load(path, encoder) if encoder and shared else old


def texts_for(
    old: Model,
    rows: Labelled,
    data: Sequence[str],
    choice: ColumnChoice,
    options: ReadOptions,
    new: Model,
) -> list[str]:
    """From the columns that `old` was trained on, if they differ and `data` can be read again."""
    own = old.trained.source.text_columns
    if choice.text or list(own) in ([], rows.text_columns):
        return rows.texts
    if all(Path(source).is_file() for source in data):
        with suppress(InputError):
            return files.read_rows(data, replace(choice, text=own), options, new).texts
    console.notice(
        f"The old model was trained on {listed(list(own))}, and is given "
        f"{listed(rows.text_columns)} here."
    )
    return rows.texts
