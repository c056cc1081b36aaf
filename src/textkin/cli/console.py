"""All that the command prints: results on standard output, the rest on standard error.

Every string passes through `printable`, and none is read as Rich markup.
"""

import json
import math
import os
import shutil
import sys
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from textkin import progress
from textkin.cli.progress_bar import ProgressBar
from textkin.data.display import counted as counted
from textkin.data.display import percent as percent
from textkin.data.display import printable, printable_json
from textkin.data.writers.atomic import write_error

_UNWRAPPED = 10_000

_progress_bar = ProgressBar()
_noticed: set[str] = set()


@contextmanager
def attached() -> Iterator[None]:
    """Show the progress of the enclosed work, and its warnings as notices."""
    _noticed.clear()
    with (
        _progress_bar.running(),
        progress.watching(_progress_bar.report),
        warnings.catch_warnings(),
    ):
        warnings.showwarning = lambda message, *_, **__: notice(str(message))
        yield


def notice(*messages: str) -> None:
    """Tell the user something that is not a result. Each message is shown once."""
    for message in messages:
        with _progress_bar.hidden():
            if message not in _noticed:
                _noticed.add(message)
                _complain(message)


def log(message: str) -> None:
    """Report an event of a command that runs on. Unlike a notice, it may recur."""
    end_progress()
    _complain(message)


def error(message: str) -> None:
    with _progress_bar.hidden():
        _complain(f"Error: {message}")


def _complain(line: str) -> None:
    with suppress(OSError):  # Work is not lost for want of somewhere to talk about it.
        print(printable(line), file=sys.stderr, flush=True)


def end_progress() -> None:
    """Take the bar away until more work is reported. Printing a result does this too."""
    _progress_bar.end()


def say(*lines: str, indent: int = 0) -> None:
    """Print each line, wrapped to a terminal's width; given none, an empty line."""
    margin, room = " " * indent, width()
    for line in lines or [""]:
        wrapped = textwrap.wrap(
            printable(line), max(20, room - indent), break_long_words=False, break_on_hyphens=False
        )
        _write("\n".join(margin + part for part in wrapped))


def command(line: str) -> None:
    """Print a command on one line, so that it can be copied."""
    _write(f"  {printable(line)}")


def table(
    headers: Sequence[str], rows: Iterable[Sequence[str]], align: str = "l", indent: int = 0
) -> None:
    """Print columns. `align` has l or r for each of the first ones; the rest are aligned right."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, pad_edge=False, show_header=any(headers))
    for header, side in zip(headers, align.ljust(len(headers), "r"), strict=False):
        justify: Any = "left" if side == "l" else "right"
        grid.add_column(Text(printable(header)), justify=justify, overflow="fold")
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    screen = Console(file=sys.stdout, width=max(20, width() - indent))
    with screen.capture() as drawn:
        screen.print(grid)
    _write("\n".join(" " * indent + line.rstrip() for line in drawn.get().splitlines()))


def print_json(value: Any) -> None:
    """Print strict JSON, in which a figure that is undefined or infinite is null."""
    unicode = (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"
    _write(printable_json(json.dumps(_plain(value), indent=2, ensure_ascii=not unicode)))


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


def width() -> int:
    """Output for another program keeps its lines whole."""
    wraps = sys.stdout.isatty() or "COLUMNS" in os.environ
    return shutil.get_terminal_size().columns if wraps else _UNWRAPPED


def _write(text: str) -> None:
    end_progress()
    try:
        print(text, flush=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise write_error("standard output", error) from error
