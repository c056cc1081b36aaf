"""Sort text into your own categories, with evidence and a precision promise."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from textkin.calibration.promise import Promise as Promise
    from textkin.errors import InputError as InputError
    from textkin.errors import MissingExtraError as MissingExtraError
    from textkin.errors import ModelFileError as ModelFileError
    from textkin.errors import TextkinError as TextkinError
    from textkin.estimators.classifier import TextClassifier as TextClassifier
    from textkin.estimators.linear import LinearSVM as LinearSVM
    from textkin.estimators.neighbors import KNNClassifier as KNNClassifier
    from textkin.estimators.neighbors import MedoidClassifier as MedoidClassifier
    from textkin.estimators.neighbors import NWKNNClassifier as NWKNNClassifier
    from textkin.estimators.neighbors import TkNNClassifier as TkNNClassifier
    from textkin.estimators.selectors import TermSelector as TermSelector
    from textkin.estimators.selectors import TwoPassSelector as TwoPassSelector
    from textkin.estimators.vectorizer import NgramVectorizer as NgramVectorizer
    from textkin.labeling.choosing import suggest as suggest
    from textkin.model.evaluation import Evaluation as Evaluation
    from textkin.model.explanation import Explanation as Explanation
    from textkin.model.model import Model as Model
    from textkin.model.model import load as load
    from textkin.model.model import train as train
    from textkin.model.predictions import Predictions as Predictions
    from textkin.study.audit.findings import Audit as Audit
    from textkin.study.audit.suspects import audit as audit
    from textkin.terms.scores import term_scores as term_scores

__version__ = "0.3.1"

# Each name is imported at first use: scikit-learn takes over a second, and Numba half of one.
_EXPORTS = {
    "errors": "InputError MissingExtraError ModelFileError TextkinError",
    "estimators.classifier": "TextClassifier",
    "estimators.linear": "LinearSVM",
    "estimators.neighbors": "KNNClassifier MedoidClassifier NWKNNClassifier TkNNClassifier",
    "estimators.selectors": "TermSelector TwoPassSelector",
    "estimators.vectorizer": "NgramVectorizer",
    "labeling.choosing": "suggest",
    "model.evaluation": "Evaluation",
    "model.explanation": "Explanation",
    "model.model": "Model load train",
    "model.predictions": "Predictions",
    "calibration.promise": "Promise",
    "study.audit.findings": "Audit",
    "study.audit.suspects": "audit",
    "terms.scores": "term_scores",
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'textkin' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"textkin.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(_MODULES)
