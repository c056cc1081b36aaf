"""The default model's vectors: five views of one text, each of which stresses other terms.

A subject line says most in a ticket, the verdict comes last in a review, and in a long post
repeats say little. Each view is scaled to length 1, and training finds their weights.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from textkin.archive import Archive
from textkin.kernels.arrays import Floats, Matrix
from textkin.kernels.jit import inlined, kernel
from textkin.kernels.scratch import scratch
from textkin.kernels.simd import prefetch
from textkin.kernels.sparse import Sparse, entries, look_ahead, span
from textkin.kernels.steps import Step
from textkin.kernels.threads import run_tasks
from textkin.text.counts import FARTHEST, Counts
from textkin.text.tfidf import sublinear_count

NAMES = ("frequency", "presence", "first words", "opening", "ending")
_BOOST, _FIRST_WORDS, _OPENING, _ENDING = range(4)


def _decay(half_at: float) -> Floats:
    """A weight for each distance in tokens."""
    weights: Floats = 1 / (1 + (np.arange(FARTHEST + 1, dtype=np.float32) / half_at) ** 2)
    return weights


_POSITIONAL = np.stack([1 + _decay(50) / 2, _decay(12), _decay(50), _decay(40)])


class Views(NamedTuple):
    weights: Floats  # One for each of NAMES.
    positional: Matrix[Floats] = _POSITIONAL  # For _BOOST to _ENDING, by distance in the text.

    @classmethod
    def each_alone(cls) -> list["Views"]:
        return [cls(weights) for weights in np.eye(len(NAMES), dtype=np.float32)]

    def mixing(
        self, counts: Counts, known_norms: Floats, unknown_norms: Floats
    ) -> tuple[Sparse, Step]:
        """The norms are the squared length that one occurrence of each term adds to a vector."""
        values = scratch(len(counts.terms.values), np.float32)
        step = partial(_mix_views, self, counts, known_norms, unknown_norms, values)
        return counts.terms.with_values(values), step

    def save(self, archive: Archive) -> None:
        archive.put(weights=self.weights, positional=self.positional.ravel())

    @classmethod
    def load(cls, archive: Archive) -> "Views":
        positional = archive.array("positional", np.float32, _POSITIONAL.size)
        weights = archive.array("weights", np.float32, len(NAMES))
        return cls(weights, positional.reshape(_POSITIONAL.shape))


def frequency_view(counts: Counts, n_jobs: int | None = 1) -> Sparse:
    """The first view, not yet at length 1. The members are trained on it."""
    values = np.empty(len(counts.terms.values), np.float32)
    parts = counts.terms.row_ranges(n_jobs)
    run_tasks(lambda part: _fill_frequencies(_POSITIONAL, counts, *part, values), parts, n_jobs)
    return counts.terms.with_values(values)


@inlined
def _frequency(positional: Matrix[Floats], counts: Counts, entry: int) -> np.float32:
    boost: np.float32 = positional[_BOOST, counts.from_start[entry]]
    return sublinear_count(counts.terms.values[entry]) * boost


@kernel
def _fill_frequencies(
    positional: Matrix[Floats], counts: Counts, first: int, last: int, out: Floats
) -> None:
    for entry in span(counts.terms.starts[first], counts.terms.starts[last]):
        out[entry] = _frequency(positional, counts, entry)


@kernel
def _mix_views(views: Views, counts: Counts, known: Floats, unknown: Floats, out: Floats) -> None:
    terms, (weights, positional), tiny = counts.terms, views, np.float32(1e-12)
    for row in range(len(terms.starts) - 1):
        frequency = presence = first_words = opening = ending = tiny  # Each view's squared length.
        for entry in entries(terms, row):
            term, start, end = (
                terms.columns[entry],
                counts.from_start[entry],
                counts.from_end[entry],
            )
            prefetch(known, look_ahead(terms.columns, entry, 64))
            norm = known[term] if term < len(known) else unknown[term - len(known)]
            out[entry] = _frequency(positional, counts, entry)
            frequency += norm * out[entry] * out[entry]
            presence += norm
            first_words += norm * positional[_FIRST_WORDS, start] * positional[_FIRST_WORDS, start]
            opening += norm * positional[_OPENING, start] * positional[_OPENING, start]
            ending += norm * positional[_ENDING, end] * positional[_ENDING, end]
        frequency, presence = weights[0] / np.sqrt(frequency), weights[1] / np.sqrt(presence)
        first_words, opening = weights[2] / np.sqrt(first_words), weights[3] / np.sqrt(opening)
        ending = weights[4] / np.sqrt(ending)
        for entry in entries(terms, row):
            start, end = counts.from_start[entry], counts.from_end[entry]
            early = first_words * positional[_FIRST_WORDS, start]
            early += opening * positional[_OPENING, start]
            late = ending * positional[_ENDING, end]
            out[entry] = frequency * out[entry] + presence + early + late
