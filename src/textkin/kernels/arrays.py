"""Names for the kinds of array that kernels take."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Columns = NDArray[np.uint32]  # Unsigned: kernels skip the test for negatives.
Doubles = NDArray[np.float64]
Floats = NDArray[np.float32]
Hashes = NDArray[np.uint64]
Ints = NDArray[np.int32]
Mask = NDArray[np.bool_]
Offsets = NDArray[np.int64]  # Also row numbers and counts.

Array = TypeVar("Array")
Matrix = Annotated[Array, 2]  # To a kernel, an array without this has one dimension.

Record = TypeVar("Record")


def offsets_of(lengths: NDArray[np.integer]) -> Offsets:
    """Where each of some consecutive runs starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def concatenated(parts: Sequence[Record]) -> Record:
    """Named tuples of arrays, however nested, joined row after row."""
    first: Any = parts[0]
    if len(parts) == 1:
        return parts[0]
    if isinstance(first, np.ndarray):
        return np.concatenate(parts)  # type: ignore
    fields = zip(*parts, strict=True)
    return type(first)(*map(concatenated, fields))  # type: ignore


def taken(record: Record, rows: Offsets | Mask) -> Record:
    """Some rows of a named tuple of arrays, however nested."""
    if isinstance(record, np.ndarray):
        return record[rows]  # type: ignore
    return type(record)(*(taken(field, rows) for field in record))  # type: ignore


def put(record: Any, rows: Offsets | Mask | slice, values: Any) -> None:
    """The reverse of `taken`: write `values` over some rows of `record`."""
    if isinstance(record, np.ndarray):
        record[rows] = values
        return
    for field, new in zip(record, values, strict=True):
        put(field, rows, new)
