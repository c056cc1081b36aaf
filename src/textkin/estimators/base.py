"""The estimators' base classes, with scikit-learn's input checks and tags."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from textkin.kernels.sparse import Sparse

# Checks that copy nothing. `finite_rows` looks at the values, once they are float32.
MATRIX_CHECKS = {
    "accept_sparse": "csr",
    "dtype": (np.float32, np.float64),
    "ensure_all_finite": False,
}


def finite_rows(X: Any) -> Sparse:
    with np.errstate(over="ignore"):
        rows = Sparse.of(X)
    if not np.isfinite(rows.values).all():
        assert_all_finite(rows.values, input_name="X")  # For its message.
    return rows


def _is_ready(X: Any) -> bool:
    """On a few rows, converting costs more than searching, even with nothing to convert."""
    return bool(issparse(X) and X.ndim == 2 and X.dtype.kind == "f" and min(X.shape) > 0)


class MatrixClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier of dense or sparse rows, each with one label."""

    def _training_rows(self, X: Any, y: Any) -> tuple[Sparse, Sparse]:
        """The rows and their targets. Sets `classes_`, and notes the columns of `X`."""
        ready = _is_ready(X) and type(y) is np.ndarray and y.shape == X.shape[:1]
        ready = ready and y.dtype.kind in "biuU"  # These can only be classes.
        X, y = validate_data(self, X, y, skip_check_array=ready, **MATRIX_CHECKS)
        if not ready:
            check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        return finite_rows(X), Sparse.one_hot(labels, len(self.classes_))

    def _rows(self, X: Any) -> Sparse:
        """Rows to predict, checked against those that were fitted."""
        check_is_fitted(self)
        return finite_rows(
            validate_data(self, X, reset=False, skip_check_array=_is_ready(X), **MATRIX_CHECKS)
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class TextEstimator(BaseEstimator):  # type: ignore[misc]
    """Tells scikit-learn that `X` is one column of strings."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
