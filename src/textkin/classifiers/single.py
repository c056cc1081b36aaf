"""A classifier that is one method alone, on tf-idf vectors, as the papers use them."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from textkin.classifiers.folds import Fold, Plan
from textkin.classifiers.logit import Prior, fit_choice
from textkin.classifiers.scores import LISTED, Shortlist, Verdict, holds
from textkin.classifiers.settings import Method, parse_method
from textkin.classifiers.task import Batch, Task
from textkin.kernels.arrays import Floats, Mask, Offsets, concatenated
from textkin.kernels.sparse import Sparse
from textkin.kernels.threads import run_tasks
from textkin.linear.layout import folded, pruned
from textkin.linear.methods import Linear, LinearMethod
from textkin.neighbors.memory import Memory
from textkin.neighbors.rules import Medoid, Rule
from textkin.neighbors.votes import Decisions
from textkin.text.coverage import KnownTerms
from textkin.text.tfidf import inverse_frequencies, unit_vectors
from textkin.text.vocabulary import Vocabulary

_MOST_WEIGHTS = 12_000_000
_SHARPNESS_PRIOR, _LEAST_SHARPNESS = Prior([3], [3]), 0.01


class Single(NamedTuple):
    method: str
    idf: Floats
    sublinear: bool
    acquaintance: KnownTerms
    linear: Linear | None
    memory: Memory | None  # A linear method has one only to show the nearest examples.
    sharpness: float  # Turns scores into logits.

    def fits(self, vocabulary: Vocabulary, classes: int, examples: int) -> bool:
        """Whether the parts' shapes agree, as kernels assume. Ask it of a loaded classifier."""
        method, memory, terms = parse_method(self.method), self.memory, vocabulary.term_count
        if isinstance(method, LinearMethod):
            suited = self.linear is not None and self.linear.shape == (terms, classes)
        else:
            suited = isinstance(method, Rule) and self.linear is None
        return (
            suited
            and memory is not None
            and (memory.has_medoids or not isinstance(method, Medoid))
            and (memory.documents.postings.height, len(self.idf)) == (terms, terms)
            and (memory.targets.height, memory.targets.width) == (examples, classes)
            and bool((memory.targets.lengths == 1).all())
            and (not memory.has_medoids or bool((memory.centrality.lengths == 1).all()))
            and self.acquaintance.fits(vocabulary)
        )

    def vectors(self, counts: Sparse) -> Sparse:
        return unit_vectors(counts, self.idf, self.sublinear)

    def decide(self, vectors: Sparse) -> Decisions:
        method: Any = parse_method(self.method)
        decisions: Decisions = method.decide(self.linear or self.memory, vectors, n_jobs=1)
        return decisions

    def judge(self, batch: Batch) -> Verdict:
        decisions = self.decide(self.vectors(batch.counts.terms))
        scores, rows = decisions.scores, np.arange(len(decisions.winners))
        strength = scores[rows, decisions.winners] - scores.mean(axis=1)
        nearest = np.full(len(rows), -1, np.float32)
        if self.linear is None:  # Votes count as shares, and the rule's own winner comes first.
            scores = scores / (scores.sum(axis=1, keepdims=True) + np.float32(1e-9))
            scores[rows, decisions.winners] = scores.max(axis=1, initial=0) + 1e-4
            nearest[decisions.used == 0] = 0
        listed = Shortlist.of(scores * np.float32(self.sharpness), LISTED, False)
        familiarity = self.acquaintance.measure(batch.counts.terms, batch.strangers)
        return Verdict(listed, decisions.decided, strength, nearest, familiarity)


def train_single(task: Task, plan: Plan, fair: Mask, n_jobs: int | None) -> tuple[Single, Verdict]:
    """The classifier, and its verdict on the held-out rows, of which the `fair` ones tune it."""

    def run(fold: Fold | None) -> Any:
        if fold is None:
            return _fit(task, plan.order, final=True)
        return _fit(task, fold.training, final=False).judge(task.batch(fold.held_out))

    single, *verdicts = run_tasks(run, [None, *plan.folds], n_jobs, "Training")
    verdict = concatenated(verdicts or [single.judge(task.batch(plan.held_out))])
    listed = verdict.listed
    right = holds(task.targets.take(plan.held_out), listed.classes)
    fitted = fit_choice(listed.logits[fair, :, None], right[fair], _SHARPNESS_PRIOR, False)
    sharpness = max(float(fitted[0]), _LEAST_SHARPNESS)
    listed = listed.rescored(listed.logits * np.float32(sharpness), False)
    return single._replace(sharpness=sharpness), verdict._replace(listed=listed)


def indexed_rows(method: Method, rows: Offsets) -> Offsets:
    """The order of the index. A rule gives equal similarities to the user's earlier row."""
    return np.sort(rows) if isinstance(method, Rule) else rows


def _fit(task: Task, rows: Offsets, final: bool) -> Single:
    method: Any = parse_method(task.settings.method)
    is_linear, corpus = isinstance(method, LinearMethod), task.corpus
    rows = indexed_rows(method, rows)
    counts, targets = corpus.counts.terms.take(rows), task.targets.take(rows)
    frequencies = counts.column_sizes()
    usable = task.usable_terms(rows, frequencies)
    idf = inverse_frequencies(frequencies * usable, len(rows))
    known = KnownTerms.of(corpus.vocabulary, corpus.word_grams, usable, np.zeros(0, np.float32))
    single = Single(task.settings.method, idf, task.settings.sublinear, known, None, None, 1.0)
    vectors = single.vectors(counts)
    if not is_linear:
        return single._replace(memory=method.fit(vectors, targets))
    linear = method.fit(vectors, targets)
    if not final:
        return single._replace(linear=linear)
    if len(linear.weights.values) > _MOST_WEIGHTS:
        worth = np.sqrt(frequencies * usable, dtype=np.float32)
        weights = pruned(partial(folded, linear.weights, corpus.word_grams), worth, _MOST_WEIGHTS)
        linear = linear._replace(weights=weights)
    return single._replace(linear=linear, memory=Memory.build(vectors, targets))
