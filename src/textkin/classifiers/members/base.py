"""What a member of the default model is.

A member gives each class of a text one or more scores, and each score has a named stacking weight.
A `LinearMember` is folded into the one table of weights, so it costs nothing at prediction, and
is saved and explained with that table. A `RescoringMember` is asked about the candidates of the
rows that the table leaves in doubt.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, Literal, NamedTuple

from textkin.archive import Archive
from textkin.classifiers.features import TrainingRows
from textkin.classifiers.logit import Prior
from textkin.classifiers.task import Batch, Task
from textkin.kernels.arrays import Floats, Ints
from textkin.kernels.sparse import Sparse
from textkin.linear.weights import Weights
from textkin.text.vocabulary import Vocabulary


class Member(ABC):
    name: ClassVar[str]
    """Keys its stacking weights, and its entries in a model file."""

    @abstractmethod
    def priors(self, task: Task) -> Mapping[str, Prior]:
        """One for each of its scores, by the score's name. With none, it sits this task out."""


class LinearWeights(NamedTuple):
    """One score of a linear member: a row's vector times `weights`, plus `bias`."""

    weights: Weights | None = None
    bias: Floats | None = None
    over: Literal["terms", "embeddings"] = "terms"  # For terms, `TrainingRows`' features.
    scale: float = 1.0  # About the stacking weight that it gets, so that pruning is fair to it.
    proposes: bool = False  # Whether it helps to choose the candidates of held-out rows.


class LinearMember(Member):
    @abstractmethod
    def fit(self, rows: TrainingRows) -> Mapping[str, LinearWeights]:
        """With the names of `priors`."""


class Rescoring(NamedTuple):
    scores: Mapping[str, Floats]  # Rows by candidates, with the names of `priors`.
    nearest: Floats | None = None  # Each row's similarity to the nearest example, if it was sought.


class Rescorer(ABC):
    """A fitted `RescoringMember`."""

    score_names: ClassVar[tuple[str, ...]]
    explained_as: ClassVar[str]
    """The key of its share in `Explanation.other`."""

    @abstractmethod
    def rescore(self, batch: Batch, candidates: Ints) -> Rescoring:
        """A row's scores must not depend on the other rows, nor on the other candidates."""

    @abstractmethod
    def save(self, archive: Archive) -> None: ...


class RescoringMember(Member):
    @abstractmethod
    def fit(self, rows: TrainingRows) -> Rescorer: ...

    @abstractmethod
    def load(self, archive: Archive, vocabulary: Vocabulary, targets: Sparse) -> Rescorer:
        """What `Rescorer.save` wrote. `targets` has the labels of the final model's rows."""
