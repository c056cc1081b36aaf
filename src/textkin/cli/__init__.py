"""The `textkin` command."""

import os
import sys
from collections.abc import Sequence

from textkin.cli import process


def main() -> int:
    """The command as a process of its own."""
    # textkin runs its own threads, and OpenBLAS reads this as NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with process.owned():
        return run(sys.argv[1:])


def run(arguments: Sequence[str]) -> int:
    """Run one command in this process, and return its exit status.

    >>> run(["--version"])  # doctest: +ELLIPSIS
    textkin ...
    0
    """
    from textkin.cli import app

    return app.run(arguments)
