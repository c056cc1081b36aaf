"""Runs methods on splits. Whatever is fitted sees a split's training rows alone."""

from collections.abc import Mapping, Sequence
from contextvars import copy_context
from typing import Any, NamedTuple

import numpy as np

from textkin import progress
from textkin.classifiers.folds import Fold
from textkin.classifiers.settings import parse_method
from textkin.kernels.arrays import Offsets
from textkin.kernels.sparse import Sparse
from textkin.kernels.threads import checkpoint, run_tasks
from textkin.linear.methods import LinearMethod
from textkin.model.model import train
from textkin.neighbors.rules import Rule
from textkin.neighbors.votes import Decisions
from textkin.study.compare.candidates import Candidate
from textkin.study.compare.metrics import Metrics
from textkin.study.dataset import Dataset
from textkin.terms.selection import Selection, choose_each, count_empty, restrict
from textkin.text.tfidf import inverse_frequencies, unit_vectors

SplitMetrics = dict[tuple[Selection | None, str], Metrics]
"""One split's metrics, by selection and method."""

_SPLITS_AT_ONCE = 16  # Bounds the chosen columns that are held.
_SHARED_REACH = 256  # A rule that wants more neighbours finds its own.


class Vectors(NamedTuple):
    """A split's rows as tf-idf vectors over some columns. Training rows keep the file's order."""

    training: Sparse
    targets: Sparse
    test: Sparse
    by_content: Offsets  # The training rows in the order in which a linear method takes them.

    @classmethod
    def of(cls, dataset: Dataset, split: Fold, columns: Offsets) -> "Vectors":
        rows = np.sort(split.training)
        training, test = (restrict(dataset.counts.take(r), columns) for r in (rows, split.held_out))
        idf = inverse_frequencies(training.column_sizes(), len(rows))
        training, test = (
            unit_vectors(c, idf, dataset.settings.sublinear) for c in (training, test)
        )
        return cls(
            training, dataset.targets.take(rows), test, np.searchsorted(rows, split.training)
        )

    def decide(self, specs: Sequence[str], n_jobs: int | None = None) -> Mapping[str, Decisions]:
        """Each method's decisions on the test rows. All rules read one index and one search."""
        methods: dict[str, Any] = {spec: parse_method(spec) for spec in specs}
        rules = {spec: rule for spec, rule in methods.items() if isinstance(rule, Rule)}
        decisions: dict[str, Decisions] = {}

        def keep(spec: str, made: Decisions) -> None:
            checkpoint()
            decisions[spec] = made._replace(scores=made.scores[:0].copy())

        memory, neighbors = None, None
        for spec, rule in rules.items():
            memory = rule.fit(self.training, self.targets, shared=memory)
            if neighbors is None:
                reach = min(
                    max(r.reach for r in rules.values()), _SHARED_REACH, self.targets.height
                )
                neighbors = memory.documents.search(self.test, reach, n_jobs)
            keep(spec, rule.decide(memory, self.test, n_jobs, neighbors=neighbors))
        if linear := {spec: m for spec, m in methods.items() if isinstance(m, LinearMethod)}:
            rows = self.training.take(self.by_content), self.targets.take(self.by_content)
            for spec, method in linear.items():
                keep(spec, method.decide(method.fit(*rows), self.test))
        return decisions


def choose_columns(
    dataset: Dataset, split: Fold, selections: Sequence[Selection | None], n_jobs: int | None = None
) -> dict[Selection | None, Offsets]:
    """The columns that each selection keeps; for None, all that reach `min_df`."""
    counts = dataset.counts.take(split.training)
    frequent = dataset.frequent_terms(counts.column_sizes())
    columns: dict[Selection | None, Offsets] = {None: np.flatnonzero(frequent)}
    if wanted := [selection for selection in dict.fromkeys(selections) if selection]:
        terms = dataset.term_order(counts)
        terms, targets = terms[frequent[terms]], dataset.targets.take(split.training)
        chosen = choose_each(wanted, restrict(counts, terms), targets, n_jobs)
        columns |= {selection: terms[kept] for selection, kept in zip(wanted, chosen, strict=True)}
    return columns


