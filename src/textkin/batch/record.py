"""What a folder remembers of its finished outputs, so that a rerun can skip them."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from textkin.data.writers.atomic import write_error
from textkin.errors import TextkinError

RECORD_NAME = ".textkin-done"


class Entry(NamedTuple):
    input: str  # An absolute path.
    output: str  # A path inside the folder.
    recipe: str  # A digest of the model, the options and textkin's version.
    input_identity: str | None
    output_identity: str | None


class Record:
    """A line of JSON for each finished output. The last line about an input counts."""

    def __init__(self, folder: Path, file: BinaryIO, recipe: str) -> None:
        self._folder, self._file, self._recipe = folder, file, recipe
        file.seek(0)
        lines = file.read().split(b"\n")
        file.truncate(file.tell() - len(lines.pop()))  # A kill may have cut the last line short.
        latest: dict[str, Entry] = {}
        for line in lines:
            with suppress(ValueError, TypeError, RecursionError):
                entry = Entry(**json.loads(line))
                inside = not Path(entry.output).anchor and ".." not in Path(entry.output).parts
                if inside and (folder / entry.output).is_file():
                    latest[entry.output] = entry
        self._entries = {str(entry.input): entry for entry in latest.values()}

    def outputs(self) -> dict[str, Path]:
        """For each input that has one, its output, however stale."""
        return {source: self._folder / entry.output for source, entry in self._entries.items()}

    def is_finished(self, source: str) -> bool:
        """Whether its output was made from the input as it is now, and by the same recipe."""
        entry = self._entries.get(os.path.abspath(source))
        if entry is None or entry.input_identity is None:
            return False
        output = self._folder / entry.output
        emptied = not output.stat().st_size and not self.is_untouched(source, output)
        made_from = (entry.recipe, entry.input_identity)
        return made_from == (self._recipe, identity(source)) and not emptied

    def is_untouched(self, source: str, output: Path) -> bool:
        """Whether `output` is still just as textkin wrote it for this input."""
        entry = self._entries.get(os.path.abspath(source))
        return (
            entry is not None
            and self._folder / entry.output == output
            and entry.output_identity == identity(output)
        )

    def add(self, source: str, identity_when_read: str | None, output: Path) -> None:
        line = json.dumps(self._entry(source, identity_when_read, output)._asdict())
        try:
            self._file.write(f"{line}\n".encode())
        except OSError as error:
            raise write_error(str(self._folder / RECORD_NAME), error) from error

    def _entry(self, source: str, known: str | None, output: Path) -> Entry:
        name = output.relative_to(self._folder).as_posix()
        return Entry(os.path.abspath(source), name, self._recipe, known, identity(output))


@contextmanager
def open_record(folder: Path, recipe: str) -> Iterator[Record]:
    """Make the folder if need be, and keep other runs out of it meanwhile."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        file = (folder / RECORD_NAME).open("a+b", buffering=0)
    except FileExistsError:
        raise TextkinError(f"{folder} is a file, not a folder. Choose another name.") from None
    except OSError as error:
        raise write_error(str(folder), error) from error
    with file:
        _lock(file, folder)
        yield Record(folder, file, recipe)


def _lock(file: BinaryIO, folder: Path) -> None:
    """Closing the file releases the lock."""
    from filelock import lock_descriptor

    with suppress(OSError):  # Some network file systems have no locks.
        if not lock_descriptor(file.fileno(), blocking=False):
            raise TextkinError(
                f"Another textkin is writing to {folder}. Wait for it, or choose another folder."
            )


def identity(path: str | Path) -> str | None:
    """Differs once a file, or any in a folder, has changed. None for a pipe or a missing file.

    It includes the inode's change time, which no program can set back.
    """
    if path == "-" or not (os.path.isfile(path) or os.path.isdir(path)):
        return None
    files = [os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names]
    digest = hashlib.sha256()
    for file in sorted(files) or [str(path)]:
        with suppress(OSError):
            status, name = os.stat(file), os.path.relpath(file, path)
            digest.update(
                ascii((name, status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode()
            )
    return digest.hexdigest()[:32]
