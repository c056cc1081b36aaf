"""Each row's few likeliest classes. Everything after the first scores works on these alone."""

from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Floats, Ints, Mask
from textkin.kernels.jit import kernel
from textkin.kernels.sparse import Sparse, entries
from textkin.text.coverage import VocabularyCoverage

LISTED = 8


class Shortlist(NamedTuple):
    """Rows by places, the likeliest class first."""

    classes: Ints
    logits: Floats
    chances: Floats

    @classmethod
    def of(cls, scores: Floats, size: int, independent: bool) -> "Shortlist":
        """The best of rows by classes; ties go to the earlier class.

        Chances are a softmax of the logits, which are then centred on their row's mean,
        or with `independent` a sigmoid of each.
        """
        shape = (len(scores), min(size, scores.shape[1]))
        listed = cls(np.empty(shape, np.int32), np.empty(shape, "f4"), np.empty(shape, "f4"))
        _list_best(np.ascontiguousarray(scores), independent, listed)
        return listed

    def rescored(self, logits: Floats, independent: bool) -> "Shortlist":
        """The same classes, in the order of new logits."""
        ranked = Shortlist.of(logits, logits.shape[1], independent)
        return ranked._replace(classes=pick(self.classes, ranked.classes))


class Verdict(NamedTuple):
    """What a classifier makes of some texts, before any confidence or promise."""

    listed: Shortlist
    decided: Mask  # False where a neighbour rule abstains.
    strength: Floats  # How strongly the text speaks for its likeliest class, rivals aside.
    nearest: Floats  # The nearest example's similarity, or -1 where none was looked for.
    familiarity: VocabularyCoverage


def pick(by_class: np.ndarray, classes: Ints) -> np.ndarray:
    """From rows by classes, each row's values at its own `classes`."""
    return by_class[np.arange(len(classes))[:, None], classes]


def holds(targets: Sparse, classes: Ints) -> Mask:
    """Whether each row's labels include each of its listed `classes`."""
    right = np.zeros(classes.shape, np.bool_)
    _mark_held(targets, np.ascontiguousarray(classes), right)
    return right


@kernel
def _mark_held(targets: Sparse, classes: Ints, right: Mask) -> None:
    for row in range(len(classes)):
        for entry in entries(targets, row):
            for place in range(classes.shape[1]):
                right[row, place] |= classes[row, place] == targets.columns[entry]


@kernel
def _list_best(scores: Floats, independent: bool, out: Shortlist) -> None:
    classes, logits, chances = out
    size = classes.shape[1]
    for row in range(len(scores)):
        total = 0.0
        for label in range(scores.shape[1]):
            score, place = scores[row, label], min(label, size - 1)
            total += score
            if label < size or score > logits[row, place]:
                while place > 0 and score > logits[row, place - 1]:
                    classes[row, place] = classes[row, place - 1]
                    logits[row, place] = logits[row, place - 1]
                    place -= 1
                classes[row, place], logits[row, place] = label, score
        mean, best, odds = total / scores.shape[1], logits[row, 0], 0.0
        for place in range(size):
            chances[row, place] = np.exp(
                -logits[row, place] if independent else logits[row, place] - best
            )
            odds += chances[row, place]
        for place in range(size):
            if independent:
                chances[row, place] = 1 / (1 + chances[row, place])
            else:
                chances[row, place] /= odds
                logits[row, place] -= mean
