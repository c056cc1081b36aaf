"""Term selection as scikit-learn transformers. They drop columns and change no value."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from textkin.estimators.base import MATRIX_CHECKS, finite_rows
from textkin.kernels.arrays import Mask
from textkin.terms.inputs import targets_of
from textkin.terms.selection import DEFAULT_TERMS, Selection, count_empty, restrict


class _Selector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    @abstractmethod
    def _selection(self) -> Selection: ...

    def fit(self, X: Any, y: Any) -> Self:
        """Choose columns of counts or weights. `y` holds labels, or is a 0/1 matrix of them."""
        selection = self._selection()
        X, y = validate_data(self, X, y, multi_output=True, **MATRIX_CHECKS)
        counts = finite_rows(X)
        check_non_negative(X, type(self).__name__)
        self.columns_ = selection.choose(counts, targets_of(y), self.n_jobs)
        self.n_empty_ = count_empty(restrict(counts, self.columns_))
        return self

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        mask = np.zeros(self.n_features_in_, np.bool_)
        mask[self.columns_] = True
        return mask

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class TermSelector(_Selector):
    """Keeps the `k` best terms by `criterion`, a score such as `"ig"` or `"trl:reading=printed"`.

    Once fitted, `columns_` lists them, and `n_empty_` counts the training rows left with none.

    >>> X, y = [[2, 1, 0], [1, 1, 0], [0, 1, 0], [0, 3, 1]], ["a", "a", "b", "b"]
    >>> TermSelector("chi2", k=2).fit(X, y).get_feature_names_out(["refund", "my", "reset"])
    array(['refund', 'reset'], dtype=object)
    """

    def __init__(
        self, criterion: str = "chi2", k: int = DEFAULT_TERMS, *, n_jobs: int | None = None
    ) -> None:
        self.criterion = criterion
        self.k = k
        self.n_jobs = n_jobs

    def _selection(self) -> Selection:
        return Selection.parse(self.criterion, self.k)


class TwoPassSelector(_Selector):
    """The two-pass filter of Agnihotri et al. (2016), for counts.

    It keeps `k` terms by the `first` score, then `s` of those by the `second`, which sees their
    tf-idf weights. Left out, `k` is four times `s`, and `s` is 10,000 or `k` if that is fewer.
    The fitted attributes are those of `TermSelector`.

    >>> X, y = [[2, 1, 0], [1, 1, 0], [0, 1, 0], [0, 3, 1]], ["a", "a", "b", "b"]
    >>> TwoPassSelector("ssng", "chi2", k=2, s=1).fit(X, y).get_support().tolist()
    [True, False, False]
    """

    def __init__(
        self,
        first: str = "ssng",
        second: str = "chi2",
        k: int | None = None,
        s: int | None = None,
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.first = first
        self.second = second
        self.k = k
        self.s = s
        self.n_jobs = n_jobs

    def _selection(self) -> Selection:
        select = f"{self.first}+{self.second}"
        if self.k is None:
            return Selection.parse(select, self.s)
        k = Selection.parse(self.first, self.k).size
        return Selection.parse(select, (k, min(k, DEFAULT_TERMS) if self.s is None else self.s))
