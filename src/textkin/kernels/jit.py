"""The one policy for compiling kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def _compile_lazily(function: Function, **options: Any) -> Function:
    # No fastmath: a reordered sum would make a row's scores depend on memory alignment.
    # No `_nrt`: kernels allocate nothing, so counting references would only cost time.
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No cache folder is writable: compile in each process instead.
        return cast(Function, numba.njit(**options)(function))


def kernel(function: Function) -> Function:
    """Compile at the first call, cache on disk, and run without the GIL.

    Kernels check no bounds. The cache misses edits to a helper in another file: after
    changing one, delete the `__pycache__` folders.
    """
    return _compile_lazily(function)


def inlined(function: Function) -> Function:
    """A helper that only kernels may call. Inlining saves passing its arrays."""
    return _compile_lazily(function, forceinline=True, no_cpython_wrapper=True)
