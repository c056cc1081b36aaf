import numpy as np
import pytest

from textkin.classifiers import propagation
from textkin.classifiers.label_modes import OneLabel
from textkin.classifiers.propagation import Graph, Labelled, guess_labels
from textkin.kernels.sparse import Sparse


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_the_graph_matches_the_dense_formula(n_jobs, monkeypatch):
    monkeypatch.setattr(propagation, "_CELLS", 400)
    generator = np.random.default_rng(0)
    vectors, present = unit(generator.random((60, 8))), generator.random(60) < 0.8
    similarities = vectors @ vectors.T - np.eye(60)
    nearest = similarities >= np.sort(similarities)[:, [-10]]
    edges = nearest * similarities**3 * np.outer(present, present)
    edges += edges.T
    degrees = edges.sum(axis=1) + 1e-9
    expected = edges / np.sqrt(np.outer(degrees, degrees))
    assert np.allclose(Graph.of(vectors, n_jobs).among(present).toarray(), expected, atol=1e-5)


def test_guesses_beat_the_nearest_label_where_texts_cluster():
    generator, truth = np.random.default_rng(0), np.arange(600) % 6
    vectors = unit(np.eye(6, 30)[truth] + 0.22 * generator.standard_normal((600, 30)))
    nodes, everywhere = np.arange(6), np.ones(600, bool)
    no_names = Labelled(vectors[:0], Sparse.one_hot(nodes[:0], 6))
    labels, graph = Sparse.one_hot(nodes, 6), Graph.of(vectors, 1)
    guesses = guess_labels(graph, everywhere, nodes, labels, no_names, OneLabel()).columns
    nearest = (vectors @ vectors[:6].T).argmax(axis=1)
    assert (guesses != truth).sum() < (nearest != truth).sum() / 2
