"""Keeps the best terms, by one score or by two in turn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from textkin.errors import InputError
from textkin.kernels.arrays import Offsets
from textkin.kernels.sparse import Sparse
from textkin.spec import parse_spec
from textkin.terms.count_table import CountTable
from textkin.terms.ranking import rank_terms
from textkin.terms.scores import SCORES, Score

DEFAULT_TERMS = 10_000
_FIRST_PASS_FACTOR = 4  # Given one size, a first pass keeps this many times as many terms.
_SECOND_SCORES = {name: replace(score, count="occurrences") for name, score in SCORES.items()}


@dataclass(frozen=True)
class Selection:
    """The scores of one or two passes, and how many terms each pass keeps.

    >>> counts = Sparse.of([[2, 1, 0], [1, 1, 0], [0, 1, 0], [0, 3, 1]])
    >>> targets = Sparse.one_hot(np.array([0, 0, 1, 1]), 2)
    >>> Selection.parse("ssng+chi2", "2,1").choose(counts, targets)
    array([0])
    """

    scores: tuple[Score, ...]
    sizes: tuple[int, ...]

    @classmethod
    def parse(cls, select: str, terms: str | int | Sequence[int] | None = None) -> "Selection":
        """From `SCORE[+SCORE]` and `K[,S]`. A single size is the number left at the end."""
        first, *others = str(select).split("+")
        if len(others) > 1:
            raise InputError(f"{select!r} names more than two scores. Give one, or two: ssng+chi2.")
        second = [parse_spec(other, _SECOND_SCORES, "score") for other in others]
        scores, sizes = (parse_spec(first, SCORES, "score"), *second), _parse_sizes(terms)
        if len(sizes) > len(scores):
            raise InputError(
                f"{select!r} makes {'two passes' if second else 'one pass'}, but {len(sizes)} "
                "numbers of terms were given. Give one for each pass."
            )
        if len(sizes) < len(scores):
            sizes = (_FIRST_PASS_FACTOR * sizes[0], *sizes)
        if sizes[-1] > sizes[0]:
            raise InputError(
                f"The second pass cannot keep {sizes[-1]} of the first's {sizes[0]} terms. "
                "Give the larger number first."
            )
        return cls(scores, sizes)

    @property
    def size(self) -> int:
        """The most terms that are left at the end."""
        return self.sizes[-1]

    def choose(self, counts: Sparse, targets: Sparse, n_jobs: int | None = None) -> Offsets:
        """The chosen columns, in rising order. A term that never occurs is never chosen."""
        return choose_each([self], counts, targets, n_jobs)[0]


def choose_each(
    selections: Sequence[Selection], counts: Sparse, targets: Sparse, n_jobs: int | None = None
) -> list[Offsets]:
    """What each selection would choose. Each table and ranking is made once, and cut to size."""
    table = cache(partial(CountTable.build, counts, targets))

    @cache
    def first_ranking(score: Score) -> Offsets:
        limit = max(other.sizes[0] for other in selections if other.scores[0] == score)
        return rank_terms(score, table(score.count), limit, n_jobs)

    @cache
    def ranking(scores: tuple[Score, ...], first_size: int) -> Offsets:
        kept = first_ranking(scores[0])[:first_size]
        if len(scores) == 1:
            return kept
        return _second_pass(scores[1], np.sort(kept), counts, targets, n_jobs)

    return [np.sort(ranking(each.scores, each.sizes[0])[: each.size]) for each in selections]


def restrict(counts: Sparse, columns: NDArray[np.integer]) -> Sparse:
    """Only the given columns, numbered from 0 in the order given."""
    numbers = np.full(counts.width, len(columns), np.uint32)
    numbers[columns] = np.arange(len(columns))
    renumbered = counts._replace(columns=numbers[counts.columns], width=len(columns))
    return renumbered.keep(renumbered.columns < len(columns))


def count_empty(counts: Sparse) -> int:
    """The documents with no term: after `restrict`, those that a selection leaves empty."""
    return int(np.count_nonzero(counts.lengths == 0))


def _second_pass(
    score: Score, kept: Offsets, counts: Sparse, targets: Sparse, n_jobs: int | None
) -> Offsets:
    """The second pass of Agnihotri et al. (2016), over the tf-idf weights of the kept terms."""
    if not len(kept):
        return kept
    weights = restrict(counts, kept)
    if score.count == "occurrences":
        document_frequency = np.bincount(weights.columns[weights.values > 0], minlength=len(kept))
        idf = np.log(counts.height / document_frequency)
        weights = weights.with_values(weights.values * idf[weights.columns]).unit_rows()
    ranked = kept[rank_terms(score, score.table(weights, targets), len(kept), n_jobs)]
    return np.concatenate([ranked, np.setdiff1d(kept, ranked)])  # Last, those with an idf of 0.


def _parse_sizes(terms: str | int | Sequence[int] | None) -> tuple[int, ...]:
    if terms is None:
        return (DEFAULT_TERMS,)
    parts = terms if isinstance(terms, list | tuple) else str(terms).split(",")
    try:
        sizes = tuple(int(str(part)) for part in parts)
    except ValueError:
        sizes = ()
    if not sizes or min(sizes) < 1:
        raise InputError(
            f"{terms!r} is not a number of terms. Give a whole number from 1 up, "
            "or one for each pass: 5000,1000."
        )
    return sizes
