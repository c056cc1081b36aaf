"""`textkin.train` as a scikit-learn classifier."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from textkin.data.values import as_labels
from textkin.errors import InputError
from textkin.estimators.base import TextEstimator
from textkin.kernels.arrays import Doubles
from textkin.model.examples import as_targets
from textkin.model.model import train


class TextClassifier(ClassifierMixin, TextEstimator):  # type: ignore[misc]
    """Sorts raw texts, each into one class. Its parameters are those of `textkin.train`.

    `model_` is the trained `Model`, for abstentions and explanations. It holds no training text.

    >>> classifier = TextClassifier().fit(["refund my money", "reset password"], ["pay", "login"])
    >>> classifier.predict(["I want a refund"]).tolist(), classifier.classes_.tolist()
    (['pay'], ['login', 'pay'])
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        select: str | None = None,
        terms: str | int | Sequence[int] | None = None,
        ngrams: str | int | Sequence[int] | None = None,
        min_df: int | None = None,
        stop_words: str | Sequence[str] | None = None,
        drop_links: bool = False,
        within_sentences: bool = False,
        sublinear: bool = False,
        encoder: str | PathLike[str] | None = None,
        classes: Any = None,
        pool: Any = None,
        distill: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.select = select
        self.terms = terms
        self.ngrams = ngrams
        self.min_df = min_df
        self.stop_words = stop_words
        self.drop_links = drop_links
        self.within_sentences = within_sentences
        self.sublinear = sublinear
        self.encoder = encoder
        self.classes = classes
        self.pool = pool
        self.distill = distill
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None, times: Any = None) -> Self:
        """Rows with no text or no label are skipped. `groups` and `times` guide calibration."""
        if len(getattr(y, "shape", ())) == 2 and y.shape[1] > 1:
            raise _several_labels()
        labels = as_labels(y)
        if any(type(label) is list for label in labels):
            raise _several_labels()
        model = train(X, labels, groups=groups, times=times, **self.get_params(deep=False))
        self.model_, self.classes_ = model.without_examples(), np.array(sorted(model.classes))
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Always a class: the model's guess, even where it would abstain."""
        check_is_fitted(self)
        guesses = self.model_.predict(X, n_jobs=self.n_jobs).guess
        return np.array(guesses, self.classes_.dtype)

    def predict_proba(self, X: Any) -> Doubles:
        """Rows by `classes_`. The guess has the most: its confidence, where that allows."""
        check_is_fitted(self)
        places = as_targets(sorted(self.model_.classes), self.model_.classes).columns
        return self.model_.probabilities(X, self.n_jobs)[:, places]


def _several_labels() -> InputError:
    return InputError(
        "TextClassifier takes one label for each text. "
        "For several, give textkin.train a list of labels for each."
    )
