"""How good a model's guesses were, without the rows: what a model file keeps of its estimate."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from textkin.archive import Archive
from textkin.classifiers.label_modes import Label

if TYPE_CHECKING:
    from textkin.model.evaluation import Evaluation

_UNDEFINED = -1.0  # A file holds only finite numbers.
_INTERVALS = ("accuracy_interval", "macro_f1_interval")


class ClassScores(NamedTuple):
    label: Label
    rows: int
    precision: float | None
    recall: float | None
    f1: float


class Scorecard(NamedTuple):
    """Its fields mean what they do in an `Evaluation`."""

    rows: int
    accuracy: float
    macro_f1: float
    micro_f1: float
    accuracy_interval: tuple[float, float]
    macro_f1_interval: tuple[float, float]
    per_class: list[ClassScores]

    @classmethod
    def of(cls, evaluation: "Evaluation") -> "Scorecard":
        per_class = [
            ClassScores(one.label, one.rows, one.precision, one.recall, one.f1)
            for one in evaluation.per_class
        ]
        card = cls._make(getattr(evaluation, name) for name in cls._fields)
        return card._replace(per_class=per_class)

    def as_dict(self) -> dict[str, Any]:
        return self._asdict() | {"per_class": [one._asdict() for one in self.per_class]}

    def save(self, archive: Archive, classes: Sequence[Label]) -> None:
        archive.put(rows=self.rows, accuracy=self.accuracy)
        archive.put(macro_f1=self.macro_f1, micro_f1=self.micro_f1)
        archive.put(**{name: np.array(getattr(self, name), np.float64) for name in _INTERVALS})
        numbers = {label: number for number, label in enumerate(classes)}
        table = np.array([(numbers[label], *rest) for label, *rest in self.per_class], np.float64)
        archive.put(per_class=np.nan_to_num(table.ravel(), nan=_UNDEFINED))

    @classmethod
    def load(cls, archive: Archive, classes: Sequence[Label]) -> "Scorecard":
        table = archive.array("per_class", np.float64).reshape(-1, len(ClassScores._fields))
        archive.require("per_class", ((table[:, 0] >= 0) & (table[:, 0] < len(classes))).all())
        per_class = [
            ClassScores(classes[int(number)], int(rows), _defined(precision), _defined(recall), f1)
            for number, rows, precision, recall, f1 in table.tolist()
        ]
        accuracy, macro_f1, micro_f1 = archive.floats("accuracy", "macro_f1", "micro_f1")
        first, second = (tuple(archive.array(name, np.float64, 2).tolist()) for name in _INTERVALS)
        rows = archive.setting("rows", int)
        return cls(rows, accuracy, macro_f1, micro_f1, first, second, per_class)


def _defined(share: float) -> float | None:
    return None if share == _UNDEFINED else share
