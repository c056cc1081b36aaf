import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array

from textkin.kernels.products import beside_product, product
from textkin.kernels.sparse import Sparse

CELLS = st.sampled_from([0, 0, 0, 1, 2, 5])
SIDES = st.integers(1, 7)


def matrices(height=SIDES, width=SIDES):
    return arrays(np.float32, st.tuples(height, width), elements=CELLS)


@given(matrices(), st.data())
def test_operations_match_the_dense_ones(dense, data):
    matrix = Sparse.of(dense)
    rows = np.array(data.draw(st.lists(st.integers(0, len(dense) - 1))), np.int64)
    assert matrix.is_consistent
    assert np.array_equal(matrix.row_squares(), (dense**2).sum(axis=1))
    assert np.array_equal(matrix.take(rows).to_dense(), dense[rows])
    assert np.array_equal(matrix.keep(matrix.values > 1).to_dense(), dense * (dense > 1))
    assert np.array_equal(Sparse.stack([matrix, matrix]).to_dense(), np.vstack([dense, dense]))
    assert np.array_equal(matrix.row_sums(), dense.sum(axis=1))
    lengths = np.linalg.norm(dense, axis=1, keepdims=True).clip(1e-9)
    assert np.allclose(matrix.unit_rows().to_dense(), dense / lengths)


@given(matrices(width=st.just(5)), matrices(height=st.just(5)))
def test_the_product_matches_the_dense_one(left, right):
    assert np.array_equal(product(Sparse.of(left), Sparse.of(right)).to_dense(), left @ right)


@given(matrices(width=st.just(5)), matrices(height=st.integers(1, 5)), st.booleans())
def test_a_matrix_stands_beside_its_product(left, right, presence):
    expected = np.hstack([left, left[:, : len(right)] @ (right > 0 if presence else right)])
    joined = beside_product(Sparse.of(left), Sparse.of(right), presence)
    assert np.array_equal(joined.to_dense(), expected)


def test_a_product_larger_than_one_piece_is_whole():
    left, right = np.arange(1, 1501, dtype="f4")[:, None], np.ones((1, 1000), "f4")
    assert np.array_equal(product(Sparse.of(left), Sparse.of(right)).to_dense(), left @ right)


def test_rows_that_point_outside_are_inconsistent():
    matrix = Sparse.of([[1, 0], [0, 2]])
    assert not matrix._replace(width=1).is_consistent
    assert not matrix._replace(starts=np.array([0, 3, 2])).is_consistent


@pytest.mark.parametrize("columns", [[0, 1, 2], [2, 0, 1], [0, 0, 2], [1, 2, 1]])
@pytest.mark.parametrize("values", [[1, 2, 3], [1, 0, 3]])
def test_zeros_and_repeated_columns_from_scipy_are_tidied(columns, values):
    given = csr_array(([4, *values], [1, *columns], [0, 0, 1, 4]), shape=(3, 3))
    matrix = Sparse.of(given)
    assert np.array_equal(matrix.to_dense(), given.toarray())
    assert len(matrix.values) == np.count_nonzero(given.toarray())
