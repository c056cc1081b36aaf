"""What the estimators on matrices share: scikit-learn's input checks, ending in a `Sparse`."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from textkin.sparse import Sparse

MATRIX_CHECKS = {"accept_sparse": "csr", "dtype": np.float32}


class MatrixClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier of dense or sparse rows, each with one label."""

    def _training_rows(self, X: Any, y: Any) -> tuple[Sparse, Sparse]:
        """The rows and their targets. Sets `classes_`, and notes the columns of `X`."""
        X, y = validate_data(self, X, y, **MATRIX_CHECKS)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        return Sparse.of(X), Sparse.one_hot(labels, len(self.classes_))

    def _rows(self, X: Any) -> Sparse:
        """Rows to predict, checked against those that were fitted."""
        check_is_fitted(self)
        return Sparse.of(validate_data(self, X, reset=False, **MATRIX_CHECKS))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
