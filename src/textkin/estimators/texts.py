"""What the estimators on raw text share."""

from typing import Any

from sklearn.base import BaseEstimator


class TextEstimator(BaseEstimator):  # type: ignore[misc]
    """Tells scikit-learn that `X` is one column of strings."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
