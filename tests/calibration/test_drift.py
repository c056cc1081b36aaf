import numpy as np
import pytest

from textkin.calibration.drift import Reference


@pytest.mark.parametrize("rows", [0, 20, 900])
def test_ranks_are_those_of_comparing_every_pair(rows):
    random = np.random.default_rng(0)
    known, new = (random.integers(0, 9, (size, 4)).astype(np.float32) for size in (100, rows))
    drift = Reference.of(known[:, 3], known).compare(new[:, 3], new)
    signs = np.sign(new[:, None] - known)[..., [3, 0, 1]]
    assert drift.rank_sums == pytest.approx((signs + 1).sum(axis=(0, 1)) / 200)
