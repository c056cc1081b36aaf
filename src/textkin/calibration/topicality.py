"""How much likelier a text's words are in its guessed class than in language at large.

One strong word can make a short off-topic text look sure. Its other words give it away: they are
no likelier in the class than anywhere else. The background model needs no data, since a word's
frequency falls with its length.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textkin.archive import Archive
from textkin.classifiers.scores import Scores
from textkin.classifiers.task import Batch, Task
from textkin.kernels.arrays import Columns, Floats, Ints, Mask, Matrix, Offsets, offsets_of
from textkin.kernels.jit import kernel
from textkin.kernels.products import product
from textkin.kernels.sparse import Sparse, entries, span
from textkin.kernels.steps import Step
from textkin.kernels.transpose import transposed
from textkin.linear.weights import Shorts
from textkin.text.tokens import is_punctuation
from textkin.text.vocabulary import Vocabulary

Steps = NDArray[np.int8]  # Log ratios, in units of `Topicality.step`.

# A word's likelihood in a class mixes its share there, its share in all rows, and the background.
_IN_CLASS, _IN_ALL, _BACKGROUND = 0.4, 0.4, 0.8
_DISCOUNT = 0.9  # Off each count: a word that was seen once says little about a topic.
_SHORT_WORD, _SHORT_WEIGHT = 4, 0.25  # Words of so few letters are mostly function words.
_LONGEST_WORD = 12  # In letters. Longer words are no rarer than this says.
_BACKGROUND_SHARES = 10 ** (-1 - 0.55 * np.arange(_LONGEST_WORD + 1))  # By a word's length.
_STEP, _NO_WORD = 1 / 8, -128
_COMMON_RATIOS = 400_000


class Topicality(NamedTuple):
    """Log likelihood ratios, for each word and the classes that it was seen in."""

    starts: Columns
    classes: Shorts  # In rising order within a word.
    in_class: Steps
    elsewhere: Steps  # By word, for any other class. _NO_WORD marks punctuation.
    term_count: int
    unknown: float = float(np.log(_BACKGROUND))
    step: float = _STEP
    words_read: int = 24  # The first distinct ones. Longer texts have evidence enough.
    common: Matrix[Steps] = np.zeros((0, 0), np.int8)  # The same, as classes by the first words.

    @classmethod
    def fit(cls, task: Task, rows: Offsets) -> "Topicality":
        corpus = task.corpus
        by_class = transposed(task.targets.take(rows))
        by_class = by_class._replace(columns=rows[by_class.columns].astype(np.uint32))
        counts = product(by_class, corpus.word_counts)
        marks = is_punctuation(corpus.vocabulary.levels[0].keys)
        counts = counts.keep(~marks[counts.columns])
        totals, by_word = counts.row_sums(), transposed(counts)

        lengths, owners = np.minimum(corpus.word_lengths, _LONGEST_WORD), by_word.entry_rows()
        background, weights = (
            _BACKGROUND_SHARES[lengths],
            np.where(lengths > _SHORT_WORD, 1, _SHORT_WEIGHT),
        )
        in_all = np.maximum(counts.column_sums() - _DISCOUNT, 0) / max(totals.sum(), 1)
        in_class = (by_word.values - _DISCOUNT) / totals[by_word.columns]
        elsewhere = _BACKGROUND + _IN_ALL * in_all / background
        own = elsewhere[owners] + _IN_CLASS * in_class / background[owners]
        weights[in_all == 0] = 1  # As for a word that the vocabulary lacks.
        return cls(
            by_word.starts.astype(np.uint32),
            by_word.columns.astype(np.uint16),
            _as_steps(np.log(own) * weights[owners]),
            np.where(marks, np.int8(_NO_WORD), _as_steps(np.log(elsewhere) * weights)),
            corpus.vocabulary.term_count,
        )._with_common_words(task.targets.width)

    def measuring(self, batch: Batch, scores: Scores) -> Step:
        """Each text's topicality is the sum of its words' log ratios for its first candidate."""
        counts, marks = batch.counts.terms, batch.unknown.punctuation
        return partial(
            _sum_ratios, self, counts, marks, scores.candidates.classes, scores.topicality
        )

    def save(self, archive: Archive) -> None:
        archive.put(sizes=np.diff(self.starts).astype(np.uint16), classes=self.classes)
        archive.put(in_class=self.in_class, elsewhere=self.elsewhere)
        archive.put(unknown=self.unknown, step=self.step, words_read=self.words_read)

    @classmethod
    def load(cls, archive: Archive, vocabulary: Vocabulary, class_count: int) -> "Topicality":
        word_count, term_count = vocabulary.word_count, vocabulary.term_count
        starts = offsets_of(archive.array("sizes", np.uint16, word_count))
        classes = archive.array("classes", np.uint16, starts[-1])
        archive.require("classes", classes.max(initial=0) < class_count)
        return cls(
            starts.astype(np.uint32),
            classes,
            archive.array("in_class", np.int8, starts[-1]),
            archive.array("elsewhere", np.int8, word_count),
            term_count,
            archive.setting("unknown", float),
            archive.setting("step", float),
            archive.setting("words_read", int),
        )._with_common_words(class_count)

    def _with_common_words(self, class_count: int) -> "Topicality":
        """They have the longest lists of classes, which a full table spares searching."""
        count = min(len(self.elsewhere), _COMMON_RATIOS // class_count)
        common, size = np.tile(self.elsewhere[:count], (class_count, 1)), self.starts[count]
        owners = np.repeat(np.arange(count), np.diff(self.starts[: count + 1]))
        common[self.classes[:size], owners] = self.in_class[:size]
        return self._replace(common=common)


def _as_steps(logs: np.ndarray) -> Steps:
    return np.asarray(np.rint(logs / _STEP).clip(-127, 127), np.int8)


@kernel
def _sum_ratios(
    model: Topicality, counts: Sparse, marks: Mask, guesses: Matrix[Ints], out: Floats
) -> None:
    word_count = len(model.elsewhere)
    for row in range(len(out)):
        steps = words = unknown = 0
        guess = np.uint32(guesses[row, 0])
        for entry in entries(counts, row):
            term = counts.columns[entry]
            if term < model.common.shape[1]:
                ratio = model.common[guess, term]
            elif term < word_count:
                ratio = model.elsewhere[term]
                for place in span(model.starts[term], model.starts[term + np.uint32(1)]):
                    ratio = model.in_class[place] if model.classes[place] == guess else ratio
            elif term < model.term_count:
                break  # A row's phrases come after all its words.
            else:
                ratio = np.int8(_NO_WORD)
                unknown += not marks[term - model.term_count]
            steps, words = steps + ratio * (ratio != _NO_WORD), words + (ratio != _NO_WORD)
            if words + unknown == model.words_read:
                break
        out[row] = steps * model.step + unknown * model.unknown
