"""Working arrays that one chunk of texts hands on to the next.

Allocators give large freed blocks back to the system, and mapping them again for every chunk
takes a third as long as scoring it.
"""

import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from textkin.kernels.arrays import Bytes

# Items. The allocator is quicker with fewer, and only an unusually long text needs more.
_FEWEST, _MOST = 20_000, 8_000_000


class _Pool:
    """Chunks ask for their arrays in the same order, so each block keeps its purpose.

    Most have room for the worst case, and only the pages that were written take up memory.
    """

    def __init__(self) -> None:
        self._loans: dict[int, tuple[Bytes, weakref.ref[NDArray[Any]]]] = {}
        self.turn = 0

    def lend(self, size: int, dtype: np.dtype[Any]) -> NDArray[Any]:
        block, last_array = self._loans.get(self.turn, (None, lambda: None))
        length = size * dtype.itemsize
        if block is None or len(block) < length or last_array() is not None:
            block = np.empty(length + length // 4, np.uint8)
        array = np.frombuffer(block.data, dtype, size)  # Every view of it keeps it alive.
        self._loans[self.turn] = block, weakref.ref(array)
        return array


_thread = threading.local()
_idle: list[_Pool] = []  # As many as threads have worked at once.


@contextmanager
def reusing_memory() -> Iterator[None]:
    """For one chunk, on this thread. An array that outlives it keeps its memory to itself."""
    try:
        pool = _idle.pop()
    except IndexError:
        pool = _Pool()
    outer, _thread.pool = getattr(_thread, "pool", None), pool
    try:
        yield
    finally:
        _thread.pool, pool.turn = outer, 0
        _idle.append(pool)


def scratch(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """`np.empty`, except that within `reusing_memory` it takes what an earlier chunk has left."""
    pool: _Pool | None = getattr(_thread, "pool", None)
    if pool is None:
        return np.empty(size, dtype)
    pool.turn += 1
    if not _FEWEST <= size <= _MOST:
        return np.empty(size, dtype)
    return pool.lend(int(size), np.dtype(dtype))
