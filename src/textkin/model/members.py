"""The default model's linear members, fitted on some rows: an SVM and two kinds of naive Bayes.

Their features are words, phrases and the character grams of words. A text's grams are the sum
of its words' grams, so that trained gram weights fold back onto the words.
"""

from typing import NamedTuple

import numpy as np

from textkin.arrays import Columns, Doubles, Floats, Mask, Offsets, offsets_of
from textkin.jit import kernel
from textkin.linear import bayes
from textkin.linear.layout import Layout, folded
from textkin.linear.methods import Linear
from textkin.linear.svm import Problem, Samples, fit_svm
from textkin.linear.weights import Rows, Weights
from textkin.model.task import Batch, Task
from textkin.simd import LANES
from textkin.sparse import Sparse, entries
from textkin.text.emphasis import Masses, emphasize, frequency_reading
from textkin.text.familiarity import Acquaintance, weighted_squares
from textkin.threads import checkpoint

# Chosen by cross-validation on the training parts of fourteen corpora.
_PHRASE_SCALE, _GRAM_SCALE = 0.8, 1.5
_COST, _BALANCE, _BIAS_GAIN, _EPOCHS = 0.5, 0.3, 0.1, 5
_MANY_ROWS, _EPOCHS_WITH_MANY = 100_000, 3
_COST_APART, _BALANCE_APART = 1.0, 0.6  # With several labels, each stands against the rest.
_BALANCED_ALPHA, _COMPLEMENT_ALPHA = 0.05, 0.3  # In units of the mean feature value.
_LEAST_VALUE = 0.1  # Of the mean square in a row. The SVM passes over smaller ones.
_MEANING_COST = 1.0
_FEWEST_KEPT, _KEPT_SHARE, _MOST_KEPT = 2_000_000, 0.1, 12_000_000  # Weights in a model.


class Lexicon(NamedTuple):
    """Turns counts into the vectors that the members' weights apply to."""

    masses: Floats  # By term.
    gram_gains: Floats
    unknown_mass: float
    acquaintance: Acquaintance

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
    places: Columns  # Where in the SVM's table each weight of the next two belongs.
    balanced: Floats
    complement: Floats
    meaning: Linear | None

    def combined(self, mix: Floats, grams: Sparse, n_jobs: int | None) -> Weights:
        """The three tables as one, with grams folded onto words and the least weights dropped."""
        values = self.svm.weights.values * mix[0]
        values[self.places] += mix[1] * self.balanced + mix[2] * self.complement
        weights = self.svm.weights._replace(values=values)
        return folded(weights, grams, np.sqrt(self.frequencies), self._budget(), n_jobs)

    def side_by_side(self, scales: Floats, grams: Sparse, needed: Mask) -> Weights:
        """Like `combined`, but each table has classes of its own, and only some terms a row."""
        svm, worth = self.svm.weights, np.zeros_like(self.frequencies)
        worth[: len(needed)] = needed * np.sqrt(self.frequencies[: len(needed)] + 1)
        weights = svm.repeated(len(scales))
        by_table = weights.values[:-LANES].reshape(-1, len(scales))
        by_table[:, 0] = svm.values[:-LANES] * scales[0]
        by_table[self.places, 1] = self.balanced * scales[1]
        by_table[self.places, 2] = self.complement * scales[2]
        return folded(weights, grams, worth, 2 * self._budget())

    def _budget(self) -> int:
        size = np.count_nonzero(self.frequencies) * self.svm.weights.width
        return int(np.clip(_KEPT_SHARE * size, _FEWEST_KEPT, _MOST_KEPT))


class Design(NamedTuple):
    """What every fold starts from. Features are the terms, and then the grams."""

    features: Sparse  # Terms by features: each term itself, and a word's grams.
    terms: Sparse  # Rows by terms.
    expanded: Sparse  # Rows by features.
    ones: Floats

    @classmethod
    def of(cls, task: Task, n_jobs: int | None) -> "Design":
        grams, terms = task.corpus.word_grams, frequency_reading(task.corpus.counts)
        starts = np.pad(grams.starts, (0, terms.width - grams.height), "edge")
        features = Sparse(
            offsets_of(np.diff(starts) + 1),
            np.insert(grams.columns + np.uint32(terms.width), starts[:-1], np.arange(terms.width)),
            np.insert(grams.values, starts[:-1], 1),
            terms.width + grams.width,
        )
        expanded = terms.times(features, n_jobs)
        ones = np.ones(max(len(terms.values), len(features.values)), np.float32)
        return cls(features, terms, expanded, ones)

    def presence(self, matrix: Sparse) -> Sparse:
        return matrix.with_values(self.ones[: len(matrix.values)])


