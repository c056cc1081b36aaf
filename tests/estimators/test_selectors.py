import pickle

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from textkin.errors import InputError
from textkin.estimators.selectors import TermSelector, TwoPassSelector
from textkin.terms.scores import term_scores


@parametrize_with_checks([TermSelector(), TermSelector("trl", 2), TwoPassSelector(k=3, s=2)])
def test_selectors_keep_scikit_learns_contract(estimator, check):
    check(estimator)


def test_the_best_columns_come_through_unchanged():
    rng = np.random.default_rng(0)
    X, y = rng.poisson(0.4, (200, 30)), rng.choice(["a", "b", "c"], 200)
    best = np.sort(np.argsort(-term_scores(X, y, "ig"))[:4])
    selector = TermSelector("ig", 4).fit(csr_matrix(X), y)
    np.testing.assert_array_equal(selector.transform(csr_matrix(X)).toarray(), X[:, best])
    assert selector.n_empty_ == (X[:, best].sum(axis=1) == 0).sum() > 0


def test_selecting_on_random_labels_scores_chance():
    rng = np.random.default_rng(0)
    X, selector = csr_matrix(rng.poisson(0.1, (300, 3000))), TwoPassSelector(k=400, s=100)
    honest, leaked = [], []
    for y in rng.integers(0, 2, (10, 300)):
        honest.append(cross_val_score(make_pipeline(selector, MultinomialNB()), X, y, cv=3))
        leaked.append(cross_val_score(MultinomialNB(), selector.fit_transform(X, y), y, cv=3))
    assert np.mean(honest) == pytest.approx(0.5, abs=0.04)
    assert np.mean(leaked) > 0.75


@pytest.mark.parametrize("selector", [TermSelector("trl"), TwoPassSelector()])
def test_selectors_are_tuned_in_a_pipeline_and_pickled(tickets, selector):
    texts, labels = tickets
    pipeline = Pipeline([("count", CountVectorizer()), ("keep", selector), ("nb", MultinomialNB())])
    grid = {"keep__k": np.array([2, 300])}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(texts, labels)
    assert len(search.best_estimator_[:-1].get_feature_names_out()) == 300
    copy = pickle.loads(pickle.dumps(search))
    assert copy.predict(texts).tolist() == search.predict(texts).tolist()


@pytest.mark.parametrize(
    "selector", [TermSelector("chi"), TermSelector(k=0.5), TwoPassSelector(k=2, s=3)]
)
def test_bad_parameters_are_refused_by_fit(selector):
    with pytest.raises(InputError):
        selector.fit([[1], [2]], [0, 1])
