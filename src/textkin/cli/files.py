"""Reads a command's labelled rows, and checks its outputs before any long work."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from textkin.cli import console
from textkin.data.batches import ReadOptions
from textkin.data.columns.choice import ColumnChoice
from textkin.data.writers.atomic import refuse_overwrite, replacing
from textkin.errors import InputError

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
) -> "Labelled":
    """With `model`, look first for its columns, and spell the labels as it does."""
    from textkin.data.columns.labelled import read_labelled

    if model is None:
        rows = read_labelled(data, choice, options)
    else:
        source = model.trained.source
        rows = read_labelled(
            data,
            replace(choice, label_separator=choice.label_separator or source.label_separator),
            options,
            text_hint=source.text_columns,
            label_hint=source.label_column,
            id_hint=source.id_column,
            known_labels=model.classes,
            interpret=interpret,
        )
    console.notice(*rows.notes)
    return rows


def model_files(path: Path) -> list[Path]:
    """A model and its examples. A device, such as /dev/null, has no file beside it."""
    from textkin.model.storage.examples_file import examples_path
    from textkin.model.storage.model_file import refuse_foreign

    if str(path) == "-":
        raise InputError("A model is two files, and cannot be piped. Give a name such as m.kin.")
    refuse_foreign(path)
    return [path] if path.exists() and not path.is_file() else [path, examples_path(path)]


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


def checked_successor(model: Path, output: Path | None, data: Sequence[str]) -> Path:
    """Where a changed model goes: in place, or elsewhere without touching the original."""
    in_place = output is None or output.parent.resolve() / output.name == (
        model.parent.resolve() / model.name
    )
    output = output or model
    check_outputs(model_files(output), [*data, *([] if in_place else model_files(model))])
    return output