def fit_members(task: Task, design: Design, rows: Offsets) -> Members:
    targets, words, terms = (
        task.targets.take(rows),
        task.corpus.word_grams.height,
        design.terms.width,
    )
    classes = targets.transpose()
    members = classes._replace(
        columns=rows[classes.columns].astype("u4"), width=design.terms.height
    )
    frequencies, idf, divergence = _weigh_features(task, design, rows, members)
    gains = idf * divergence * (frequencies > 0)
    gains[words:terms] *= _PHRASE_SCALE**2
    gains[terms:] *= _GRAM_SCALE**2
    lexicon, roots = _make_lexicon(task, gains, frequencies), np.sqrt(gains)
    shrink = 1 / np.sqrt(weighted_squares(design.terms, lexicon.masses) + np.float32(1e-12))
    checkpoint()

    sums = members.with_values(shrink[members.columns]).times(design.terms).times(design.features)
    sums = sums.with_values(sums.values * roots.take(sums.columns))
    sums = sums.keep(sums.values > 0)
    layout = Layout.of(sums, (frequencies > 0) & (frequencies * LANES >= targets.width))
    unit = max(float(sums.row_sums().sum()), 1e-6) / max(float(frequencies.sum()), 1)
    balanced = bayes.balanced(sums, _BALANCED_ALPHA * unit) * roots.take(sums.columns)
    complement = bayes.complement(sums, _COMPLEMENT_ALPHA * unit) * roots.take(sums.columns)
    del sums
    checkpoint()

    sizes, weights = np.maximum(classes.lengths, 1), layout.weights
    cost, balance = (_COST_APART, _BALANCE_APART) if task.multilabel else (_COST, _BALANCE)
    costs = (cost * (sizes.mean() / sizes) ** balance).astype(np.float32)
    problem = Problem(targets, costs, cost, _BIAS_GAIN, not task.multilabel)
    epochs = _EPOCHS if len(rows) < _MANY_ROWS else _EPOCHS_WITH_MANY
    samples = Samples.scaled(design.expanded, rows, shrink[rows], roots, _LEAST_VALUE, weights)
    svm = Linear(weights, fit_svm(samples, problem, weights, epochs)[0])
    weights.scale_rows(roots)

    searched = words if task.settings.text.shortest == 1 else terms
    scales = np.where(frequencies > 0, np.sqrt(idf * np.sqrt(divergence)), -1)[:searched]
    meaning = task.embeddings and _fit_meaning(task.embeddings.take(rows), problem)
    return Members(lexicon, frequencies, scales, svm, layout.places, balanced, complement, meaning)


def _weigh_features(
    task: Task, design: Design, rows: Offsets, members: Sparse
) -> tuple[Floats, Floats, Floats]:
    """Each feature's document frequency, idf, and divergence from the classes' usual shares.

    A gram counts once for each distinct word of a text that has it.
    """
    seen = members.times(design.presence(design.terms)).times(design.presence(design.features))
    shares = seen.row_sums() + 1
    totals, divergence = np.zeros(seen.width, np.float32), np.zeros(seen.width)
    _measure_divergence(seen, shares / shares.sum(), totals, divergence)
    of_terms = totals[: design.terms.width]
    if task.multilabel:  # A row was counted once for each of its labels.
        of_terms[:] = design.terms.take(rows).column_sizes()
    of_terms *= task.usable_terms(rows, of_terms)
    idf = 1 + np.log((1 + len(rows)) / (1 + np.minimum(totals, len(rows))))
    return totals, idf, np.maximum(divergence, 1e-4).astype(np.float32)


@kernel
def _measure_divergence(seen: Sparse, shares: Doubles, totals: Floats, out: Doubles) -> None:
    """KL divergence of each feature's classes from `shares`, after adding one typical document."""
    for entry in range(len(seen.values)):
        totals[seen.columns[entry]] += seen.values[entry]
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
    unknown *= task.settings.selection is None
    masses = gains[:terms].copy()
    masses[:words][frequencies[:words] == 0] = unknown
    masses[:words] += weighted_squares(grams, gains[terms:])
    known_grams = (frequencies[terms:] > 0).astype(np.float32)
    acquaintance = Acquaintance.of(vocabulary, grams, frequencies[:terms] > 0, known_grams)
    return Lexicon(masses, gains[terms:].copy(), unknown, acquaintance)


def _fit_meaning(embeddings: Sparse, like: Problem) -> Linear:
    weights = Weights.full(embeddings.width, like.targets.width)
    costs = like.costs * np.float32(_MEANING_COST / _COST)
    problem = like._replace(costs=costs, rest_cost=_MEANING_COST)
    return Linear(
        weights, fit_svm(Samples.of(embeddings, weights), problem, weights, 2 * _EPOCHS)[0]
    )
