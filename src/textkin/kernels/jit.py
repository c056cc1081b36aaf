"""The one policy for compiling kernels."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without first setting up the compiler, which imports much of SciPy.

    Only code that uses Numba's runtime would need it.
    """

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, target_context)


def _compile_lazily(function: Function, **options: Any) -> Function:
    # No fastmath: a reordered sum would make a row's scores depend on memory alignment.
    # No `_nrt`: kernels allocate nothing, so counting references would only cost time.
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    dispatcher = numba.njit(**options)(function)
    with suppress(RuntimeError):  # No cache folder is writable: compile in each process instead.
        dispatcher._cache = _QuickCache(function)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile at the first call, cache on disk, and run without the GIL.

    Kernels check no bounds. The cache misses edits to a helper in another file: after
    changing one, delete the `__pycache__` folders.
    """
    return _compile_lazily(function)


def inlined(function: Function) -> Function:
    """A helper that only kernels may call. Inlining saves passing its arrays."""
    return _compile_lazily(function, forceinline=True, no_cpython_wrapper=True)
