"""What a member of the default model is.

A member gives each class of a text one or more scores, and each score has a named stacking weight.
A `LinearMember` is folded into the one table of weights, so it costs nothing at prediction, and
is saved and explained with that table. A `RescoringMember` is asked about the candidates of the
rows that the table leaves in doubt.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal, NamedTuple

from textkin.archive import Archive
from textkin.classifiers.features import TrainingRows
from textkin.classifiers.logit import Prior
from textkin.classifiers.task import Batch, Task
from textkin.kernels.arrays import Floats, Ints
from textkin.kernels.sparse import Sparse
from textkin.linear.weights import Weights
from textkin.text.vocabulary import Vocabulary

SWITCHED_OFF = Prior(0, 1e-6)


class Member(ABC):
    name: ClassVar[str]
    """Keys its stacking weights, and its entries in a model file."""

    @abstractmethod
    def priors(self, task: Task) -> Mapping[str, Prior]:
        """One for each of its scores, by the score's name. With none, it sits this task out."""


class LinearWeights(NamedTuple):
    """One score of a linear member: a row's features times `weights`, plus `bias`.

    Over terms, a member learns from `TrainingRows`' vectors, which include the term weights. The
    table applies to counts, so make `weights` with `TrainingRows.as_weights`, or call
    `weights.scale_rows(rows.scales)` yourself.
    """

    weights: Weights | None = None
    bias: Floats | None = None
    over: Literal["terms", "embeddings"] = "terms"
    scale: float = 1.0  # Its usual stacking weight. Pruning compares weights at this scale.
    proposes: bool = False  # Whether it helps to choose the candidates of held-out rows.


class LinearMember(Member):
    @abstractmethod
    def fit(self, rows: TrainingRows) -> Mapping[str, LinearWeights]:
        """With the names of `priors`."""


class Rescoring(NamedTuple):
    scores: Sequence[Floats]  # Rows by candidates, for each of `Rescorer.score_names`.
    nearest: Floats | None = None  # Each row's similarity to the nearest example, if it was sought.


class Rescorer(ABC):
    """A fitted `RescoringMember`."""

    score_names: ClassVar[tuple[str, ...]]
    """The keys of its member's `priors`, in the order in which `rescore` gives the scores."""
    explained_as: ClassVar[str]
    """The key of its share in `Explanation.other`, which `textkin explain` also shows."""

    @abstractmethod
    def rescore(self, batch: Batch, candidates: Ints) -> Rescoring:
        """A row's scores must not depend on the other rows, nor on the other candidates."""

    @abstractmethod
    def save(self, archive: Archive) -> None:
        """Arrays must have the types that the member's `load` asks for."""


class RescoringMember(Member):
    @abstractmethod
    def fit(self, rows: TrainingRows) -> Rescorer: ...

    @abstractmethod
    def load(self, archive: Archive, vocabulary: Vocabulary, targets: Sparse) -> Rescorer:
        """What `Rescorer.save` wrote. `targets` has the labels of the final model's rows."""
