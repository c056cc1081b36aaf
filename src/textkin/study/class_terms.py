"""The terms that best distinguish each class."""

from typing import NamedTuple

import numpy as np

from textkin.classifiers.label_modes import Label
from textkin.errors import InputError
from textkin.spec import parse_spec
from textkin.study.dataset import Dataset
from textkin.terms.ranking import best_of_classes
from textkin.terms.scores import SCORES, Score
from textkin.terms.selection import restrict


class Term(NamedTuple):
    term: str
    score: float
    inside: float  # Documents of the class that hold it; occurrences, if the score counts those.
    outside: float


class ClassSummary(NamedTuple):
    label: Label
    rows: int
    terms: list[Term]


def parse_score(score: str) -> Score:
    if "+" in score:
        raise InputError(f"{score!r} is a two-pass filter, and terms takes one score. Give one.")
    return parse_spec(score, SCORES, "score")


def class_terms(
    dataset: Dataset, score: str = "chi2", top: int = 10, n_jobs: int | None = None
) -> list[ClassSummary]:
    """Each class's `top` terms among those that are more frequent in it than in the rest.

    >>> dataset = Dataset.of_texts("tiny", ["red wine", "red car"], ["drink", "drive"])
    >>> sorted((each.label, each.terms[0].term) for each in class_terms(dataset))
    [('drink', 'wine'), ('drive', 'car')]
    """
    if top < 1:
        raise InputError(f"Cannot list {top} terms. Give --top a number from 1 up.")
    chosen = parse_score(score)
    columns = np.flatnonzero(dataset.frequent_terms(dataset.counts.column_sizes()))
    table = chosen.table(restrict(dataset.counts, columns), dataset.targets)
    best, sizes = best_of_classes(chosen, table, top, n_jobs), dataset.targets.column_sizes()
    names = iter(dataset.term_names(columns[np.concatenate([each.columns for each in best])]))
    summaries = []
    for label, size, (places, scores, amounts) in zip(dataset.classes, sizes, best, strict=True):
        figures = np.column_stack([scores, amounts, table.term_totals[places] - amounts]).tolist()
        summaries.append(
            ClassSummary(label, int(size), [Term(next(names), *row) for row in figures])
        )
    return summaries
