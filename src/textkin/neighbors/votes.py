"""What a query's neighbours say for each class."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textkin.kernels.arrays import Floats, Ints, Mask, Matrix
from textkin.kernels.jit import kernel
from textkin.kernels.sparse import Sparse, entries
from textkin.neighbors.index import Neighbors


class Votes(NamedTuple):
    """Queries by classes; 0 where no neighbour has the class."""

    sums: Matrix[Floats]
    nearest: Matrix[Floats]


class Decisions(NamedTuple):
    """What a rule made of each query."""

    winners: Ints  # Always a class: the leader if undecided, the commonest with no neighbour.
    decided: Mask
    used: Ints  # The neighbours that voted.
    scores: Matrix[Floats]  # Queries by classes.


def class_votes(neighbors: Neighbors, targets: Sparse, weights: Floats | None = None) -> Votes:
    """Each class's summed similarity, or summed `weights`, and its nearest member's similarity.

    A neighbour votes for every label that it has. Row -1 is skipped wherever it stands.
    """
    shape = (len(neighbors.rows), targets.width)
    votes = Votes(np.zeros(shape, np.float32), np.zeros(shape, np.float32))
    _vote(neighbors, targets, neighbors.similarities if weights is None else weights, votes)
    return votes


def nwknn_weights(class_sizes: NDArray[np.number], exponent: float) -> Floats:
    """Tan's (2005) weight for each class, (size / smallest size)^(-1/exponent); 0 if it is empty.

    >>> [round(float(weight), 4) for weight in nwknn_weights(np.array([3761, 5]), 4)]
    [0.1909, 1.0]
    """
    sizes = np.where(class_sizes > 0, class_sizes, np.inf)
    weights = np.zeros(len(sizes), np.float32)
    held = np.isfinite(sizes)
    weights[held] = (sizes[held] / sizes.min(initial=np.inf)) ** (-1 / exponent)
    return weights


def elect(neighbors: Neighbors, targets: Sparse, scores: Floats) -> Decisions:
    """The best-scoring class among the neighbours, or -1. A tie goes to the nearest member's."""
    winners = np.full(len(scores), -1, np.int32)
    _find_leaders(neighbors.rows, targets, scores, winners)
    used = (neighbors.rows >= 0).sum(axis=1, dtype=np.int32)
    return Decisions(winners, winners >= 0, used, scores)


@kernel
def _find_leaders(
    rows: Matrix[Ints], targets: Sparse, scores: Matrix[Floats], winners: Ints
) -> None:
    for query in range(len(rows)):
        for rank in range(rows.shape[1]):
            if rows[query, rank] < 0:
                continue
            for entry in entries(targets, rows[query, rank]):
                label = targets.columns[entry]
                if winners[query] < 0 or scores[query, label] > scores[query, winners[query]]:
                    winners[query] = label


@kernel
def _vote(neighbors: Neighbors, targets: Sparse, weights: Matrix[Floats], votes: Votes) -> None:
    for query in range(len(neighbors.rows)):
        for rank in range(neighbors.rows.shape[1]):
            if neighbors.rows[query, rank] < 0:
                continue
            for entry in entries(targets, neighbors.rows[query, rank]):
                label = targets.columns[entry]
                votes.sums[query, label] += weights[query, rank]
                if neighbors.similarities[query, rank] > votes.nearest[query, label]:
                    votes.nearest[query, label] = neighbors.similarities[query, rank]
