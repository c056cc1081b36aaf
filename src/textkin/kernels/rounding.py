"""Rounds weights to 8-bit floating point, so that a model file can hold each in one byte."""

import math

import numpy as np

from textkin.kernels.arrays import Floats

_EXPONENT = np.uint32(0x7F800000)
_MANTISSA_BITS = 23
_BLOCK = 1 << 16  # Values at a time, so that the steps share the cache.


def rounded(values: Floats, bits: int = 4, limit: float | None = None) -> Floats:
    """In place, to fewer than 256 distinct values, which keep `bits` bits after their first.

    Values far below the largest are rounded to even steps instead. With a `limit` to their size,
    a value's result does not depend on the others, and rounding it again changes nothing.

    >>> rounded(np.array([1.0, 0.3, -0.1, 1e-6], np.float32)).tolist()
    [1.0, 0.296875, -0.1015625, 0.0]
    """
    flat = values.reshape(-1)
    lowest = float(flat.min(initial=0)) if limit is None else -limit
    top = math.frexp(max(float(flat.max(initial=0)), -lowest) if limit is None else limit)[1]
    octaves = 255 // (2**bits * (2 if lowest < 0 else 1)) - 1
    smallest = np.float32(2.0 ** (top - octaves))
    for first in range(0, len(flat), _BLOCK):
        block = flat[first : first + _BLOCK]
        # Adding a far larger number pushes the unwanted bits off the end of the mantissa.
        large = np.maximum((block.view(np.uint32) & _EXPONENT).view(np.float32), smallest)
        large *= np.float32(1.5 * 2 ** (_MANTISSA_BITS - bits))
        block += large
        block -= large
    return flat.reshape(values.shape)
