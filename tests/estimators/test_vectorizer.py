import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from textkin import InputError, LinearSVM, NgramVectorizer, TermSelector

WORDS = ["red", "Red", "wine", "café", "the", "of", "cat", "42"]


def documents(words):
    return st.lists(st.lists(st.sampled_from(words), max_size=9).map(" ".join), min_size=1)


def assert_same(options, texts, later):
    ours, theirs = NgramVectorizer(**options), TfidfVectorizer(**options)
    try:
        expected = theirs.fit_transform(texts)
    except ValueError:
        with pytest.raises(InputError, match="No term"):
            ours.fit(texts)
        return
    fitted, names = ours.fit_transform(texts), theirs.get_feature_names_out()
    assert sorted(ours.get_feature_names_out()) == names.tolist()
    order = [ours.vocabulary_[name] for name in names]
    assert abs(fitted[:, order] - expected).max() < 1e-5
    assert abs(ours.transform(later)[:, order] - theirs.transform(later)).max() < 1e-5
    if theirs.use_idf:
        np.testing.assert_allclose(ours.idf_[order], theirs.idf_, rtol=1e-6)


@given(
    st.fixed_dictionaries(
        {
            "ngram_range": st.sampled_from([(1, 1), (1, 2), (1, 3), (2, 2), (2, 3)]),
            "min_df": st.sampled_from([1, 2, 0.3]),
            "max_df": st.sampled_from([1.0, 0.7, 4]),
            "stop_words": st.sampled_from([None, ["the", "of"]]),
            "norm": st.sampled_from(["l1", "l2", None]),
            **dict.fromkeys(["binary", "use_idf", "smooth_idf", "sublinear_tf"], st.booleans()),
        }
    ),
    documents(WORDS),
    documents([*WORDS, "unseen", "novel"]),
)
def test_values_are_those_of_tfidf_vectorizer(options, texts, later):
    assert_same(options, texts, later)


def test_many_chunks_give_the_same_rows_at_any_thread_count():
    numbers = np.random.default_rng(0).zipf(1.4, (1500, 100)) % 3000
    texts = [" ".join(f"w{number}" for number in row) for row in numbers]
    assert_same({"ngram_range": (1, 2), "min_df": 2}, texts[:1100], texts[500:])
    one, two = (NgramVectorizer((1, 2), n_jobs=jobs).fit_transform(texts) for jobs in (1, 2))
    assert (one != two).nnz == 0


@pytest.mark.parametrize("binary", [False, True])
def test_max_features_keeps_the_commonest(binary):
    texts = ["aa aa aa aa aa bb cc", "bb cc", "bb dd"]
    assert_same({"max_features": 2, "binary": binary}, texts, texts)


def test_links_and_sentence_ends_can_be_left_out():
    vectorizer = NgramVectorizer((2, 2), drop_links=True, within_sentences=True)
    vectorizer.fit(["See https://example.org/a now. Thank you"])
    assert set(vectorizer.vocabulary_) == {"see now", "thank you"}


def test_names_follow_a_second_fit():
    vectorizer = NgramVectorizer()
    assert not hasattr(vectorizer, "vocabulary_")
    with pytest.raises(NotFittedError):
        vectorizer.transform(["cat"])
    assert vectorizer.fit(["猫"]).vocabulary_ == {"猫": 0}
    assert vectorizer.fit(["C++", None]).vocabulary_ == {"c++": 0}
    assert vectorizer.transform([]).shape == (0, 1)


def test_it_works_in_a_tuned_pipeline_on_a_data_frame_and_pickles(tickets):
    frame = pd.DataFrame({"body": tickets[0], "queue": tickets[1]})
    columns = make_column_transformer((NgramVectorizer(), "body"))
    pipeline = make_pipeline(columns, TermSelector(k=800), LinearSVM())
    grid = {"columntransformer__ngramvectorizer__max_features": [5, None]}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(frame, frame["queue"])
    assert list(search.best_params_.values()) == [None]
    assert search.best_score_ > 0.6
    copy = pickle.loads(pickle.dumps(search.best_estimator_))
    np.testing.assert_array_equal(copy.decision_function(frame), search.decision_function(frame))
    assert "ngramvectorizer__password" in copy[:-1].get_feature_names_out()


@pytest.mark.parametrize(
    ("options", "texts", "message"),
    [
        ({"min_df": 1.5}, ["a"], "min_df must"),
        ({"max_df": -1}, ["a"], "max_df must"),
        ({"max_features": 0}, ["a"], "max_features"),
        ({"norm": "max"}, ["a"], "norm"),
        ({"ngram_range": (2, 1)}, ["a"], "shorter first"),
        ({}, [], "No term"),
        ({}, "one string", "not one string"),
    ],
)
def test_bad_input_is_named(options, texts, message):
    with pytest.raises(InputError, match=message):
        NgramVectorizer(**options).fit(texts)
