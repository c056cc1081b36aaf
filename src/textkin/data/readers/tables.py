"""Opens any input as a table."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from textkin.data.batches import ReadOptions, Table
from textkin.data.formats import FORMAT_OF_SUFFIX, FORMATS
from textkin.data.readers.counts import is_count_matrix
from textkin.data.readers.json_records import is_json_line
from textkin.data.readers.lines import looks_like_fasttext
from textkin.data.readers.source import Source
from textkin.errors import InputError

_JSON_START = re.compile(r'\s*(\[\s*(\{\s*"|"[^\n]*"\s*[,\]]|\[\s*"|\]\s*$)|\{\s*"[^\n]*"\s*:)')


def open_table(
    source: str | Path,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (it is frozen)
    *,
    expected: Sequence[str] = (),
    labelled: bool = False,
) -> Table:
    """Open a file, a folder of documents, or standard input as "-".

    `expected` holds column names that help to tell a header from data: those that the user
    named, or that the model was trained on. `labelled` says that plain lines would be no use.
    """
    if options.format not in (None, *FORMATS):
        raise InputError(f"--format takes one of {', '.join(FORMATS)}; not {options.format!r}.")
    if str(source) != "-" and Path(source).is_dir():
        from textkin.data.readers.folders import read_folder

        return read_folder(Path(source), options)
    if options.format is None and is_count_matrix(source):
        raise InputError(
            f"{source} holds term counts, not texts: use it with compare or terms. "
            "If it is a table of texts, name its kind with --format."
        )
    opened = Source(source, options.encoding)
    format = options.format or _detect_format(opened)
    if options.sheet and format not in ("xlsx", "ods"):
        opened.notes.append(f"Ignored --sheet: {opened.name} is not a workbook.")
    options = replace(options, format=format, expected_columns=tuple(expected), labelled=labelled)
    # The reader of delimited files also tells a table from plain lines.
    table = FORMATS[format or "csv"].load_reader()(opened, options)
    # A reader that knows the number of rows has read a pipe whole, and holds it.
    table.rereadable = opened.rereadable or table.row_count is not None
    return table


def _detect_format(source: Source) -> str | None:
    """The format that the content shows, else the one that the name says, else None."""
    start = next(source.blocks(), b"")
    by_suffix = FORMAT_OF_SUFFIX.get(source.suffix)
    for format in filter(None, [by_suffix, *FORMATS.values()]):
        if start.startswith(format.signatures):
            return format.name
    named = by_suffix.name if by_suffix else None
    if named is None and start.startswith(b"From "):
        from textkin.data.readers.mail import looks_like_mbox

        named = "mbox" if looks_like_mbox(start) else None
    if named not in (None, "json", "jsonl"):
        return named
    text = next(source.text(), "")
    lines = [line for line in re.split("[\r\n]", text[:100_000]) if line.strip()][:50]
    if named or _JSON_START.match(text[:10_000]):
        return _json_or_json_lines(source, named)
    return "fasttext" if looks_like_fasttext(lines) else None


def _json_or_json_lines(source: Source, named: str | None) -> str:
    """Either kind is often saved under the other's name."""
    head = ""
    for text in source.text():
        head += text
        if (start := head.lstrip()[:1]) not in ("", "{") or "\n" in head.strip():
            break
        if len(head) > 4_000_000:
            return named or "json"
    first, *rest = re.split("[\r\n]", head.strip(), maxsplit=1)
    if not first or (is_json_line(first) and (rest or named == "jsonl")):
        return "jsonl"
    opens_document = first.strip() in ("[", "{") or first.replace(" ", "").startswith("[{")
    return "jsonl" if named == "jsonl" and (start == "{" or rest) and not opens_document else "json"
