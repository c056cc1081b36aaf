"""The one function that writes a model, and so the one that replaces another."""

import os
import warnings
from contextlib import suppress
from pathlib import Path

from textkin.data.writers.atomic import replacing
from textkin.errors import ModelFileError
from textkin.model.storage.examples_file import ExamplesFile, Recipe, write_examples
from textkin.model.storage.loading import Held, StoredExamples, read_ledger
from textkin.model.storage.lock import locked
from textkin.model.storage.model_file import (
    Saved,
    Stamp,
    read_examples_checksum,
    refuse_foreign,
    write_model,
)
from textkin.model.storage.paths import examples_path, former_examples_path, is_device
from textkin.model.storage.set_aside import set_aside
from textkin.model.trained import Trained


def save(trained: Trained, held: Held, path: Path) -> Stamp:
    """Warns of each file in which it set aside rows of the model that it replaced."""
    refuse_foreign(path)
    with locked(path), replacing(path, rescue=False) as model_draft:
        stamp, messages = _write(trained, held, path, model_draft)
    for message in messages:
        warnings.warn(message, stacklevel=3)
    return stamp


def _write(trained: Trained, held: Held, path: Path, model_draft: Path) -> tuple[Stamp, list[str]]:
    """Everything is written in full before anything is replaced, and the examples go first."""
    checksum = held.checksum if isinstance(held, StoredExamples) else None
    if is_device(path):
        return write_model(Saved(trained, checksum), model_draft), []
    _separate_shared_examples(path)
    place = examples_path(path)
    try:
        ledger, newer = read_ledger(held)
    except ModelFileError:  # The examples that are there stay, but must not pass for newer ones.
        with suppress(ModelFileError):
            checksum = None if ExamplesFile(place).replaces() == checksum else checksum
        return write_model(Saved(trained, checksum), model_draft), []
    old = ExamplesFile(place) if place.is_file() and place.stat().st_size else None
    if old:
        with suppress(ModelFileError):  # After a rollback, the ids given meanwhile stay used.
            ledger = ledger._replace(last_number=max(ledger.last_number, old.last_number()))
    with replacing(place, rescue=False) as examples_draft:
        if newer:  # The pair is copied as it was found, for `update` to rebuild.
            write_examples(ledger, newer, checksum, examples_draft)
        else:
            recipe = Recipe(trained.settings, trained.source)
            checksum = write_examples(ledger, recipe, read_examples_checksum(path), examples_draft)
        stamp = write_model(Saved(trained, checksum), model_draft)
        return stamp, set_aside(old, ledger, path) if old else []


def _separate_shared_examples(path: Path) -> None:
    """Give a model that 0.2.0 saved as `x` its own examples file, before `x` or `x.kin` changes."""
    bare = path.parent / path.name.removesuffix(".kin")
    shared, own = former_examples_path(bare), examples_path(bare)
    if not (bare.is_file() and shared.is_file()) or own.exists():
        return
    file, checksum = ExamplesFile(shared), read_examples_checksum(bare)
    with suppress(ModelFileError):
        if checksum is None or checksum not in (file.checksum(), file.replaces()):
            return
        with replacing(own, like=shared) as draft:
            draft.write_bytes(file.content)
        if not os.path.exists(f"{bare}.kin"):
            shared.unlink()
