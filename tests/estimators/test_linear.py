import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from textkin import InputError, LinearSVM


def problem(classes, seed=0):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(200, 30)) * (generator.random((200, 30)) < 0.3)
    return X, (X @ generator.normal(size=(30, classes))).argmax(axis=1)


@parametrize_with_checks([LinearSVM()])
def test_it_keeps_scikit_learns_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("classes", "C"), [(2, 1.0), (3, 0.1), (20, 2.0)])
def test_it_finds_the_weights_of_linear_svc(classes, C):
    X, y = problem(classes)
    ours = LinearSVM(C, tol=1e-5, max_iter=20_000).fit(csr_matrix(X), y)
    theirs = LinearSVC(C=C, tol=1e-10, dual=False).fit(X, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-3)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-3)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=5e-3)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


def test_threads_change_nothing():
    one, two = (LinearSVM(n_jobs=jobs).fit(*problem(40)) for jobs in (1, 2))
    np.testing.assert_array_equal(one.coef_, two.coef_)


@pytest.mark.parametrize("times", [1, 8])
def test_repeated_and_unsorted_entries_add_up_and_stay_as_they_were(times):
    X, y = problem(3)
    rows, columns = np.nonzero(X[:, ::-1])
    columns, starts = np.repeat(29 - columns, times), times * np.searchsorted(rows, np.arange(201))
    parts = (X[np.repeat(rows, times), columns] / times).astype(np.float32)
    untidy = csr_matrix((parts.copy(), columns.astype(np.int32), starts), X.shape)
    fitted, tidy = (LinearSVM(tol=1e-4).fit(matrix, y) for matrix in (untidy, X))
    np.testing.assert_allclose(fitted.coef_, tidy.coef_, atol=1e-3)
    np.testing.assert_array_equal(untidy.data, parts)
    np.testing.assert_array_equal(untidy.indices, columns)


@pytest.mark.parametrize("name", ["C", "tol", "max_iter"])
def test_a_bad_parameter_is_named(name):
    with pytest.raises(InputError, match=name):
        LinearSVM(**{name: -1}).fit(*problem(2))
