"""The one list of file formats. A new format is a reader or writer module, and a line here.

A reader is `read(source: Source, options: ReadOptions) -> Table`. A writer is a context manager
`write(output: Output)` that yields a `WriteBatch` function. Both are named as strings, so that a
format's library is imported only when a file of that format is opened.
"""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from textkin.data.batches import ReadOptions, Table
    from textkin.data.readers.source import Source
    from textkin.data.writers.base import Output, WriteBatch


class Format(NamedTuple):
    name: str
    """As `--format` takes it."""
    suffixes: list[str]
    reader: str
    """`module:function` in `data/readers/`."""
    writer: str | None = None
    """`module:function` in `data/writers/`."""
    signatures: tuple[bytes, ...] = ()
    """The bytes that start a binary format. A text format has none, and can be gzipped."""
    written_as: str = "csv"
    """With no writer, the format of its results in an output folder."""

    def load_reader(self) -> "Callable[[Source, ReadOptions], Table]":
        return resolve_name(f"textkin.data.readers.{self.reader}")  # type: ignore[no-any-return]

    def load_writer(self) -> "Callable[[Output], AbstractContextManager[WriteBatch]]":
        return resolve_name(f"textkin.data.writers.{self.writer}")  # type: ignore[no-any-return]


_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # An old .xls workbook is an OLE file.

_FORMATS = [
    Format("csv", [".csv"], "delimited:read_delimited", "delimited:write_csv"),
    Format("tsv", [".tsv", ".tab"], "delimited:read_delimited", "delimited:write_tsv"),
    Format("json", [".json"], "json_records:read_json", written_as="jsonl"),
    Format("jsonl", [".jsonl", ".ndjson"], "json_records:read_json_lines", "jsonl:write_jsonl"),
    Format(
        "parquet",
        [".parquet", ".pq"],
        "parquet:read_parquet",
        "parquet:write_parquet",
        (b"PAR1\x15",),
    ),
    Format("xlsx", [".xlsx"], "workbooks:read_workbook", "xlsx:write_xlsx", (_ZIP, _OLE)),
    Format("ods", [".ods"], "workbooks:read_workbook", signatures=(_ZIP,), written_as="xlsx"),
    Format("mbox", [".mbox", ".mbx"], "mail:read_mbox"),
    Format("eml", [".eml"], "mail:read_eml"),
    Format("fasttext", [], "lines:read_fasttext"),
    Format("lines", [], "lines:read_lines"),
]

FORMATS = {format.name: format for format in _FORMATS}
FORMAT_OF_SUFFIX = {suffix: format for format in _FORMATS for suffix in format.suffixes}
