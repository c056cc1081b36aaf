"""How one label a text differs from several: in the loss, the link, the decision and the answer."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, ClassVar

import numpy as np

from textkin.archive import Archive
from textkin.classifiers import metrics
from textkin.classifiers.logit import Prior, fit_logistic, fit_softmax
from textkin.classifiers.scores import Candidates, Scores, is_label, pick
from textkin.kernels.arrays import Floats, Ints, Mask, Offsets
from textkin.kernels.sparse import Sparse

Label = Any  # A string, number or truth value. With several labels a row, a list of them.

NO_TAG: Label = ()
"""Stands for the label `[]`. A model that is taught it learns it as one more class, the last."""

_RARE_LABEL = 30  # Rows at which a label is halfway between rare and common.


class LabelMode(ABC):
    one_vs_rest: ClassVar[bool]
    """Whether each class is learnt and scored by itself, or in competition with the others."""
    svm_cost: ClassVar[float]
    svm_balance: ClassVar[float]
    """A class's cost is `svm_cost` times (mean size / its size) to this power."""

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

    def put_guess_first(self, candidates: Candidates, class_count: int) -> None:
        """Changes ranked `candidates`, where the decision rule prefers one to the likeliest."""
        return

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

    @abstractmethod
    def margins(self, candidates: Candidates) -> Floats:
        """From 0, where a row could go either way, to 1."""

    def allows(self, targets: Sparse) -> bool:
        return self.one_vs_rest or bool((targets.lengths == 1).all())

    def tuned(self, candidates: Candidates, truth: Sparse, class_sizes: Offsets) -> "LabelMode":
        """With its decision rule fitted to held-out rows."""
        return self

    @abstractmethod
    def guess(self, candidates: Candidates) -> tuple[Mask, Floats]:
        """Which candidates are guessed, and the probability that exactly those are right."""

    @abstractmethod
    def label_confidence(self, scores: Scores) -> Floats:
        """Shaped like `scores.guessed`: what the promise sets its thresholds on."""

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

    one_vs_rest, svm_cost, svm_balance = False, 0.5, 0.3

    def link(self, logits: Floats) -> Floats:
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def fit_weights(self, features: Floats, right: Mask, priors: Iterable[Prior]) -> Floats:
        return fit_softmax(features, right, priors)

    def baseline(self, logits: Floats) -> Floats:
        return np.asarray(logits.mean(axis=1, keepdims=True))

    def margins(self, candidates: Candidates) -> Floats:
        return candidates.probabilities[:, 0] - candidates.probabilities[:, 1]

    def guess(self, candidates: Candidates) -> tuple[Mask, Floats]:
        return np.ones((len(candidates.classes), 1), np.bool_), candidates.probabilities[:, 0]

    def label_confidence(self, scores: Scores) -> Floats:
        return scores.confidence[:, None]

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

    one_vs_rest, svm_cost, svm_balance = True, 1.0, 0.6

    def link(self, logits: Floats) -> Floats:
        return np.asarray(1 / (1 + np.exp(-logits.clip(-50, 50))), np.float32)

    def fit_weights(self, features: Floats, right: Mask, priors: Iterable[Prior]) -> Floats:
        return fit_logistic(features, right, priors)

    def baseline(self, logits: Floats) -> int:
        return 0

    def margins(self, candidates: Candidates) -> Floats:
        return np.asarray(np.abs(2 * candidates.probabilities - 1).min(axis=1))

    def tuned(self, candidates: Candidates, truth: Sparse, class_sizes: Offsets) -> LabelMode:
        """F1 is highest at a threshold of half its own value (Lipton et al. 2014).

        So rare labels want lower ones. They are too rare to choose their own: all lie on one curve.
        """
        right, true = is_label(truth, candidates.classes), truth.column_sizes()
        common = (class_sizes / (class_sizes + _RARE_LABEL)).astype(np.float32)

        def merit(mode: SeveralLabels) -> float:
            given = mode.guess(candidates)[0]
            hits = np.bincount(candidates.classes[given & right], minlength=truth.width)
            guessed = np.bincount(candidates.classes[given], minlength=truth.width)
            macro = float(metrics.f1(hits, guessed, true)[true > 0].mean())
            return metrics.micro_f1(hits, guessed, true) + macro / 3  # Macro-F1 is the noisier.

        ends = product((0.3, 0.4, 0.2, 0.1, 0.05, 0.0), (0.45, 0.5, 0.4, 0.35))
        modes = [replace(self, thresholds=rare + (usual - rare) * common) for rare, usual in ends]
        return max(modes, key=merit) if true.any() else modes[0]

    def guess(self, candidates: Candidates) -> tuple[Mask, Floats]:
        assert self.thresholds is not None
        classes, _, probabilities = candidates
        guessed = probabilities >= self.thresholds[classes]
        if self.has_no_tag:
            is_no_tag = classes == len(self.thresholds) - 1
            guessed &= ~(is_no_tag | is_no_tag[:, :1])
        guessed[:, 0] = True
        return guessed, np.where(guessed, probabilities, 1 - probabilities).prod(axis=1)

    def put_guess_first(self, candidates: Candidates, class_count: int) -> None:
        if not self.has_no_tag:
            return
        classes, _, probabilities = candidates
        is_likely = np.maximum(probabilities * self.over_no_tag, 0.5) > probabilities[:, :1]
        promoted = (classes == class_count - 1) & is_likely
        order = np.argsort(~promoted, axis=1, kind="stable")
        for field in candidates:
            field[:] = pick(field, order)

    def default_candidates(self, count: int) -> Sequence[int]:
        assert self.thresholds is not None
        return [len(self.thresholds) - 1, *range(count - 1)] if self.has_no_tag else range(count)

    def label_confidence(self, scores: Scores) -> Floats:
        return scores.candidates.probabilities * scores.on_topic[:, None]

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
