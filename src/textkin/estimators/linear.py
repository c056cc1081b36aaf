"""The linear SVM as a scikit-learn classifier."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from textkin.errors import InputError
from textkin.estimators.base import MatrixClassifier
from textkin.kernels.arrays import Floats
from textkin.linear.methods import SVM


class LinearSVM(MatrixClassifier):
    """Each class against the rest, with the objective of scikit-learn's `LinearSVC`.

    It stops after `max_iter` passes over the rows, or once every class's root mean square
    violation of the optimum's conditions is below `tol`.

    >>> svm = LinearSVM().fit([[1, 0], [3, 1], [0, 1]], ["a", "a", "b"])
    >>> svm.predict([[1, 9]]).tolist(), svm.coef_.shape
    (['b'], (1, 2))
    """

    def __init__(
        self,
        C: float = SVM.C,
        *,
        tol: float = SVM.tol,
        max_iter: int = SVM.max_iter,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the rows of `X` as they are. Two classes share one row of `coef_`."""
        method = SVM(self.C, self.tol, self.max_iter)
        documents, targets = self._training_rows(X, y)
        if targets.width < 2:
            raise InputError(f"y has only one class, {self.classes_[0]}. Add rows of a second one.")
        coefficients, self.intercept_, self.n_iter_ = method.coefficients(
            documents, targets, self.n_jobs
        )
        if self.n_iter_ == self.max_iter:
            advice = "The SVM did not converge. Scale the rows to length 1, or raise max_iter."
            warnings.warn(advice, ConvergenceWarning, stacklevel=2)
        self.coef_ = coefficients.T
        return self

    def decision_function(self, X: Any) -> Floats:
        """Rows by classes; with two classes one score a row, above 0 for the second."""
        check_is_fitted(self, "coef_")
        rows = validate_data(self, X, reset=False, accept_sparse="csr", dtype=np.float32)
        scores: Floats = rows @ self.coef_.T + self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        scores = self.decision_function(X)
        winners = (scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)
        labels: NDArray[Any] = self.classes_[winners]
        return labels
