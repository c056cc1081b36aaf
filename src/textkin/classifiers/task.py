"""What a classifier learns from, and what it is asked about."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from textkin.classifiers.label_modes import LabelMode
from textkin.classifiers.settings import Settings
from textkin.kernels.arrays import Columns, Floats, Hashes, Mask, Offsets, Record, concatenated
from textkin.kernels.sparse import Sparse
from textkin.text.corpus import Corpus
from textkin.text.counting import NO_UNKNOWN_WORDS, CountedTexts, UnknownWords
from textkin.text.counts import Counts

_SCORES, _ENTRIES = 250_000, 100_000  # In a batch: rows times classes, and terms.


class Batch(NamedTuple):
    """Some texts to score.

    In new texts, each out-of-vocabulary word gets a column after the vocabulary's. So `counts` can
    be wider than any array by term, which it never is in training.
    """

    counts: Counts
    unknown: UnknownWords
    fingerprints: Hashes
    embeddings: Sparse | None

    @classmethod
    def of(cls, texts: CountedTexts, embeddings: Floats | None) -> "Batch":
        return cls(texts.counts, texts.unknown, texts.fingerprints, as_rows(embeddings))

    @property
    def size(self) -> int:
        return len(self.fingerprints)

    def trimmed(self, term_count: int) -> "Batch":
        """Without the spare room that a batch has while steps fill it."""
        counts = self.counts.trimmed(term_count + int(self.unknown.size[0]))
        return self._replace(counts=counts, unknown=self.unknown.trimmed())

    def take(self, rows: Offsets) -> "Batch":
        embeddings = self.embeddings and self.embeddings.take(rows)
        return Batch(self.counts.take(rows), self.unknown, self.fingerprints[rows], embeddings)


class Task(NamedTuple):
    """All the training rows. Anything fitted on some of them must ignore the others.

    After the rows that have `targets`, the corpus and the embeddings may hold a row for each of
    the `names` of classes, and then a pool of unlabelled texts.
    """

    settings: Settings
    corpus: Corpus
    targets: Sparse
    mode: LabelMode
    embeddings: Sparse | None
    names: Sparse | None = None  # Their classes.
    pool_start: int | None = None

    @property
    def first_labels(self) -> Columns:
        return self.targets.columns[self.targets.starts[:-1]]

    @property
    def share_of_words(self) -> float:
        """How much the words are expected to count, where an encoder may share the work."""
        return 0.5 if self.embeddings else 1.0

    def batch(self, rows: Offsets) -> Batch:
        corpus = self.corpus
        whole = Batch(corpus.counts, NO_UNKNOWN_WORDS, corpus.fingerprints, self.embeddings)
        return whole.take(rows)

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


def in_batches(score: Callable[[Offsets], Record], task: Task, rows: Offsets, width: int) -> Record:
    """The scores of some rows, so few at a time that `width` numbers for each stay in cache."""
    starts = task.corpus.counts.terms.starts
    pieces = 1 + int((starts[rows + 1] - starts[rows]).sum()) // _ENTRIES
    step = 1 + min(_SCORES // width, len(rows) // pieces)
    firsts = range(0, max(len(rows), 1), step)
    return concatenated([score(rows[first : first + step]) for first in firsts])


def as_rows(embeddings: Floats | None) -> Sparse | None:
    return None if embeddings is None else dense_as_rows(embeddings)


def dense_as_rows(embeddings: Floats) -> Sparse:
    """Dense vectors as rows that every kernel takes."""
    height, width = embeddings.shape
    columns = np.tile(np.arange(width, dtype=np.uint32), height)
    return Sparse(np.arange(height + 1, dtype=np.int64) * width, columns, embeddings.ravel(), width)
