"""What a model makes of some texts, in class numbers. `Predictions` is the same in labels."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from textkin.classifiers.ranking import Room, rank_classes
from textkin.kernels.arrays import Floats, Hashes, Ints, Mask, Matrix, Offsets
from textkin.kernels.jit import kernel
from textkin.kernels.sparse import Sparse, entries
from textkin.kernels.steps import Step
from textkin.text.coverage import VocabularyCoverage

CANDIDATES = 8


class Candidates(NamedTuple):
    """Each row's few likeliest classes, the likeliest first. Later steps work on these alone."""

    classes: Matrix[Ints]
    logits: Matrix[Floats]
    probabilities: Matrix[Floats]

    @classmethod
    def best_of(cls, logits: Floats, count: int, sigmoid: bool) -> "Candidates":
        """From rows by classes; ties go to the earlier class.

        Without `sigmoid`, probabilities are a softmax, and logits are centred on their row's mean.
        """
        shape = (len(logits), min(count, logits.shape[1]))
        best = cls(np.empty(shape, np.int32), np.empty(shape, "f4"), np.empty(shape, "f4"))
        best.ranking(np.ascontiguousarray(logits), sigmoid, np.empty(len(logits), np.float32))()
        return best

    def ranking(self, logits: Floats, sigmoid: bool, strength: Floats) -> Step:
        """A step that fills these as `best_of` would, and `strength` with the highest logit."""
        room, width = Room.for_best(self.classes.shape[1]), logits.shape[1]
        return partial(rank_classes, logits.reshape(-1), width, sigmoid, room, *self, strength)


class Scores(NamedTuple):
    """Every field has one item for each text."""

    # From the classifier:
    candidates: Candidates
    all_logits: Matrix[Floats]  # By class, before any cascade. Empty once it is not needed.
    strength: Floats  # How strongly the text speaks for its likeliest class, rivals aside.
    decided: Mask  # False where a neighbour rule abstains.
    nearest: Floats  # The nearest example's similarity, or -1 where none was looked for.
    known: VocabularyCoverage
    fingerprints: Hashes  # 0 for an empty text.
    # From calibration:
    topicality: Floats
    guessed: Matrix[Mask]  # For the first candidates. With one label a row, for the first alone.
    confidence: Floats  # That the whole guess is right.
    on_topic: Floats  # The factor by which signs of an off-topic text lowered the confidence.
    ceiling: Floats  # Of the confidence, however it is rescaled.
    by_own_words: Mask  # Whether all this is about a reply's own words, and not its quotes too.

    @classmethod
    def of(
        cls,
        best: Candidates,
        all_logits: Floats,
        known: VocabularyCoverage,
        fingerprints: Hashes,
    ) -> "Scores":
        """Of rows with one label, all decided, with no neighbour sought and no confidence yet."""
        rows, count = best.classes.shape
        _, scores = Layout(rows, count, count, several=False).blank()
        scores.strength[:] = best.logits[:, 0]
        return scores._replace(
            candidates=best, all_logits=all_logits, known=known, fingerprints=fingerprints
        )

    def without_logits(self) -> "Scores":
        return self._replace(all_logits=np.empty((len(self.fingerprints), 0), np.float32))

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


class Layout(NamedTuple):
    """Scores in one block of memory, so that they can be reset or copied in one go."""

    rows: int
    candidates: int  # Or fewer, if there are fewer classes.
    classes: int
    several: bool  # Whether several of a row's candidates may be guessed.

    def blank(self) -> tuple[bytearray, Scores]:
        memory = bytearray(self.rows * (64 + 13 * self.candidates))
        scores = self.over(memory)
        scores.decided[:], scores.nearest[:], scores.ceiling[:] = True, -1, 1
        return memory, scores._replace(all_logits=np.empty((self.rows, self.classes), np.float32))

    def over(self, memory: bytearray) -> Scores:
        count, used = min(self.candidates, self.classes), 0

        def field(dtype: str, *columns: int) -> Any:
            nonlocal used
            array = np.ndarray((self.rows, *columns), dtype, memory, used)
            used += array.nbytes
            return array

        # The widest types come first, so that each is aligned.
        fingerprints, measures = field("u8"), field("f4", 4)
        return Scores(
            fingerprints=fingerprints,
            candidates=Candidates(field("i4", count), field("f4", count), field("f4", count)),
            all_logits=field("f4", 0),
            strength=field("f4"),
            nearest=field("f4"),
            topicality=field("f4"),
            confidence=field("f4"),
            on_topic=field("f4"),
            ceiling=field("f4"),
            known=VocabularyCoverage(measures, field("?")),
            decided=field("?"),
            by_own_words=field("?"),
            guessed=field("?", count if self.several else 1),
        )


def pick(by_class: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """From rows by classes, each row's values at its own `classes`."""
    return np.asarray(by_class[np.arange(len(classes))[:, None], classes])


def is_label(targets: Sparse, classes: Ints) -> Mask:
    """Whether each of a row's `classes` is among its labels."""
    right = np.zeros(classes.shape, np.bool_)
    _mark_labels(targets, np.ascontiguousarray(classes), right)
    return right


def include_label(targets: Sparse, classes: Ints) -> Offsets:
    """Where none of a row's `classes` is its label, the last gives way. Returns those rows."""
    missing = np.flatnonzero(~is_label(targets, classes).any(axis=1) & (targets.lengths > 0))
    classes[missing, -1] = targets.columns[targets.starts[missing]]
    return missing


@kernel
def _mark_labels(targets: Sparse, classes: Matrix[Ints], right: Matrix[Mask]) -> None:
    for row in range(len(classes)):
        for entry in entries(targets, row):
            for place in range(classes.shape[1]):
                right[row, place] |= classes[row, place] == targets.columns[entry]
