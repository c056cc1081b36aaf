import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textkin.errors import InputError
from textkin.kernels.sparse import Sparse
from textkin.neighbors.index import Index


def whole_numbers(rng, rows, columns, low=1):
    """Common and rare columns of small integers, whose products are exact and often tie."""
    held = rng.random((rows, columns)) < rng.choice([0.02, 0.08, 0.3, 1], columns)
    return (rng.integers(low, 4, (rows, columns)) * held).astype(np.float32)


def assert_matches_the_dense_product(documents, queries, k, n_jobs):
    found = Index.build(Sparse.of(documents)).search(Sparse.of(queries), k, n_jobs)
    for products, rows, similarities in zip(queries @ documents.T, *found, strict=True):
        best = np.argsort(-products, kind="stable")[:k]
        best = best[products[best] > 0]
        assert rows.tolist() == best.tolist() + [-1] * (k - len(best))
        assert similarities.tolist() == products[best].tolist() + [0] * (k - len(best))


@given(st.integers(0, 999), st.integers(0, 700), st.integers(1, 30), st.integers(1, 50))
def test_neighbours_match_the_dense_product(seed, count, width, k):
    rng = np.random.default_rng(seed)
    low = rng.choice([1, -3])
    documents, queries = whole_numbers(rng, count, width, low), whole_numbers(rng, 35, width, low)
    assert_matches_the_dense_product(documents, queries, k, 1)


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(
    ("count", "queries"), [(16384, 20), (33001, 20), (300, 600), (4000, 600), (5, 0)]
)
def test_search_is_exact_across_blocks_and_tasks(count, queries, n_jobs):
    rng = np.random.default_rng(count)
    documents = whole_numbers(rng, count, 40)
    assert_matches_the_dense_product(documents, whole_numbers(rng, queries, 40), 30, n_jobs)


@pytest.mark.parametrize("count", [1, 63, 64, 65, 128])
def test_full_rows_may_end_anywhere_in_a_run(count):
    rng = np.random.default_rng(count)
    documents = rng.integers(1, 4, (count, 3)).astype(np.float32)
    assert_matches_the_dense_product(documents, whole_numbers(rng, 70, 3), 64, 1)


def test_a_query_gets_the_same_bits_alone_and_in_any_batch():
    rng = np.random.default_rng(0)
    vectors = Sparse.of(whole_numbers(rng, 700, 90) * rng.normal(size=(700, 90))).unit_rows()
    index = Index.build(vectors)
    together = index.search(vectors, 10, n_jobs=2)
    for row in range(0, 700, 37):
        alone = index.search(vectors.take(np.array([row])), 10)
        assert alone.rows[0, 0] == row
        assert alone.similarities.tobytes() == together.similarities[row].tobytes()


def test_a_wide_search_cuts_to_a_narrow_one():
    vectors = Sparse.of(whole_numbers(np.random.default_rng(0), 80, 9))
    index = Index.build(vectors)
    np.testing.assert_equal(index.search(vectors, 20).nearest(3), index.search(vectors, 3))


def test_queries_of_another_width_and_a_k_of_zero_are_refused():
    index = Index.build(Sparse.of(np.eye(3)))
    with pytest.raises(InputError, match="4 columns and the index has 3"):
        index.search(Sparse.of(np.eye(4)), 1)
    with pytest.raises(InputError, match="1 or more"):
        index.search(Sparse.of(np.eye(3)), 0)
