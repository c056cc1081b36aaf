"""The default model's linear members, fitted on some rows: an SVM and two kinds of naive Bayes.

Their features are words, phrases and the character grams of words. A text's grams are the sum
of its words' grams, so that trained gram weights fold back onto the words.
"""

from typing import NamedTuple

import numpy as np

from textkin.arrays import Columns, Doubles, Floats, Offsets, offsets_of
from textkin.jit import kernel
from textkin.linear import bayes
from textkin.linear.layout import Layout, folded
from textkin.linear.methods import Linear
from textkin.linear.svm import Problem, fit_svm
from textkin.linear.weights import LANES, Rows, Weights
from textkin.model.task import Batch, Task
from textkin.sparse import Sparse, entries
from textkin.text.emphasis import ALONE, Masses, emphasize
from textkin.text.familiarity import Acquaintance, weighted_squares
from textkin.threads import checkpoint

# Chosen by cross-validation on the training parts of fourteen corpora.
_PHRASE_SCALE, _GRAM_SCALE = 0.8, 1.5
_COST, _BALANCE, _BIAS_GAIN, _EPOCHS = 0.5, 0.3, 0.1, 5
_BALANCED_ALPHA, _COMPLEMENT_ALPHA = 0.05, 0.3  # In units of the mean feature value.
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

    def combined(self, mix: Floats, grams: Sparse, worth: Floats, n_jobs: int | None) -> Weights:
        """The three tables as one, with grams folded onto words and the least weights dropped."""
        values = self.svm.weights.values * mix[0]
        if mix[1:].any():
            values[self.places] += mix[1] * self.balanced + mix[2] * self.complement
        size = np.count_nonzero(self.frequencies) * self.svm.weights.width
        budget = int(np.clip(_KEPT_SHARE * size, _FEWEST_KEPT, _MOST_KEPT))
        return folded(self.svm.weights._replace(values=values), grams, worth, budget, n_jobs)


def features_of_terms(task: Task) -> Sparse:
    """Terms by features: each term itself, and for a word its grams, which follow the terms."""
    grams, terms = task.corpus.word_grams, task.corpus.counts.terms.width
    starts = np.pad(grams.starts, (0, terms - grams.height), "edge")
    columns = np.insert(grams.columns + np.uint32(terms), starts[:-1], np.arange(terms))
    values = np.insert(grams.values, starts[:-1], 1)
    return Sparse(offsets_of(np.diff(starts) + 1), columns, values, terms + grams.width)


def fit_members(task: Task, features: Sparse, rows: Offsets) -> Members:
    batch, targets = task.batch(rows), task.targets.take(rows)
    grams, terms, classes = task.corpus.word_grams, features.height, targets.transpose()
    frequencies, idf, divergence = _weigh_features(task, features, batch, targets, classes)
    gains = idf * divergence * (frequencies > 0)
    gains[grams.height : terms] *= _PHRASE_SCALE**2
    gains[terms:] *= _GRAM_SCALE**2
    lexicon = _make_lexicon(task, gains, frequencies)
    checkpoint()

    vectors = lexicon.rows(batch, ALONE[0]).terms
    if task.settings.selection or task.settings.min_df:
        vectors = vectors.keep(frequencies[vectors.columns] > 0)
    sums = classes.times(vectors).times(features)
    sums = sums.keep(gains.take(sums.columns) > 0)
    layout = Layout.of(sums, (frequencies > 0) & (frequencies * LANES >= targets.width))
    checkpoint()

    sizes = np.maximum(classes.lengths, 1)
    costs = (_COST * (sizes.mean() / sizes) ** _BALANCE).astype(np.float32)
    expanded = Rows(vectors, grams, 0, terms, terms)
    problem = Problem(expanded, targets, gains, costs, _COST, _BIAS_GAIN, not task.multilabel)
    svm = Linear(layout.weights, fit_svm(problem, layout.weights, _EPOCHS))

    roots = np.sqrt(gains).take(sums.columns)
    sums = sums.with_values(sums.values * roots)
    unit = max(float(sums.row_sums().sum()), 1e-6) / max(float(frequencies.sum()), 1)
    balanced = roots * bayes.balanced(sums, _BALANCED_ALPHA * unit)
    complement = roots * bayes.complement(sums, _COMPLEMENT_ALPHA * unit)
    searched = grams.height if task.settings.text.shortest == 1 else terms
    scales = np.where(frequencies > 0, np.sqrt(idf * np.sqrt(divergence)), -1)[:searched]
    meaning = batch.embeddings and _fit_meaning(batch.embeddings, problem)
    return Members(lexicon, frequencies, scales, svm, layout.places, balanced, complement, meaning)


def _weigh_features(
    task: Task, features: Sparse, batch: Batch, targets: Sparse, classes: Sparse
) -> tuple[Floats, Floats, Floats]:
    """Each feature's document frequency, idf, and divergence from the classes' usual shares.

    A gram counts once for each distinct word of a text that has it.
    """
    counts = batch.counts.terms
    term_frequencies = counts.column_sizes()
    usable = task.usable_terms(counts, targets, term_frequencies)
    seen = classes.times(counts.with_values(np.ones_like(counts.values)))
    seen = seen.times(features.with_values(np.ones_like(features.values)))
    shares = seen.row_sums() + 1
    totals, divergence = np.zeros(seen.width, np.float32), np.zeros(seen.width)
    _measure_divergence(seen, shares / shares.sum(), totals, divergence)
    totals[: counts.width] = term_frequencies * usable
    idf = 1 + np.log((1 + counts.height) / (1 + np.minimum(totals, counts.height)))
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
    problem = like._replace(
        rows=Rows.plain(embeddings),
        gains=np.ones(embeddings.width, np.float32),
        costs=like.costs * np.float32(_MEANING_COST / _COST),
        rest_cost=_MEANING_COST,
    )
    return Linear(weights, fit_svm(problem, weights, 2 * _EPOCHS))
