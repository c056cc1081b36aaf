"""Reads a folder of documents: one file a row, labelled by the subfolder that holds it."""

import os
from collections.abc import Iterator
from pathlib import Path

from textkin.data import limits
from textkin.data.batches import Batch, ReadOptions, Table
from textkin.data.display import excerpt, listed
from textkin.data.formats import FORMAT_OF_SUFFIX
from textkin.data.readers.encodings import NotTextError
from textkin.data.readers.source import (
    BLOCK_BYTES,
    Source,
    without_compression_suffix,
)
from textkin.errors import InputError

_SYSTEM_FILES = frozenset({"thumbs.db", "desktop.ini", "__macosx"})
_SPLITS = frozenset({"train", "training", "test", "testing", "dev", "val", "valid", "validation"})
_TABLE_SUFFIXES = FORMAT_OF_SUFFIX.keys() - {".json"}  # A JSON file is often one document.
# Parts of these may pass for text.
_BINARY_SUFFIXES = frozenset({".pdf", ".doc", ".docx", ".odt", ".xlsx", ".png", ".jpg", ".zip"})


def read_folder(folder: Path, options: ReadOptions) -> Table:
    """Columns id (the path inside the folder), text and, if there are subfolders, label."""
    files = list(_files(folder, "", ()))
    _refuse_other_layouts(folder, files)
    labelled = any("/" in file for file in files)

    def read() -> Iterator[Batch]:
        ids, texts, size, unread = [], [], 0, []
        for count, file in enumerate(files, 1):
            if (text := _document(folder / file, options)) is None:
                unread.append(file)
            ids.append(file)
            texts.append(text or "")
            size += len(texts[-1])
            if len(unread) == len(files):
                raise InputError(f"No file in {folder} is plain text. Convert them to text first.")
            if size > BLOCK_BYTES or count == len(files):
                labels = {"label": [id[: max(0, id.find("/"))] for id in ids]} if labelled else {}
                yield Batch({"id": ids, "text": texts, **labels}, all_text=True)
                ids, texts, size = [], [], 0
        if unread:
            table.note(f"Not plain text, and so read as empty: {listed(unread, 3)}.")

    columns = ["id", "text", "label"] if labelled else ["id", "text"]
    table = Table(str(folder), "folder", columns, read, row_count=len(files))
    return table


def _files(folder: Path, prefix: str, above: tuple[str, ...]) -> Iterator[str]:
    if (real := os.path.realpath(folder)) in above:
        return  # A link that leads back up.
    if len(above) > limits.MAX_NESTING:
        raise limits.too_deep(above[0])
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        for entry in entries:
            if entry.name.startswith((".", "~$")) or entry.name.lower() in _SYSTEM_FILES:
                continue
            if entry.is_dir():
                yield from _files(Path(entry.path), f"{prefix}{entry.name}/", (*above, real))
            elif entry.is_file():
                yield prefix + entry.name
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error


def _refuse_other_layouts(folder: Path, files: list[str]) -> None:
    if not files:
        raise InputError(f"{folder} holds no files. Put each class's documents in a subfolder.")
    tables = [file for file in files if _suffix(Path(file)) in _TABLE_SUFFIXES]
    if len(tables) * 2 >= len(files):
        tables.sort(key=lambda name: "train" not in name)
        raise InputError(
            f"{folder} holds tables, not one document a file. "
            f"Name the tables themselves, such as {folder / tables[0]}."
        )
    tops = {file.split("/")[0] for file in files if file.count("/") > 1}
    if tops and all(top.lower().replace("_", "-").split("-")[-1] in _SPLITS for top in tops):
        raise InputError(
            f"The subfolders of {folder} look like parts of a data set, not classes. "
            f"Name the one that holds the classes, such as {folder / excerpt(max(tops))}."
        )


def _suffix(path: Path) -> str:
    return without_compression_suffix(path).suffix.lower()


def _document(path: Path, options: ReadOptions) -> str | None:
    """The file's text; None if it is not text."""
    if _suffix(path) in _BINARY_SUFFIXES:
        return None
    try:
        return Source(path, options.encoding).document()
    except NotTextError:
        return None
