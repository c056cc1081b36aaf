"""The rules that turn neighbours into a class. A rule's fields are its parameters."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, get_args

import numpy as np

from textkin.errors import InputError
from textkin.kernels.arrays import Floats
from textkin.kernels.sparse import Sparse
from textkin.neighbors.index import Neighbors
from textkin.neighbors.memory import Memory
from textkin.neighbors.votes import Decisions, class_votes, elect, nwknn_weights
from textkin.neighbors.walk import FIRST_REACH, ROUNDING, Walk, walk_neighbors

Weights = Literal["uniform", "similarity", "distance"]
Normalize = Literal["none", "neighbors", "class_size"]

_MOST = 2**31  # More neighbours than any index holds.


class Rule(ABC):
    """Documents and queries are rows of length 1.

    >>> documents = Sparse.of([[1, 0], [4, 1], [0, 1]]).unit_rows()
    >>> rule = TkNN(beta=2)
    >>> memory = rule.fit(documents, Sparse.one_hot(np.array([0, 0, 1]), 2))
    >>> decisions = rule.decide(memory, Sparse.of([[1, 0], [0, 1]]))
    >>> decisions.winners.tolist(), decisions.decided.tolist()
    ([0, 1], [True, False])
    """

    @property
    def reach(self) -> int:
        """How many neighbours a search should find for this rule to start from."""
        return FIRST_REACH

    def fit(self, documents: Sparse, targets: Sparse, shared: Memory | None = None) -> Memory:
        """`shared` is another rule's memory of the same rows, which is reused."""
        return Memory.build(documents, targets) if shared is None else shared

    def decide(
        self,
        memory: Memory,
        queries: Sparse,
        n_jobs: int | None = None,
        neighbors: Neighbors | None = None,
    ) -> Decisions:
        """`neighbors`, an earlier search for these queries, saves time and changes nothing."""
        if neighbors is not None and len(neighbors.rows) != queries.height:
            raise InputError("The neighbours are of other queries. Search again, or give none.")
        decisions = self._decide(memory, queries, n_jobs, neighbors)
        alone = decisions.winners < 0
        if alone.any():
            decisions.winners[alone] = memory.commonest_class()
        return decisions

    @abstractmethod
    def _decide(
        self, memory: Memory, queries: Sparse, n_jobs: int | None, neighbors: Neighbors | None
    ) -> Decisions: ...


@dataclass(frozen=True)
class _Vote(Rule):
    """A rule over a fixed number of neighbours."""

    n_neighbors: int

    def __post_init__(self) -> None:
        _check_count("n_neighbors", self.n_neighbors)

    @property
    def reach(self) -> int:
        return int(self.n_neighbors)

    def _decide(
        self, memory: Memory, queries: Sparse, n_jobs: int | None, neighbors: Neighbors | None
    ) -> Decisions:
        k = min(self.reach, memory.targets.height)
        if neighbors is None or neighbors.rows.shape[1] < k:
            neighbors = memory.documents.search(queries, k, n_jobs)
        neighbors = neighbors.nearest(k)
        return elect(neighbors, memory.targets, self._scores(memory, neighbors))

    @abstractmethod
    def _scores(self, memory: Memory, neighbors: Neighbors) -> Floats: ...


@dataclass(frozen=True)
class KNN(_Vote):
    """Each neighbour adds 1, its similarity, or Dudani's (1976) distance weight to its class."""

    n_neighbors: int = 5
    weights: Weights = "similarity"

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_choice("weights", self.weights, Weights)

    def _scores(self, memory: Memory, neighbors: Neighbors) -> Floats:
        similarities = neighbors.similarities
        weights = similarities if self.weights == "similarity" else np.ones_like(similarities)
        if self.weights == "distance":
            nearest = similarities[:, :1]
            farthest = np.where(neighbors.rows < 0, nearest, similarities).min(1, keepdims=True)
            span = nearest - farthest
            np.divide(similarities - farthest, span, out=weights, where=span > 0)
        return class_votes(neighbors, memory.targets, weights).sums


@dataclass(frozen=True)
class NWKNN(_Vote):
    """Tan's (2005) vote: summed similarity, scaled down for large classes."""

    n_neighbors: int = 30
    exponent: float = 4.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (_is_number(self.exponent) and self.exponent > 0):
            raise InputError(f"exponent must be a number above 0, not {self.exponent!r}.")

    def _scores(self, memory: Memory, neighbors: Neighbors) -> Floats:
        sums = class_votes(neighbors, memory.targets).sums
        sums *= nwknn_weights(memory.class_sizes, self.exponent)
        return sums


@dataclass(frozen=True)
class TkNN(Rule):
    """Basu and Murthy's walk over neighbours above `theta`, until a class leads by `beta` votes."""

    beta: int = 2
    theta: float = 0.0

    def __post_init__(self) -> None:
        _check_count("beta", self.beta)
        _check_range("theta", self.theta, 1)

    def _decide(
        self, memory: Memory, queries: Sparse, n_jobs: int | None, neighbors: Neighbors | None
    ) -> Decisions:
        floor = float(self.theta) * (1 + ROUNDING)
        walk = Walk(floor, least=1, margin=min(int(self.beta), _MOST) - 0.5)
        return walk_neighbors(walk, memory, queries, n_jobs, neighbors)


@dataclass(frozen=True)
class Medoid(Rule):
    """Mukherjee and Basu's (2020) walk, where neighbours near their class's medoid weigh more."""

    eta: int = 3
    gamma: float = 0.025
    theta: float = 0.0
    normalize: Normalize = "none"

    def __post_init__(self) -> None:
        _check_count("eta", self.eta)
        _check_range("gamma", self.gamma, np.inf)
        _check_range("theta", self.theta, 1)
        _check_choice("normalize", self.normalize, Normalize)

    def fit(self, documents: Sparse, targets: Sparse, shared: Memory | None = None) -> Memory:
        return super().fit(documents, targets, shared).with_medoids(documents)

    def _decide(
        self, memory: Memory, queries: Sparse, n_jobs: int | None, neighbors: Neighbors | None
    ) -> Decisions:
        if not memory.has_medoids:
            raise InputError("This memory holds no medoids. Make it with Medoid.fit.")
        walk = Walk(
            floor=float(self.theta) * (1 - ROUNDING),
            least=min(int(self.eta), _MOST),
            margin=float(self.gamma),
            by_medoids=True,
            per_neighbor=bool(self.normalize == "neighbors"),
            per_class_size=bool(self.normalize == "class_size"),
        )
        return walk_neighbors(walk, memory, queries, n_jobs, neighbors)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _check_count(name: str, value: int) -> None:
    if not (_is_number(value) and isinstance(value, Integral) and int(value) >= 1):
        raise InputError(f"{name} must be a whole number from 1 up, not {value!r}.")


def _check_range(name: str, value: float, most: float) -> None:
    if not (_is_number(value) and 0 <= value <= most):
        end = "up" if most == np.inf else f"to {most}"
        raise InputError(f"{name} must be a number from 0 {end}, not {value!r}.")


def _check_choice(name: str, value: str, choices: Any) -> None:
    if value not in get_args(choices):
        raise InputError(
            f"{name} cannot be {value!r}. Choose from: {', '.join(get_args(choices))}."
        )


RULES: Mapping[str, Rule] = {
    "knn": KNN(),
    "weighted-knn": KNN(weights="distance"),
    "nwknn": NWKNN(),
    "tknn": TkNN(),
    "medoid": Medoid(),
}
