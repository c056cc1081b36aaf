"""How much of each term each class holds: the one table behind every score."""

from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from textkin.errors import InputError
from textkin.kernels.arrays import Columns, Doubles, Ints, Offsets
from textkin.kernels.jit import kernel
from textkin.kernels.sparse import Sparse, entries
from textkin.kernels.transpose import transposed

Count = Literal["documents", "occurrences"]


class Contingency:
    """The 2x2 tables of many terms and classes, as arrays that broadcast together.

    `a` has the term and the class, `b` only the term, `c` only the class and `d` neither.
    """

    def __init__(
        self, a: Doubles, term: Doubles, label: Doubles, n: float, gain: Doubles | float = 0.0
    ) -> None:
        self.a, self.n = a, n
        self.term = term  # a + b
        self.label = label  # a + c
        self.gain = gain  # The term's information gain over all classes, for a score that asks.

    # Sums of weights round, and must not leave a cell below zero.
    @cached_property
    def b(self) -> Doubles:
        return np.maximum(self.term - self.a, 0)

    @cached_property
    def c(self) -> Doubles:
        return np.maximum(self.label - self.a, 0)

    @cached_property
    def d(self) -> Doubles:
        return np.maximum(self.n - self.term - self.c, 0)


class CountTable(NamedTuple):
    """Terms by classes, as compressed rows: only cells above zero are stored."""

    starts: Offsets
    classes: Columns
    amounts: Doubles
    term_totals: Doubles
    class_totals: Doubles
    total: float

    @classmethod
    def build(cls, counts: Sparse, targets: Sparse, count: Count) -> "CountTable":
        """A row with several labels counts for each of them, and once in the totals."""
        if counts.height != targets.height:
            raise InputError(
                f"There are {counts.height} rows and {targets.height} labels. "
                "Give one label for each row."
            )
        rows_by_class, by_document = transposed(targets), bool(count == "documents")
        starts, term_totals = np.zeros(counts.width + 1, np.int64), np.zeros(counts.width)
        filled = np.zeros(counts.width, np.int32)
        _count_cells(counts, rows_by_class, by_document, filled, starts[1:], term_totals)
        np.cumsum(starts, out=starts)
        classes, amounts = np.empty(starts[-1], np.uint32), np.zeros(starts[-1])
        table = cls(starts, classes, amounts, term_totals, np.zeros(targets.width), 0.0)
        filled.fill(0)
        _fill_cells(counts, rows_by_class, by_document, filled, table)
        if by_document:
            sizes = rows_by_class.lengths.astype(np.float64)
            return table._replace(class_totals=sizes, total=float(counts.height))
        return table._replace(total=float(term_totals.sum()))

    def part(self, first: int, last: int) -> "CountTable":
        """The rows of some terms, with the whole table's class totals."""
        cells = slice(self.starts[first], self.starts[last])
        return self._replace(
            starts=self.starts[first : last + 1] - self.starts[first],
            classes=self.classes[cells],
            amounts=self.amounts[cells],
            term_totals=self.term_totals[first:last],
        )

    def cell_terms(self) -> Offsets:
        return np.repeat(np.arange(len(self.term_totals)), np.diff(self.starts))


@kernel
def _count_cells(
    counts: Sparse,
    rows_by_class: Sparse,
    by_document: bool,
    seen: Ints,
    sizes: Offsets,
    totals: Doubles,
) -> None:
    """Each term's number of classes, and its total."""
    for label in range(len(rows_by_class.starts) - 1):
        for member in entries(rows_by_class, label):
            for entry in entries(counts, rows_by_class.columns[member]):
                term = counts.columns[entry]
                if counts.values[entry] > 0 and seen[term] <= label:
                    seen[term] = label + 1
                    sizes[term] += 1
    for entry in range(len(counts.values)):
        if counts.values[entry] > 0:
            totals[counts.columns[entry]] += 1.0 if by_document else counts.values[entry]


@kernel
def _fill_cells(
    counts: Sparse, rows_by_class: Sparse, by_document: bool, filled: Ints, table: CountTable
) -> None:
    for label in range(len(rows_by_class.starts) - 1):
        for member in entries(rows_by_class, label):
            for entry in entries(counts, rows_by_class.columns[member]):
                if not counts.values[entry] > 0:
                    continue
                term = counts.columns[entry]
                cell = table.starts[term] + filled[term] - 1
                if filled[term] == 0 or table.classes[cell] != label:
                    filled[term] += 1
                    cell += 1
                    table.classes[cell] = label
                amount = 1.0 if by_document else counts.values[entry]
                table.amounts[cell] += amount
                table.class_totals[label] += amount
