"""How one label a text differs from several: in the loss, the link, the decision and the answer."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from textkin.archive import Archive
from textkin.classifiers.logit import Prior, fit_logistic, fit_softmax
from textkin.classifiers.scores import Candidates, Scores, pick
from textkin.classifiers.thresholds import fit_thresholds
from textkin.kernels.arrays import Floats, Ints, Mask, Matrix, Offsets
from textkin.kernels.jit import kernel
from textkin.kernels.sparse import Sparse
from textkin.kernels.steps import Step, run

Label = Any  # A string, number or truth value. With several labels a row, a list of them.

NO_TAG: Label = ()
"""Stands for the label `[]`. A model that is taught it learns it as one more class, the last."""

_NO_THRESHOLDS = np.zeros(0, np.float32)


class LabelMode(ABC):
    one_vs_rest: ClassVar[bool]
    """Whether each class is learnt and scored by itself, or in competition with the others."""
    svm_cost: ClassVar[float]
    svm_balance: ClassVar[float]
    """A class's cost is `svm_cost` times (mean size / its size) to this power."""
    stacking_rows: ClassVar[int]
    """The held-out rows that settle the stacking weights. Rare labels need more of them."""

    has_no_tag: bool = False

    def rank(self, logits: Floats, count: int) -> Candidates:
        return Candidates.best_of(logits, count, sigmoid=self.one_vs_rest)

    def rerank(self, classes: Ints, logits: Floats) -> Candidates:
        """The same `classes`, in the order of new logits."""
        ranked = Candidates.best_of(logits, logits.shape[1], sigmoid=self.one_vs_rest)
        return ranked._replace(classes=pick(classes, ranked.classes))

    def promise_groups(self, class_count: int, per_class: bool) -> Ints:
        """Classes of one group share a promise. Easy rows with no tag must not hide wrong tags."""
        if per_class:
            return np.arange(class_count, dtype=np.int32)
        return np.array([0] * (class_count - 1) + [self.has_no_tag], np.int32)

    def putting_guess_first(self, candidates: Candidates, class_count: int) -> list[Step]:
        """Reorder ranked `candidates`, where the decision rule prefers one to the likeliest."""
        return []

    def default_candidates(self, count: int) -> Sequence[int]:
        """For a text with no evidence: the commonest classes."""
        return range(count)

    @abstractmethod
    def link(self, logits: Floats) -> Floats:
        """Probabilities, for rows by all the classes."""

    @abstractmethod
    def fit_weights(self, features: Floats, right: Mask, priors: Iterable[Prior]) -> Floats:
        """Stacking weights for rows by candidates by features, under this mode's log loss."""

    @abstractmethod
    def baseline(self, logits: Floats) -> Floats | int:
        """What `rank` takes off each row of logits, since it changes no probability."""

    def margins(self, candidates: Candidates) -> Floats:
        """From 0, where a row could go either way, to 1."""
        margins, step = self.measuring_margins(candidates, 0.0)
        step()
        return margins

    def measuring_margins(self, candidates: Candidates, least: float) -> tuple[Floats, Step]:
        """The step returns how many margins are below `least`."""
        margins = np.empty(len(candidates.classes), np.float32)
        return margins, partial(
            _margins, candidates.probabilities, self.one_vs_rest, np.float32(least), margins
        )

    def allows(self, targets: Sparse) -> bool:
        return self.one_vs_rest or bool((targets.lengths == 1).all())

    def tuned(self, candidates: Candidates, truth: Sparse, class_sizes: Offsets) -> "LabelMode":
        """With its decision rule fitted to held-out rows."""
        return self

    def guess(self, candidates: Candidates) -> tuple[Mask, Floats]:
        """Which candidates are guessed, and the probability that exactly those are right."""
        rows, count = candidates.classes.shape
        guessed = np.empty((rows, count if self.one_vs_rest else 1), np.bool_)
        probabilities, step = self.guessing(candidates, guessed)
        step()
        return guessed, probabilities

    @abstractmethod
    def guessing(self, candidates: Candidates, guessed: Mask) -> tuple[Floats, Step]: ...

    def label_confidence(self, scores: Scores) -> Floats:
        """Shaped like `scores.guessed`: what the promise sets its thresholds on."""
        confidence, steps = self.measuring_label_confidence(scores)
        run(steps)
        return confidence

    @abstractmethod
    def measuring_label_confidence(self, scores: Scores) -> tuple[Floats, list[Step]]: ...

    @abstractmethod
    def as_label(self, labels: Sequence[Label]) -> Label:
        """One row's labels, in the form that the user gave."""

    @abstractmethod
    def as_labels(self, names: Sequence[Label], classes: Ints, given: Mask) -> list[Label]:
        """`as_label` of each row's `given` classes."""

    @abstractmethod
    def as_predictions(
        self, guesses: list[Label], names: Sequence[Label], classes: Ints, given: Mask
    ) -> list[Label]:
        """Like `as_labels`, for those of the `guesses` that are `given`."""

    @abstractmethod
    def save(self, archive: Archive) -> None: ...

    @staticmethod
    def load(archive: Archive, class_count: int) -> "LabelMode":
        if not archive.setting("several", bool):
            return OneLabel()
        has_no_tag = archive.setting("no_tag", bool)
        thresholds = archive.array("thresholds", np.float32, class_count + has_no_tag)
        return SeveralLabels(has_no_tag, thresholds, archive.setting("over_no_tag", float))


