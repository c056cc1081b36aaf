"""Names for the kinds of array that kernels take."""

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Columns = NDArray[np.uint32]  # Unsigned, so that kernels index without a test for negatives.
Doubles = NDArray[np.float64]
Floats = NDArray[np.float32]
Hashes = NDArray[np.uint64]
Ints = NDArray[np.int32]
Mask = NDArray[np.bool_]
Offsets = NDArray[np.int64]


def offsets_of(lengths: NDArray[np.integer]) -> Offsets:
    """Where each of some consecutive runs starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets
