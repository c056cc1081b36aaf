"""Whether a new model is better than an old one, on the same rows."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from textkin.classifiers.duplicates import first_of_each
from textkin.classifiers.label_modes import Label
from textkin.data.columns.labels import merge_spellings
from textkin.data.display import counted, listed, percent
from textkin.errors import InputError
from textkin.kernels.arrays import Mask
from textkin.model.evaluation import Evaluation
from textkin.model.examples import Examples, label_key
from textkin.model.model import Model
from textkin.study.compare.significance import LEVEL, mcnemar
from textkin.text.vocabulary import fingerprints_of

MENDED, BROKEN, OTHER = "mended", "broken", "other"


class Contender(NamedTuple):
    name: str
    model: Model
    texts: Sequence[str]  # Of the same rows, from the columns that this model reads.

    def was_taught(self) -> Mask:
        trained = self.model.trained
        keys = fingerprints_of(self.texts, trained.scorer.vocabulary.options.tokenizer)
        return np.isin(np.array(keys, np.uint64), trained.examples.fingerprints)


class ClassChange(NamedTuple):
    label: Label
    rows: int
    old_f1: float
    new_f1: float


class RowChange(NamedTuple):
    id: str
    text: str
    label: Label
    change: str  # Whether the guess was mended or broken.
    old_guess: Label
    new_guess: Label
    old_prediction: Label | None
    new_prediction: Label | None


@dataclass(frozen=True, eq=False)
class Against:
    """Two evaluations of the same rows, none of which either model was taught."""

    new: Evaluation
    old: Evaluation
    new_name: str
    old_name: str
    left_out: int
    old_checksum: str | None
    old_shortfalls: list[str]

    @classmethod
    def of(
        cls,
        new: Contender,
        old: Contender,
        rows: Examples,
        evaluation_of: Callable[[Examples], Evaluation],
        per_class: bool = False,
        n_jobs: int | None = None,
    ) -> "Against":
        """`evaluation_of` evaluates the new model. The old one gets the same rows and precision."""
        if new.model.trained.multilabel != old.model.trained.multilabel:
            raise InputError(
                f"Of {new.name} and {old.name}, only one gives several labels a row, so their "
                "answers cannot be paired. Evaluate each by itself."
            )
        labelled = np.array([label is not None for label in rows.labels], np.bool_)
        taught = labelled & (new.was_taught() | old.was_taught())
        if taught.any() and (taught == labelled).all():
            raise InputError(
                f"{new.name} or {old.name} was taught every labelled row here ({taught.sum():,}), "
                "so none is left to compare them on. Give rows that neither has seen."
            )
        first = evaluation_of(rows.where(~taught))
        texts = dict(zip(rows.ids, old.texts, strict=True))
        same = replace(first.examples, texts=[texts[name] for name in first.examples.ids])
        with warnings.catch_warnings(action="ignore"):  # They would pass for the new model's.
            second = old.model.evaluate(
                same.texts,
                _spelt_as(old.model.classes, same.labels),
                first.promised,
                n_jobs,
                per_class,
                empty_label="no-tag",
            )
        shortfalls = old.model.shortfalls(first.promised, per_class)
        left_out = int(taught.sum())
        return cls(first, second, new.name, old.name, left_out, old.model.checksum, shortfalls)

    @cached_property
    def discordant(self) -> tuple[int, int]:
        """The texts that only the new model guesses rightly, and those that only the old one does.

        A text that is repeated counts once, since its copies are no further evidence.
        """
        once = first_of_each(self.new.result._scores.fingerprints)
        new, old = self.new.right[once], self.old.right[once]
        return int((new & ~old).sum()), int((old & ~new).sum())

    @property
    def p_value(self) -> float:
        return mcnemar(*self.discordant)

    @property
    def outcome(self) -> str:
        mended, broken = self.discordant
        if self.p_value >= LEVEL:
            return "unclear"
        return "better" if mended > broken else "worse"

    @property
    def verdict(self) -> str:
        claim = f"{self.new_name} is {self.outcome} than {self.old_name}"
        if self.outcome == "unclear":
            claim = f"There is no clear difference between {self.new_name} and {self.old_name}"
        p = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.3f}"
        scores = f"{percent(self.new.accuracy)} against {percent(self.old.accuracy)} right"
        verdict = f"{claim}: {scores} on {counted(self.new.rows, 'row')} ({p})"
        if unfair := self._rows_of_unshared_classes:
            verdict += f", of which {unfair:,} have a class that only one of them knows"
        return verdict + "."

    @property
    def warnings(self) -> list[str]:
        notes = [f"{self.old_name}: {shortfall}" for shortfall in self.old_shortfalls]
        if self.left_out:
            notes.append(f"Left out {counted(self.left_out, 'row')} that either model was taught.")
        for name, labels in ((self.new_name, self.only_new), (self.old_name, self.only_old)):
            if labels:
                notes.append(f"Only {name} knows these classes: {listed(list(map(str, labels)))}.")
        return notes

    @cached_property
    def only_new(self) -> list[Label]:
        return _missing_from(self.old.known_classes, self.new.known_classes)

    @cached_property
    def only_old(self) -> list[Label]:
        return _missing_from(self.new.known_classes, self.old.known_classes)

    @cached_property
    def classes(self) -> list[ClassChange]:
        """Those with rows here, from the greatest gain to the greatest loss."""
        present = [one for one in self.new.per_class if one.rows]
        old_names = _spelt_as(self.old.classes, [one.label for one in present])
        old_f1 = {one.label: one.f1 for one in self.old.per_class}
        changes = [
            ClassChange(one.label, one.rows, old_f1.get(name, 0.0), one.f1)
            for one, name in zip(present, old_names, strict=True)
        ]
        return sorted(changes, key=lambda one: one.old_f1 - one.new_f1)

    @cached_property
    def changed(self) -> list[RowChange]:
        """The rows whose guess or prediction changed: the broken first, and then the mended."""
        rows, new, old = self.new.examples, self.new.result, self.old.result
        guesses, predictions = (
            _spelt_as(self.new.known_classes, labels) for labels in (old.guess, old.prediction)
        )
        gains = self.new.right.astype(int) - self.old.right
        changes = [
            RowChange(
                rows.ids[row],
                rows.texts[row],
                rows.labels[row],
                (OTHER, MENDED, BROKEN)[gains[row]],
                old.guess[row],
                new.guess[row],
                old.prediction[row],
                new.prediction[row],
            )
            for row in range(len(rows))
            if _differ(guesses[row], new.guess[row])
            or _differ(predictions[row], new.prediction[row])
        ]
        return sorted(changes, key=lambda one: (BROKEN, MENDED, OTHER).index(one.change))

    def as_dict(self) -> dict[str, Any]:
        own = ("verdict", "outcome", "p_value", "left_out", "only_new", "only_old")
        olds = ("rows", "accuracy", "macro_f1", "micro_f1", "coverage", "precision")
        return {
            "model": self.old_checksum,
            **{name: getattr(self, name) for name in own},
            **{name: getattr(self.old, name) for name in olds},
            **dict(zip((MENDED, BROKEN), self.discordant, strict=True)),
            "per_class": [one._asdict() for one in self.classes],
            "changed": [one._asdict() for one in self.changed],
        }

    @property
    def _rows_of_unshared_classes(self) -> int:
        pairs = (self.new.examples.labels, self.only_new), (self.old.examples.labels, self.only_old)
        marked = [
            [not names.isdisjoint(label_key(label)) for label in labels]
            for labels, names in ((labels, set(label_key(only))) for labels, only in pairs)
        ]
        return int(np.any(marked, axis=0).sum())


def _spelt_as(classes: Sequence[Label], labels: Sequence[Label]) -> list[Label]:
    """Two models may differ in a label's case, or in whether it is a number."""

    def as_text(label: Label) -> Any:
        if type(label) is list:
            return list(map(str, label))
        return None if label is None else str(label)

    return merge_spellings(list(map(as_text, labels)), classes)[0]


def _missing_from(classes: Sequence[Label], labels: Sequence[Label]) -> list[Label]:
    known, spelt = set(classes), _spelt_as(classes, labels)
    return [label for label, name in zip(labels, spelt, strict=True) if name not in known]


def _differ(some: Label | None, other: Label | None) -> bool:
    return (some is None) != (other is None) or label_key(some) != label_key(other)
