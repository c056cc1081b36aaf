"""Gives each fold the class names, and guesses for the pool that its held-out rows never touch."""

from collections.abc import Sequence

import numpy as np

from textkin.classifiers.duplicates import near_groups
from textkin.classifiers.folds import Fold, Guessed, Plan
from textkin.classifiers.propagation import Graph, Labelled, guess_labels
from textkin.classifiers.task import Task
from textkin.kernels.arrays import Floats, Offsets
from textkin.kernels.sparse import Sparse
from textkin.kernels.threads import run_tasks
from textkin.model.hints import Hints
from textkin.neighbors.index import Index
from textkin.text.tfidf import inverse_frequencies, unit_vectors

_LENDERS = 5


def with_guesses(
    plan: Plan, task: Task, texts: Sequence[str], hints: Hints, n_jobs: int | None
) -> Plan:
    """`texts` are those of the task's corpus: the examples, the names, and then the pool."""
    assert task.names is not None
    names, targets = task.names, Sparse.stack([task.targets, task.names])
    named, pool = (
        np.arange(task.targets.height, targets.height),
        np.arange(targets.height, len(texts)),
    )
    if not len(pool):
        guessed = Guessed(named, targets)
        folds = [fold._replace(guessed=guessed) for fold in plan.folds]
        return plan._replace(folds=folds, guessed=guessed)

    vectors, rows = _embeddings(task, texts, hints, pool), np.r_[plan.order, pool]
    graph, groups = Graph.of(vectors[rows], n_jobs), near_groups(task.corpus)
    name_rows, places = Labelled(vectors[named], names), np.argsort(plan.order)

    def guess(fold: Fold) -> Guessed:
        allowed = pool[~np.isin(groups[pool], groups[fold.held_out])]
        present, labels = np.isin(rows, np.r_[fold.training, allowed]), targets.take(fold.training)
        guesses = guess_labels(graph, present, places[fold.training], labels, name_rows, task.mode)
        of_pool = guesses.take(np.arange(len(plan.order), len(rows)))
        return Guessed(np.r_[named, allowed], Sparse.stack([targets, of_pool]))

    final, *of_folds = run_tasks(guess, [plan.whole, *plan.folds], n_jobs, "Guessing labels")
    folds = [fold._replace(guessed=own) for fold, own in zip(plan.folds, of_folds, strict=True)]
    return plan._replace(folds=folds, guessed=final)


def _embeddings(task: Task, texts: Sequence[str], hints: Hints, pool: Offsets) -> Floats:
    """A row that was added with no encoder at hand borrows from the pool's texts most like it."""
    blank = np.zeros_like(hints.embeddings[texts[-1]])
    vectors = np.array([hints.embeddings.get(text, blank) for text in texts], np.float32)
    if len(lacking := np.flatnonzero(~vectors.any(axis=1))):
        counts = task.corpus.counts.terms
        words = unit_vectors(counts, inverse_frequencies(counts.column_sizes(), len(texts)), True)
        found = Index.build(words.take(pool)).search(words.take(lacking), _LENDERS, n_jobs=1)
        sums = np.einsum("rk,rkd->rd", found.similarities**2, vectors[pool[found.rows]])
        vectors[lacking] = sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-12)
    return vectors
