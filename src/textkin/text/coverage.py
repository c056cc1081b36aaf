"""How much of a text a model has seen before."""

from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Floats, Mask
from textkin.kernels.jit import kernel
from textkin.kernels.sparse import Sparse, entries
from textkin.text.tokens import is_punctuation
from textkin.text.vocabulary import UnknownWords, Vocabulary

_PUNCTUATION = -1.0
_KNOWN = 2.0  # An unknown word has the share of its grams that are known.
_ENOUGH_GRAMS = 0.26  # A misspelt word keeps about half its grams, a foreign one far fewer.

WORDS, PHRASES, GRAMS, LENGTH = range(4)


class VocabularyCoverage(NamedTuple):
    """For each text."""

    measures: Floats  # The known shares of its WORDS, PHRASES and GRAMS, and its log LENGTH.
    evidence: Mask


class KnownTerms(NamedTuple):
    """What the rows that a model was fitted on taught it."""

    words: Floats
    phrases: Mask
    grams: Floats  # 1 where known.

    @classmethod
    def of(
        cls, vocabulary: Vocabulary, word_grams: Sparse, terms: Mask, grams: Floats
    ) -> "KnownTerms":
        known = terms[: vocabulary.word_count]
        words = np.where(known, np.float32(_KNOWN), weighted_squares(word_grams, grams))
        words[is_punctuation(vocabulary.levels[0].keys)] = _PUNCTUATION
        return cls(words, terms[vocabulary.word_count :], grams)

    def fits(self, vocabulary: Vocabulary) -> bool:
        words, grams = vocabulary.word_count, len(vocabulary.grams.keys)
        sizes = (len(self.words), len(self.phrases), len(self.grams))
        return sizes == (words, vocabulary.term_count - words, grams)

    def measure(self, counts: Sparse, strangers: UnknownWords) -> VocabularyCoverage:
        found = VocabularyCoverage(
            np.empty((counts.height, 4), "f4"), np.empty(counts.height, np.bool_)
        )
        shares = weighted_squares(strangers.grams, self.grams)
        _measure(counts, self.words, self.phrases, shares, strangers.punctuation, found)
        return found


def weighted_squares(rows: Sparse, weights: Floats) -> Floats:
    """For each row, the sum of its squared values, each times its column's weight."""
    sums = np.empty(rows.height, np.float32)
    if len(sums):
        _sum_squares(rows, weights, sums)
    return sums


@kernel
def _sum_squares(rows: Sparse, weights: Floats, sums: Floats) -> None:
    for row in range(len(sums)):
        total = 0.0
        for entry in entries(rows, row):
            total += rows.values[entry] ** 2 * weights[rows.columns[entry]]
        sums[row] = total


@kernel
def _measure(
    counts: Sparse,
    words: Floats,
    phrases: Mask,
    shares: Floats,
    marks: Mask,
    out: VocabularyCoverage,
) -> None:
    for row in range(len(out.evidence)):
        distinct = known = 0
        tokens = known_phrases = grams = 0.0
        for entry in entries(counts, row):
            term = np.int64(counts.columns[entry])
            stranger = term - len(words) - len(phrases)
            if term < len(words):
                standing = words[term]
            elif stranger < 0:
                known_phrases += counts.values[entry] * phrases[term - len(words)]
                continue
            else:
                standing = _PUNCTUATION if marks[stranger] else shares[stranger]
            tokens += counts.values[entry]
            distinct += standing >= 0
            known += standing == _KNOWN
            grams += min(max(standing, 0), 1)
        out.measures[row, WORDS] = known / max(distinct, 1)
        out.measures[row, PHRASES] = min((known_phrases + 0.5) / max(tokens, 1), 1)
        out.measures[row, GRAMS] = grams / max(distinct, 1)
        out.measures[row, LENGTH] = np.log(1.0 + distinct)
        phrases_only = tokens == 0 and known_phrases > 0
        out.evidence[row] = known > 0 or grams > _ENOUGH_GRAMS * distinct or phrases_only
