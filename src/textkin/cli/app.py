"""The list of commands, and the turning of every failure into one line and an exit status."""

import sys
from collections.abc import Callable, Sequence
from functools import wraps
from importlib import import_module
from typing import Annotated, Any

import typer

from textkin import __version__
from textkin.cli import console
from textkin.cli.option_groups import expand_option_groups
from textkin.errors import TextkinError

# The command NAME is the function NAME in cli/commands/NAME.py. The order is that of --help.
COMMANDS = [
    "train",
    "predict",
    "evaluate",
    "explain",
    "calibrate",
    "update",
    "suggest",
    "label",
    "info",
    "audit",
    "terms",
    "compare",
    "serve",
]

FAILED, MISUSED, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141
_TRAINING_COMMANDS = ("train", "update", "audit", "compare", "label")


def run(arguments: Sequence[str]) -> int:
    try:
        with console.attached():
            status = _dispatch(list(arguments) or ["--help"])
            sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except typer.TyperException as error:
        named = f"{arguments[0]} " if arguments[0] in COMMANDS else ""
        cause = error.format_message()
        stop = "" if cause.endswith((".", "?", "?)")) else "."
        console.error(f"{cause}{stop} See: textkin {named}--help")
        return MISUSED
    except TextkinError as error:
        console.error(str(error))
    except MemoryError:
        console.error("Out of memory. Use fewer rows, a lower --jobs, or a larger machine.")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        console.error(f"{place}{error.strerror or error}.")
    return FAILED


def _dispatch(arguments: list[str]) -> int:
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,  # Help drawn by Rich takes twice as long.
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_textkin)
    for name in arguments[:1] if arguments[0] in COMMANDS else COMMANDS:
        command = getattr(import_module(f"textkin.cli.commands.{name}"), name)
        app.command(name)(expand_option_groups(_with_compile_notice(command)))
    group = typer.main.get_command(app)
    try:
        with group.make_context("textkin", arguments) as context:
            group.invoke(context)
    except typer.Exit as stop:
        return stop.exit_code
    return 0


def _show_version(wanted: bool) -> None:
    if wanted:
        console.say(f"textkin {__version__}")
        raise typer.Exit


def _textkin(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Sort text into your own categories, with evidence and a precision promise."""


def _with_compile_notice(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run_command(**options: Any) -> None:
        from textkin.cli.compiling import AHEAD_OF_TRAINING, compile_notice

        ahead = AHEAD_OF_TRAINING if command.__name__ in _TRAINING_COMMANDS else ()
        with compile_notice(ahead, options.get("jobs")):
            command(**options)

    return run_command
