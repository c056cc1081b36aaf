"""How often each text holds each term, and where."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Bytes, Columns, Ints, Offsets
from textkin.kernels.jit import kernel
from textkin.kernels.scratch import scratch
from textkin.kernels.simd import prefetch
from textkin.kernels.sparse import Sparse, entries, look_ahead, span

FARTHEST = 255  # Distances from a text's ends stop here.

# A term's tally holds its count above its distance from the end.
_ONCE = FARTHEST + 1
_MOST = 2**32 - _ONCE


class Counts(NamedTuple):
    terms: Sparse
    from_start: Bytes  # For each entry: the tokens before the term's first occurrence,
    from_end: Bytes  # and those after its last.

    @classmethod
    def with_room(cls, rows: int, room: int, width: int) -> "Counts":
        """For `count_rows` to fill."""
        columns, values = scratch(room + 1, np.uint32), scratch(room + 1, np.float32)
        terms = Sparse(np.zeros(rows + 1, np.int64), columns, values, width)
        return cls(terms, scratch(room + 1, np.uint8), scratch(room + 1, np.uint8))

    @classmethod
    def of(cls, starts: Offsets, terms: Ints, width: int) -> "Counts":
        """`terms` has a row for each n-gram length, with the term (or -1) at each token."""
        counts = cls.with_room(len(starts) - 1, terms.size, width)
        count_rows(starts, terms.reshape(-1), len(terms), tallies_for(width), counts)
        return counts.trimmed(width)

    @classmethod
    def stack(cls, parts: Sequence["Counts"], n_jobs: int | None = 1) -> "Counts":
        terms, from_start, from_end = zip(*parts, strict=True)
        return cls(
            Sparse.stack(terms, n_jobs), np.concatenate(from_start), np.concatenate(from_end)
        )

    def trimmed(self, width: int) -> "Counts":
        """Without the room that was not filled."""
        starts, columns, values, _ = self.terms
        size = starts[-1]
        terms = Sparse(starts, columns[:size], values[:size], width)
        return Counts(terms, self.from_start[:size], self.from_end[:size])

    def take(self, rows: Offsets) -> "Counts":
        terms = self.terms.take(rows)
        taken = Counts(terms, *np.empty((2, len(terms.values)), np.uint8))
        _copy_places(self, rows, taken)
        return taken


def tallies_for(width: int) -> Columns:
    """Working space for `count_rows`. It writes each place before reading it."""
    return scratch(width + 1, np.uint32)


@kernel
def _copy_places(source: Counts, rows: Offsets, out: Counts) -> None:
    filled = np.uint64(0)
    for row in rows:
        for entry in entries(source.terms, row):
            out.from_start[filled] = source.from_start[entry]
            out.from_end[filled] = source.from_end[entry]
            filled += np.uint64(1)


@kernel
def count_rows(starts: Offsets, terms: Ints, lengths: int, tallies: Columns, out: Counts) -> None:
    """`terms` has one run for each of some n-gram `lengths`, with the term (or -1) at each token.

    Whether a term is new to its row cannot be predicted, so nothing branches on it: the next free
    entry is always written, and is kept only for a new term.
    """
    columns, values, filled = out.terms.columns, out.terms.values, np.uint64(0)
    for row in range(len(starts) - 1):
        begin, tokens = filled, starts[row + 1] - starts[row]
        for length in range(lengths):
            run = length * starts[len(starts) - 1] + starts[row]
            for token in range(tokens):
                prefetch(tallies, look_ahead(terms, np.uint64(run + token), 64))
                place = np.uint32(terms[np.uint64(run + token)] + 1)
                tallies[place] = min(tokens - 1 - token, FARTHEST)
            tallies[0] = _ONCE  # So that -1 is never new.
            for token in range(tokens):
                term = terms[np.uint64(run + token)]
                tally = tallies[np.uint32(term + 1)]
                tallies[np.uint32(term + 1)] = tally + _ONCE * (tally < _MOST)
                columns[filled], out.from_start[filled] = term, min(token, FARTHEST)
                filled += np.uint64(tally < _ONCE)
        for entry in span(begin, filled):
            tally = tallies[columns[entry] + np.uint32(1)]
            values[entry], out.from_end[entry] = tally // _ONCE, tally % _ONCE
        out.terms.starts[row + 1] = filled
