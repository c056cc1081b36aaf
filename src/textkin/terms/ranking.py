"""Orders terms by a score. Of equal terms the commoner comes first, then the earlier column."""

from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Doubles, Offsets, offsets_of
from textkin.terms.count_table import CountTable
from textkin.terms.scores import Score

_NOISE_BITS = 20  # Of a double's 52.


class ClassTerms(NamedTuple):
    """A class's best terms, best first."""

    columns: Offsets
    scores: Doubles
    amounts: Doubles  # How much of each term the class holds, as the score counts.


def rank_terms(score: Score, table: CountTable, limit: int, n_jobs: int | None = None) -> Offsets:
    """The best `limit` terms that occur, best first. Any head of it is a smaller selection."""
    occurring = table.term_totals > 0
    ranking = np.empty(0, np.int64)
    if score.scope == "per-class":
        ranking = _round_robin(best_of_classes(score, table, limit, n_jobs), table)[:limit]
        occurring[ranking] = False
    if len(ranking) == limit or not occurring.any():
        return ranking
    rest = np.flatnonzero(occurring)
    best = _best(score.of_terms(table, n_jobs)[rest], table.term_totals[rest], limit - len(ranking))
    return np.concatenate([ranking, rest[best]])


def best_of_classes(
    score: Score, table: CountTable, limit: int, n_jobs: int | None = None
) -> list[ClassTerms]:
    """For each class, up to `limit` terms that are commoner in it than outside it.

    >>> from textkin.kernels.sparse import Sparse
    >>> from textkin.terms.scores import SCORES
    >>> counts, targets = Sparse.of([[1, 1, 0], [0, 1, 1]]), Sparse.one_hot(np.arange(2), 2)
    >>> chi2 = SCORES["chi2"]
    >>> [best.columns.tolist() for best in best_of_classes(chi2, chi2.table(counts, targets), 5)]
    [[0], [2]]
    """
    values, terms = score.of_cells(table, n_jobs), table.cell_terms()
    class_count = len(table.class_totals)
    # NumPy sorts 16-bit keys by radix.
    by_class = np.argsort(table.classes.astype(np.min_scalar_type(class_count)), kind="stable")
    bounds = offsets_of(np.bincount(table.classes, minlength=class_count))
    lists = []
    for label in range(class_count):
        cells = by_class[bounds[label] : bounds[label + 1]]
        cells = cells[~np.isnan(values[cells])]
        cells = cells[_best(values[cells], table.term_totals[terms[cells]], limit)]
        lists.append(ClassTerms(terms[cells], values[cells], table.amounts[cells]))
    return lists


def _round_robin(lists: list[ClassTerms], table: CountTable) -> Offsets:
    """Every class's best term, then every second best, and so on, without repeats.

    Within a round the higher score goes first, so that the classes' names play no part.
    """
    rounds, scores = np.full(len(table.term_totals), np.inf), np.zeros(len(table.term_totals))
    for columns, values, _ in lists:
        turns, values = np.arange(len(columns)), _rounded(values)
        sooner = turns < rounds[columns]
        better = sooner | ((turns == rounds[columns]) & (values > scores[columns]))
        rounds[columns[better]], scores[columns[better]] = turns[better], values[better]
    named = np.flatnonzero(rounds < np.inf)
    return named[np.lexsort((-table.term_totals[named], -scores[named], rounds[named]))]


def _best(values: Doubles, totals: Doubles, limit: int) -> Offsets:
    values = _rounded(values)
    cut = np.partition(values, -limit)[-limit] if limit < len(values) else -np.inf
    places = np.flatnonzero(values >= cut)
    return places[np.lexsort((-totals[places], -values[places]))[:limit]]


def _rounded(values: Doubles) -> Doubles:
    """Without the last bits, which depend on the order in which classes were summed."""
    bits = values.view(np.int64) + (1 << _NOISE_BITS - 1)
    bits &= -1 << _NOISE_BITS
    return bits.view(np.float64)
