"""What one method scored on one split."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textkin.classifiers.metrics import macro_f1, micro_f1
from textkin.kernels.arrays import Columns, Ints, Mask

Metric = Literal["macro_f1", "micro_f1", "accuracy", "macro_precision", "macro_recall"]


class Metrics(NamedTuple):
    """An abstention is a missed positive: it lowers recall, and leaves precision alone.

    >>> truth, guesses = np.array([0, 0, 1, 1]), np.array([0, 0, 0, 1])
    >>> metrics = Metrics.of(truth, guesses, np.array([True, True, True, False]))
    >>> metrics.macro_f1, round(metrics.micro_f1, 3), metrics.accuracy, metrics.abstained
    (0.4, 0.571, 0.75, 0.25)
    """

    micro_f1: float
    macro_f1: float  # Macro means are over the classes true of, or predicted for, a test row.
    macro_precision: float
    macro_recall: float
    accuracy: float  # Of the guesses, which are made for undecided rows too.
    abstained: float
    neighbors: float  # The mean number that voted.
    empty: float  # The share of test rows left with no term.

    @classmethod
    def of(
        cls,
        truth: Columns,
        guesses: Ints,
        decided: Mask,
        neighbors: float = 0.0,
        empty: float = 0.0,
    ) -> "Metrics":
        classes, right = int(max(truth.max(), guesses.max())) + 1, guesses == truth

        def sizes(labels: NDArray[np.integer]) -> NDArray[np.intp]:
            return np.bincount(labels, minlength=classes)

        hits, predicted, true = sizes(truth[right & decided]), sizes(guesses[decided]), sizes(truth)
        met = predicted + true > 0
        hits, predicted, true = hits[met], predicted[met], true[met]
        return cls(
            micro_f1=micro_f1(hits, predicted, true),
            macro_f1=macro_f1(hits, predicted, true),
            macro_precision=float((hits / np.maximum(predicted, 1)).mean()),
            macro_recall=float((hits / np.maximum(true, 1)).mean()),
            accuracy=float(right.mean()),
            abstained=float((~decided).mean()),
            neighbors=neighbors,
            empty=empty,
        )
