"""The default model's linear members, fitted on some rows: an SVM and two kinds of naive Bayes.

Their features are words, phrases and the character grams of words. A text's grams are the sum
of its words' grams, so that trained gram weights fold back onto the words.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from textkin.classifiers.task import Batch, Task
from textkin.kernels.arrays import Doubles, Floats, Mask, Offsets, offsets_of
from textkin.kernels.jit import kernel
from textkin.kernels.simd import LANES
from textkin.kernels.sparse import Sparse, entries
from textkin.kernels.transpose import transposed
from textkin.linear import bayes
from textkin.linear.layout import folded, laid_out, pruned
from textkin.linear.methods import Linear
from textkin.linear.svm import Problem, Samples, fit_svm
from textkin.linear.weights import Rows, Weights
from textkin.text.coverage import KnownTerms, weighted_squares
from textkin.text.tfidf import inverse_frequencies
from textkin.text.views import Masses, emphasize, frequency_reading

# Chosen by cross-validation on the training parts of fourteen corpora.
_PHRASE_SCALE, _GRAM_SCALE, _DIVERGENCE_POWER = 0.8, 1.5, 0.7
_COST, _BALANCE, _BIAS_GAIN, _EPOCHS = 0.5, 0.3, 0.1, 5
_MANY_ROWS, _EPOCHS_WITH_MANY = 100_000, 3
_COST_APART, _BALANCE_APART = 1.0, 0.6  # With several labels, each stands against the rest.
_BALANCED_ALPHA, _COMPLEMENT_ALPHA = 0.05, 0.3  # In units of the mean feature value.
_LEAST_VALUE = 0.1  # Of the mean square in a row. The SVM passes over smaller ones.
_MEANING_COST = 1.0
_BLOCK = 300_000  # Terms expanded into their grams at a time.
_FEWEST_KEPT, _KEPT_SHARE, _MOST_KEPT = 2_000_000, 0.1, 12_000_000  # Weights in a model.


class Lexicon(NamedTuple):
    """Turns counts into the vectors that the members' weights apply to."""

    masses: Floats  # By term.
    gram_gains: Floats
    unknown_mass: float
    acquaintance: KnownTerms

    def rows(self, batch: Batch, mix: Floats) -> Rows:
        grams, terms = batch.strangers.grams, len(self.masses)
        strangers = weighted_squares(grams, self.gram_gains) + np.float32(self.unknown_mass)
        vectors = emphasize(batch.counts, Masses(self.masses, strangers), mix)
        return Rows(vectors, grams, terms, terms, terms)


class Members(NamedTuple):
    lexicon: Lexicon
    frequencies: Floats  # By feature; 0 for one that does not count.
    scales: Floats  # By term, for the search of neighbours; -1 for an unknown one.
    svm: Linear
    bayes: tuple[Weights, Weights]
    meaning: Linear | None

    def combined(self, mix: Floats, grams: Sparse, n_jobs: int | None) -> Weights:
        """The three tables as one, with grams folded onto words and the least weights dropped."""

        def rows_of(features: Offsets) -> Floats:
            return np.sum(self._rows(mix, grams, features), axis=0)  # type: ignore[no-any-return]

        return pruned(rows_of, np.sqrt(self.frequencies), self._budget(), n_jobs)

    def side_by_side(
        self, scales: Floats, grams: Sparse, needed: Mask, n_jobs: int | None
    ) -> Weights:
        """Like `combined`, but each table has classes of its own, and only some terms a row."""
        worth = np.zeros_like(self.frequencies)
        worth[: len(needed)] = needed * np.sqrt(self.frequencies[: len(needed)] + 1)
        return pruned(
            lambda some: np.hstack(self._rows(scales, grams, some)),
            worth,
            2 * self._budget(),
            n_jobs,
        )

    def _rows(self, scales: Floats, grams: Sparse, features: Offsets) -> list[Floats]:
        tables = zip(scales, (self.svm.weights, *self.bayes), strict=True)
        return [scale * folded(weights, grams, features) for scale, weights in tables]

    def _budget(self) -> int:
        size = np.count_nonzero(self.frequencies) * self.svm.weights.width
        return int(np.clip(_KEPT_SHARE * size, _FEWEST_KEPT, _MOST_KEPT))


