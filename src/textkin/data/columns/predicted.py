"""The columns that `predict` adds: the one list of their types and meanings.

`Predictions.columns()` gives their values. Files, the HTTP service and its OpenAPI description all
follow from the two, so a new column is a line in each.
"""

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from textkin.data.cells import column_type, list_of


class PredictedColumn(NamedTuple):
    kind: type | Literal["label", "labels", "answer"]
    """A label has the type of the model's classes. An answer is a label, or a list of them."""
    description: str
    nullable: bool = False
    optional: bool = False
    """Whether only some models or options add it."""


# A name that ends in _N stands for a numbered series: NAME_1, NAME_2 and so on.
PREDICTED_COLUMNS = {
    "prediction": PredictedColumn("answer", "The guess; null on an abstention.", nullable=True),
    "guess": PredictedColumn("answer", "The likeliest label."),
    "confidence": PredictedColumn(float, "The probability that the guess is right."),
    "reason": PredictedColumn(str, "Why the model abstained.", nullable=True),
    "pinned": PredictedColumn(bool, "Whether a correction gave the answer.", optional=True),
    "shortlist": PredictedColumn("labels", "The classes to choose from.", optional=True),
    "label_N": PredictedColumn("label", "The Nth likeliest class.", optional=True),
    "probability_N": PredictedColumn(float, "That class's probability.", optional=True),
}
GUESS_COLUMNS = {name for name, column in PREDICTED_COLUMNS.items() if column.kind == "answer"}
STANDARD_COLUMNS = {name for name, column in PREDICTED_COLUMNS.items() if not column.optional}


def predicted_type(name: str, classes: Sequence[Any], multilabel: bool) -> type:
    """The type of a column's values, for a model with these classes.

    >>> predicted_type("guess", [3, 7], multilabel=True)
    list[int]
    """
    kind = PREDICTED_COLUMNS[_series_name(name)].kind
    if not isinstance(kind, str):
        return kind
    # Beside 2.5, the label 1 must not become 1.0.
    label = column_type(classes) if len(set(map(type, classes))) == 1 else str
    return list_of(label) if kind == "labels" or (kind == "answer" and multilabel) else label


def answer_columns(columns: Sequence[str]) -> set[str]:
    """Those that `predict` added, if the table is its output."""
    found = {name for name in columns if _series_name(name) in PREDICTED_COLUMNS}
    return found if "confidence" in found and found & GUESS_COLUMNS else set()


def suggestion_columns(columns: Sequence[str]) -> list[str]:
    """Those that hold a model's suggestions, if the table is a sheet to label."""
    return [name for name in columns if _series_name(name) in {*PREDICTED_COLUMNS, "suggestion_N"}]


def _series_name(name: str) -> str:
    return re.sub(r"_\d+$", "_N", name)
