"""The features of the default model, and their weights as fitted on some rows.

Features are words, phrases and the character grams of words. A text's grams are the sum of its
words' grams, so the trained weights of grams can be folded back onto the words.
"""

from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

import numpy as np

from textkin.archive import Archive
from textkin.classifiers.folds import Plan
from textkin.classifiers.task import Batch, Task
from textkin.kernels.arrays import Floats, Offsets
from textkin.kernels.products import beside_product, product
from textkin.kernels.rounding import rounded
from textkin.kernels.simd import LANES
from textkin.kernels.sparse import Sparse
from textkin.kernels.steps import Step, run
from textkin.kernels.threads import run_tasks
from textkin.kernels.transpose import transposed
from textkin.linear.layout import laid_out, zeros_for
from textkin.linear.svm import Block
from textkin.linear.weights import Rows, Weights
from textkin.text.coverage import KnownTerms
from textkin.text.tfidf import inverse_frequencies
from textkin.text.views import Views, frequency_view
from textkin.text.vocabulary import Vocabulary

# Chosen by cross-validation on the training parts of fourteen corpora.
_PHRASE_SCALE, _GRAM_SCALE, _DIVERGENCE_POWER = 0.8, 1.5, 0.7
_LETTER_RUN_SCALE = 1.5  # Chosen on Thai messages, where a token alone says little.
_BLOCK = 100_000  # Terms expanded into their grams at a time.
_MOST_SHARED = 20_000_000  # Values of the expanded rows, at eight bytes each.


class Vectorizer(NamedTuple):
    """Turns counts into the vectors that a table of weights applies to."""

    term_norms: Floats  # The squared length that one occurrence adds. A word's includes its grams'.
    gram_norms: Floats
    unknown_norm: float

    def vectors(self, batch: Batch, views: Views) -> Rows:
        rows, steps = self.vectorizing(batch, views)
        run(steps)
        return rows

    def vectorizing(self, batch: Batch, views: Views) -> tuple[Rows, list[Step]]:
        unknown_norms, weigh = batch.unknown.weighing(self.gram_norms, self.unknown_norm)
        vectors, mix = views.mixing(batch.counts, self.term_norms, unknown_norms)
        terms = len(self.term_norms)
        return Rows(vectors, batch.unknown.grams, terms, terms, terms), [weigh, mix]

    def save(self, archive: Archive) -> None:
        archive.put(terms=self.term_norms, grams=self.gram_norms, unknown=self.unknown_norm)

    @classmethod
    def load(cls, archive: Archive, vocabulary: Vocabulary) -> "Vectorizer":
        return cls(
            archive.array("terms", np.float32, vocabulary.term_count),
            archive.array("grams", np.float32, vocabulary.gram_count),
            archive.setting("unknown", float),
        )


