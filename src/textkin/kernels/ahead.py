"""Compiles kernels before their first call, by their annotations, to fill the cache.

Numba compiles one kernel at a time in a process, so other processes can share the work:

    python -m textkin.kernels.ahead textkin.neighbors.scan:_scan ...
"""

import gc
import sys
from importlib import import_module
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numba
import numpy as np


def named_kernel(name: str) -> Any:
    module, _, function = name.partition(":")
    return getattr(import_module(module), function)


def annotated_types(kernel: Any) -> tuple[Any, ...]:
    return tuple(map(numba.typeof, _examples(kernel.py_func)))


def _examples(owner: Any) -> list[Any]:
    """A value for each parameter of a function, or for each field of a named tuple."""
    hints = get_type_hints(owner, include_extras=True)
    return [_example(kind) for name, kind in hints.items() if name != "return"]


def _example(kind: Any) -> Any:
    kind, dimensions = get_args(kind) if get_origin(kind) is Annotated else (kind, 1)
    if get_origin(kind) is None:
        return kind(*_examples(kind)) if issubclass(kind, tuple) else kind()
    scalar = get_args(kind)[-1]  # Some versions of NumPy wrap it in `dtype`.
    return np.empty((0,) * dimensions, (get_args(scalar) or [scalar])[0])


if __name__ == "__main__":
    gc.disable()
    for one in map(named_kernel, sys.argv[1:]):
        one.compile(annotated_types(one))
