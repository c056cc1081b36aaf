"""Makes users' text safe to show in a terminal."""

import re

_UNSAFE = "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
_UNSAFE += "\ud800-\udfff"
_IN_A_LINE = re.compile(f"[{_UNSAFE}\t\n\r]")
_IN_A_BLOCK = re.compile(f"[{_UNSAFE}\r]")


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
