"""Writes rows with added columns, in the format that the output's name asks for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from textkin.data.batches import Batch, CsvStyle, Table
from textkin.data.cells import column_type
from textkin.data.display import listed
from textkin.data.formats import FORMAT_OF_SUFFIX, FORMATS, Format
from textkin.data.limits import check_columns
from textkin.data.readers.source import without_compression_suffix
from textkin.data.writers.atomic import replacing
from textkin.data.writers.base import Output, unused_name
from textkin.errors import InputError

Writer = Callable[[Batch, Mapping[str, Any]], None]
"""Takes an input batch and, for each added column, a list or array of the same length."""


@contextmanager
def open_writer(
    path: str | Path | None,
    tables: Sequence[Table],
    added: Mapping[str, type],
    *,
    format: str | None = None,
    csv_style: CsvStyle | None = None,
) -> Iterator[Writer]:
    """Write the rows of `tables` to a file, whole or not at all; None is standard output.

    `added` gives each new column's name and type. An input column of the same name is kept as
    `input_NAME`. `format` names a text format, for a path that has no extension. CSV is in
    the style of the first table, unless `csv_style` gives one.
    """
    path = None if path is None or str(path) == "-" else Path(path)
    chosen = output_format(path, format)
    has_header = chosen.name != "jsonl"
    columns = _input_columns(tables, scan=has_header)
    taken = [*columns, *added]
    kept = {name: unused_name(name, taken) if name in added else name for name in columns}

    def write(batch: Batch, values: Mapping[str, Any]) -> None:
        if has_header and (late := [name for name in batch.columns if name not in kept]):
            raise InputError(
                f"Later rows have columns that the first did not ({listed(late)}). "
                "Write JSON Lines, which allows that."
            )
        write_batch(batch, {name: _as_column(values[name]) for name in added})

    style = csv_style or (tables[0].csv_style if tables else CsvStyle())
    with (
        nullcontext() if path is None else replacing(path) as draft,
        chosen.load_writer()(
            Output(draft, _is_gzip(path), tables, kept, added, style)
        ) as write_batch,
    ):
        yield write


def write_rows(
    path: str | Path | None,
    columns: Mapping[str, Any],
    *,
    format: str | None = None,
    csv_style: CsvStyle | None = None,
) -> None:
    """Write a small result, given by column.

    >>> write_rows(None, {"term": ["late, again"], "score": [0.5]})
    term,score
    "late, again",0.5
    """
    lists = {name: _as_list(values) for name, values in columns.items()}
    types = {name: column_type(values) for name, values in lists.items()}
    with open_writer(path, (), types, format=format, csv_style=csv_style) as write:
        write(Batch({}), lists)


def output_format(path: Path | None, default: str | None = None) -> Format:
    """The format of an output. Call it early to refuse a bad name before long work."""
    if path is None or not path.suffix:
        return FORMATS[default or "csv"]
    suffix = (path.with_suffix("") if _is_gzip(path) else path).suffix.lower()
    format = FORMAT_OF_SUFFIX.get(suffix)
    if format and format.writer and not (format.signatures and _is_gzip(path)):
        return format
    writable = [each for each in FORMATS.values() if each.writer and each.suffixes]
    text = ", ".join(each.suffixes[0] for each in writable if not each.signatures)
    binary = " or ".join(each.suffixes[0] for each in writable if each.signatures)
    raise InputError(
        f"Cannot tell what to write to {path}. End its name in {text} "
        f"(with .gz to compress it), {binary}."
    )


def output_name(path: str | Path, table: Table) -> str:
    """The name for an input's result in a folder: the same format, or the nearest writable one."""
    path = Path("stdin") if str(path) == "-" else Path(Path(path).absolute().name)
    plain = without_compression_suffix(path)
    format = FORMATS.get(table.format, FORMATS["csv"])  # A folder of documents has no format.
    format = format if format.writer else FORMATS[format.written_as]
    named = FORMAT_OF_SUFFIX.get(plain.suffix.lower())
    same = named and (named == format or {named.name, format.name} == {"csv", "tsv"})
    # The old extension stays, so that a.txt and a.csv do not share an output.
    name = plain.name if same else plain.name + format.suffixes[0]
    return f"{name}.gz" if plain != path and not format.signatures else name


def _input_columns(tables: Sequence[Table], *, scan: bool) -> list[str]:
    """`scan` reads JSON Lines through, because any line may bring a new key."""
    columns: dict[str, None] = {}
    for table in tables:
        columns |= dict.fromkeys(table.columns)
        if scan and table.format == "jsonl" and table.rereadable:
            for batch in table.batches():
                columns |= dict.fromkeys(batch.columns)
                check_columns(len(columns), table.name)
    return list(columns)


def _is_gzip(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == ".gz"


def _as_column(values: Any) -> Any:
    is_ready = type(values) is list or (isinstance(values, np.ndarray) and values.dtype == float)
    return values if is_ready else _as_list(values)


def _as_list(values: Any) -> list[Any]:
    if not hasattr(values, "tolist"):
        return list(values)
    if values.dtype == "float32":
        values = values.astype("float64").round(7)  # 0.1, not 0.10000000149.
    return list(values.tolist())
