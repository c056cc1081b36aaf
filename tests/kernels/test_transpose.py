import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from textkin.kernels.sparse import Sparse
from textkin.kernels.transpose import transposed


def random_matrix(seed, height, width):
    rng = np.random.default_rng(seed)
    held = rng.random((height, width)) < rng.choice([0, 0.05, 0.4, 1], width)
    return (rng.integers(1, 9, (height, width)) * held).astype(np.float32)


@given(st.integers(0, 999), st.integers(0, 40), st.integers(1, 20), st.sampled_from([0, 0.3, 1]))
def test_rows_are_the_columns_in_order_and_common_ones_are_full(seed, height, width, share):
    dense = random_matrix(seed, height, width)
    turned = transposed(Sparse.of(dense), share)
    assert np.array_equal(turned.to_dense(), dense.T)
    for number, column in enumerate(dense.T):
        full = np.count_nonzero(column) > share * height
        assert turned.row(number).tolist() == np.flatnonzero((column > 0) | full).tolist()


def test_threads_change_nothing():
    matrix = Sparse.of(random_matrix(0, 9000, 700))
    assert len(matrix.row_ranges(3)) == 3
    np.testing.assert_equal(transposed(matrix, 0.1, n_jobs=3), transposed(matrix, 0.1))
    np.testing.assert_equal(matrix.unit_rows(n_jobs=3), matrix.unit_rows())
