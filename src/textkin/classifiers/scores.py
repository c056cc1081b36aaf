"""What a model makes of some texts, in class numbers. `Predictions` is the same in labels."""

from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Floats, Hashes, Ints, Mask
from textkin.kernels.jit import kernel
from textkin.kernels.sparse import Sparse, entries
from textkin.text.coverage import VocabularyCoverage

CANDIDATES = 8


class Candidates(NamedTuple):
    """Each row's few likeliest classes, the likeliest first. Later steps work on these alone."""

    classes: Ints
    logits: Floats
    probabilities: Floats

    @classmethod
    def best_of(cls, logits: Floats, count: int, sigmoid: bool) -> "Candidates":
        """From rows by classes; ties go to the earlier class.

        Without `sigmoid`, probabilities are a softmax, and logits are centred on their row's mean.
        """
        shape = (len(logits), min(count, logits.shape[1]))
        best = cls(np.empty(shape, np.int32), np.empty(shape, "f4"), np.empty(shape, "f4"))
        _rank_classes(np.ascontiguousarray(logits), sigmoid, best)
        return best


class Scores(NamedTuple):
    """Every field has one item for each text."""

    # From the classifier:
    candidates: Candidates
    all_logits: Floats  # By class, before any cascade. It has no columns once it is not needed.
    strength: Floats  # How strongly the text speaks for its likeliest class, rivals aside.
    decided: Mask  # False where a neighbour rule abstains.
    nearest: Floats  # The nearest example's similarity, or -1 where none was looked for.
    known: VocabularyCoverage
    fingerprints: Hashes  # 0 for an empty text.
    # From calibration:
    topicality: Floats
    guessed: Mask  # For the first candidates. With one label a row, for the first alone.
    confidence: Floats  # That the whole guess is right.
    on_topic: Floats  # The factor by which signs of an off-topic text lowered the confidence.
    ceiling: Floats  # Of the confidence, however it is rescaled.
    by_own_words: Mask  # Whether all this is about a reply's own words, and not its quotes too.

    @classmethod
    def of(
        cls, best: Candidates, all_logits: Floats, known: VocabularyCoverage, fingerprints: Hashes
    ) -> "Scores":
        """Of rows that are all decided, with no neighbour looked for and no confidence yet."""
        count = len(fingerprints)
        return cls(
            best,
            all_logits,
            strength=best.logits[:, 0].copy(),
            decided=np.ones(count, np.bool_),
            nearest=np.full(count, -1, np.float32),
            known=known,
            fingerprints=fingerprints,
            topicality=np.zeros(count, np.float32),
            guessed=np.empty((count, 0), np.bool_),
            confidence=np.zeros(count, np.float32),
            on_topic=np.zeros(count, np.float32),
            ceiling=np.ones(count, np.float32),
            by_own_words=np.zeros(count, np.bool_),
        )

    @property
    def classes(self) -> Ints:
        """Those that `guessed` is about."""
        return self.candidates.classes[:, : self.guessed.shape[1]]

    @property
    def answerable(self) -> Mask:
        return self.known.evidence & self.decided

    def is_right(self, truth: Sparse) -> Mask:
        """Whether each row's guess is exactly its true labels."""
        hits = (is_label(truth, self.classes) & self.guessed).sum(axis=1)
        right: Mask = (hits == self.guessed.sum(axis=1)) & (hits == truth.lengths)
        return right


def pick(by_class: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """From rows by classes, each row's values at its own `classes`."""
    return np.asarray(by_class[np.arange(len(classes))[:, None], classes])


def is_label(targets: Sparse, classes: Ints) -> Mask:
    """Whether each of a row's `classes` is among its labels."""
    right = np.zeros(classes.shape, np.bool_)
    _mark_labels(targets, np.ascontiguousarray(classes), right)
    return right


@kernel
def _mark_labels(targets: Sparse, classes: Ints, right: Mask) -> None:
    for row in range(len(classes)):
        for entry in entries(targets, row):
            for place in range(classes.shape[1]):
                right[row, place] |= classes[row, place] == targets.columns[entry]


@kernel
def _rank_classes(scores: Floats, sigmoid: bool, out: Candidates) -> None:
    classes, logits, probabilities = out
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
            probabilities[row, place] = np.exp(
                -logits[row, place] if sigmoid else logits[row, place] - best
            )
            odds += probabilities[row, place]
        for place in range(size):
            if sigmoid:
                probabilities[row, place] = 1 / (1 + probabilities[row, place])
            else:
                probabilities[row, place] /= odds
                logits[row, place] -= mean
