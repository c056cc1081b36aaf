"""Explains the pause while Numba compiles kernels."""

from contextlib import AbstractContextManager
from typing import Any

from numba.core import event

from textkin.cli import console


class _CompileListener(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        dispatcher = compilation.data["dispatcher"]
        if not dispatcher.py_func.__module__.startswith("textkin."):
            return
        if dispatcher.stats.cache_path:
            console.notice(
                "Compiling for this machine. Each step needs this only on its first run."
            )
        else:
            console.notice(
                "Compiling for this machine. To do so only once, "
                "set NUMBA_CACHE_DIR to a folder that you can write to."
            )

    def on_end(self, compilation: Any) -> None:
        pass


def compile_notice() -> AbstractContextManager[Any]:
    """Numba sends this event only for a kernel that is not in its cache."""
    listening: AbstractContextManager[Any] = event.install_listener(
        "numba:compile", _CompileListener()
    )
    return listening
