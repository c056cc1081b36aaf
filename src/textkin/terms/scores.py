"""The twelve term scores, each evaluated over a table in blocks of bounded size."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from textkin.kernels.arrays import Doubles
from textkin.kernels.sparse import Sparse
from textkin.kernels.threads import run_ranges
from textkin.spec import parse_spec
from textkin.terms import formulas
from textkin.terms.count_table import Contingency, Count, CountTable
from textkin.terms.formulas import Formula
from textkin.terms.inputs import counts_of, targets_of

Scope = Literal["global", "per-class"]
Reading = Literal["counts", "printed"]

_BLOCK_TERMS = 2**13
_BLOCK_CELLS = 2**20
_FEW_CLASSES = 4  # Up to here, working out every cell is quicker than finding the shared ones.


@dataclass(frozen=True)
class Score:
    """A formula with its parameters: what to count, and how to select by it."""

    formula: Formula = field(repr=False)
    over_classes: Literal["sum", "max"] = field(default="sum", repr=False)
    class_formula: Formula | None = field(default=None, repr=False)  # If not `formula` itself.
    needs_gain: bool = field(default=False, repr=False)
    count: Count = "documents"
    scope: Scope = "global"

    def table(self, counts: Sparse, targets: Sparse) -> CountTable:
        return CountTable.build(counts, targets, self.count)

    def of_terms(self, table: CountTable, n_jobs: int | None = None) -> Doubles:
        """One value for each term, over all classes; 0 for a term that never occurs."""
        values = np.zeros(len(table.term_totals))

        def score_block(first: int, last: int) -> None:
            values[first:last] = self._of_block(table.part(first, last))

        if len(table.amounts):
            run_ranges(score_block, len(values), _block_terms(table), n_jobs)
        return values

    def of_cells(self, table: CountTable, n_jobs: int | None = None) -> Doubles:
        """One value for each stored cell; NaN unless the term is commoner in the class than out."""
        values = np.empty(len(table.amounts))

        def score_block(first: int, last: int) -> None:
            part = table.part(first, last)
            t = _stored_cells(part, self._gains(part))
            scored = (self.class_formula or self._formula())(t)
            leans_to_class = t.a * t.n > t.term * t.label
            values[table.starts[first] : table.starts[last]] = np.where(
                leans_to_class, scored, np.nan
            )

        if len(values):
            run_ranges(score_block, len(table.term_totals), _block_terms(table), n_jobs)
        return values

    def _formula(self) -> Formula:
        return self.formula

    def _gains(self, part: CountTable) -> Doubles | None:
        return SCORES["ig"]._of_block(part) if self.needs_gain else None

    def _of_block(self, part: CountTable) -> Doubles:
        grid = _every_cell(self._formula(), part, self._gains(part))
        if not part.class_totals.all():  # A fold can lack a class.
            grid = grid[part.class_totals > 0]
        combined = grid.sum(axis=0) if self.over_classes == "sum" else grid.max(axis=0)
        return np.where(part.term_totals > 0, combined, 0.0)


@dataclass(frozen=True)
class TRL(Score):
    """`printed` takes the appendix's probabilities literally, which breaks its Claim 3(a)."""

    reading: Reading = "counts"

    def _formula(self) -> Formula:
        return formulas.printed_term_relatedness if self.reading == "printed" else self.formula


SCORES: Mapping[str, Score] = {
    "df": Score(formulas.frequency, "max", formulas.class_frequency),
    "mi": Score(formulas.mutual_information),
    "ig": Score(formulas.information_gain, "sum", formulas.class_information_gain),
    "gain-ratio": Score(formulas.gain_ratio, "sum", formulas.class_gain_ratio),
    "chi2": Score(formulas.chi_square),
    "odds-ratio": Score(formulas.odds_ratio, "max"),
    "bns": Score(formulas.binormal_separation, "max"),
    "gini": Score(formulas.gini),
    "ambiguity": Score(formulas.ambiguity, "max"),
    "dfs": Score(formulas.distinguishing_feature_selector),
    "trl": TRL(formulas.term_relatedness, "max", scope="per-class"),
    "ssng": Score(formulas.symmetrical_strength, needs_gain=True, count="occurrences"),
}


def term_scores(X: Any, y: Any, score: str = "chi2", n_jobs: int | None = None) -> Doubles:
    """How well each column of `X` tells the classes apart. Higher is better.

    `X` holds counts or weights, dense or sparse. `y` holds a label for each row, or is a 0/1
    matrix of rows by labels. `score` may carry parameters, as in `"ig:count=occurrences"`.

    >>> counts = [[2, 1], [1, 1], [0, 1], [0, 3]]
    >>> term_scores(counts, ["billing", "billing", "login", "login"], score="ig")
    array([1., 0.])
    """
    chosen = parse_spec(score, SCORES, "score")
    return chosen.of_terms(chosen.table(counts_of(X), targets_of(y)), n_jobs)


def _block_terms(table: CountTable) -> int:
    return max(1, min(_BLOCK_TERMS, _BLOCK_CELLS // len(table.class_totals)))


def _stored_cells(part: CountTable, gains: Doubles | None) -> Contingency:
    terms = part.cell_terms()
    margins = part.term_totals[terms], part.class_totals[part.classes]
    return Contingency(part.amounts, *margins, part.total, 0.0 if gains is None else gains[terms])


def _every_cell(formula: Formula, part: CountTable, gains: Doubles | None) -> Doubles:
    """Classes by terms."""
    totals, stored = part.term_totals, (part.classes, part.cell_terms())
    if len(part.class_totals) <= _FEW_CLASSES:
        amounts = np.zeros((len(part.class_totals), len(totals)))
        amounts[stored] = part.amounts
        gain = 0.0 if gains is None else gains
        return formula(Contingency(amounts, totals, part.class_totals[:, None], part.total, gain))
    # Empty cells differ only by their margins and the gain, so each kind is worked out once.
    keys = totals if gains is None else totals + 1j * gains
    kinds, term_kinds = np.unique(keys, return_inverse=True)
    sizes, class_kinds = np.unique(part.class_totals, return_inverse=True)
    empty = formula(Contingency(np.zeros(1), kinds.real, sizes[:, None], part.total, kinds.imag))
    empty = np.broadcast_to(empty, (len(sizes), len(kinds)))
    grid: Doubles = empty[class_kinds].take(term_kinds, axis=1)
    grid[stored] = formula(_stored_cells(part, gains))
    return grid
