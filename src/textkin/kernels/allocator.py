"""Hints for glibc's allocator. With any other they do nothing."""

import ctypes
from contextlib import suppress

import numpy as np

_LARGEST_REUSED = 31 << 20
_THREAD_HEAP = 64 << 20
_M_TOP_PAD, _M_MMAP_THRESHOLD = -2, -3


def reuse_freed_memory() -> None:
    """Once it has freed a block this large, it keeps a chunk's memory for the next chunk."""
    np.empty(_LARGEST_REUSED, np.uint8)


def keep_freed_memory() -> None:
    """Keep each thread's heap between batches. It lasts for the process, so only commands ask."""
    with suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).mallopt(_M_TOP_PAD, _THREAD_HEAP)
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED)


def return_freed_memory() -> None:
    """Large arrays are mapped afresh, and so never reuse what many small ones left."""
    with suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)
