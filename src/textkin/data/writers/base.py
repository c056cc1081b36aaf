"""What every writer is given, and the helpers that the text formats share."""

import os
import stat
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from textkin.data.batches import Batch, CsvStyle, Table
from textkin.data.writers.atomic import write_error

Added = Mapping[str, Any]
"""For each added column, a list, or an array of doubles."""
WriteBytes = Callable[[bytes | memoryview], Any]
WriteBatch = Callable[[Batch, Added], None]
"""Writes the rows of an input batch, each followed by its values of the added columns."""


@dataclass(frozen=True)
class Output:
    """Where rows go, and which columns they have."""

    path: Path | None
    """A temporary file that takes the output's name on success. None is standard output."""
    compressed: bool
    tables: Sequence[Table]
    """The inputs."""
    kept: dict[str, str]
    """Each input column, with its name in the output."""
    added: Mapping[str, type]
    """Each added column, with the type of its values, such as `float` or `list[str]`."""
    csv_style: CsvStyle

    @property
    def names(self) -> list[str]:
        return [*self.kept.values(), *self.added]

    @property
    def header(self) -> list[str]:
        """`names`, for a format in which columns may share a name, as they did in the input."""
        repeats = {new: old for table in self.tables for new, old in table.repeats.items()}
        return [self.kept.get(repeats.get(name, ""), name) for name in self.names]

    @property
    def is_file(self) -> bool:
        """Also where standard output is redirected into one."""
        with suppress(OSError, ValueError):
            return self.path is not None or stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
        return False

    @property
    def is_terminal(self) -> bool:
        return self.path is None and sys.stdout.isatty()

    def open_binary(self) -> BinaryIO:
        assert self.path is not None, "Only text formats go to standard output."
        return self.path.open("wb")

    @contextmanager
    def open_text(self) -> Iterator[WriteBytes]:
        """Yield a function that writes the bytes of UTF-8 text."""
        if self.path is None:
            yield _write_stdout
            return
        with ExitStack() as stack:
            file: Any = stack.enter_context(self.open_binary())
            if self.compressed:
                import gzip

                # With no name or time in it, the same rows give the same bytes.
                file = stack.enter_context(gzip.GzipFile("", "wb", 1, file, mtime=0))
            yield file.write


def unused_name(name: str, taken: Sequence[str]) -> str:
    """A new name for an input column that has the name of an added one."""
    while name in taken:
        name = f"input_{name}"
    return name


def _write_stdout(text: bytes | memoryview) -> None:
    try:
        sys.stdout.flush()
        if hasattr(sys.stdout, "buffer"):
            sys.stdout.buffer.write(text)
        else:
            sys.stdout.write(str(text, "utf-8"))
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise write_error("standard output", error) from error
