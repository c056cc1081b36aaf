"""Detects a file's encoding with chardet."""

import codecs

from textkin.errors import InputError

# chardet is right about ordinary Western code pages at confidences from 0.1 to 0.4.
_MIN_CONFIDENCE = 0.1
_WEIGHED_BYTES = 256 << 10  # chardet validates all that it is given, but weighs only this much.


class NotTextError(InputError):
    """The bytes are not text in any encoding."""


def checked_encoding(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"{encoding!r} is not an encoding. Try utf-8 or cp1252.") from None
    return codecs.lookup(encoding).name


def is_ascii_text(block: bytes) -> bool:
    """UTF-16 and ISO-2022-JP can have only ASCII bytes too: many NULs, or an escape sequence."""
    has_escape = b"\x1b" in block and b"\x1b$B" in block  # One byte is sought ten times faster.
    return block.isascii() and block.count(0, 0, 256) <= 8 and not has_escape


def detect_encoding(data: bytes, name: str, first_line: int) -> str:
    """The encoding of `data`, which starts at `first_line` of its file."""
    import chardet

    sample = _telling_lines(data)
    found = chardet.detect(
        sample,
        max_bytes=len(sample),
        prefer_superset=True,
        compat_names=False,
        no_match_encoding=None,
    )
    if found["encoding"] is None:
        raise NotTextError(
            f"{name} does not look like text. Save it as CSV, or name its encoding with --encoding."
        )
    encoding = codecs.lookup(found["encoding"]).name
    if not encoding.startswith("utf") and (
        found["confidence"] < _MIN_CONFIDENCE or _is_damaged_utf8(data)
    ):
        before = data.decode(errors="replace").partition("\ufffd")[0]
        line = first_line + before.count("\n")
        raise InputError(
            f"{name} is not valid UTF-8 at line {line:,}, and its encoding is unclear. Mend the "
            f"line, or name the encoding with --encoding (perhaps {encoding})."
        )
    return encoding


def _telling_lines(data: bytes) -> bytes:
    """Of much data, the lines that are not ASCII. Wide encodings cannot be cut at line ends."""
    if len(data) <= _WEIGHED_BYTES or data.isascii() or b"\0" in data:
        return data
    return b"".join(line for line in data.splitlines(keepends=True) if not line.isascii())


def _is_damaged_utf8(data: bytes) -> bool:
    """After one bad byte, chardet names a code page with its usual confidence."""
    text = data.decode(errors="replace")
    non_ascii, invalid = len(text) - len(text.encode("ascii", "ignore")), text.count("\ufffd")
    is_cut = invalid == 1 and text.endswith("\ufffd")
    return is_cut or non_ascii - invalid >= invalid > 0
