"""Writes rows with added columns, in the format that the output's name asks for."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from textkin.data.batches import Batch, Table
from textkin.data.display import listed
from textkin.data.limits import check_columns
from textkin.data.readers.source import without_compression_suffix
from textkin.data.writers.atomic import replacing, write_error
from textkin.data.writers.sinks import DelimitedSink, JsonLinesSink, Shape, Sink, spare_name
from textkin.errors import InputError

_TEXT_SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}
_SUFFIXES = _TEXT_SUFFIXES | {".parquet": "parquet", ".pq": "parquet", ".xlsx": "xlsx"}
_NEAREST_FORMAT = {
    "json": "jsonl",
    "ods": "xlsx",
    "lines": "csv",
    "fasttext": "csv",
    "folder": "csv",
}


class Writer:
    """Takes an input batch and, for each added column, a list or array of the same length."""

    def __init__(self, sink: Sink, shape: Shape) -> None:
        self._sink, self._shape = sink, shape

    def write(self, batch: Batch, added: Mapping[str, Any]) -> None:
        unplanned = [column for column in batch.columns if column not in self._shape.kept]
        if unplanned and not isinstance(self._sink, JsonLinesSink):
            raise InputError(
                f"Later rows have columns that the first did not ({listed(unplanned)}). "
                "Write JSON Lines, which allows that."
            )
        self._sink.write(batch, {name: _as_list(added[name]) for name in self._shape.added})


def _as_list(values: Any) -> list[Any]:
    if not hasattr(values, "tolist"):
        return list(values)
    if values.dtype == "float32":
        values = values.astype("float64").round(7)  # 0.1, not 0.10000000149.
    return list(values.tolist())


@contextmanager
def open_writer(
    path: str | Path | None,
    tables: Table | Sequence[Table] = (),
    added: Mapping[str, Any] | None = None,
    *,
    format: str | None = None,
) -> Iterator[Writer]:
    """Write the rows of `tables` to a file, whole or not at all; None is standard output.

    `added` gives each new column's name and any one value of its type, such as
    `{"prediction": classes[0], "confidence": 0.0}`. An input column of the same name is kept
    as `input_NAME`. `format` ("csv", "tsv" or "jsonl") holds where the name has no extension.
    """
    path = None if path is None or str(path) == "-" else Path(path)
    tables = [tables] if isinstance(tables, Table) else tables
    format = output_format(path, format)
    shape = _shape(tables, added or {}, every_key=format != "jsonl")
    with ExitStack() as stack:
        draft = None if path is None else stack.enter_context(replacing(path))
        sink: Sink
        if draft and format == "parquet":
            from textkin.data.writers.parquet import parquet_sink

            sink = stack.enter_context(parquet_sink(draft, shape, tables))
        elif draft and format == "xlsx":
            from textkin.data.writers.xlsx import xlsx_sink

            sink = stack.enter_context(xlsx_sink(draft, shape))
        else:
            packed = path is not None and path.suffix.lower() == ".gz"
            put = stack.enter_context(_text_file(draft, packed)) if draft else _put_on_stdout
            tty = path is None and sys.stdout.isatty()
            if format == "jsonl":
                sink = JsonLinesSink(put, shape, tty=tty)
            else:
                guard = format == "csv" and path is not None
                delimiter = "," if format == "csv" else "\t"
                sink = DelimitedSink(put, shape, delimiter, guard=guard, tty=tty)
        yield Writer(sink, shape)


def write_rows(
    path: str | Path | None, columns: Mapping[str, Any], *, format: str | None = None
) -> None:
    """Write a small result, given by column.

    >>> write_rows(None, {"term": ["late, again"], "score": [0.5]})
    term,score
    "late, again",0.5
    """
    lists = {name: _as_list(values) for name, values in columns.items()}
    examples = {name: _example(values) for name, values in lists.items()}
    with open_writer(path, (), examples, format=format) as writer:
        writer.write(Batch({}), lists)


def _example(values: list[Any]) -> Any:
    """A value of the type that holds them all."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {list}:
        return [_example([item for value in values for item in value or ()])]
    if kinds == {int, float}:
        return 0.0
    return kinds.pop()() if len(kinds) == 1 and kinds <= {bool, int, float} else ""


def output_format(path: Path | None, format: str | None = None) -> str:
    """The format of an output. Call it early to refuse a bad name before long work."""
    if path is None or not path.suffix:
        return format or "csv"
    packed = path.suffix.lower() == ".gz"
    suffix = (path.with_suffix("") if packed else path).suffix.lower()
    if found := (_TEXT_SUFFIXES if packed else _SUFFIXES).get(suffix):
        return found
    raise InputError(
        f"Cannot tell what to write to {path}. End its name in .csv, .tsv or .jsonl "
        "(with .gz to compress it), .parquet or .xlsx."
    )


def output_name(path: str | Path, table: Table) -> str:
    """The name for an input's result in a folder: the same format, or the nearest writable one."""
    path = Path("stdin") if str(path) == "-" else Path(Path(path).absolute().name)
    plain = without_compression_suffix(path)
    format = _NEAREST_FORMAT.get(table.format, table.format)
    named = _SUFFIXES.get(plain.suffix.lower())
    # The old extension stays, so that a.txt and a.csv do not share an output.
    same = named == format or {named, format} == {"csv", "tsv"}
    name = plain.name if same else f"{plain.name}.{format}"
    return f"{name}.gz" if plain != path and format in _TEXT_SUFFIXES.values() else name


def _shape(tables: Sequence[Table], added: Mapping[str, Any], *, every_key: bool) -> Shape:
    columns: dict[str, None] = {}
    for table in tables:
        columns |= dict.fromkeys(table.columns)
        if every_key and table.format == "jsonl" and table.rereadable:
            # Any line may bring a new key, and a header cannot grow.
            for batch in table.batches():
                columns |= dict.fromkeys(batch.columns)
                check_columns(len(columns), table.name)
    taken = [*columns, *added]
    return Shape({c: spare_name(c, taken) if c in added else c for c in columns}, added)


def _encoded(text: str) -> bytes:
    # JSON can hold half of a surrogate pair; this writes it back as JSON spells it.
    return text.encode(errors="backslashreplace")


@contextmanager
def _text_file(path: Path, packed: bool) -> Iterator[Callable[[str], Any]]:
    with ExitStack() as stack:
        file: Any = stack.enter_context(path.open("wb"))
        if packed:
            import gzip

            # With no name or time in it, the same rows give the same bytes.
            file = stack.enter_context(gzip.GzipFile("", "wb", 1, file, mtime=0))
        yield lambda text: file.write(_encoded(text))


def _put_on_stdout(text: str) -> None:
    try:
        sys.stdout.flush()
        if hasattr(sys.stdout, "buffer"):
            sys.stdout.buffer.write(_encoded(text))
        else:
            sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise write_error("standard output", error) from error
