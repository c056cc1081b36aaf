"""The four neighbour rules as scikit-learn classifiers, by cosine similarity."""

from dataclasses import fields
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from textkin.estimators.base import MatrixClassifier
from textkin.kernels.arrays import Doubles, Floats, Ints, Mask
from textkin.neighbors.memory import Memory
from textkin.neighbors.rules import KNN, NWKNN, Medoid, Normalize, Rule, TkNN, Weights
from textkin.neighbors.votes import Decisions


class Decided(NamedTuple):
    """Each row's class, whether the rule decided it, and how many neighbours voted."""

    labels: NDArray[Any]
    decided: Mask
    used: Ints


class _NeighborClassifier(MatrixClassifier):
    _rule_type: ClassVar[Any]  # A rule whose fields are this estimator's parameters.

    def fit(self, X: Any, y: Any) -> Self:
        """Index the rows of `X`, scaled to length 1 and not weighted further."""
        parameters = {field.name: getattr(self, field.name) for field in fields(self._rule_type)}
        rule: Rule = self._rule_type(**parameters)
        documents, targets = self._training_rows(X, y)
        documents = documents.unit_rows(self.n_jobs)
        shared = Memory.build(documents, targets, self.n_jobs)
        self.rule_, self.memory_ = rule, rule.fit(documents, targets, shared)
        return self

    def decide(self, X: Any) -> Decided:
        """The labels, a mask of the rows that the rule decided, and the neighbours used."""
        winners, decided, used, _ = self._decisions(X)
        return Decided(self.classes_[winners], decided, used)

    def predict(self, X: Any) -> NDArray[Any]:
        """Always a class: the leader of an undecided row, the commonest with no neighbour."""
        return self.decide(X).labels

    def predict_proba(self, X: Any) -> Doubles:
        """Each class's share of the vote; with no vote, of the training rows. Not calibrated."""
        winners, _, _, votes = self._decisions(X)
        shares = np.where(votes.any(axis=1, keepdims=True), votes, self.memory_.class_sizes)
        shares[np.arange(len(shares)), winners] = shares.max(axis=1) * (1 + 1e-9)  # Breaks ties.
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def _decisions(self, X: Any) -> Decisions:
        queries = self._rows(X).unit_rows(self.n_jobs)
        return self.rule_.decide(self.memory_, queries, self.n_jobs)

    def kneighbors(
        self, X: Any, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Floats, Ints] | Ints:
        """Cosine distances and training rows, nearest first, and no more than were fitted.

        A row at distance 1 or more is no neighbour: the list is padded with row -1 at distance 1.
        By default there are `n_neighbors`, or 5 for a rule without that parameter.
        """
        queries = self._rows(X).unit_rows(self.n_jobs)
        if n_neighbors is None:
            n_neighbors = getattr(self.rule_, "n_neighbors", KNN.n_neighbors)
        k = min(KNN(n_neighbors).reach, self.memory_.targets.height)
        rows, similarities = self.memory_.documents.search(queries, k, self.n_jobs)
        distances = np.subtract(1, similarities, out=similarities)
        return (distances.clip(0, out=distances), rows) if return_distance else rows


class KNNClassifier(_NeighborClassifier):
    """The vote of the `n_neighbors` nearest rows. A tie goes to the nearest member's class.

    `weights` is what each adds: 1 (`"uniform"`), its `"similarity"`, or Dudani's (1976) weight,
    from 1 for the nearest to 0 for the farthest (`"distance"`).

    >>> knn = KNNClassifier(n_neighbors=2).fit([[1, 0], [3, 1], [0, 1]], ["a", "a", "b"])
    >>> knn.predict([[1, 9]]).tolist(), knn.kneighbors([[1, 9]])[1].tolist()
    (['b'], [[2, 1]])
    """

    _rule_type = KNN

    def __init__(
        self,
        n_neighbors: int = KNN.n_neighbors,
        weights: Weights = KNN.weights,
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.n_jobs = n_jobs


class NWKNNClassifier(_NeighborClassifier):
    """Neighbour-weighted kNN (Tan 2005), for classes of very unequal size.

    A class's summed similarity is multiplied by its size to the power -1/`exponent`.

    >>> X, y = [[3, 2], [3, 2], [1, 0], [1, 0], [1, 3]], ["big", "big", "big", "big", "small"]
    >>> NWKNNClassifier(n_neighbors=3, exponent=2).fit(X, y).predict([[1, 2]]).tolist()
    ['small']
    """

    _rule_type = NWKNN

    def __init__(
        self,
        n_neighbors: int = NWKNN.n_neighbors,
        exponent: float = NWKNN.exponent,
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.exponent = exponent
        self.n_jobs = n_jobs


class TkNNClassifier(_NeighborClassifier):
    """Basu and Murthy's rule: take neighbours until one class is `beta` votes ahead.

    Only similarities above `theta` count. `decide` shows the rows where they ran out first.

    >>> tknn = TkNNClassifier(beta=2).fit([[1, 0], [3, 1], [0, 1]], ["a", "a", "b"])
    >>> tknn.decide([[1, 0], [0, 1]]).decided.tolist()
    [True, False]
    """

    _rule_type = TkNN

    def __init__(
        self, beta: int = TkNN.beta, theta: float = TkNN.theta, *, n_jobs: int | None = None
    ) -> None:
        self.beta = beta
        self.theta = theta
        self.n_jobs = n_jobs


class MedoidClassifier(_NeighborClassifier):
    """Mukherjee and Basu's (2020) rule: neighbours near their class's medoid weigh more.

    It takes at least `eta` neighbours of similarity `theta` or more, and goes on until one class
    leads by over `gamma`. `normalize` divides the two best sums by 1 (`"none"`), by their
    classes' `"neighbors"` so far, or by their `"class_size"`.

    >>> medoid = MedoidClassifier().fit([[1, 0], [3, 1], [0, 1]], ["a", "a", "b"])
    >>> medoid.predict([[1, 0], [0, 1]]).tolist()
    ['a', 'b']
    """

    _rule_type = Medoid

    def __init__(
        self,
        eta: int = Medoid.eta,
        gamma: float = Medoid.gamma,
        theta: float = Medoid.theta,
        normalize: Normalize = Medoid.normalize,
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.eta = eta
        self.gamma = gamma
        self.theta = theta
        self.normalize = normalize
        self.n_jobs = n_jobs
