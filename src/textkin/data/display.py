"""Puts figures into words, and makes users' text safe to show in a terminal."""

import math
import os
import re
import shlex
import sys
from typing import Any

_UNSAFE = "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
_UNSAFE += "\ud800-\udfff"
_IN_A_LINE = re.compile(f"[{_UNSAFE}\t\n\r]")
_IN_A_BLOCK = re.compile(f"[{_UNSAFE}\r]")
_LONGEST_NAME, _LONGEST_QUOTE = 60, 200
_PLAIN_ON_WINDOWS = re.compile(r"[\w.:/\\-]+")
_LIVE_IN_DOUBLE_QUOTES = re.compile(r'["“”„`]|\$[\w{(?^$:]|%\w+(:.*)?%')


def printable(text: str, *, keep_layout: bool = False) -> str:
    r"""Spell out control, escape and bidi characters; `keep_layout` spares tabs and line feeds.

    >>> print(printable("red\x1b[31m\n"))
    red\x1b[31m\n
    """
    pattern = _IN_A_BLOCK if keep_layout else _IN_A_LINE
    return pattern.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def printable_json(text: str) -> str:
    """The same for JSON text, in JSON's own escapes, so that its meaning stays."""
    return _IN_A_BLOCK.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def listed(names: list[str], most: int = 12) -> str:
    """Names for a one-line message.

    >>> listed(["id", "body", "queue"], most=2)
    'id, body and 1 more'
    """
    shown = ", ".join(excerpt(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def excerpt(text: str, most: int = 40) -> str:
    return printable(text if len(text) <= most else text[:most] + "...")


def name_of(label: Any) -> str:
    """
    >>> name_of(7), name_of(["billing", "login"]), name_of([])
    ('7', 'billing, login', '[]')
    """
    if isinstance(label, list):
        return ", ".join(map(name_of, label)) or "[]"
    return excerpt(str(label), _LONGEST_NAME)


def quote(text: str) -> str:
    """The start of a text, on one line."""
    return excerpt(" ".join(text.split()), _LONGEST_QUOTE)


def percent(share: float | None, digits: int = 1) -> str:
    """
    >>> percent(0.9512), percent(None)
    ('95.1%', '-')
    """
    return "-" if share is None or math.isnan(share) else f"{share:.{digits}%}"


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "row"), counted(1200, "class")
    ('1 row', '1,200 classes')
    """
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def shell_quoted(argument: str | os.PathLike[str]) -> str:
    """One argument of a command that a message suggests, ready to paste into the user's shell."""
    text = os.fspath(argument)
    return _quoted_for_windows(text) if sys.platform == "win32" else shlex.quote(text)


def _quoted_for_windows(text: str) -> str:
    """Double quotes suit both cmd and PowerShell, unless either would act on what is inside.

    Such text gets PowerShell's single quotes. They mean nothing to cmd, so the characters with
    which cmd would start another command are masked.
    """
    if _PLAIN_ON_WINDOWS.fullmatch(text):
        return text
    if not _LIVE_IN_DOUBLE_QUOTES.search(text):
        return '"' + re.sub(r"\\+$", r"\g<0>\g<0>", text) + '"'
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", re.sub("[&|<>]", "?", text)) + "'"