class Design(NamedTuple):
    """What every fold starts from. Features are the terms, and then the grams."""

    features: Sparse  # Terms by features: each term itself, and a word's grams.
    terms: Sparse  # Rows by terms.

    @classmethod
    def of(cls, task: Task, n_jobs: int | None) -> "Design":
        grams, terms = task.corpus.word_grams, frequency_reading(task.corpus.counts, n_jobs)
        starts = np.pad(grams.starts, (0, terms.width - grams.height), "edge")
        features = Sparse(
            offsets_of(np.diff(starts) + 1),
            np.insert(grams.columns + np.uint32(terms.width), starts[:-1], np.arange(terms.width)),
            np.insert(grams.values, starts[:-1], 1),
            terms.width + grams.width,
        )
        return cls(features, terms)

    def samples(self, rows: Offsets, shrink: Floats, roots: Floats, weights: Weights) -> Samples:
        def blocks() -> Iterator[Sparse]:
            for part in np.array_split(rows, 1 + len(self.terms.values) // _BLOCK):
                block = self.terms.take(part)
                block.values[:] *= np.repeat(shrink[part], block.lengths)
                yield block.times(self.features)

        room = int((self.terms.column_sizes() * self.features.lengths).sum())
        return Samples.gather(blocks(), len(rows), room, roots, _LEAST_VALUE, weights)


def fit_members(task: Task, design: Design, rows: Offsets) -> Members:
    targets, words, terms = (
        task.targets.take(rows),
        task.corpus.word_grams.height,
        design.terms.width,
    )
    members = transposed(targets)
    members = members._replace(
        columns=rows[members.columns].astype("u4"), width=task.targets.height
    )
    seen = members.times(design.terms, presence=True).times(design.features, presence=True)
    frequencies, idf, divergence = _weigh_features(task, design, rows, seen)
    gains = idf * divergence
    gains[words:terms] *= _PHRASE_SCALE**2
    gains[terms:] *= _GRAM_SCALE**2
    lexicon, roots = _make_lexicon(task, gains, frequencies), np.sqrt(gains)
    shrink = 1 / np.sqrt(weighted_squares(design.terms, lexicon.masses) + np.float32(1e-12))
    full = frequencies * LANES >= targets.width
    weights = laid_out(seen.keep((frequencies > 0)[seen.columns]), full)
    weights.values.fill(0)
    del seen  # It is as large as the weights.

    problem = _problem(targets, task.multilabel)
    epochs = _EPOCHS if len(rows) < _MANY_ROWS else _EPOCHS_WITH_MANY
    bias, _ = fit_svm(design.samples(rows, shrink, roots, weights), problem, weights, epochs)

    weights.scale_rows(roots)
    tables = _fit_bayes(design, members.with_values(shrink[members.columns]), roots, frequencies)
    searched = words if task.settings.text.shortest == 1 else terms
    scales = np.where(frequencies > 0, np.sqrt(idf * np.sqrt(divergence)), -1)[:searched].copy()
    meaning = task.embeddings and _fit_meaning(task.embeddings.take(rows), problem)
    return Members(lexicon, frequencies, scales, Linear(weights, bias), tables, meaning)


def _problem(targets: Sparse, multilabel: bool) -> Problem:
    sizes = np.maximum(targets.column_sizes(), 1)
    cost, balance = (_COST_APART, _BALANCE_APART) if multilabel else (_COST, _BALANCE)
    costs = (cost * (sizes.mean() / sizes) ** balance).astype(np.float32)
    return Problem(targets, costs, cost, _BIAS_GAIN, joint=not multilabel)


def _fit_bayes(
    design: Design, members: Sparse, roots: Floats, frequencies: Floats
) -> tuple[Weights, Weights]:
    sums = members.times(design.terms).times(design.features)
    sums = sums.keep((frequencies > 0)[sums.columns])
    sums.values[:] *= roots[sums.columns]
    unit = max(float(sums.row_sums().sum()), 1e-6) / max(float(frequencies.sum()), 1)
    full = 2 * sums.column_sizes() >= sums.height
    balanced = laid_out(sums.with_values(bayes.balanced(sums, _BALANCED_ALPHA * unit)), full)
    sums = sums.with_values(bayes.complement(sums, _COMPLEMENT_ALPHA * unit))
    complement = laid_out(sums, full, like=balanced)
    balanced.scale_rows(roots)
    complement.scale_rows(roots)
    return balanced, complement


def _weigh_features(
    task: Task, design: Design, rows: Offsets, seen: Sparse
) -> tuple[Floats, Floats, Floats]:
    """Each feature's document frequency, idf, and damped divergence from the classes' usual shares.

    A gram counts once for each distinct word of a text that has it.
    """
    shares = seen.row_sums() + 1
    totals, divergence = seen.column_sums(), np.zeros(seen.width)
    _measure_divergence(seen, shares / shares.sum(), totals, divergence)
    of_terms = totals[: design.terms.width]
    if task.multilabel:  # A row was counted once for each of its labels.
        of_terms[:] = design.terms.take(rows).column_sizes()
    of_terms *= task.usable_terms(rows, of_terms)
    idf = inverse_frequencies(np.minimum(totals, len(rows)), len(rows), smooth=True)
    return totals, idf, np.maximum(divergence, 1e-4).astype(np.float32) ** _DIVERGENCE_POWER


@kernel
def _measure_divergence(seen: Sparse, shares: Doubles, totals: Floats, out: Doubles) -> None:
    """KL divergence of each feature's classes from `shares`, after adding one typical document."""
    # As if no class had the feature, and then mended for each class that has.
    for label in range(len(shares)):
        once = (1 + shares[label]) * np.log1p(1 / shares[label])
        for entry in entries(seen, label):
            count = seen.values[entry]
            gain = once if count == 1 else (count + shares[label]) * np.log1p(count / shares[label])
            out[seen.columns[entry]] += gain
    for feature in range(len(totals)):
        out[feature] = out[feature] / (totals[feature] + 1) - np.log1p(totals[feature])


def _make_lexicon(task: Task, gains: Floats, frequencies: Floats) -> Lexicon:
    vocabulary, grams = task.corpus.vocabulary, task.corpus.word_grams
    terms, words = vocabulary.term_count, grams.height
    # An unknown word lengthens a vector as a rare known one would, and so weakens the rest.
    rare = gains[:words][(frequencies[:words] > 0) & (frequencies[:words] <= 2)]
    unknown = float(rare.mean()) if len(rare) else float(gains.max(initial=0))
    unknown *= task.settings.select is None
    masses = gains[:terms].copy()
    masses[:words][frequencies[:words] == 0] = unknown
    masses[:words] += weighted_squares(grams, gains[terms:])
    known_grams = (frequencies[terms:] > 0).astype(np.float32)
    acquaintance = KnownTerms.of(vocabulary, grams, frequencies[:terms] > 0, known_grams)
    return Lexicon(masses, gains[terms:].copy(), unknown, acquaintance)


def _fit_meaning(embeddings: Sparse, like: Problem) -> Linear:
    weights = Weights.full(embeddings.width, like.targets.width)
    costs = like.costs * np.float32(_MEANING_COST / like.rest_cost)
    problem = like._replace(costs=costs, rest_cost=_MEANING_COST)
    return Linear(
        weights, fit_svm(Samples.of(embeddings, weights), problem, weights, 2 * _EPOCHS)[0]
    )
