"""The linear methods on vectors taken as given. They are used just as the neighbour rules are."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import NamedTuple

import numpy as np

from textkin.archive import Archive
from textkin.errors import InputError
from textkin.kernels.arrays import Floats, Matrix
from textkin.kernels.jit import kernel
from textkin.kernels.products import product
from textkin.kernels.simd import LANES
from textkin.kernels.sparse import Sparse
from textkin.kernels.steps import Step, run
from textkin.kernels.threads import run_ranges
from textkin.kernels.transpose import transposed
from textkin.linear.bayes import multinomial
from textkin.linear.layout import laid_out, zeros_for
from textkin.linear.svm import Problem, Samples, fit_svm
from textkin.linear.weights import Rows, Weights, multiplying, padded
from textkin.neighbors.votes import Decisions

_FULL_WEIGHTS = 50_000_000  # Past this many, rare terms get weights only for their own classes.
_ONE_BLOCK = np.ones(1, np.float32)
_BOTH_SIDES = np.array([-1, 1], np.float32)


class Linear(NamedTuple):
    weights: Weights
    bias: Floats
    per_unit: Floats | None = None  # What each class adds for each unit of any feature.
    blocks: Floats | None = None  # Factors for several tables that lie side by side. Never saved.

    def scores(self, rows: Rows) -> Floats:
        scores = np.empty((rows.terms.height, len(self.bias)), np.float32)
        run(self.scoring(rows, scores))
        if self.per_unit is not None:
            scores += np.outer(rows.terms.row_sums(), self.per_unit)
        return scores

    def scoring(self, rows: Rows, out: Floats) -> list[Step]:
        """All but `per_unit`."""
        products, multiply = multiplying(rows, self.weights)
        factors = _ONE_BLOCK if self.blocks is None else self.blocks
        return [multiply, partial(_add_up, products, factors, self.bias, out)]

    def save(self, archive: Archive) -> None:
        begins, sizes, classes, values, _ = self.weights
        archive.put(full=begins >= len(classes), sizes=sizes, classes=classes, values=values)
        archive.put(bias=self.bias, per_unit=self.per_unit)

    @classmethod
    def load(cls, archive: Archive, features: int, classes: int) -> "Linear":
        full, sizes = archive.array("full", bool, features), archive.array("sizes", "u2", features)
        labels, values = archive.array("classes", np.uint16), archive.array("values", np.float32)
        short = max(int((sizes * ~full).sum(dtype=np.int64)), 1)
        size = short + classes * int(np.count_nonzero(full)) + LANES
        archive.require("classes", len(labels) == short and labels.max() < classes)
        archive.require("values", len(values) == size < 2**32)
        weights = Weights.zeros(sizes, full, classes)._replace(classes=labels, values=values)
        per_unit = archive.array("per_unit", "f4", classes) if archive.has("per_unit") else None
        return cls(weights, archive.array("bias", np.float32, classes), per_unit)


class LinearMethod(ABC):
    @abstractmethod
    def fit(self, documents: Sparse, targets: Sparse) -> Linear: ...

    def decide(self, memory: Linear, queries: Sparse, n_jobs: int | None = None) -> Decisions:
        scores = memory.scores(Rows.plain(queries))
        winners = scores.argmax(axis=1).astype(np.int32)
        return Decisions(winners, queries.lengths > 0, np.zeros_like(winners), scores)


@dataclass(frozen=True)
class SVM(LinearMethod):
    """Each class against the rest, with the squared hinge and a regularised intercept.

    >>> documents, targets = Sparse.of([[1, 0], [0, 1]]), Sparse.one_hot(np.array([0, 1]), 2)
    >>> SVM().decide(SVM().fit(documents, targets), documents).winners.tolist()
    [0, 1]
    """

    C: float = 1.0
    tol: float = 0.02
    max_iter: int = 1000

    def __post_init__(self) -> None:
        for name in ("C", "tol", "max_iter"):
            _check_positive(name, getattr(self, name))

    def fit(self, documents: Sparse, targets: Sparse) -> Linear:
        if targets.width == 2:
            coefficients, intercept, _ = self.coefficients(documents, targets)
            weights = Weights.full(documents.width, 2)
            weights.full_rows()[:] = coefficients * _BOTH_SIDES
            return Linear(weights, intercept * _BOTH_SIDES)
        if documents.width * targets.width <= _FULL_WEIGHTS:
            weights = Weights.full(documents.width, targets.width)
        else:
            seen = product(transposed(targets), documents)
            weights = zeros_for(seen, documents.column_sizes() * LANES >= targets.width)
        return Linear(weights, self._fit(documents, targets, weights)[0])

    def coefficients(
        self, documents: Sparse, targets: Sparse, n_jobs: int | None = None
    ) -> tuple[Floats, Floats, int]:
        """Terms by classes, the intercepts and the epochs run. Threads share the classes.

        Of two classes only the second has a column: the first's would be its negative.
        """
        if targets.width == 2:
            targets = _classes_of(targets, 1, 2)
        width = targets.width
        coefficients, intercepts = np.empty((documents.width, width), "f4"), np.empty(width, "f4")

        def fit_block(first: int, last: int) -> int:
            own = _classes_of(targets, first, last)
            weights = Weights.full(documents.width, own.width)
            intercepts[first:last], epochs = self._fit(documents, own, weights)
            coefficients[:, first:last] = weights.full_rows()
            return epochs

        pairs = -(-width // 192)
        epochs = run_ranges(fit_block, width, padded(-(-width // (2 * pairs))), n_jobs)
        return coefficients, intercepts, max(epochs)

    def _fit(self, documents: Sparse, targets: Sparse, weights: Weights) -> tuple[Floats, int]:
        problem = Problem(targets, np.full(targets.width, self.C, "f4"), float(self.C), 1.0, False)
        return fit_svm(Samples.of(documents, weights), problem, weights, self.max_iter, self.tol)


@dataclass(frozen=True)
class NaiveBayes(LinearMethod):
    """Multinomial naive Bayes, with `alpha` added to each term's sum in each class."""

    alpha: float = 0.01

    def __post_init__(self) -> None:
        _check_positive("alpha", self.alpha)

    def fit(self, documents: Sparse, targets: Sparse) -> Linear:
        members = transposed(targets)
        sums = product(members, documents)
        terms = max(1, int(np.count_nonzero(sums.column_sizes())))
        seen, unseen = multinomial(sums, self.alpha, terms)
        weights = laid_out(sums.with_values(seen), 2 * sums.column_sizes() > targets.width)
        prior = np.log(np.maximum(members.lengths / targets.height, 1e-30))
        return Linear(weights, prior.astype(np.float32), unseen.astype(np.float32))


def _classes_of(targets: Sparse, first: int, last: int) -> Sparse:
    own = targets.keep((targets.columns >= first) & (targets.columns < last))
    return own._replace(columns=own.columns - np.uint32(first), width=last - first)


def _check_positive(name: str, value: float) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < value < np.inf:
        raise InputError(f"{name} must be a number above 0, not {value!r}.")


@kernel
def _add_up(products: Matrix[Floats], factors: Floats, bias: Floats, out: Matrix[Floats]) -> None:
    for row in range(len(out)):
        for label in range(len(bias)):
            out[row, label] = bias[label]
        for block in range(len(factors)):
            factor, first = factors[block], block * len(bias)
            for label in range(len(bias)):
                out[row, label] += factor * products[row, np.uint64(first + label)]
