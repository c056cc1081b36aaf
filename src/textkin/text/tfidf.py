"""The plain tf-idf vectors of the papers and of scikit-learn."""

import numpy as np

from textkin.kernels.arrays import Floats, Offsets
from textkin.kernels.jit import inlined
from textkin.kernels.sparse import Sparse

_SUBLINEAR = 1 + np.log(np.arange(256).clip(1)).astype(np.float32)


def inverse_frequencies(
    frequencies: Offsets | Floats, documents: int, smooth: bool = False
) -> Floats:
    """ln(N/df), or with `smooth` 1 + ln((1+N)/(1+df)). A term in no document gets 0."""
    if smooth:
        idf = 1 + np.log((1 + documents) / (1 + frequencies), dtype=np.float32)
    else:
        idf = np.log(documents / np.maximum(frequencies, 1), dtype=np.float32)
    weights: Floats = idf * (frequencies > 0)
    return weights


def weigh(counts: Sparse, idf: Floats, sublinear: bool = False) -> Sparse:
    """tf x idf, with 1 + ln(tf) for tf if `sublinear`. Columns past `idf` are dropped."""
    if counts.width > len(idf):
        counts = counts.keep(counts.columns < len(idf))._replace(width=len(idf))
    frequencies = 1 + np.log(counts.values) if sublinear else counts.values
    return counts.with_values(frequencies * idf.take(counts.columns))


@inlined
def sublinear_count(count: np.float32) -> np.float32:
    """1 + ln(count). A table spares both the logarithm and a branch that cannot be predicted."""
    if count < len(_SUBLINEAR):
        return _SUBLINEAR[np.uint32(count)]  # type: ignore[no-any-return]
    return np.float32(1) + np.log(count)  # type: ignore[no-any-return]


def unit_vectors(counts: Sparse, idf: Floats, sublinear: bool) -> Sparse:
    """Weighed rows of length 1, without the terms that weigh nothing."""
    vectors = weigh(counts, idf, sublinear)
    return vectors.keep(vectors.values > 0).unit_rows()
