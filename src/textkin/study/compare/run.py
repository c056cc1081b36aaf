"""Runs a grid of candidates over corpora, tuning each inside the training rows."""

from collections.abc import Sequence

import numpy as np

from textkin.classifiers.folds import Fold
from textkin.errors import InputError
from textkin.kernels.threads import thread_count
from textkin.study.compare.candidates import Candidate
from textkin.study.compare.comparison import Comparison, CorpusResult, Scoring
from textkin.study.compare.splits import Protocol, Splitter
from textkin.study.compare.trials import SplitMetrics, run_trials
from textkin.study.dataset import Dataset


def compare(
    datasets: Sequence[Dataset],
    candidates: Sequence[Candidate],
    protocol: Protocol = Protocol(),  # noqa: B008 (it is frozen)
    scoring: Scoring = Scoring(),  # noqa: B008
    n_jobs: int | None = None,
) -> Comparison:
    """Score every candidate on the same splits of each dataset.

    >>> from textkin.study.compare.candidates import grid
    >>> texts = [f"{word} {word}{end}" for word in ("refund", "password") for end in "abcde"]
    >>> dataset = Dataset.of_texts("tiny", texts, ["billing"] * 5 + ["login"] * 5)
    >>> compare([dataset], grid(["nb", "knn:n_neighbors=3..4"], ["ig"], [2])).means().tolist()
    [[1.0, 1.0]]
    """
    thread_count(n_jobs)
    if not datasets:
        raise InputError("No data was given. Name a labelled file or a count matrix.")
    if len({dataset.name for dataset in datasets}) < len(datasets):
        raise InputError("Two corpora have the same name. Give each its own.")
    plans = []
    for dataset in datasets:  # Every corpus is checked before any long work.
        _check_supported(dataset, candidates)
        splitter = Splitter(dataset, protocol)
        plans.append((dataset, splitter, splitter.outer()))
    results = [_compare_on(*plan, candidates, scoring.metric, n_jobs) for plan in plans]
    return Comparison(candidates, results, protocol, scoring)


def _check_supported(dataset: Dataset, candidates: Sequence[Candidate]) -> None:
    if (dataset.targets.lengths > 1).any():
        raise InputError(
            f"{dataset.name} has several labels a row, and a comparison takes one. "
            "Use train and evaluate for it."
        )
    if dataset.texts is None and any(candidate.is_auto for candidate in candidates):
        raise InputError(
            f"The method 'auto' needs texts, and {dataset.name} is a count matrix. "
            "Choose other methods."
        )


def _compare_on(
    dataset: Dataset,
    splitter: Splitter,
    splits: Sequence[Fold],
    candidates: Sequence[Candidate],
    metric: str,
    n_jobs: int | None,
) -> CorpusResult:
    tuned = _tune(dataset, splitter, splits, candidates, metric, n_jobs)
    work = list(zip(splits, tuned, strict=True))
    scored = run_trials(dataset, work, f"Comparing on {dataset.name}", n_jobs)
    metrics = [
        [found[each.selection, each.alternatives[0]] for each in ran]
        for found, ran in zip(scored, tuned, strict=True)
    ]
    return CorpusResult(
        dataset.name,
        dataset.counts.height,
        len(dataset.classes),
        dataset.skipped,
        sum(len(split.held_out) for split in splits) / sum(len(s.training) for s in splits),
        np.array(metrics).swapaxes(0, 1),
        [[each.alternatives[0] for each in ran] for ran in zip(*tuned, strict=True)],
    )


def _tune(
    dataset: Dataset,
    splitter: Splitter,
    splits: Sequence[Fold],
    candidates: Sequence[Candidate],
    metric: str,
    n_jobs: int | None,
) -> list[list[Candidate]]:
    """For each split, the candidates with only their best alternative on its inner folds."""
    tunable = [candidate for candidate in candidates if len(candidate.alternatives) > 1]
    if not tunable:
        return [list(candidates)] * len(splits)
    inner = [splitter.inner(split) for split in splits]
    work = [(fold, tunable) for folds in inner for fold in folds]
    scored = iter(run_trials(dataset, work, f"Tuning on {dataset.name}", n_jobs))
    tuned = []
    for folds in inner:
        found = [next(scored) for _ in folds]
        tuned.append([_best_alternative(candidate, found, metric) for candidate in candidates])
    return tuned


def _best_alternative(
    candidate: Candidate, folds: Sequence[SplitMetrics], metric: str
) -> Candidate:
    """Of equally good alternatives, the first listed wins."""
    if len(candidate.alternatives) == 1:
        return candidate

    def total(spec: str) -> float:
        return float(sum(getattr(found[candidate.selection, spec], metric) for found in folds))

    return candidate._replace(alternatives=(max(candidate.alternatives, key=total),))
