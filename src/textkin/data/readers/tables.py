"""Opens any input as a table."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from textkin.data.batches import Batch, ReadOptions, Table
from textkin.data.readers.counts import is_count_matrix
from textkin.data.readers.delimited import read_delimited
from textkin.data.readers.json_records import is_json_line, read_json, read_json_lines
from textkin.data.readers.lines import looks_like_fasttext, read_fasttext, read_lines
from textkin.data.readers.source import Source
from textkin.errors import InputError

__all__ = ["FORMATS", "Batch", "ReadOptions", "Table", "open_table"]

FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx", "ods", "fasttext", "lines")

_SUFFIXES = {
    **{
        f".{format}": format for format in ("csv", "tsv", "json", "jsonl", "parquet", "xlsx", "ods")
    },
    ".tab": "tsv",
    ".ndjson": "jsonl",
}
_SIGNATURES = {b"PAR1\x15": "parquet", b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx"}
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
    format = options.format or _format_of(opened)
    if options.sheet and format not in ("xlsx", "ods"):
        opened.notes.append(f"Ignored --sheet: {opened.name} is not a workbook.")
    if format in ("xlsx", "ods"):
        from textkin.data.readers.workbooks import read_workbook

        return read_workbook(opened, options, [name for name in expected if not name.isdecimal()])
    if format == "parquet":
        from textkin.data.readers.parquet import read_parquet

        return read_parquet(opened)
    if format == "json":
        return read_json(opened)
    if format in (None, "csv", "tsv"):
        table = read_delimited(opened, replace(options, format=format), expected, labelled=labelled)
    else:
        table = {"jsonl": read_json_lines, "fasttext": read_fasttext}.get(format, read_lines)(
            opened
        )
    table = table or read_lines(opened)
    table.rereadable = opened.rereadable
    return table


def _format_of(source: Source) -> str | None:
    """What the content shows, else what the name says; None if neither tells."""
    start = next(source.blocks(), b"")
    for signature, format in _SIGNATURES.items():
        if start.startswith(signature):
            return format
    named = _SUFFIXES.get(source.suffix)
    if named in ("csv", "tsv", "parquet", "xlsx", "ods"):
        return named
    text = next(source.text(), "")
    lines = [line for line in re.split("[\r\n]", text[:100_000]) if line.strip()][:50]
    if named or _JSON_START.match(text[:10_000]):
        return _kind_of_json(source, named)
    return "fasttext" if looks_like_fasttext(lines) else None


def _kind_of_json(source: Source, named: str | None) -> str:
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
