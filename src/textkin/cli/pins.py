"""Keeps a model's corrections when `train` replaces it."""

import shutil
from collections import defaultdict
from itertools import count
from pathlib import Path

from textkin.cli import console
from textkin.data.display import shell_quoted
from textkin.data.writers.output import write_rows
from textkin.errors import ModelFileError
from textkin.model.examples import CALIBRATION, TRAINING, Examples, Label
from textkin.model.model import Model, load
from textkin.model.storage.examples_file import examples_path, read_roles
from textkin.study.audit.findings import label_set


def set_aside(path: Path, successor: Model) -> None:
    """Write the pinned rows of the model at `path` that `successor` was not taught."""
    pins, taught = _pins_of(path), successor.examples
    if pins is None:
        return
    labels: defaultdict[str, set[frozenset[Label]]] = defaultdict(set)
    for text, label in zip(taught.texts, taught.labels, strict=True):
        labels[text].add(label_set(label))
    rows = zip(pins.texts, pins.labels, strict=True)
    lost = pins.where([labels[text] != {label_set(label)} for text, label in rows])
    if not len(lost):
        return
    names = (path.with_name(f"{path.stem}.corrections-{number}.jsonl") for number in count(1))
    kept = next(name for name in names if not name.exists())
    kept.touch()
    shutil.copymode(examples_path(path), kept)  # Private texts stay private.
    write_rows(kept, {"text": lost.texts, "label": lost.labels})
    console.notice(
        f"The old {path} held {console.counted(len(lost), 'correction')} that the data lacks. "
        f"To apply again: textkin update {shell_quoted(path)} {shell_quoted(kept)}"
    )


def _pins_of(path: Path) -> Examples | None:
    if read_roles(examples_path(path)) <= {TRAINING, CALIBRATION}:
        return None
    try:
        examples = load(path).examples
    except ModelFileError:
        return None
    return examples.where(~examples.has_role(TRAINING, CALIBRATION))
