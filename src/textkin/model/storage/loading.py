"""Opens a model, and keeps hold of the examples that lay beside it at that moment."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from textkin.errors import ModelFileError
from textkin.model.ledger import Ledger
from textkin.model.storage.examples_file import ExamplesFile, Recipe
from textkin.model.storage.model_file import Stamp, read_model
from textkin.model.storage.paths import find_examples
from textkin.model.trained import Trained


class StoredExamples:
    """A loaded model's examples, as compressed bytes: an open file would block Windows."""

    def __init__(self, path: Path, checksum: str, file: ExamplesFile | None = None) -> None:
        self._path, self.checksum, self._file = path, checksum, file

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds no text. It reads the file again, if that is still the same."""
        return StoredExamples, (self._path, self.checksum)

    def read(self) -> tuple[Ledger, Recipe | None]:
        """If the examples are newer than the model, also the recipe that they came with."""
        file = self._file or ExamplesFile(self._path)
        if file.checksum() == self.checksum:
            self._file = file
            return file.ledger(), None
        if file is self._file and file.replaces() == self.checksum:
            return file.ledger(), file.recipe()
        raise file.refusal()


Held = Ledger | StoredExamples | None


def load(path: Path) -> tuple[Trained, StoredExamples | None, Stamp]:
    while True:  # Another save may come between the two reads.
        version = _version(path)
        (trained, checksum), stamp = read_model(path)
        if checksum is None:
            return trained, None, stamp
        place, file = find_examples(path.absolute()), None
        with suppress(ModelFileError):  # Prediction does not need them.
            file = ExamplesFile(place)
        if _version(path) == version:
            return trained, StoredExamples(place, checksum, file), stamp


def _version(path: Path) -> tuple[int, int] | None:
    """Changes when a file is replaced. A pipe has none, for it can be read only once."""
    with suppress(OSError):
        if path.is_file():
            status = os.stat(path)
            return status.st_ino, status.st_mtime_ns
    return None


def read_ledger(held: Held) -> tuple[Ledger, Recipe | None]:
    """The model's own examples; or those of a save that was cut short, with their recipe."""
    if held is None:
        raise ModelFileError("This model was kept without its examples. Train a new one instead.")
    return held.read() if isinstance(held, StoredExamples) else (held, None)


def own_ledger(held: Held) -> Ledger:
    """Exactly the examples that the model was made from."""
    ledger, newer = read_ledger(held)
    if newer:
        raise CutShortError("The examples are newer than the model. Run `update` to rebuild it.")
    return ledger


class CutShortError(ModelFileError):
    """The last save stopped between its two files."""
