"""Working arrays that one chunk of texts hands on to the next.

Allocators give large freed blocks back to the system, and mapping them again for every chunk
takes a third as long as scoring it.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from textkin.kernels.arrays import Bytes

_LARGEST = 1 << 26  # Bytes. Only an unusually long text needs more, and that is not kept.


class _Pool:
    """Chunks ask for their arrays in the same order, so each block keeps its purpose.

    Most have room for the worst case, and only the pages that were written take up memory.
    """

    def __init__(self) -> None:
        self.blocks: dict[int, Bytes] = {}
        self.lent = 0

    def lend(self, size: int) -> Bytes:
        self.lent += 1
        if self.lent not in self.blocks or len(self.blocks[self.lent]) < size:
            self.blocks[self.lent] = np.empty(size + size // 4, np.uint8)
        return self.blocks[self.lent][:size]


_thread = threading.local()
_idle: list[_Pool] = []  # As many as threads have worked at once.


@contextmanager
def reusing_memory() -> Iterator[None]:
    """No array that `scratch` gives this thread within it may be used after it."""
    try:
        pool = _idle.pop()
    except IndexError:
        pool = _Pool()
    outer, _thread.pool = getattr(_thread, "pool", None), pool
    try:
        yield
    finally:
        _thread.pool, pool.lent = outer, 0
        _idle.append(pool)


def scratch(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """`np.empty`, except that within `reusing_memory` it takes what an earlier chunk has left."""
    pool: _Pool | None = getattr(_thread, "pool", None)
    if pool is None or (length := int(size) * np.dtype(dtype).itemsize) > _LARGEST:
        return np.empty(size, dtype)
    return pool.lend(length).view(dtype)
