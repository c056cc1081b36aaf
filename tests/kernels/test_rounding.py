import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from textkin.kernels.rounding import rounded


@given(st.integers(0, 2**32), st.sampled_from([4, 5]), st.booleans())
def test_rounded_values_fit_a_byte_and_stay_close(seed, bits, signed):
    generator = np.random.default_rng(seed)
    values = np.exp(generator.uniform(-20, generator.uniform(-5, 9), 70_000)).astype(np.float32)
    values *= generator.choice([-1, 1], len(values)) if signed else 1
    result = rounded(values.copy(), bits)
    assert len(np.unique(result.view(np.uint32))) < 256
    floor = np.abs(values).max() / (2 if signed and bits == 5 else 32)
    assert (np.abs(result - values) <= np.maximum(np.abs(values), floor) / 2 ** (bits + 1)).all()


def test_with_a_limit_a_value_is_rounded_alone_and_only_once():
    values = np.random.default_rng(0).normal(0, 0.05, 1000).astype(np.float32)
    together = rounded(values.copy(), limit=1)
    assert together.tolist() == [rounded(one, limit=1)[0] for one in values.copy()[:, None]]
    assert rounded(together.copy(), limit=1).tolist() == together.tolist()
