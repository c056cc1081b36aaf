"""What a classifier learns from, and what it is asked about."""

from typing import NamedTuple

import numpy as np

from textkin.classifiers.settings import Settings
from textkin.kernels.arrays import Floats, Mask, Offsets
from textkin.kernels.sparse import Sparse
from textkin.text.corpus import Corpus
from textkin.text.counts import Counts
from textkin.text.vocabulary import NO_UNKNOWN_WORDS, UnknownWords


class Batch(NamedTuple):
    counts: Counts
    strangers: UnknownWords
    embeddings: Sparse | None

    def take(self, rows: Offsets) -> "Batch":
        embeddings = None if self.embeddings is None else self.embeddings.take(rows)
        return Batch(self.counts.take(rows), self.strangers, embeddings)


class Task(NamedTuple):
    """All the training rows. Anything fitted on some of them must ignore the others."""

    settings: Settings
    corpus: Corpus
    targets: Sparse
    multilabel: bool
    embeddings: Sparse | None

    def batch(self, rows: Offsets) -> Batch:
        return Batch(self.corpus.counts, NO_UNKNOWN_WORDS, self.embeddings).take(rows)

    def usable_terms(self, rows: Offsets, frequencies: Floats | Offsets) -> Mask:
        """The terms that are frequent enough in these rows, and that the selection keeps."""
        words, (min_words, min_phrases) = self.corpus.vocabulary.word_count, self.settings.minimums
        usable = frequencies >= min_phrases
        usable[:words] = frequencies[:words] >= min_words
        if selection := self.settings.selection:
            counts, targets = self.corpus.counts.terms.take(rows), self.targets.take(rows)
            chosen = selection.choose(counts.keep(usable[counts.columns]), targets, n_jobs=1)
            usable = np.zeros_like(usable)
            usable[chosen] = True
        return usable


def as_rows(embeddings: Floats | None) -> Sparse | None:
    """Dense vectors as rows that every kernel takes."""
    if embeddings is None:
        return None
    height, width = embeddings.shape
    columns = np.tile(np.arange(width, dtype=np.uint32), height)
    return Sparse(np.arange(height + 1, dtype=np.int64) * width, columns, embeddings.ravel(), width)
