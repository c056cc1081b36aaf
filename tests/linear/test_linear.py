from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from textkin.kernels.simd import LANES
from textkin.kernels.sparse import Sparse
from textkin.linear.layout import folded, laid_out, pruned
from textkin.linear.methods import SVM, NaiveBayes
from textkin.linear.svm import Problem, Samples, fit_svm
from textkin.linear.weights import Rows, Weights, multiply

SEEDS = st.integers(0, 10_000)
WIDTHS = st.sampled_from([1, 2, 7, 8, 9, 17, 24, 25, 50])


def sparse_values(generator, *shape):
    return (generator.random(shape) * (generator.random(shape) < 0.4)).astype(np.float32)


def problem(seed, classes, rows=60, terms=12):
    generator = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    dense = sparse_values(generator, rows, terms)
    dense[np.arange(rows), labels % terms] += 0.5
    return dense, labels, Sparse.one_hot(labels, classes)


def mixed_table(generator, height, width):
    """Some rows full and some short, with the dense table that they stand for."""
    dense = sparse_values(generator, height, width)
    return laid_out(Sparse.of(dense.T), generator.random(height) < 0.5), dense


def is_in_bounds(weights):
    """Whether kernels, which read whole lanes of a full row, stay within the arrays."""
    begins, short = weights.begins.astype(np.int64), len(weights.classes)
    room = np.where(
        begins < short,
        short - weights.sizes.astype(int),
        len(weights.values) - weights.width - LANES,
    )
    return (begins <= room).all() and weights.classes.max() < weights.width


def as_dense(weights):
    return multiply(Rows.plain(Sparse.of(np.eye(weights.height))), weights)


@given(SEEDS, WIDTHS)
def test_the_product_matches_the_dense_one(seed, width):
    generator = np.random.default_rng(seed)
    weights, table = mixed_table(generator, 9, width)
    terms, parts = sparse_values(generator, 5, 8), sparse_values(generator, 2, 3)
    scores = multiply(Rows(Sparse.of(terms), Sparse.of(parts), 6, 6, 6), weights)
    assert is_in_bounds(weights)
    assert np.allclose(scores, np.hstack([terms[:, :6], terms[:, 6:] @ parts]) @ table, atol=1e-5)


@given(SEEDS, WIDTHS)
def test_folding_adds_the_grams_to_their_words(seed, width):
    generator = np.random.default_rng(seed)
    weights, table = mixed_table(generator, 9, width)
    grams, worth = sparse_values(generator, 4, 3), (generator.random(9) < 0.8).astype(np.float32)
    table[:4] += grams @ table[6:]
    result = pruned(partial(folded, weights, Sparse.of(grams)), worth, budget=10**6)
    assert is_in_bounds(result)
    assert np.allclose(as_dense(result), table * worth[:, None], atol=1e-5)


def test_pruning_keeps_the_largest_weights():
    table = np.random.default_rng(0).normal(size=(100, 50)).astype(np.float32)
    kept = as_dense(pruned(lambda rows: table[rows], np.ones(100, "f4"), budget=250))
    assert np.array_equal(kept != 0, np.abs(table) > np.quantile(np.abs(table), 0.95))


@pytest.mark.parametrize("classes", [3, 20])
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_the_svm_reaches_liblinears_optimum(classes, n_jobs):
    dense, labels, targets = problem(0, classes)
    peer, svm = LinearSVC(C=0.7, tol=1e-8).fit(dense, labels), SVM(C=0.7, tol=1e-5)
    coefficients, intercepts, _ = svm.coefficients(Sparse.of(dense), targets, n_jobs)
    assert np.allclose(coefficients.T, peer.coef_, atol=1e-3)
    assert np.allclose(intercepts, peer.intercept_, atol=1e-3)
    scores = svm.decide(svm.fit(Sparse.of(dense), targets), Sparse.of(dense)).scores
    assert np.allclose(scores, peer.decision_function(dense), atol=1e-3)


def joint_objective(flat, dense, labels, costs):
    table = flat.reshape(dense.shape[1], -1)
    scores, rows = dense @ table, np.arange(len(labels))
    slack = np.maximum(0, 1 + scores - scores[rows, labels, None])
    slack[rows, labels] = 0
    pull = 2 * costs[labels, None] * slack
    pull[rows, labels] = -pull.sum(axis=1)
    loss = (table**2).sum() / 2 + (costs[labels, None] * slack**2).sum()
    return loss, (table + dense.T @ pull).ravel()


def fit_jointly(dense, targets, costs):
    weights = Weights.full(dense.shape[1], targets.width)
    samples = Samples.of(Sparse.of(dense), weights)
    bias, _ = fit_svm(samples, Problem(targets, costs, 1.0, 1.0, True), weights, 300)
    return np.vstack([weights.full_rows(), bias])


@pytest.mark.parametrize("classes", [2, 5, 30])
def test_the_joint_svm_reaches_a_general_solvers_optimum(classes):
    dense, labels, targets = problem(1, classes)
    costs = np.linspace(0.3, 0.9, classes, dtype=np.float32)
    fitted = fit_jointly(dense, targets, costs).ravel()
    arguments = (np.c_[dense, np.ones(len(dense))], labels, costs)
    best = minimize(joint_objective, np.zeros(len(fitted)), arguments, "L-BFGS-B", True, tol=1e-12)
    assert np.allclose(fitted, best.x, atol=2e-3)


def test_the_joint_svm_separates_more_classes_than_it_keeps_rivals():
    dense, labels, targets = problem(2, classes=200, rows=400, terms=200)
    fitted = fit_jointly(dense, targets, np.full(200, 0.5, np.float32))
    assert np.array_equal((dense @ fitted[:-1] + fitted[-1]).argmax(axis=1), labels)


@given(SEEDS, st.integers(2, 12))
def test_naive_bayes_matches_scikit_learn(seed, classes):
    dense, labels, targets = problem(seed, classes)
    bayes, rows = NaiveBayes(alpha=0.3), Sparse.of(dense)
    expected = MultinomialNB(alpha=0.3).fit(dense, labels).predict_joint_log_proba(dense)
    assert np.allclose(bayes.decide(bayes.fit(rows, targets), rows).scores, expected, atol=1e-3)
