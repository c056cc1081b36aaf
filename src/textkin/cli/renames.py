"""Reads and writes the argument of `update --rename OLD=NEW`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from textkin.cli import console
from textkin.data.columns.choice import WHOLE_LABELS
from textkin.data.columns.labels import merge_spellings
from textkin.data.display import excerpt, listed, shell_quoted
from textkin.errors import InputError

_EQUALS = re.compile(r"(?<!\\)=")


def rename_option(old: Any, new: Any) -> str:
    """
    >>> rename_option("refunds", "billing").replace('"', "")
    '--rename refunds=billing'
    """
    return "--rename " + shell_quoted("=".join(str(one).replace("=", r"\=") for one in (old, new)))


def parse_renames(
    arguments: Sequence[str], classes: Sequence[Any], separator: str | None = None
) -> dict[Any, Any]:
    """Labels are matched as in a file, whatever their case and spacing.

    >>> parse_renames(["x=1=Login", "billing=Billing"], ["x=1", "login", "billing"])
    {'x=1': 'login', 'billing': 'Billing'}
    """
    names: dict[Any, str] = {}
    for argument in arguments:
        old, new = _split(argument, classes)
        if names.setdefault(old, new) != new:
            raise InputError(f"--rename gives '{excerpt(str(old))}' two new names. Keep one.")
        if separator and separator != WHOLE_LABELS and separator in new:
            raise InputError(f"'{excerpt(new)}' holds the label separator. Choose another name.")
    kept = [label for label in classes if label not in names]
    spelt = merge_spellings(list(names.values()), kept)[0]
    return _of_one_type(dict(zip(names, spelt, strict=True)), classes)


def _split(argument: str, classes: Sequence[Any]) -> tuple[Any, str]:
    """At the one equals sign that has a class before it."""
    sides = [
        [side.replace(r"\=", "=") for side in (argument[: sign.start()], argument[sign.end() :])]
        for sign in _EQUALS.finditer(argument)
    ]
    sides = [[old, new.strip()] for old, new in sides if old and new.strip()]
    if not sides:
        raise InputError(f"--rename needs OLD=NEW, not '{excerpt(argument)}'. Give both names.")
    olds = merge_spellings([old for old, _ in sides], classes)[0]
    found = [(old, new) for old, (_, new) in zip(olds, sides, strict=True) if old in classes]
    if not found:
        raise InputError(
            f"The model has no class '{excerpt(sides[0][0])}'. "
            f"Its classes are {listed(list(map(str, classes)))}."
        )
    if len(found) > 1:
        raise InputError(
            f"--rename '{excerpt(argument)}' can be read in several ways. "
            r"Write an equals sign that is part of a name as \=."
        )
    return found[0]


def _of_one_type(renames: dict[Any, Any], classes: Sequence[Any]) -> dict[Any, Any]:
    """A model trained in Python may have numbers for labels. They stay so, if all of them can."""
    if not renames or isinstance(classes[0], str):
        return renames
    typed = {old: _like(classes, new) for old, new in renames.items()}
    if not any(isinstance(new, str) for new in typed.values()):
        return typed
    if len(renames) < len(classes):
        console.notice("A model's labels are all of one type, so the other labels are now text.")
    return {label: str(renames.get(label, label)) for label in classes}


def _like(classes: Sequence[Any], name: Any) -> Any:
    """The class or the number that is spelt exactly so, or else the name."""
    values = list(classes)
    if not isinstance(classes[0], bool):
        for number in (float, int):
            with suppress(ValueError, OverflowError):
                values.append(number(name))
    return next((value for value in values if str(value) == str(name)), name)
