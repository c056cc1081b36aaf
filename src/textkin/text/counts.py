"""How often each text holds each term, and where."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Bytes, Columns, Ints, Offsets
from textkin.kernels.jit import kernel
from textkin.kernels.simd import prefetch
from textkin.kernels.sparse import Sparse, entries

FARTHEST = 255  # Distances from a text's ends stop here.


class Counts(NamedTuple):
    terms: Sparse
    from_start: Bytes  # For each entry: the tokens before the term's first occurrence,
    from_end: Bytes  # and those after its last.

    @classmethod
    def of(cls, starts: Offsets, terms: Ints, width: int) -> "Counts":
        """`terms` has a row for each n-gram length, with the term (or -1) at each token."""
        room = terms.size
        columns, values = np.empty(room, np.uint32), np.empty(room, np.float32)
        from_start, from_end = np.empty(room, np.uint8), np.empty(room, np.uint8)
        rows = Sparse(np.empty_like(starts), columns, values, width)
        size = _count(starts, terms, np.empty(width, np.uint32), rows, from_start, from_end)
        rows = Sparse(rows.starts, columns[:size], values[:size], width)
        return cls(rows, from_start[:size], from_end[:size])

    @classmethod
    def stack(cls, parts: Sequence["Counts"], n_jobs: int | None = 1) -> "Counts":
        terms, from_start, from_end = zip(*parts, strict=True)
        return cls(
            Sparse.stack(terms, n_jobs), np.concatenate(from_start), np.concatenate(from_end)
        )

    def take(self, rows: Offsets) -> "Counts":
        terms = self.terms.take(rows)
        taken = Counts(terms, *np.empty((2, len(terms.values)), np.uint8))
        _copy_places(self, rows, taken)
        return taken


@kernel
def _copy_places(source: Counts, rows: Offsets, out: Counts) -> None:
    filled = np.uint64(0)
    for row in rows:
        for entry in entries(source.terms, row):
            out.from_start[filled] = source.from_start[entry]
            out.from_end[filled] = source.from_end[entry]
            filled += np.uint64(1)


@kernel
def _count(
    starts: Offsets, terms: Ints, places: Columns, out: Sparse, from_start: Bytes, from_end: Bytes
) -> int:
    # `places` is never cleared: an entry is believed only if it points back at its term.
    filled = np.uint32(0)
    for row in range(len(starts) - 1):
        out.starts[row] = row_start = filled
        for level in range(len(terms)):
            for token in range(starts[row], starts[row + 1]):
                if terms[level, token] < 0:
                    continue
                prefetch(places, terms[level, min(token + 16, terms.shape[1] - 1)])
                term = np.uint32(terms[level, token])
                place = places[term]
                if not (row_start <= place < filled and out.columns[place] == term):
                    places[term] = place = filled
                    filled = np.uint32(filled + 1)
                    out.columns[place], out.values[place] = term, 0
                    from_start[place] = min(token - starts[row], FARTHEST)
                out.values[place] += 1
                from_end[place] = min(starts[row + 1] - 1 - token, FARTHEST)
    out.starts[len(starts) - 1] = filled
    return filled  # type: ignore[return-value]
