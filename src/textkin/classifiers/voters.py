"""The default model's neighbours: the NWKNN vote by key words, and by meaning with an encoder."""

from typing import NamedTuple

import numpy as np

from textkin.classifiers.scores import pick
from textkin.classifiers.task import Batch, Task
from textkin.kernels.arrays import Floats, Ints, Offsets
from textkin.kernels.sparse import Sparse
from textkin.neighbors.index import Index, Neighbors
from textkin.neighbors.votes import class_votes, nwknn_weights
from textkin.text.views import key_words

_NEIGHBORS, _EXPONENT = 15, 4.0
_WORD_POWER, _MEANING_POWER = 3, 12  # Sharpen similarities; those of embeddings lie closer.


class Voters(NamedTuple):
    scales: Floats
    unknown_scale: float
    term_count: int
    words: Index
    meanings: Index | None
    targets: Sparse
    class_weights: Floats

    @classmethod
    def of(cls, task: Task, rows: Offsets, scales: Floats) -> "Voters":
        counts, targets = task.corpus.counts.terms, task.targets.take(rows)
        unknown = float(np.median(scales[scales > 0])) if (scales > 0).any() else 0.0
        unknown *= task.settings.select is None
        words = Index.build(key_words(counts, scales, counts.width, unknown).take(rows))
        meanings = task.embeddings and Index.build(task.embeddings.take(rows))
        weights = nwknn_weights(targets.column_sizes(), _EXPONENT)
        return cls(scales, unknown, counts.width, words, meanings, targets, weights)

    def search(self, batch: Batch, k: int) -> list[Neighbors]:
        """By key words, and then by meaning."""
        queries = key_words(batch.counts.terms, self.scales, self.term_count, self.unknown_scale)
        found = [self.words.search(queries, k, n_jobs=1)]
        if self.meanings and batch.embeddings:
            found.append(self.meanings.search(batch.embeddings, k, n_jobs=1))
        return found

    def opinions(self, batch: Batch, classes: Ints, logits: Floats) -> tuple[Floats, Floats]:
        """Rows by listed classes by opinions, and each row's nearest similarity.

        The opinions are the `logits`, then each search's share of the vote and nearest member.
        """
        searches = self.search(batch, _NEIGHBORS)
        opinions = np.empty((*classes.shape, 1 + 2 * len(searches)), np.float32)
        opinions[..., 0] = logits
        for number, found in enumerate(searches):
            power = (_WORD_POWER, _MEANING_POWER)[number]
            votes = class_votes(found, self.targets, found.similarities**power)
            weighted = votes.sums * self.class_weights
            totals = weighted.sum(axis=1, keepdims=True) + np.float32(1e-20)
            opinions[..., 1 + 2 * number] = pick(weighted, classes) / totals
            opinions[..., 2 + 2 * number] = pick(votes.nearest, classes)
        return opinions, searches[-1].similarities[:, 0]
