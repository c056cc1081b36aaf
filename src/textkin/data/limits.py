"""The stated limits on input. Each is checked before the memory that it protects is spent."""

from textkin.errors import InputError

MAX_DOCUMENT_CHARACTERS = 32_000_000
"""One cell, line or file in a folder."""
MAX_CLASSES = 5_000
MAX_COLUMNS = 20_000
MAX_NESTING = 64
"""Levels of JSON objects in a record, of a mail's parts, or of folders."""
MAX_JSON_CHARACTERS = 250_000_000
"""A JSON document, which is held whole. JSON Lines has no such limit."""
MAX_UNPACKED_BYTES = 1_000_000_000
"""A workbook's parts, or a Parquet or workbook stream that must be held whole."""
MAX_MAIL_BYTES = 200_000_000
"""One mail, with its attachments."""
MAX_WORKBOOK_MEMORY = 2_000_000_000
MAX_PACKING_RATIO = 250
FREELY_UNPACKED_BYTES = 128_000_000
"""A compressed file may unpack to this size whatever its ratio."""
MAX_MATRIX_SIDE = 20_000_000
"""Rows or columns of a count matrix."""


def check_document(characters: int, where: str) -> None:
    if characters > MAX_DOCUMENT_CHARACTERS:
        raise InputError(
            f"{where} holds a text or line of over {MAX_DOCUMENT_CHARACTERS:,} characters, "
            "the limit for one document. Split it or take it out."
        )


def check_mail(size: int, where: str) -> None:
    if size > MAX_MAIL_BYTES:
        raise InputError(
            f"{where} is over {MAX_MAIL_BYTES:,} bytes, the limit for one mail. Take it out."
        )


def check_columns(count: int, name: str) -> None:
    if count > MAX_COLUMNS:
        raise InputError(
            f"{name} has over {MAX_COLUMNS:,} columns, the limit. Keep only those that you need."
        )


def check_unpacking(unpacked: int, packed: int, name: str) -> None:
    if unpacked > max(FREELY_UNPACKED_BYTES, packed * MAX_PACKING_RATIO):
        raise InputError(
            f"{name} unpacks to over {MAX_PACKING_RATIO} times its size, the limit. "
            "If you trust it, unpack it first."
        )


def too_deep(name: str) -> InputError:
    return InputError(f"{name} is nested over {MAX_NESTING} levels deep, the limit. Flatten it.")
