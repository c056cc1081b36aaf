"""A classifier that is one method alone, on tf-idf vectors, as the papers use them."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from textkin.archive import Archive
from textkin.classifiers.base import Attribution, Fitted, Pair, attribute_linear
from textkin.classifiers.folds import Fold, Plan
from textkin.classifiers.label_modes import LabelMode
from textkin.classifiers.logit import Prior
from textkin.classifiers.scores import CANDIDATES, Scores, is_label
from textkin.classifiers.settings import Method, Settings, parse_method
from textkin.classifiers.task import Batch, Task
from textkin.kernels.arrays import Floats, Mask, Offsets, concatenated, put
from textkin.kernels.sparse import Sparse
from textkin.kernels.steps import Step
from textkin.kernels.threads import run_tasks
from textkin.linear.layout import folded, pruned
from textkin.linear.methods import Linear, LinearMethod
from textkin.linear.weights import Rows
from textkin.neighbors.index import Index, Neighbors
from textkin.neighbors.memory import Memory
from textkin.neighbors.rules import Medoid, Rule
from textkin.neighbors.votes import Decisions
from textkin.text.coverage import KnownTerms
from textkin.text.tfidf import inverse_frequencies, unit_vectors
from textkin.text.vocabulary import Vocabulary

_MOST_WEIGHTS = 12_000_000
_LOGIT_SCALE_PRIOR = Prior(3, 3, least=0.01)


class SingleMethod(NamedTuple):
    settings: Settings
    known: KnownTerms
    idf: Floats
    linear: Linear | None = None
    memory: Memory | None = None  # A linear method has one only to show the nearest examples.
    logit_scale: float = 1.0  # Temperature scaling, from the method's scores to logits.

    @property
    def class_count(self) -> int:
        return (
            len(self.linear.bias)
            if self.linear
            else self.memory.targets.width
            if self.memory
            else 0
        )

    @property
    def embeddings(self) -> Index | None:
        return None

    def score(self, batch: Batch, mode: LabelMode) -> Scores:
        decisions = self._decide(self._vectors(batch.counts.terms))
        raw, rows = decisions.scores, np.arange(batch.size)
        strength = raw[rows, decisions.winners] - raw.mean(axis=1)
        if self.linear is None:  # Votes count as shares, and the rule's own winner comes first.
            raw = _shares(raw)
            raw[rows, decisions.winners] = raw.max(axis=1, initial=0) + 1e-4
        logits = raw * np.float32(self.logit_scale)
        known = self.known.measure(batch.counts.terms, batch.unknown)
        scores = Scores.of(mode.rank(logits, CANDIDATES), logits, known, batch.fingerprints)
        if self.linear is None:
            scores.nearest[decisions.used == 0] = 0
        return scores._replace(strength=strength, decided=decisions.decided)

    @property
    def candidate_count(self) -> int:
        return CANDIDATES

    def steps(self, batch: Batch, mode: LabelMode, scores: Scores) -> list[Step]:
        return [
            lambda: put(scores, slice(None), self.score(batch.trimmed(self.known.term_count), mode))
        ]

    def attribute(self, batch: Batch, mode: LabelMode, pair: Pair) -> Attribution:
        """A class's share of a vote goes to the terms that made its neighbours similar."""
        assert self.memory is not None
        vector = self._vectors(batch.counts.terms)
        if self.linear:
            return attribute_linear(self.linear, Rows.plain(vector), pair, self.logit_scale)
        decisions, labels = self._decide(vector), self.memory.targets.columns
        shares = _shares(decisions.scores)[0] * self.logit_scale
        voted = self.nearest_examples(batch, max(int(decisions.used[0]), 1)).rows[0]
        postings = self.memory.documents.postings.take(vector.columns)
        leads, left = np.zeros(len(vector.values)), 0.0
        for label, sign in zip(pair, (1, -1), strict=True):
            own = np.isin(postings.columns, voted[(voted >= 0) & (labels[voted] == label)])
            overlap = postings.keep(own).row_sums() * vector.values
            if overlap.any():
                leads += sign * shares[label] * overlap / overlap.sum()
            else:
                left += sign * float(shares[label])
        return Attribution(vector.with_values(leads), {"neighbors": left})

    def nearest_examples(self, batch: Batch, count: int) -> Neighbors:
        assert self.memory is not None
        return self.memory.documents.search(self._vectors(batch.counts.terms), count, n_jobs=1)

    def save(self, archive: Archive) -> None:
        assert self.memory is not None
        archive.put(idf=self.idf, logit_scale=self.logit_scale)
        self.known.save(archive.section("known"))
        self.memory.save(archive.section("neighbors"))
        if self.linear:
            self.linear.save(archive.section("table"))

    @classmethod
    def load(
        cls, archive: Archive, settings: Settings, vocabulary: Vocabulary, targets: Sparse
    ) -> "SingleMethod":
        method, terms, linear = parse_method(settings.method), vocabulary.term_count, None
        if isinstance(method, LinearMethod):
            linear = Linear.load(archive.section("table"), terms, targets.width)
        return cls(
            settings,
            KnownTerms.load(archive.section("known"), vocabulary),
            archive.array("idf", np.float32, terms),
            linear,
            Memory.load(archive.section("neighbors"), terms, targets, isinstance(method, Medoid)),
            archive.setting("logit_scale", float),
        )

    def _vectors(self, counts: Sparse) -> Sparse:
        return unit_vectors(counts, self.idf, self.settings.sublinear)

    def _decide(self, vectors: Sparse) -> Decisions:
        method: Any = parse_method(self.settings.method)
        decisions: Decisions = method.decide(self.linear or self.memory, vectors, n_jobs=1)
        return decisions


