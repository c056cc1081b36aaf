"""Reads document-by-term count matrices: CLUTO, ARFF and svmlight."""

import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from textkin.data.display import excerpt
from textkin.data.formats import FORMAT_OF_SUFFIX
from textkin.data.limits import MAX_CLASSES, MAX_MATRIX_SIDE
from textkin.data.readers.source import Source, without_compression_suffix
from textkin.errors import InputError

_SUFFIXES = {".mat": "cluto", ".arff": "arff"} | dict.fromkeys(
    (".svm", ".svmlight", ".libsvm"), "svmlight"
)
_SVMLIGHT_ROW = re.compile(r"[+-]?[\d.]++(?:\s++qid:\d++)?(?:\s++\d++:[\d.eE+-]++)*+\s*+(?:#.*)?")
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s++({_QUOTED}|[^\s{{]++)\s*+(.+)", re.IGNORECASE)
_ARFF_ITEM = re.compile(rf"(?:{_QUOTED}|[^,])++")


@dataclass(frozen=True)
class CountCorpus:
    counts: Any
    """A SciPy CSR matrix of float32, one row for each document."""
    labels: list[str]
    terms: list[str] | None


def is_count_matrix(path: str | Path) -> bool:
    return _format_of(Path(path)) is not None


def read_counts(path: str | Path) -> CountCorpus:
    """Read a count matrix. A CLUTO matrix has its classes beside it, in NAME.mat.rclass."""
    path = Path(path)
    rows = _Rows()
    lines = rows.watch(_lines(path))
    try:
        format = _format_of(path) or "svmlight"
        if format == "cluto":
            corpus = _read_cluto(lines, rows, without_compression_suffix(path))
        else:
            corpus = _read_arff(lines, rows) if format == "arff" else _read_svmlight(lines, rows)
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        where = f"{path}, line {rows.line:,}" if rows.line else str(path)
        raise InputError(f"{where}: {excerpt(str(error), 150)}. Mend the file.") from None
    if len(set(corpus.labels)) > MAX_CLASSES:
        raise InputError(f"{path} has over {MAX_CLASSES:,} classes, the limit. Check its labels.")
    return corpus


def _format_of(path: Path) -> str | None:
    suffix = without_compression_suffix(path).suffix.lower()
    is_pipe = str(path) == "-" or not path.is_file()
    if suffix in _SUFFIXES or is_pipe or suffix in FORMAT_OF_SUFFIX:
        return _SUFFIXES.get(suffix)
    try:
        head = (line for line in islice(_lines(path), 500) if line and line[0] not in "#%")
        rows = list(islice(head, 20))
    except InputError:
        return None
    if rows and rows[0].lower().startswith("@relation "):
        return "arff"
    is_svmlight = all(map(_SVMLIGHT_ROW.fullmatch, rows)) and any(":" in row for row in rows)
    return "svmlight" if is_svmlight else None


def _lines(path: Path) -> Iterator[str]:
    return map(str.strip, chain.from_iterable(Source(path).lines()))


class _Rows:
    """A sparse matrix that grows with the file, whatever size its header claims."""

    def __init__(self) -> None:
        self.starts, self.columns, self.values = array("q", [0]), array("i"), array("d")
        self.line = 0
        """The line being read, for messages; 0 before and after."""

    def watch(self, lines: Iterator[str]) -> Iterator[str]:
        for self.line, line in enumerate(lines, 1):
            yield line
        self.line = 0

    def __len__(self) -> int:
        return len(self.starts) - 1

    def add(self, columns: Sequence[str | int], values: Sequence[str]) -> None:
        if len(columns) != len(values):
            raise ValueError("expected a count for each column")
        if len(self) >= MAX_MATRIX_SIDE:
            raise ValueError(f"the limit is {MAX_MATRIX_SIDE:,} rows")
        try:
            self.columns.extend(map(int, columns))
            self.values.extend(map(float, values))
        except (ValueError, OverflowError):
            raise ValueError("expected whole column numbers, each with a numeric count") from None
        self.starts.append(len(self.values))

    def matrix(self, first_column: int, width: int) -> Any:
        from scipy.sparse import csr_matrix

        self.line = 0
        columns, values = np.asarray(self.columns, np.int64) - first_column, np.asarray(self.values)
        if not len(self) or width < 1:
            raise ValueError("it has no rows or no columns")
        if width > MAX_MATRIX_SIDE:
            raise ValueError(f"it has {width:,} columns, and the limit is {MAX_MATRIX_SIDE:,}")
        self._require((columns >= 0) & (columns < width), "a column number out of range")
        self._require((values >= 0) & (values < 1e30), "a count that is negative or not finite")
        parts = (values.astype(np.float32), columns, np.asarray(self.starts))
        counts = csr_matrix(parts, shape=(len(self), width))
        counts.sum_duplicates()
        if counts.nnz != len(values):
            raise ValueError("a row names the same column twice")
        counts.eliminate_zeros()
        return counts

    def _require(self, sound: Any, fault: str) -> None:
        if not sound.all():
            row = np.searchsorted(self.starts, sound.argmin(), side="right")
            raise ValueError(f"row {row:,} has {fault}")


def _read_cluto(lines: Iterator[str], rows: _Rows, path: Path) -> CountCorpus:
    header = next(lines, "").split()
    if len(header) not in (2, 3) or not all(map(str.isdecimal, header)):
        raise ValueError("expected CLUTO's header: the numbers of rows, columns and entries")
    height, width, *entries = map(int, header)
    for line in lines:
        fields = line.split()
        if not fields and (len(rows) >= height or not entries):
            continue
        if entries:
            rows.add(fields[::2], fields[1::2])
        else:
            rows.add(range(1, min(width, len(fields) + 1) + 1), fields)
    if [len(rows), len(rows.values)] != [height, *(entries or [height * width])]:
        raise ValueError(
            f"its {len(rows):,} rows and {len(rows.values):,} entries do not match its header"
        )
    counts = rows.matrix(1, width)
    labels = _sidecar(path, ".rclass", height)
    if labels is None:
        raise InputError(f"{path} has no classes. Put them in {path}.rclass, one a line.")
    return CountCorpus(counts, labels, _sidecar(path, ".clabel", width))


def _sidecar(matrix: Path, suffix: str, count: int) -> list[str] | None:
    for path in (Path(f"{matrix}{suffix}"), matrix.with_suffix(suffix)):
        if path.is_file():
            if len(names := [line for line in _lines(path) if line]) != count:
                raise InputError(f"{path} has {len(names):,} names where {matrix} needs {count:,}.")
            return names
    return None


def _read_svmlight(lines: Iterator[str], rows: _Rows) -> CountCorpus:
    labels = []
    for line in lines:
        if fields := line.partition("#")[0].split():
            label, *pairs = fields
            pairs = pairs[1:] if pairs and pairs[0].startswith("qid:") else pairs
            parts = [pair.partition(":") for pair in pairs]
            if ":" in label or "," in label:
                raise ValueError("expected one label, then pairs of column:count")
            rows.add([part[0] for part in parts], [part[2] for part in parts])
            # +1, 1 and 1.0 are one number.
            labels.append(re.sub(r"^\+?(-?\d++)(?:\.0*+)?$", r"\1", label))
    first = 0 if 0 in rows.columns else 1
    return CountCorpus(rows.matrix(first, max(rows.columns, default=0) + 1 - first), labels, None)


def _read_arff(lines: Iterator[str], rows: _Rows) -> CountCorpus:
    content = (line for line in lines if line and not line.startswith("%"))
    names, place, classes = _arff_header(content)
    labels, known = [], set(classes)
    for line in content:
        if line.startswith("{"):
            if not line.endswith("}"):
                raise ValueError("a sparse row must end with }")
            pairs = [item.split(maxsplit=1) for item in _arff_items(line[1:-1])]
            if any(len(pair) != 2 or not pair[0].isdecimal() for pair in pairs):
                raise ValueError("expected pairs of column number and value")
            cells = {int(column): value for column, value in pairs}
            if len(cells) != len(pairs):
                raise ValueError("a row names the same column twice")
        elif len(cells := dict(enumerate(_arff_items(line)))) != len(names) + 1:
            raise ValueError(f"expected {len(names) + 1:,} values")
        # A sparse row leaves out a zero, which for a class means the first one.
        labels.append(_unquoted(cells.pop(place)) if place in cells else classes[0])
        if labels[-1] not in known:
            raise ValueError(f"the class '{labels[-1]}' is not among those declared")
        rows.add([column - (column > place) for column in cells], list(cells.values()))
    return CountCorpus(rows.matrix(0, len(names)), labels, names)


def _arff_header(lines: Iterator[str]) -> tuple[list[str], int, list[str]]:
    """The terms' names, and the position and values of the class attribute."""
    names: list[str] = []
    place, classes = 0, list[str]()
    for line in lines:
        if line.lower().startswith("@data"):
            break
        if line.lower().startswith("@relation"):
            continue
        if not (attribute := _ATTRIBUTE.fullmatch(line)):
            raise ValueError("expected @relation, @attribute or @data")
        name, kind = attribute.groups()
        if kind.lower().startswith(("numeric", "integer", "real")):
            names.append(_unquoted(name))
        elif kind.startswith("{") and "}" in kind and not classes:
            place, classes = (
                len(names),
                list(map(_unquoted, _arff_items(kind[1 : kind.rfind("}")]))),
            )
        else:
            raise ValueError("every attribute but the class must be numeric (save texts as CSV)")
    if not classes:
        raise ValueError("no attribute lists the classes, as in @attribute class {a,b}")
    return names, place, classes


def _arff_items(text: str) -> list[str]:
    items = _ARFF_ITEM.findall(text) if "'" in text or '"' in text else text.split(",")
    return [item for item in map(str.strip, items) if item]


def _unquoted(text: str) -> str:
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if is_quoted else text
