"""Vocabulary coverage: how much of a text a model has seen before."""

from functools import partial
from typing import NamedTuple

import numpy as np

from textkin.archive import Archive
from textkin.kernels.arrays import Floats, Mask, Matrix
from textkin.kernels.jit import kernel
from textkin.kernels.rounding import rounded
from textkin.kernels.simd import prefetch
from textkin.kernels.sparse import Sparse, entries, look_ahead
from textkin.kernels.steps import Step, run
from textkin.text.counting import UnknownWords
from textkin.text.tokens import is_punctuation
from textkin.text.vocabulary import Vocabulary

_PUNCTUATION, _KNOWN = -1.0, 2.0

WORDS, PHRASES, GRAMS, LENGTH = range(4)


class VocabularyCoverage(NamedTuple):
    """For each text."""

    measures: Matrix[Floats]  # Known shares of its WORDS, PHRASES and GRAMS, and its log LENGTH.
    evidence: Mask  # Whether enough is known to guess at all.


class KnownTerms(NamedTuple):
    """The part of a vocabulary that the rows behind one fitted model held."""

    words: Floats  # _KNOWN, _PUNCTUATION, or for an unknown word the known share of its grams.
    phrases: Mask
    grams: Floats  # 1 where known.
    # The share that makes evidence. A misspelt word keeps about half, a foreign one far fewer.
    enough_grams: float = 0.26

    @classmethod
    def of(
        cls, vocabulary: Vocabulary, word_grams: Sparse, terms: Mask, grams: Floats
    ) -> "KnownTerms":
        known = terms[: vocabulary.word_count]
        words = np.where(known, np.float32(_KNOWN), word_grams.weighted_squares(grams))
        words[is_punctuation(vocabulary.levels[0].keys)] = _PUNCTUATION
        return cls(rounded(words), terms[vocabulary.word_count :], grams)

    @property
    def term_count(self) -> int:
        return len(self.words) + len(self.phrases)

    def measure(self, counts: Sparse, unknown: UnknownWords) -> VocabularyCoverage:
        out = VocabularyCoverage(np.empty((counts.height, 4), "f4"), np.empty(counts.height, "?"))
        run(self.measuring(counts, unknown, out))
        return out

    def measuring(
        self, counts: Sparse, unknown: UnknownWords, out: VocabularyCoverage
    ) -> list[Step]:
        shares, weigh = unknown.weighing(self.grams, 0)
        return [weigh, partial(_measure, self, counts, shares, unknown.punctuation, out)]

    def save(self, archive: Archive) -> None:
        archive.put(
            words=self.words, phrases=self.phrases, grams=self.grams, enough_grams=self.enough_grams
        )

    @classmethod
    def load(cls, archive: Archive, vocabulary: Vocabulary) -> "KnownTerms":
        return cls(
            archive.array("words", np.float32, vocabulary.word_count),
            archive.array("phrases", np.bool_, vocabulary.term_count - vocabulary.word_count),
            archive.array("grams", np.float32, vocabulary.gram_count),
            archive.setting("enough_grams", float),
        )


@kernel
def _measure(
    known: KnownTerms, counts: Sparse, gram_shares: Floats, marks: Mask, out: VocabularyCoverage
) -> None:
    """`gram_shares` and `marks` describe the out-of-vocabulary words."""
    words, phrases = known.words, known.phrases
    for row in range(len(out.evidence)):
        distinct = known_words = 0
        tokens = known_phrases = grams = 0.0
        for entry in entries(counts, row):
            prefetch(phrases, look_ahead(counts.columns, entry, 64) - len(words))
            term = np.int64(counts.columns[entry])
            unknown = term - len(words) - len(phrases)
            if term < len(words):
                status = words[term]
            elif unknown < 0:
                known_phrases += counts.values[entry] * phrases[term - len(words)]
                continue
            else:
                status = _PUNCTUATION if marks[unknown] else gram_shares[unknown]
            tokens += counts.values[entry]
            distinct += status >= 0
            known_words += status == _KNOWN
            grams += min(max(status, 0), 1)
        out.measures[row, WORDS] = known_words / max(distinct, 1)
        out.measures[row, PHRASES] = min((known_phrases + 0.5) / max(tokens, 1), 1)
        out.measures[row, GRAMS] = grams / max(distinct, 1)
        out.measures[row, LENGTH] = np.log(1.0 + distinct)
        phrases_only = tokens == 0 and known_phrases > 0
        out.evidence[row] = known_words > 0 or grams > known.enough_grams * distinct or phrases_only
