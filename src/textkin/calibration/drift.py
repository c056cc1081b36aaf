"""Notices, without labels, that a batch is less familiar than the calibration rows were."""

from typing import Literal, NamedTuple

import numpy as np

from textkin.archive import Archive
from textkin.kernels.arrays import Doubles, Floats
from textkin.text.coverage import PHRASES, WORDS

_SAMPLES, _KEPT = ("confidence", "words", "phrases"), 2_000
# A batch's mean rank among the reference rows is 0.5 without drift. It must fall short of that
# by this much, and by this many standard errors more.
_LEAST_SHIFT, _STANDARD_ERRORS = 0.04, 3.5
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


class Reference(NamedTuple):
    """Sorted samples of the calibration rows' confidence and shares of known words and phrases."""

    samples: tuple[Floats, ...]

    @classmethod
    def of(cls, confidence: Floats, measures: Floats) -> "Reference":
        columns = _columns(confidence, measures)
        return cls(tuple(np.sort(column)[:: 1 + len(column) // _KEPT].copy() for column in columns))

    def save(self, archive: Archive) -> None:
        archive.put(**dict(zip(_SAMPLES, self.samples, strict=True)))

    @classmethod
    def load(cls, archive: Archive) -> "Reference":
        return cls(tuple(archive.array(name, np.float32) for name in _SAMPLES))

    def compare(self, confidence: Floats, measures: Floats) -> "Drift":
        ranks = [*map(_rank_sum, _columns(confidence, measures), self.samples)]
        return Drift(np.array(ranks), len(confidence), min(map(len, self.samples)))


class Drift(NamedTuple):
    """The evidence of drift in some rows. Add those of a stream's batches with `plus`."""

    rank_sums: Doubles
    rows: int
    reference_rows: int

    def plus(self, other: "Drift | None") -> "Drift":
        if other is None:
            return self
        return Drift(self.rank_sums + other.rank_sums, self.rows + other.rows, self.reference_rows)

    @property
    def noticed(self) -> bool:
        if not self.rows or not self.reference_rows:
            return False
        error = np.sqrt((1 / self.rows + 1 / self.reference_rows) / 12)
        shift = 0.5 - self.rank_sums.min() / self.rows
        return bool(shift > _LEAST_SHIFT + _STANDARD_ERRORS * error)


def _rank_sum(column: Floats, sample: Floats) -> float:
    """The share of `sample` below each value, summed; a tie counts half. The fewer are sought."""
    ordered = np.sort(column)
    if len(column) > len(sample):
        above = sum(ordered.searchsorted(sample, side).sum() for side in _SIDES)
        below = 2 * len(column) * len(sample) - above
    else:
        below = sum(sample.searchsorted(ordered, side).sum() for side in _SIDES)
    return float(below / max(2 * len(sample), 1))


def _columns(confidence: Floats, measures: Floats) -> tuple[Floats, ...]:
    return confidence, measures[:, WORDS], measures[:, PHRASES]
