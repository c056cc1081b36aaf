"""How often each text holds each term, and where."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Bytes, Hashes, Ints, Offsets
from textkin.kernels.jit import kernel
from textkin.kernels.sparse import Sparse, entries, span
from textkin.text.keys import table_size

FARTHEST = 255  # Distances from a text's ends stop here.

# A slot holds a term above its entry. The "term" -1, which stands for none, marks an empty one.
_HALF, _NO_TERM = np.uint64(32), np.uint64(2**32 - 1)
_EMPTY, _SPREAD = _NO_TERM << _HALF, np.uint64(0x9E3779B97F4A7C15)


class Counts(NamedTuple):
    terms: Sparse
    from_start: Bytes  # For each entry: the tokens before the term's first occurrence,
    from_end: Bytes  # and those after its last.

    @classmethod
    def with_room(cls, rows: int, room: int, width: int) -> "Counts":
        """For `count_rows` to fill."""
        columns, values = np.empty(room + 1, np.uint32), np.empty(room + 1, np.float32)
        terms = Sparse(np.zeros(rows + 1, np.int64), columns, values, width)
        return cls(terms, np.empty(room + 1, np.uint8), np.empty(room + 1, np.uint8))

    @classmethod
    def of(cls, starts: Offsets, terms: Ints, width: int) -> "Counts":
        """`terms` has a row for each n-gram length, with the term (or -1) at each token."""
        counts = cls.with_room(len(starts) - 1, terms.size, width)
        slots = slots_for(int(np.diff(starts).max(initial=0)) * len(terms))
        count_rows(starts, terms.reshape(-1), len(terms), slots, counts)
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


def slots_for(longest_row: int) -> Hashes:
    """Working space for `count_rows`, whose rows have at most so many terms."""
    return np.empty(1 << (3 * longest_row).bit_length(), np.uint64)


@kernel
def _copy_places(source: Counts, rows: Offsets, out: Counts) -> None:
    filled = np.uint64(0)
    for row in rows:
        for entry in entries(source.terms, row):
            out.from_start[filled] = source.from_start[entry]
            out.from_end[filled] = source.from_end[entry]
            filled += np.uint64(1)


@kernel
def count_rows(starts: Offsets, terms: Ints, lengths: int, slots: Hashes, out: Counts) -> None:
    """`terms` has one run for each of some n-gram `lengths`, with the term at each token.

    Whether a term is new to its row cannot be predicted, so nothing branches on it: the next free
    entry is always written, and is kept only for a new term.
    """
    columns, values, filled = out.terms.columns, out.terms.values, np.uint64(0)
    for row in range(len(starts) - 1):
        first, tokens = starts[row], starts[row + 1] - starts[row]
        size = table_size(tokens * lengths)
        last_slot = np.uint64(size - 1)
        for place in span(0, size):
            slots[place] = _EMPTY
        for length in range(lengths):
            run = length * starts[len(starts) - 1] + first
            for token in range(tokens):
                term = np.uint64(np.uint32(terms[np.uint64(run + token)]))
                slot = term * _SPREAD >> _HALF & last_slot
                while (slots[slot] >> _HALF != term) & (slots[slot] < _EMPTY):
                    slot = slot + np.uint64(1) & last_slot
                is_empty = slots[slot] >= _EMPTY
                entry = filled if is_empty else slots[slot] & _NO_TERM
                slots[slot] = term << _HALF | entry
                columns[filled], values[filled] = term, 0
                out.from_start[filled] = min(token, FARTHEST)
                values[entry] += 1
                out.from_end[entry] = min(tokens - 1 - token, FARTHEST)
                filled += np.uint64(is_empty & (term != _NO_TERM))
        out.terms.starts[row + 1] = filled