def run_trials(
    dataset: Dataset,
    work: Sequence[tuple[Fold, Sequence[Candidate]]],
    stage: str,
    n_jobs: int | None,
) -> list[SplitMetrics]:
    """The metrics of every alternative of each split's candidates."""
    scored: list[SplitMetrics] = []
    caller = copy_context()

    def show_splits(_: str, done: int, total: int | None) -> None:
        under_way = min(_SPLITS_AT_ONCE, len(work) - len(scored)) * done // (total or 1)
        caller.run(progress.report, stage, len(scored) + under_way, len(work))

    progress.report(stage, 0, len(work))
    with progress.watching(show_splits):
        for first in range(0, len(work), _SPLITS_AT_ONCE):
            scored += _run_splits(dataset, work[first : first + _SPLITS_AT_ONCE], n_jobs)
    return scored


def _run_splits(
    dataset: Dataset,
    work: Sequence[tuple[Fold, Sequence[Candidate]]],
    n_jobs: int | None,
) -> list[SplitMetrics]:
    def choose(item: tuple[Fold, Sequence[Candidate]]) -> dict[Selection | None, Offsets]:
        split, candidates = item
        selections = [each.selection for each in candidates if not each.is_auto]
        return choose_columns(dataset, split, selections, n_jobs)

    columns = run_tasks(choose, work, n_jobs)
    # A task is a split's candidates that can share vectors.
    tasks: dict[tuple[int, Selection | None, bool], list[Candidate]] = {}
    for number, (_, candidates) in enumerate(work):
        for each in candidates:
            tasks.setdefault((number, each.selection, each.is_auto), []).append(each)

    def run(task: tuple[int, Selection | None, bool]) -> dict[str, Metrics]:
        (number, selection, is_auto), candidates = task, tasks[task]
        split = work[number][0]
        specs = list(dict.fromkeys(spec for each in candidates for spec in each.alternatives))
        if is_auto:
            return {s: _score_auto(dataset, split, s, candidates[0], n_jobs) for s in specs}
        return _score(dataset, split, specs, columns[number][selection], n_jobs)

    scored: list[SplitMetrics] = [{} for _ in work]
    results = run_tasks(run, tasks, n_jobs, "Trials")
    for (number, selection, _), metrics in zip(tasks, results, strict=True):
        scored[number] |= {(selection, spec): each for spec, each in metrics.items()}
    return scored


def _score(
    dataset: Dataset, split: Fold, specs: Sequence[str], columns: Offsets, n_jobs: int | None
) -> dict[str, Metrics]:
    vectors, truth = Vectors.of(dataset, split, columns), dataset.targets.columns[split.held_out]
    empty = count_empty(vectors.test) / len(truth)
    return {
        spec: Metrics.of(truth, made.winners, made.decided, float(made.used.mean()), empty)
        for spec, made in vectors.decide(specs, n_jobs).items()
    }


def _score_auto(
    dataset: Dataset, split: Fold, spec: str, candidate: Candidate, n_jobs: int | None
) -> Metrics:
    texts, labels, rows = dataset.texts or [], dataset.targets.columns, np.sort(split.training)
    with progress.watching(None):
        model = train(
            [texts[row] for row in rows.tolist()],
            labels[rows].tolist(),
            method=spec,
            select=candidate.select,
            terms=candidate.terms,
            n_jobs=n_jobs,
            **dataset.text_options,
        )
        result = model.predict([texts[row] for row in split.held_out.tolist()], n_jobs=n_jobs)
    decided = np.array([label is not None for label in result.prediction])
    empty = float((result.confidence == 0).mean())
    return Metrics.of(labels[split.held_out], np.array(result.guess), decided, empty=empty)
