"""Reads a command's labelled rows, and checks its outputs before any long work."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from textkin.cli import console
from textkin.data.batches import ReadOptions
from textkin.data.columns.choice import ColumnChoice
from textkin.data.writers.atomic import refuse_overwrite, replacing
from textkin.errors import InputError, TextkinError

if TYPE_CHECKING:
    from textkin.data.columns.labelled import Interpret, Labelled
    from textkin.model.model import Model


class _AbandonedError(Exception):
    pass


def read_rows(
    data: Sequence[str],
    choice: ColumnChoice,
    options: ReadOptions,
    model: "Model | None" = None,
    interpret: "Interpret | None" = None,
    classes: Sequence[str] = (),
) -> "Labelled":
    """With `model`, look first for its columns, and spell the labels as it does."""
    from textkin.data.columns.labelled import read_labelled

    if model is None:
        rows = read_labelled(data, choice, options, known_labels=classes)
    else:
        source = model.trained.source
        rows = read_labelled(
            data,
            replace(choice, label_separator=choice.label_separator or source.label_separator),
            options,
            text_hint=source.text_columns,
            label_hint=source.label_column,
            id_hint=source.id_column,
            empty_hint=source.empty_label,
            known_labels=model.classes,
            interpret=interpret,
        )
    console.notice(*rows.notes)
    return rows


def model_files(path: Path) -> list[Path]:
    """A model and its examples. A device, such as /dev/null, has no file beside it."""
    from textkin.model.storage.model_file import refuse_foreign
    from textkin.model.storage.paths import examples_path, is_device

    if str(path) == "-":
        raise InputError("A model is two files, and cannot be piped. Give a name such as m.kin.")
    refuse_foreign(path)
    return [path] if is_device(path) else [path, examples_path(path)]


def check_outputs(outputs: Sequence[Path | None], inputs: Sequence[str | Path]) -> None:
    """Refuse an output that is an input or another output, or that cannot be written."""
    planned = set()
    for output in filter(None, outputs):
        if str(output) == "-":
            raise InputError("A report cannot be piped. Give a name such as report.html.")
        refuse_overwrite(output, inputs)
        with suppress(_AbandonedError), replacing(output) as draft:
            if draft != output and os.path.realpath(output) in planned:
                raise InputError(f"{output} would be written twice. Give each output its own name.")
            planned.add(os.path.realpath(output))
            raise _AbandonedError


@contextmanager
def load_for_change(
    model: Path, output: Path, encoder: str | None, data: Sequence[str]
) -> Iterator["Model"]:
    """Load `model`, and lock `output` until the changed model is saved there."""
    from textkin.model.model import load
    from textkin.model.storage.lock import locked

    in_place = os.path.realpath(output) == os.path.realpath(model)
    try:
        check_outputs(model_files(output), [*data, *([] if in_place else model_files(model))])
    except TextkinError:
        load(model, encoder)  # If the model is wrongly named, that is the fault to report.
        raise
    with locked(output):
        yield load(model, encoder)
