"""Turns nested named tuples of arrays into JSON and named arrays, and back.

Reading is led by the type annotations, never by the file, so a file cannot choose what is built.
"""

import math
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from textkin.text.keys import KeyTable

Record = TypeVar("Record")
Arrays = dict[str, np.ndarray]

_fields = cache(get_type_hints)


class MalformedError(ValueError):
    """The part that is named is not what its type requires."""


def encode(value: Any, path: str, arrays: Arrays) -> Any:
    """What goes into JSON. Arrays go into `arrays`, each under its path."""
    if isinstance(value, KeyTable):  # Its slots are rebuilt, and so need no checking.
        value = value.keys
    if isinstance(value, np.ndarray):
        arrays[path] = np.ascontiguousarray(value)
        return path
    if hasattr(value, "_fields"):
        items = value._asdict().items()
        fields = {name: encode(item, f"{path}.{name}", arrays) for name, item in items}
        return {"type": type(value).__name__, **fields}
    if isinstance(value, tuple):
        return [encode(item, f"{path}.{number}", arrays) for number, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def decode(kind: type[Record], data: Any, path: str, arrays: Arrays) -> Record:
    record: Record = _decode(kind, data, path, arrays)
    return record


def _decode(kind: Any, data: Any, path: str, arrays: Arrays) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        named = data.get("type") if isinstance(data, dict) else None
        fitting = [one for one in arguments if getattr(one, "__name__", "") == named]
        chosen = NoneType if data is None and NoneType in arguments else [*fitting, *arguments][0]
        return _decode(chosen, data, path, arrays)
    if kind is KeyTable:
        return KeyTable.of(_array(np.uint64, path, arrays))
    if origin is np.ndarray:
        return _array(get_args(arguments[1])[0], path, arrays)
    if origin is tuple and isinstance(data, list):
        items = enumerate(data)
        return tuple(_decode(arguments[0], item, f"{path}.{n}", arrays) for n, item in items)
    if hasattr(kind, "_fields") and isinstance(data, dict) and data.keys() >= set(kind._fields):
        parts = _fields(kind).items()
        record = kind(*(_decode(one, data[name], f"{path}.{name}", arrays) for name, one in parts))
        if getattr(record, "is_consistent", True):
            return record
    elif _is_scalar(kind, data):
        return data
    raise MalformedError(path)


def _is_scalar(kind: Any, data: Any) -> bool:
    if kind is Any:  # A label.
        return type(data) in (str, int, float, bool)
    if type(data) is not kind:
        return False
    return math.isfinite(data) if kind is float else kind is not int or 0 <= data < 2**48


def _array(dtype: Any, path: str, arrays: Arrays) -> np.ndarray:
    array = arrays.get(path)
    if array is None or array.dtype != dtype or array.ndim != 1:
        raise MalformedError(path)
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise MalformedError(path)
    return array.view(np.uint8) != 0 if array.dtype.kind == "b" else array