class OneLabel(LabelMode):
    """A softmax over the candidates, of which the likeliest is the guess."""

    one_vs_rest, svm_cost, svm_balance, stacking_rows = False, 0.5, 0.3, 3_000

    def link(self, logits: Floats) -> Floats:
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def fit_weights(self, features: Floats, right: Mask, priors: Iterable[Prior]) -> Floats:
        return fit_softmax(features, right, priors)

    def baseline(self, logits: Floats) -> Floats:
        return np.asarray(logits.mean(axis=1, keepdims=True))

    def guessing(self, candidates: Candidates, guessed: Mask) -> tuple[Floats, Step]:
        probabilities = np.empty(len(guessed), np.float32)
        return probabilities, partial(
            _guess, candidates, _NO_THRESHOLDS, -1, guessed, probabilities
        )

    def measuring_label_confidence(self, scores: Scores) -> tuple[Floats, list[Step]]:
        return scores.confidence.reshape(-1, 1), []

    def as_label(self, labels: Sequence[Label]) -> Label:
        return labels[0]

    def as_labels(self, names: Sequence[Label], classes: Ints, given: Mask) -> list[Label]:
        return [names[number] for number in classes[:, 0].tolist()]

    def as_predictions(
        self, guesses: list[Label], names: Sequence[Label], classes: Ints, given: Mask
    ) -> list[Label]:
        return guesses.copy()

    def save(self, archive: Archive) -> None:
        archive.put(several=False)


