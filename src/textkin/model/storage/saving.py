"""Keeps a model's two files in step."""

from contextlib import suppress
from pathlib import Path

from textkin.data.writers.atomic import replacing
from textkin.errors import ModelFileError
from textkin.model.examples import Examples
from textkin.model.storage.examples_file import ExamplesFile, Recipe, examples_path, write_examples
from textkin.model.storage.model_file import (
    Saved,
    read_examples_checksum,
    read_model,
    refuse_foreign,
    write_model,
)
from textkin.model.trained import Trained

Held = Examples | ExamplesFile | None


def save(trained: Trained, examples: Held, path: Path) -> None:
    """Both files are written in full before either is renamed, and the examples go first."""
    refuse_foreign(path)
    checksum = examples.checksum if isinstance(examples, ExamplesFile) else None
    rows = None
    with suppress(ModelFileError):
        rows = own_examples(examples)
    with replacing(path) as model_draft:
        if rows is None or model_draft == path:  # A device such as /dev/null has no sibling.
            write_model(Saved(trained, checksum), model_draft)
            return
        with replacing(examples_path(path)) as examples_draft:
            recipe = Recipe(trained.settings, trained.source, read_examples_checksum(path))
            checksum = write_examples(rows, recipe, examples_draft)
            write_model(Saved(trained, checksum), model_draft)


def load(path: Path) -> tuple[Trained, ExamplesFile | None]:
    trained, checksum = read_model(path)
    return trained, ExamplesFile(examples_path(path.absolute()), checksum) if checksum else None


def own_examples(examples: Held) -> Examples:
    """Exactly those that the model was made from."""
    rows, newer = _read(examples)
    if newer:
        raise ModelFileError("The examples are newer than the model. Run `update` to rebuild it.")
    return rows


def examples_to_update(examples: Held, trained: Trained) -> tuple[Examples, Recipe]:
    """The model's own, or those of a save that was cut short, whose recipe has `replaces` set."""
    rows, newer = _read(examples)
    return rows, newer or Recipe(trained.settings, trained.source, None)


def _read(examples: Held) -> tuple[Examples, Recipe | None]:
    if examples is None:
        raise ModelFileError("This model was kept without its examples. Train a new one instead.")
    return examples.read() if isinstance(examples, ExamplesFile) else (examples, None)