class DesignMatrix(NamedTuple):
    """Rows by features: their terms, and then their words' grams. Every fold starts from it."""

    terms: Sparse  # Rows by terms.
    grams: Sparse  # Words by grams.
    parts: list[Offsets]  # The rows to learn from. Every fold has its own in this order.
    most_values: int  # In the product.
    products: list[Sparse]  # Of each part, if they are worth keeping for the folds to share.

    @classmethod
    def of(cls, task: Task, plan: Plan, n_jobs: int | None) -> "DesignMatrix":
        grams, terms = task.corpus.word_grams, frequency_view(task.corpus.counts, n_jobs)
        parts = np.array_split(plan.whole.taught(task)[1], 1 + len(terms.values) // _BLOCK)
        most_grams = int(terms.column_sizes()[: grams.height] @ grams.lengths)
        design = cls(terms, grams, parts, len(terms.values) + most_grams, [])
        if design.most_values > _MOST_SHARED or len(plan.folds) < 2:
            return design
        return design._replace(products=run_tasks(design.of_rows, parts, n_jobs))

    def of_rows(self, rows: Offsets) -> Sparse:
        return beside_product(self.terms.take(rows), self.grams)


class TrainingRows:
    """What a member is fitted on: one fold's training rows, or all rows for the final model.

    A row's vector is its features times `scales`, brought to length 1.
    """

    task: Task
    rows: Offsets
    """Their numbers in the task."""
    targets: Sparse
    """These rows by classes."""
    frequencies: Floats
    """How many of the rows hold each feature; 0 for one that is too rare or is not selected."""
    idf: Floats
    divergence: Floats
    """How far each feature's classes are from the usual shares."""
    scales: Floats

    def __init__(self, task: Task, design: DesignMatrix, rows: Offsets) -> None:
        self.task, self.design = task, design
        self._set_rows(rows)
        seen = product(self._by_class, design.terms, presence=True)
        seen = beside_product(seen, design.grams, presence=True)
        self.frequencies, self.divergence = self._count(seen)
        self.idf = inverse_frequencies(np.minimum(self.frequencies, len(rows)), len(rows), True)

        words, terms = task.corpus.vocabulary.word_count, design.terms.width
        norms = self.idf * self.divergence
        scale = _LETTER_RUN_SCALE if task.settings.phrases_are_letters else _PHRASE_SCALE
        norms[words:terms] *= scale**2
        norms[terms:] *= _GRAM_SCALE**2
        self.scales, self.vectorizer = np.sqrt(norms), self._make_vectorizer(norms)
        squares = design.terms.weighted_squares(self.vectorizer.term_norms)
        self._inverse_lengths = 1 / np.sqrt(squares + np.float32(1e-12))

        held, corpus = self.frequencies > 0, task.corpus
        grams = held[terms:].astype(np.float32)
        self.known = KnownTerms.of(corpus.vocabulary, corpus.word_grams, held[:terms], grams)
        common = self.frequencies * LANES >= self.targets.width
        self._layout = zeros_for(seen.keep(held.take(seen.columns)), common)

    def first(self, count: int) -> "TrainingRows":
        """Those among the task's first `count` rows, with the feature weights that all gave."""
        if (kept := self.rows < count).all():
            return self
        some = copy(self)
        some._set_rows(self.rows[kept])
        return some

    def zero_weights(self) -> Weights:
        """Features by classes. A rare feature has room only for the classes that it was seen in."""
        return self._layout._replace(values=np.zeros(len(self._layout.values), np.float32))

    def as_weights(self, by_class: Sparse) -> Weights:
        """A table for `LinearWeights`, from classes by features that apply to these vectors."""
        weights = laid_out(by_class, 2 * by_class.column_sizes() >= by_class.height)
        weights.scale_rows(self.scales)
        return weights

    def blocks(self) -> Iterator[Block]:
        """The vectors, some rows at a time, before they are multiplied by `scales`."""
        design, is_own = self.design, np.zeros(self.design.terms.height, np.bool_)
        is_own[self.rows] = True
        for number, part in enumerate(design.parts):
            places = np.flatnonzero(is_own[part])
            factors = self._inverse_lengths[part[places]]
            if design.products:
                yield Block(design.products[number], places, factors)
            else:
                yield Block(design.of_rows(part[places]), np.arange(len(places)), factors)

    def class_sums(self) -> Sparse:
        """Classes by features: the sum of each class's vectors."""
        by_class = self._by_class.with_values(self._inverse_lengths[self._by_class.columns])
        sums = beside_product(product(by_class, self.design.terms), self.design.grams)
        sums = sums.keep((self.frequencies > 0).take(sums.columns))
        sums.values[:] *= self.scales.take(sums.columns)
        return sums

    def _set_rows(self, rows: Offsets) -> None:
        self.rows, self.targets = rows, self.task.targets.take(rows)
        by_class = transposed(self.targets)
        self._by_class = by_class._replace(
            columns=rows[by_class.columns].astype("u4"), width=self.task.targets.height
        )

    def _count(self, seen: Sparse) -> tuple[Floats, Floats]:
        """Frequencies and divergences. A gram counts once for each distinct word that has it."""
        totals = seen.column_sums()
        divergence = _divergences(seen, totals)
        of_terms = totals[: self.design.terms.width]
        if (self.targets.lengths != 1).any():  # A row was counted once for each of its labels.
            of_terms[:] = self.design.terms.take(self.rows).column_sizes()
        of_terms *= self.task.usable_terms(self.rows, of_terms)
        return totals, np.maximum(divergence, 1e-4) ** np.float32(_DIVERGENCE_POWER)

    def _make_vectorizer(self, norms: Floats) -> Vectorizer:
        grams, terms = self.task.corpus.word_grams, self.design.terms.width
        words, frequencies = grams.height, self.frequencies[: grams.height]
        # An unknown word lengthens a vector as a rare known one would, and so weakens the rest.
        rare = norms[:words][(frequencies > 0) & (frequencies <= 2)]
        unknown = float(rare.mean()) if len(rare) else float(norms.max(initial=0))
        unknown *= self.task.settings.select is None
        term_norms = norms[:terms].copy()
        term_norms[:words][frequencies == 0] = unknown
        term_norms[:words] += grams.weighted_squares(norms[terms:])
        return Vectorizer(rounded(term_norms), rounded(norms[terms:].copy()), unknown)


def _divergences(seen: Sparse, totals: Floats) -> Floats:
    """KL divergence of each feature's classes from the usual shares, with one typical row added."""
    sizes = seen.row_sums() + 1
    shares = np.repeat((sizes / sizes.sum()).astype(np.float32), seen.lengths)
    # As if no class had the feature, and then mended for each class that has.
    gains = seen.with_values((seen.values + shares) * np.log1p(seen.values / shares))
    return np.asarray(gains.column_sums() / (totals + 1) - np.log1p(totals))
