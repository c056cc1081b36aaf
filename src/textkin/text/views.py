"""The default model's vectors: several readings of one text, each stressing other terms.

A subject line says most in a ticket, the verdict comes last in a review, and in a long post
repeats say little. Each reading is brought to length 1, and training finds their mix.
"""

from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Floats
from textkin.kernels.jit import inlined, kernel
from textkin.kernels.simd import prefetch
from textkin.kernels.sparse import Sparse, entries, look_ahead, span
from textkin.kernels.threads import run_tasks
from textkin.text.counts import FARTHEST, Counts

READINGS = ("frequency", "presence", "first words", "opening", "ending")
ALONE = np.eye(len(READINGS), dtype=np.float32)
"""The mixes that are one reading alone."""

_KEY_WORD_SHARE = 0.2  # Lighter words add little to a similarity, and have the longest postings.


def _fading(tokens: float) -> Floats:
    fading: Floats = 1 / (1 + (np.arange(FARTHEST + 1, dtype=np.float32) / tokens) ** 2)
    return fading


_FIRST_WORDS, _OPENING, _ENDING = _fading(12), _fading(50), _fading(40)
_SUBLINEAR = 1 + np.log(np.arange(256).clip(1)).astype(np.float32)


class Masses(NamedTuple):
    """The squared length that one occurrence adds to a vector. A word's includes its grams'."""

    terms: Floats
    strangers: Floats


def emphasize(counts: Counts, masses: Masses, mix: Floats) -> Sparse:
    values = np.empty(len(counts.terms.values), np.float32)
    _emphasize(counts, masses.terms, masses.strangers, mix, values)
    return counts.terms.with_values(values)


def frequency_reading(counts: Counts, n_jobs: int | None = 1) -> Sparse:
    """The first reading, not yet at length 1. The members are trained on it."""
    values = np.empty(len(counts.terms.values), np.float32)
    parts = counts.terms.row_ranges(n_jobs)
    run_tasks(lambda part: _read_frequencies(counts, *part, values), parts, n_jobs)
    return counts.terms.with_values(values)


def key_words(counts: Sparse, scales: Floats, terms: int, unknown_scale: float) -> Sparse:
    """Vectors of each text's heaviest words, for the search of neighbours.

    Unknown words, which have a negative scale or a column from `terms` on, count in the
    length alone, so that they make a text less like any other.
    """
    columns, values = np.empty_like(counts.columns), np.empty_like(counts.values)
    out = Sparse(np.empty_like(counts.starts), columns, values, len(scales))
    size = _pick_key_words(counts, scales, terms, unknown_scale, out)
    return Sparse(out.starts, columns[:size], values[:size], out.width)


@inlined
def _sublinear(count: np.float32) -> np.float32:
    """A table spares both the logarithm and a branch that cannot be predicted."""
    if count < len(_SUBLINEAR):
        return _SUBLINEAR[np.uint32(count)]  # type: ignore[no-any-return]
    return np.float32(1) + np.log(count)  # type: ignore[no-any-return]


@inlined
def _frequency(counts: Counts, entry: int) -> np.float32:
    boost = np.float32(1) + np.float32(0.5) * _OPENING[counts.from_start[entry]]
    return _sublinear(counts.terms.values[entry]) * boost  # type: ignore[no-any-return]


@kernel
def _read_frequencies(counts: Counts, first: int, last: int, out: Floats) -> None:
    for entry in span(counts.terms.starts[first], counts.terms.starts[last]):
        out[entry] = _frequency(counts, entry)


@kernel
def _emphasize(counts: Counts, known: Floats, strangers: Floats, mix: Floats, out: Floats) -> None:
    terms, tiny = counts.terms, np.float32(1e-12)
    for row in range(len(terms.starts) - 1):
        frequency = presence = first_words = opening = ending = tiny
        for entry in entries(terms, row):
            term, start = terms.columns[entry], counts.from_start[entry]
            prefetch(known, look_ahead(terms.columns, entry, 16))
            mass = known[term] if term < len(known) else strangers[term - len(known)]
            out[entry] = _frequency(counts, entry)
            frequency += mass * out[entry] * out[entry]
            presence += mass
            first_words += mass * _FIRST_WORDS[start] * _FIRST_WORDS[start]
            opening += mass * _OPENING[start] * _OPENING[start]
            ending += mass * _ENDING[counts.from_end[entry]] * _ENDING[counts.from_end[entry]]
        frequency, presence = mix[0] / np.sqrt(frequency), mix[1] / np.sqrt(presence)
        first_words, opening = mix[2] / np.sqrt(first_words), mix[3] / np.sqrt(opening)
        ending = mix[4] / np.sqrt(ending)
        for entry in entries(terms, row):
            start, end = counts.from_start[entry], counts.from_end[entry]
            early = first_words * _FIRST_WORDS[start] + opening * _OPENING[start]
            out[entry] = frequency * out[entry] + presence + early + ending * _ENDING[end]


@kernel
def _pick_key_words(counts: Sparse, scales: Floats, terms: int, unknown: float, out: Sparse) -> int:
    filled = out.starts[0] = 0
    for row in range(len(counts.starts) - 1):
        begin, heaviest, squares = filled, 0.0, 1e-12
        for entry in entries(counts, row):
            term = counts.columns[entry]
            if len(scales) <= term < terms:  # A row's phrases come after all its words.
                break
            scale = scales[term] if term < terms else -1.0
            value = _sublinear(counts.values[entry]) * (unknown if scale < 0 else scale)
            squares += value * value
            if scale > 0:
                out.columns[filled], out.values[filled] = term, value
                heaviest = max(heaviest, np.float64(value))
                filled += 1
        end, filled = filled, begin
        for place in range(begin, end):
            value = out.values[place]
            out.columns[filled], out.values[filled] = out.columns[place], value / np.sqrt(squares)
            filled += value >= _KEY_WORD_SHARE * heaviest
        out.starts[row + 1] = filled
    return filled
