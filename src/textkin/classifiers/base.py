"""What a model needs of its classifier, be it the stacked ensemble or one method alone."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from textkin.archive import Archive
from textkin.classifiers.label_modes import LabelMode
from textkin.classifiers.scores import Scores
from textkin.classifiers.task import Batch
from textkin.kernels.arrays import Doubles, Floats
from textkin.kernels.sparse import Sparse
from textkin.kernels.steps import Step
from textkin.linear.methods import Linear
from textkin.linear.weights import Rows, multiply
from textkin.neighbors.index import Index, Neighbors
from textkin.text.coverage import KnownTerms

Pair = tuple[int, int] | tuple[int]  # A class and its rival; with several labels, it needs none.

_BLOCK = 2_000  # Terms scored at a time.


class Attribution(NamedTuple):
    """For one text, the parts that add up to a class's lead over its rival, in log odds."""

    terms: Sparse  # One row, with each term's part.
    other: dict[str, float]


class Classifier(Protocol):
    @property
    def known(self) -> KnownTerms: ...

    @property
    def class_count(self) -> int: ...

    @property
    def embeddings(self) -> Index | None:
        """Those of its examples, if it was trained with an encoder."""

    @property
    def candidate_count(self) -> int: ...

    def score(self, batch: Batch, mode: LabelMode) -> Scores: ...

    def steps(self, batch: Batch, mode: LabelMode, scores: Scores) -> list[Step]:
        """Those that fill blank `scores`, once the earlier steps have filled `batch`."""

    def attribute(self, batch: Batch, mode: LabelMode, pair: Pair) -> Attribution:
        """For a batch of one text."""

    def nearest_examples(self, batch: Batch, count: int) -> Neighbors: ...

    def save(self, archive: Archive) -> None: ...


class Fitted(NamedTuple):
    final: Classifier
    of_folds: Sequence[Classifier]  # These can only `score`, and only their own held-out texts.
    held_out: Scores


def lead(scores: Floats, pair: Pair) -> Doubles:
    """Along the last axis, which is by class."""
    gap: Doubles = scores[..., pair[0]].astype(np.float64) - scores[..., list(pair[1:])].sum(-1)
    return gap


def attribute_linear(linear: Linear, row: Rows, pair: Pair, scale: float) -> Attribution:
    """The parts of `scale` times the scores of a linear model."""
    terms, leads = row.terms, [np.zeros(0)]
    for first in range(0, len(terms.values), _BLOCK):
        block = slice(first, first + _BLOCK)
        alone = Sparse.one_hot(terms.columns[block], terms.width).with_values(terms.values[block])
        leads.append(lead(multiply(row._replace(terms=alone), linear.weights), pair))
    per_unit = 0 if linear.per_unit is None else lead(linear.per_unit, pair)
    parts = terms.with_values(scale * (np.concatenate(leads) + per_unit * terms.values))
    return Attribution(parts, {"prior": scale * float(lead(linear.bias, pair))})
