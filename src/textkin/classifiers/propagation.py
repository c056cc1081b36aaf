"""Guesses labels for unlabelled texts, by label spreading (Zhou et al. 2004) over embeddings."""

from typing import Any, NamedTuple

import numpy as np

from textkin.classifiers.label_modes import LabelMode
from textkin.classifiers.members.svm import fit_embedding_svm
from textkin.classifiers.task import dense_as_rows
from textkin.kernels.arrays import Floats, Mask, Offsets, offsets_of
from textkin.kernels.sparse import Sparse
from textkin.kernels.threads import checkpoint, run_ranges

# Chosen on the training parts of five corpora, with even and with uneven classes.
_NEIGHBORS, _SIMILARITY_POWER, _SEEDS_PER_NAME = 10, 3, 5
_LABEL_REACH, _LABEL_STEPS = 0.99, 20
_BELIEF_REACH, _BELIEF_STEPS, _LABELLED_BELIEF = 0.8, 4, 5
_SHARPNESS = 8  # From an SVM's margins to logits.
_CELLS = 4_000_000  # Similarities computed at a time.


class Graph(NamedTuple):
    """Each text's nearest others."""

    vectors: Floats
    neighbors: Offsets
    similarities: Floats

    @classmethod
    def of(cls, vectors: Floats, n_jobs: int | None) -> "Graph":
        count = min(_NEIGHBORS, len(vectors))

        def search(first: int, last: int) -> tuple[Offsets, Floats]:
            similarities = vectors[first:last] @ vectors.T
            np.fill_diagonal(similarities[:, first:], 0)
            nearest = np.argpartition(similarities, -count, axis=1)[:, -count:].copy()
            return nearest, np.take_along_axis(similarities, nearest, axis=1)

        parts = run_ranges(search, len(vectors), 1 + _CELLS // len(vectors), n_jobs)
        return cls(vectors, *map(np.concatenate, zip(*parts, strict=True)))

    def among(self, present: Mask) -> Any:
        """The normalised adjacency matrix, in which only the `present` texts have edges."""
        from scipy.sparse import csr_array, diags_array

        weights = self.similarities.clip(0) ** _SIMILARITY_POWER
        weights *= present[:, None] & present[self.neighbors]
        starts, size = np.arange(len(weights) + 1) * weights.shape[1], len(weights)
        edges = csr_array((weights.ravel(), self.neighbors.ravel(), starts), shape=(size, size))
        edges = edges + edges.T
        scales = diags_array(1 / np.sqrt(edges.sum(axis=1) + np.float32(1e-9)))
        return (scales @ edges @ scales).tocsr()


class Labelled(NamedTuple):
    vectors: Floats
    targets: Sparse


def guess_labels(
    graph: Graph, present: Mask, nodes: Offsets, labels: Sparse, names: Labelled, mode: LabelMode
) -> Sparse:
    """Labels for every text, from the `labels` of some `nodes` and the `names` of classes.

    Spreading follows clusters, and so leaks between classes that touch. An SVM keeps those apart,
    but knows nothing of clusters. The guess is the class that both believe in.
    """
    edges = graph.among(present)
    seeds = np.zeros((len(present), labels.width), np.float32)
    seeds[nodes] = labels.to_dense()
    taught = dense_as_rows(np.vstack([graph.vectors[nodes], names.vectors]))
    weights, bias = fit_embedding_svm(taught, Sparse.stack([labels, names.targets]), mode)
    margins = graph.vectors @ weights.full_rows() + bias
    beliefs = np.exp(_SHARPNESS * (margins - margins.max(axis=1, keepdims=True)))
    # Logit adjustment (Menon et al. 2021), or classes with more labels would swallow the others.
    beliefs /= (labels.column_sizes() + names.targets.column_sizes()).clip(1)
    beliefs /= beliefs.sum(axis=1, keepdims=True)
    beliefs[nodes] = _LABELLED_BELIEF * seeds[nodes]
    merit = beliefs * _spread(edges, beliefs, _BELIEF_REACH, _BELIEF_STEPS)

    seeds += _seeds_of_names(graph.vectors, present, names)
    reached = _spread(edges, seeds, _LABEL_REACH, _LABEL_STEPS)
    reached /= reached.sum(axis=0) + np.float32(1e-20)
    best = (merit * (reached + np.float32(1e-12))).argmax(axis=1)
    if not mode.one_vs_rest:
        return Sparse.one_hot(best, labels.width)
    return _with_further_labels(best, margins, labels, mode)


def _spread(edges: Any, seeds: Floats, reach: float, steps: int) -> Floats:
    edges, spread = edges * np.float32(reach), seeds
    for _ in range(steps):
        checkpoint()
        spread = edges @ spread
        spread += seeds
    return spread


def _seeds_of_names(vectors: Floats, present: Mask, names: Labelled) -> Floats:
    """A name is worth one label, which its nearest texts share."""
    seeds, rows = np.zeros((len(vectors), names.targets.width), np.float32), present.nonzero()[0]
    count = min(_SEEDS_PER_NAME, len(rows))
    for label, similarities in zip(names.targets.columns, names.vectors @ vectors.T, strict=True):
        seeds[rows[np.argpartition(similarities[rows], -count)[-count:]], label] += 1 / count
    return seeds


def _with_further_labels(best: Offsets, margins: Floats, labels: Sparse, mode: LabelMode) -> Sparse:
    """Add the likeliest other labels, until texts have as many as labelled rows do on average."""
    rows, given = np.arange(len(best)), np.zeros(margins.shape, np.bool_)
    margins[rows, best] = -np.inf
    if mode.has_no_tag:
        margins[:, -1] = margins[best == labels.width - 1] = -np.inf
    if further := round((len(labels.columns) / labels.height - 1) * len(best)):
        given = margins > np.partition(margins.ravel(), -further - 1)[-further - 1]
    given[rows, best] = True
    columns = given.nonzero()[1].astype(np.uint32)
    return Sparse(offsets_of(given.sum(axis=1)), columns, np.ones(len(columns), "f4"), labels.width)
