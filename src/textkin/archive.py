"""Named arrays and settings: what each part of a model writes to its file, and reads back.

Kernels check no bounds, so every read names the type and the shape that it needs.
"""

import math
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from textkin.kernels.sparse import Sparse

Value = TypeVar("Value")


class MalformedError(ValueError):
    """An entry is missing, or is not what its reader needs."""


class Archive:
    """A view of the entries whose names start with a prefix.

    >>> archive = Archive()
    >>> archive.section("table").put(bias=np.zeros(2, np.float32), classes=2)
    >>> list(archive.arrays), archive.settings
    (['table.bias'], {'table.classes': 2})
    >>> archive.section("table").array("bias", np.float32, 2).tolist()
    [0.0, 0.0]
    """

    def __init__(
        self,
        arrays: dict[str, np.ndarray] | None = None,
        settings: dict[str, Any] | None = None,
        prefix: str = "",
    ) -> None:
        self.arrays = {} if arrays is None else arrays
        self.settings = {} if settings is None else settings
        self._prefix = prefix

    def section(self, name: str) -> "Archive":
        return Archive(self.arrays, self.settings, f"{self._prefix}{name}.")

    def optional_section(self, name: str) -> "Archive | None":
        prefix = f"{self._prefix}{name}."
        is_there = any(entry.startswith(prefix) for entry in (*self.arrays, *self.settings))
        return self.section(name) if is_there else None

    def put(self, **entries: Any) -> None:
        """Each is a one-dimensional array, a sparse matrix, a value of JSON, or None for none."""
        for name, value in entries.items():
            if isinstance(value, Sparse):
                self.section(name).put(
                    starts=value.starts, columns=value.columns, values=value.values
                )
            elif isinstance(value, np.ndarray):
                self.arrays[self._prefix + name] = np.ascontiguousarray(value)
            elif value is not None:
                plain = value.item() if isinstance(value, np.generic) else value
                self.settings[self._prefix + name] = plain

    def has(self, name: str) -> bool:
        return self._prefix + name in self.arrays or self._prefix + name in self.settings

    def require(self, name: str, holds: Any, fault: str = "is not valid") -> None:
        if not holds:
            raise MalformedError(f"{self._prefix}{name} {fault}")

    def array(self, name: str, dtype: Any, length: int | None = None) -> np.ndarray:
        self.require(name, self._prefix + name in self.arrays, "is missing")
        array = self.arrays[self._prefix + name]
        self.require(name, array.dtype == dtype, f"holds {array.dtype}, not {np.dtype(dtype)}")
        self.require(name, array.ndim == 1, "has several dimensions")
        self.require(name, length is None or len(array) == length)
        self.require(name, array.dtype.kind != "f" or np.isfinite(array).all())
        return array.view(np.uint8) != 0 if array.dtype.kind == "b" else array

    def sparse(self, name: str, height: int | None, width: int) -> Sparse:
        section = self.section(name)
        starts = section.array("starts", np.int64, None if height is None else height + 1)
        columns, values = section.array("columns", np.uint32), section.array("values", np.float32)
        matrix = Sparse(starts, columns, values, width)
        self.require(name, matrix.is_consistent)
        return matrix

    def setting(self, name: str, kind: type[Value]) -> Value:
        """A whole number must be a count, and any other number finite."""
        value: Any = self.settings.get(self._prefix + name)
        self.require(name, type(value) is kind)
        self.require(name, kind is not int or 0 <= value < 2**31)
        self.require(name, kind is not float or math.isfinite(value))
        return value  # type: ignore[no-any-return]

    def floats(self, *names: str) -> list[float]:
        return [self.setting(name, float) for name in names]

    def numbers(self, name: str) -> Mapping[str, float]:
        """A setting that maps names to numbers."""
        numbers = self.setting(name, dict)
        inner = Archive(settings=numbers)
        return {key: inner.setting(key, float) for key in numbers}
