import pickle

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from textkin.errors import InputError
from textkin.estimators.neighbors import (
    KNNClassifier,
    MedoidClassifier,
    NWKNNClassifier,
    TkNNClassifier,
)

CLASSIFIERS = [KNNClassifier, NWKNNClassifier, TkNNClassifier, MedoidClassifier]


@parametrize_with_checks([classifier() for classifier in CLASSIFIERS])
def test_classifiers_keep_scikit_learns_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("layout", [np.asarray, csr_matrix])
def test_knn_agrees_with_scikit_learn(layout):
    rng = np.random.default_rng(0)
    X, queries, y = rng.random((80, 9)), rng.random((30, 9)), rng.choice(["a", "b"], 80)
    ours = KNNClassifier(7, "uniform").fit(layout(X), y)
    theirs = KNeighborsClassifier(7, metric="cosine").fit(X, y)
    distances, rows = ours.kneighbors(layout(queries))
    np.testing.assert_allclose(distances, theirs.kneighbors(queries)[0], atol=1e-6)
    np.testing.assert_array_equal(rows, theirs.kneighbors(queries)[1])
    np.testing.assert_array_equal(ours.predict(layout(queries)), theirs.predict(queries))


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_row_with_no_neighbour_is_undecided_but_gets_the_commonest_class(classifier):
    fitted = classifier().fit([[1, 0, 0], [0, 1, 0], [0, 2, 0]], ["a", "b", "b"])
    labels, decided, used = fitted.decide([[0, 0, 1], [0, 0, 0], [0, 1, 0]])
    assert labels.tolist() == ["b", "b", "b"]
    assert (decided.tolist(), used.tolist()) == ([False, False, True], [0, 0, 2])
    distances, rows = fitted.kneighbors([[1, 0, 0]], 2)
    assert (distances.tolist(), rows.tolist()) == ([[0, 1]], [[0, -1]])


@pytest.mark.parametrize(
    ("classifier", "parameter", "values"),
    [
        (KNNClassifier, "n_neighbors", np.array([1, 9])),
        (NWKNNClassifier, "exponent", [2, 4.0]),
        (TkNNClassifier, "beta", np.array([1, 3])),
        (MedoidClassifier, "gamma", np.array([0, 0.1])),
    ],
)
def test_classifiers_are_tuned_in_a_pipeline_and_pickled(tickets, classifier, parameter, values):
    texts, labels = tickets
    grid = {f"{classifier.__name__.lower()}__{parameter}": values}
    pipeline = make_pipeline(TfidfVectorizer(), classifier())
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(texts, labels)
    assert search.best_score_ > 2 / len(set(labels))
    copy = pickle.loads(pickle.dumps(search))
    assert copy.predict(texts).tolist() == search.predict(texts).tolist()


@pytest.mark.parametrize("estimator", [KNNClassifier(0), TkNNClassifier(n_jobs=0)])
def test_bad_parameters_are_refused_by_fit(estimator):
    with pytest.raises(InputError):
        estimator.fit([[1], [2]], [0, 1])


def test_probabilities_are_shares_of_the_vote_or_else_of_the_rows():
    X, y = [[1, 0, 0], [3, 1, 0], [1, 1, 0], [0, 1, 0]], ["a", "b", "b", "c"]
    knn = KNNClassifier(3, "uniform").fit(X, y)
    expected = [[1 / 3, 2 / 3, 0], [0.25, 0.5, 0.25]]
    np.testing.assert_allclose(knn.predict_proba([[1, 0, 0], [0, 0, 1]]), expected)