@dataclass(frozen=True)
class SeveralLabels(LabelMode):
    """A sigmoid for each candidate, which is guessed if it reaches its class's threshold.

    The first is always guessed. "No tag" is guessed only if it is put first, and then alone.
    """

    has_no_tag: bool = False
    thresholds: Floats | None = None  # Until it is tuned.
    # The first tag must be likelier than not, and this many times as likely as no tag.
    over_no_tag: float = 3.0

    one_vs_rest, svm_cost, svm_balance, stacking_rows = True, 1.0, 0.6, 20_000

    def link(self, logits: Floats) -> Floats:
        return np.asarray(1 / (1 + np.exp(-logits.clip(-50, 50))), np.float32)

    def fit_weights(self, features: Floats, right: Mask, priors: Iterable[Prior]) -> Floats:
        return fit_logistic(features, right, priors)

    def baseline(self, logits: Floats) -> int:
        return 0

    def tuned(self, candidates: Candidates, truth: Sparse, class_sizes: Offsets) -> LabelMode:
        def guessed_at(thresholds: Floats) -> Mask:
            return replace(self, thresholds=thresholds).guess(candidates)[0]

        return replace(self, thresholds=fit_thresholds(candidates, truth, class_sizes, guessed_at))

    def guessing(self, candidates: Candidates, guessed: Mask) -> tuple[Floats, Step]:
        assert self.thresholds is not None
        no_tag = len(self.thresholds) - 1 if self.has_no_tag else -1
        probabilities = np.empty(len(guessed), np.float32)
        return probabilities, partial(
            _guess, candidates, self.thresholds, no_tag, guessed, probabilities
        )

    def measuring_label_confidence(self, scores: Scores) -> tuple[Floats, list[Step]]:
        confidence = np.empty(scores.guessed.shape, np.float32)
        factors = scores.candidates.probabilities, scores.on_topic[:, None]
        return confidence, [partial(np.multiply, *factors, confidence)]

    def putting_guess_first(self, candidates: Candidates, class_count: int) -> list[Step]:
        step = partial(_put_no_tag_first, candidates, class_count - 1, self.over_no_tag)
        return [step] if self.has_no_tag else []

    def default_candidates(self, count: int) -> Sequence[int]:
        assert self.thresholds is not None
        return [len(self.thresholds) - 1, *range(count - 1)] if self.has_no_tag else range(count)

    def as_label(self, labels: Sequence[Label]) -> Label:
        return list(labels)

    def as_labels(self, names: Sequence[Label], classes: Ints, given: Mask) -> list[Label]:
        lists: list[list[Label]] = [[] for _ in classes]
        given = given & (classes < len(names))
        for row, number in zip(np.nonzero(given)[0].tolist(), classes[given].tolist(), strict=True):
            lists[row].append(names[number])
        return lists

    def as_predictions(
        self, guesses: list[Label], names: Sequence[Label], classes: Ints, given: Mask
    ) -> list[Label]:
        return self.as_labels(names, classes, given)

    def save(self, archive: Archive) -> None:
        archive.put(several=True, no_tag=self.has_no_tag, thresholds=self.thresholds)
        archive.put(over_no_tag=self.over_no_tag)


@kernel
def _margins(
    probabilities: Matrix[Floats], one_vs_rest: bool, least: np.float32, out: Floats
) -> int:
    below = 0
    for row in range(len(out)):
        out[row] = 1 if one_vs_rest else probabilities[row, 0] - probabilities[row, 1]
        for place in range(probabilities.shape[1] if one_vs_rest else 0):
            out[row] = min(out[row], abs(np.float32(2) * probabilities[row, place] - np.float32(1)))
        below += out[row] < least
    return below


@kernel
def _guess(
    candidates: Candidates, thresholds: Floats, no_tag: int, guessed: Matrix[Mask], out: Floats
) -> None:
    classes, _, probabilities = candidates
    for row in range(len(out)):
        guessed[row, 0], out[row] = True, probabilities[row, 0]
        for place in range(1, guessed.shape[1]):
            label, probability = classes[row, place], probabilities[row, place]
            may_join = label != no_tag and classes[row, 0] != no_tag
            guessed[row, place] = may_join and probability >= thresholds[label]
            out[row] *= probability if guessed[row, place] else np.float32(1) - probability


@kernel
def _put_no_tag_first(candidates: Candidates, no_tag: int, over_no_tag: float) -> None:
    classes, logits, probabilities = candidates
    for row in range(len(classes)):
        first = probabilities[row, 0]
        for place in range(classes.shape[1] - 1, 0, -1):
            if (
                classes[row, place] == no_tag
                and max(probabilities[row, place] * over_no_tag, 0.5) > first
            ):
                before = place - 1
                classes[row, place], classes[row, before] = classes[row, before], no_tag
                for field in logits, probabilities:
                    field[row, place], field[row, before] = field[row, before], field[row, place]
