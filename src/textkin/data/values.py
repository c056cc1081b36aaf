"""Columns passed from Python (lists, NumPy, pandas, Polars, Arrow) as plain lists."""

import os
from collections.abc import Iterable, Mapping, Set
from itertools import compress
from typing import Any

import numpy as np

from textkin.data.limits import MAX_DOCUMENT_CHARACTERS, check_document
from textkin.errors import InputError

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


def as_texts(texts: Any) -> list[str]:
    """One string for each row; a missing value is the empty text.

    >>> as_texts(("refund", None, float("nan"), 7))
    ['refund', '', '', '7']
    """
    rows = texts if type(texts) is list else _as_list(texts, "texts")
    for row in rows:
        if type(row) is not str or len(row) > MAX_DOCUMENT_CHARACTERS:
            rows = [row if type(row) is str else _as_text(row) for row in rows]
            check_document(max(map(len, rows)), "texts")
            break
    return rows


def as_labels(labels: Any) -> list[Any]:
    """One plain scalar, list of scalars, or None (unlabelled) for each row.

    In a table of 0 and 1, each column is a label: its name, or else its position from 0.

    >>> as_labels(["a", "", np.int64(3), ("x", "y")])
    ['a', None, 3, ['x', 'y']]
    """
    if (indicated := _indicated_labels(labels)) is not None:
        return indicated
    rows = _as_list(labels, "labels")
    return [(row or None) if type(row) is str else _as_label_row(row) for row in rows]


def as_column(values: Any, name: str) -> list[Any]:
    """Ids, groups or times as Python values, with None for a missing one."""
    return [_plain(value) for value in _as_list(values, name)]


def _indicated_labels(table: Any) -> list[Any] | None:
    """
    >>> _indicated_labels([[1, 0, 1], [0, 0, 0]]), _indicated_labels([[1, 2], [0, 1]])
    ([[0, 2], []], None)
    """
    shape: Any = getattr(table, "shape", ())
    if not (len(shape) == 2 and shape[1] > 1) and not _is_nested_matrix(table):
        return None
    names = getattr(table, "column_names", getattr(table, "columns", None))
    try:
        if hasattr(table, "iloc"):
            table = table.astype(float)  # Its missing values have no other way to become NaN.
        matrix = np.asarray(table.toarray() if hasattr(table, "nnz") else table, float)
    except (TypeError, ValueError):
        matrix = None
    if matrix is None or not np.isin(matrix[~np.isnan(matrix)], (0, 1)).all():
        raise InputError(
            "labels must be one column, such as frame['name'], or a table of 0 and 1 with a "
            f"column for each label. This table of shape {tuple(shape)} holds other values."
        )
    classes = list(map(_as_label, range(matrix.shape[1]) if names is None else names))
    return [
        None if blank else list(compress(classes, row.tolist()))
        for row, blank in zip(matrix == 1, np.isnan(matrix).all(axis=1), strict=True)
    ]


def _is_nested_matrix(rows: Any) -> bool:
    if not isinstance(rows, list | tuple) or not rows:
        return False
    if not all(isinstance(row, list | tuple | np.ndarray) for row in rows):
        return False
    cells = (cell for row in rows for cell in row)
    return (
        len(rows) > 1
        and {len(row) for row in rows} == {max(2, len(rows[0]))}
        and all(
            isinstance(cell, int | float | np.number | np.bool_) and cell in (0, 1)
            for cell in cells
        )
    )


def _as_list(values: Any, name: str) -> list[Any]:
    if isinstance(values, str | bytes | os.PathLike):
        raise InputError(f"{name} must be a list with one item a row, not one string. Use [...].")
    if isinstance(values, Mapping | Set):
        raise InputError(f"{name} must be a list in row order, not a {type(values).__name__}.")
    shape = getattr(values, "shape", None)
    if shape is not None and len(shape) != 1:
        values = _only_column(values, tuple(shape), name)
    if isinstance(values, np.ndarray) and values.dtype.kind == "M":
        values = values.astype("datetime64[us]")  # Finer units would become integers.
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(values, method):
            return list(getattr(values, method)())
    if not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list with one item a row, not {type(values).__name__}.")
    return list(values)


def _only_column(table: Any, shape: tuple[int, ...], name: str) -> Any:
    if len(shape) != 2 or shape[1] != 1 or hasattr(table, "nnz"):
        raise InputError(
            f"{name} must be one column, not a table of shape {shape}. "
            "Pass the column itself, such as frame['name']."
        )
    if hasattr(table, "iloc"):
        return table.iloc[:, 0]
    if hasattr(table, "to_series"):
        return table.to_series()
    return table.column(0) if hasattr(table, "column") else np.asarray(table)[:, 0]


def _plain(value: Any) -> Any:
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]")
    if isinstance(value, np.generic):
        value = value.item()
    elif hasattr(value, "as_py"):
        value = value.as_py()
    if isinstance(value, float) and value != value:
        return None
    return None if type(value).__name__ in ("NAType", "NaTType") else value


def _as_text(value: Any) -> str:
    value = _plain(value)
    if value is None:
        return ""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int | float):
        return str(value)
    fix = "Decode them first" if isinstance(value, bytes) else "Pass one string for each row"
    raise InputError(f"texts must be strings, not {type(value).__name__}. {fix}.")


def _as_label_row(row: Any) -> Any:
    if not isinstance(row, _COLLECTIONS):
        return _as_label(row)
    labels = [label for label in map(_as_label, row) if label is not None]
    return sorted(labels, key=str) if isinstance(row, Set) else labels


def _as_label(value: Any) -> Any:
    value = _plain(value)
    if isinstance(value, str):
        return str.__str__(value) or None
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    raise InputError(
        f"labels must be strings, numbers or lists of them, not {type(value).__name__}. "
        "Convert them with str()."
    )
