"""Vectors of each text's heaviest words, by which the default model finds its neighbours."""

from typing import NamedTuple

import numpy as np

from textkin.archive import Archive
from textkin.kernels.arrays import Floats
from textkin.kernels.jit import kernel
from textkin.kernels.sparse import Sparse, entries
from textkin.text.tfidf import sublinear_count


class Keywords(NamedTuple):
    """Unknown words count in a vector's length alone, and so make a text less like any other."""

    weights: Floats  # By word; negative for an unknown one.
    unknown_weight: float
    term_count: int  # Columns from here on are unknown words too.
    # Of the heaviest word's weight. Lighter words add little, and have the longest postings.
    least_share: float = 0.3

    def vectors(self, counts: Sparse) -> Sparse:
        columns, values = np.empty_like(counts.columns), np.empty_like(counts.values)
        out = Sparse(np.empty_like(counts.starts), columns, values, len(self.weights))
        size = _pick_keywords(self, counts, out)
        return Sparse(out.starts, columns[:size], values[:size], out.width)

    def save(self, archive: Archive) -> None:
        archive.put(
            weights=self.weights, unknown_weight=self.unknown_weight, least_share=self.least_share
        )

    @classmethod
    def load(cls, archive: Archive, term_count: int) -> "Keywords":
        weights = archive.array("weights", np.float32)
        archive.require("weights", len(weights) <= term_count)
        unknown, least = archive.floats("unknown_weight", "least_share")
        return cls(weights, unknown, term_count, least)


@kernel
def _pick_keywords(keywords: Keywords, counts: Sparse, out: Sparse) -> int:
    weights, unknown_weight, term_count, least_share = keywords
    filled = out.starts[0] = 0
    for row in range(len(counts.starts) - 1):
        begin, heaviest, squares = filled, 0.0, 1e-12
        for entry in entries(counts, row):
            term = counts.columns[entry]
            if len(weights) <= term < term_count:  # A row's phrases come after all its words.
                break
            weight = weights[term] if term < term_count else -1.0
            count = sublinear_count(counts.values[entry])
            value = count * (unknown_weight if weight < 0 else weight)
            squares += value * value
            if weight > 0:
                out.columns[filled], out.values[filled] = term, value
                heaviest = max(heaviest, np.float64(value))
                filled += 1
        end, filled = filled, begin
        for place in range(begin, end):
            value = out.values[place]
            out.columns[filled], out.values[filled] = out.columns[place], value / np.sqrt(squares)
            filled += value >= least_share * heaviest
        out.starts[row + 1] = filled
    return filled
