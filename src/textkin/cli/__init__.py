"""The `textkin` command."""

import gc
import os
import sys
from collections.abc import Sequence

from textkin.cli import process


def main() -> int:
    """The command as a process of its own."""
    # textkin runs its own threads, and OpenBLAS reads this as NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Searching Numba's modules for cycles, as they load and at exit, is a quarter of a short run.
    gc.set_threshold(200_000)
    # A thread that comes back from a kernel must not wait long for one that reads or writes.
    sys.setswitchinterval(0.0002)
    with process.owned():
        status = run(sys.argv[1:])
    gc.freeze()
    return status


def run(arguments: Sequence[str]) -> int:
    """Run one command in this process, and return its exit status.

    >>> run(["--version"])  # doctest: +ELLIPSIS
    textkin ...
    0
    """
    from textkin.cli import app

    return app.run(arguments)
