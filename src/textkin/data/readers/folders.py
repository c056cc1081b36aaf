"""Reads a folder of documents: one file a row, labelled by the subfolder that holds it."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from textkin.data import limits
from textkin.data.batches import Batch, ReadOptions, Table
from textkin.data.display import excerpt, listed
from textkin.data.formats import FORMAT_OF_SUFFIX, FORMATS
from textkin.data.readers.encodings import NotTextError
from textkin.data.readers.mail import eml_text, mbox_texts
from textkin.data.readers.source import (
    BLOCK_BYTES,
    Source,
    without_compression_suffix,
)
from textkin.errors import InputError

_SYSTEM_FILES = frozenset({"thumbs.db", "desktop.ini", "__macosx", "table_of_contents"})
_SPLITS = frozenset({"train", "training", "test", "testing", "dev", "val", "valid", "validation"})
_MAILBOX_SUFFIXES = FORMATS["mbox"].suffixes
# A JSON file is often one document.
_TABLE_SUFFIXES = FORMAT_OF_SUFFIX.keys() - {".json", ".eml", *_MAILBOX_SUFFIXES}
# Parts of these may pass for text.
_BINARY_SUFFIXES = frozenset({".pdf", ".doc", ".docx", ".odt", ".xlsx", ".png", ".jpg", ".zip"})


def read_folder(folder: Path, options: ReadOptions) -> Table:
    """Columns id (the path inside the folder), text and, if there are subfolders, label."""
    files = list(_files(folder, "", ()))
    _refuse_other_layouts(folder, files)
    labelled = any(map(_label, files))

    def read() -> Iterator[Batch]:
        rows: list[tuple[str, str, str]] = []
        size, unread = 0, []
        for file in files:
            for id, text in _documents(folder, file, options, table.notes):
                if text is None:
                    unread.append(file)
                rows.append((id, text or "", _label(file)))
                size += len(text or "")
                if size > BLOCK_BYTES:
                    yield batch_of(rows)
                    rows, size = [], 0
        if len(unread) == len(files):
            raise InputError(f"No file in {folder} is plain text. Convert them to text first.")
        yield batch_of(rows)
        if unread:
            table.note(f"Not plain text, and so read as empty: {listed(unread, 3)}.")

    def batch_of(rows: list[tuple[str, str, str]]) -> Batch:
        cells = {name: [row[place] for row in rows] for place, name in enumerate(columns)}
        return Batch(cells, all_text=True)

    columns = ["id", "text", "label"] if labelled else ["id", "text"]
    count = None if options.format == "mbox" or any(map(_is_mailbox, files)) else len(files)
    table = Table(str(folder), "folder", columns, read, row_count=count)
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


def _label(file: str) -> str:
    """The subfolder's name. A mailbox is a folder of mails, and Apple Mail names both .mbox."""
    top = Path(file.partition("/")[0])
    if _suffix(top) in _MAILBOX_SUFFIXES:
        return without_compression_suffix(top).stem
    return top.name if "/" in file else ""


def _is_mailbox(file: str) -> bool:
    return _suffix(Path(file)) in _MAILBOX_SUFFIXES or file.endswith(".mbox/mbox")


def _documents(
    folder: Path, file: str, options: ReadOptions, notes: list[str]
) -> Iterator[tuple[str, str | None]]:
    """The id and text of each document in a file. The text is None if the file is not text."""
    source = Source(folder / file, options.encoding)
    if _is_mailbox(file) or options.format == "mbox":
        texts = chain.from_iterable(mbox_texts(source, notes))
        yield from ((f"{file}#{number}", text) for number, text in enumerate(texts, 1))
    elif source.suffix == ".eml" or options.format == "eml":
        yield file, eml_text(source, notes)
    else:
        try:
            yield file, None if source.suffix in _BINARY_SUFFIXES else source.document()
        except NotTextError:
            yield file, None
