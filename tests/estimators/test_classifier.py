import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import textkin
from textkin import InputError, TextClassifier

FOUR = ["refund my money", "refund is late", "reset my password", "password expired"]
NEW = ["I was charged twice", "where is my parcel", "cannot sign in", "", "volcano zebra"]


@pytest.fixture(scope="module")
def fitted(tickets):
    return TextClassifier().fit(*map(pd.Series, tickets))


def test_it_has_every_option_of_train_with_the_same_default():
    options = inspect.signature(textkin.train).parameters
    of_rows = {"texts", "labels", "ids", "groups", "times", "picked", "empty_label", "source"}
    expected = {name: one.default for name, one in options.items() if name not in of_rows}
    assert TextClassifier().get_params() == expected


def test_a_class_may_be_known_by_its_name_alone(tickets):
    classifier = TextClassifier(classes=[*set(tickets[1]), "volcano eruption"]).fit(*tickets)
    assert classifier.predict(["volcano eruption"]).tolist() == ["volcano eruption"]


def test_it_answers_as_the_trained_model_does(fitted, tickets, tickets_model):
    result, chances = tickets_model.predict(NEW), fitted.predict_proba(NEW)
    assert fitted.classes_.tolist() == sorted(set(tickets[1]))
    assert fitted.predict(NEW).tolist() == result.guess
    assert fitted.classes_[chances.argmax(axis=1)].tolist() == result.guess
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_allclose(chances.max(axis=1)[:3], result.confidence[:3])
    assert fitted.predict_proba([]).shape == (0, len(fitted.classes_))


def test_a_pickle_answers_the_same_and_holds_no_text(fitted, tickets):
    saved = pickle.dumps(fitted)
    np.testing.assert_array_equal(pickle.loads(saved).predict_proba(NEW), fitted.predict_proba(NEW))
    assert not any(text.encode() in saved for text in tickets[0] if len(text) > 20)


def test_a_clone_is_unfitted(fitted):
    with pytest.raises(NotFittedError):
        clone(fitted).predict_proba(NEW)


@pytest.mark.parametrize("labels", [[9, 9, 2, 2], [True, True, False, False], list("bbaa")])
def test_labels_keep_their_type(labels):
    guesses = TextClassifier().fit(FOUR, np.array(labels)).predict(FOUR)
    assert (guesses.tolist(), guesses.dtype) == (labels, np.array(labels).dtype)


def test_it_is_tuned_and_scored_in_a_pipeline_on_a_data_frame(tickets):
    frame = pd.DataFrame({"body": tickets[0], "queue": pd.Categorical(tickets[1])})
    pipeline = make_pipeline(FunctionTransformer(lambda rows: rows["body"]), TextClassifier())
    grid = {"textclassifier__terms": [3, None]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(frame, frame["queue"])
    assert search.best_params_ == {"textclassifier__terms": None}
    areas = cross_val_score(
        TextClassifier("nwknn"), frame[["body"]], frame["queue"], cv=2, scoring="roc_auc_ovr"
    )
    assert areas.min() > 0.8


@pytest.mark.parametrize("labels", [[["a"], ["a", "b"], ["b"], ["b"]], np.eye(4, dtype=int)])
def test_several_labels_are_refused(labels):
    with pytest.raises(InputError, match="one label for each text"):
        TextClassifier().fit(FOUR, labels)