def train_single(task: Task, plan: Plan, counted: Mask, n_jobs: int | None) -> Fitted:
    """The `counted` held-out rows tune the temperature."""

    def fit_fold(fold: Fold | None) -> Any:
        if fold is None:
            return _fit(task, plan.order, final=True)
        single = _fit(task, fold.training, final=False)
        return single, single.score(task.batch(fold.held_out), task.mode)

    final, *fits = run_tasks(fit_fold, [None, *plan.folds], n_jobs, "Training")
    parts = [scores for _, scores in fits] or [final.score(task.batch(plan.held_out), task.mode)]
    held_out = concatenated(parts)
    classes, logits, _ = held_out.candidates
    right = is_label(task.targets.take(plan.held_out), classes)[counted]
    (scale,) = task.mode.fit_weights(logits[counted, :, None], right, [_LOGIT_SCALE_PRIOR])
    candidates = task.mode.rerank(classes, logits * scale)
    return Fitted(
        final._replace(logit_scale=float(scale)),
        [single._replace(logit_scale=float(scale)) for single, _ in fits],
        held_out._replace(candidates=candidates, all_logits=held_out.all_logits * scale),
    )


def indexed_rows(method: Method, rows: Offsets) -> Offsets:
    """The order of the index. A rule gives equal similarities to the user's earlier row."""
    return np.sort(rows) if isinstance(method, Rule) else rows


def _shares(votes: Floats) -> Floats:
    return np.asarray(votes / (votes.sum(axis=1, keepdims=True) + np.float32(1e-9)))


def _fit(task: Task, rows: Offsets, final: bool) -> SingleMethod:
    method: Any = parse_method(task.settings.method)
    corpus, rows = task.corpus, indexed_rows(method, rows)
    counts, targets = corpus.counts.terms.take(rows), task.targets.take(rows)
    frequencies = counts.column_sizes()
    usable = task.usable_terms(rows, frequencies)
    known = KnownTerms.of(corpus.vocabulary, corpus.word_grams, usable, np.zeros(0, np.float32))
    single = SingleMethod(
        task.settings, known, inverse_frequencies(frequencies * usable, len(rows))
    )
    vectors = single._vectors(counts)
    if not isinstance(method, LinearMethod):
        return single._replace(memory=method.fit(vectors, targets))
    linear = method.fit(vectors, targets)
    if not final:
        return single._replace(linear=linear)
    if len(linear.weights.values) > _MOST_WEIGHTS:
        worth = np.sqrt(frequencies * usable, dtype=np.float32)
        weights = pruned(partial(folded, linear.weights, corpus.word_grams), worth, _MOST_WEIGHTS)
        linear = linear._replace(weights=weights)
    return single._replace(linear=linear, memory=Memory.build(vectors, targets))
