"""Finds the vocabulary of some training texts, and counts them in it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Bytes, Columns, Hashes, Ints, Mask, Offsets, offsets_of
from textkin.kernels.jit import kernel
from textkin.kernels.sparse import Sparse
from textkin.kernels.threads import run_both, run_tasks
from textkin.text.counts import Counts
from textkin.text.grams import grams_of, known_grams
from textkin.text.keys import KeyTable, frequent_keys
from textkin.text.letters import unfold
from textkin.text.options import TextOptions
from textkin.text.quotes import marking_quotes
from textkin.text.tokens import Tokens, tokenize
from textkin.text.vocabulary import Vocabulary, chunks_of, phrase_keys

# All grams of the commonest words are kept, to meet their misspellings. Others must be shared.
_COMMONEST_WORDS = 20_000


class Spellings(NamedTuple):
    """Each word as it first stood. Models keep hashes alone, so this is never saved."""

    text: Bytes
    begins: Columns
    ends: Columns


@dataclass(frozen=True)
class Corpus:
    vocabulary: Vocabulary
    counts: Counts
    word_grams: Sparse  # Words by character grams.
    spellings: Spellings
    fingerprints: Hashes
    may_quote: Mask

    @classmethod
    def read(
        cls,
        texts: Sequence[str],
        options: TextOptions,
        min_words: int = 1,
        min_phrases: int = 1,
        grams: bool = False,
        n_jobs: int | None = None,
    ) -> "Corpus":
        """Words and phrases must occur `min_words` and `min_phrases` times to be terms.

        >>> corpus = Corpus.read(["red red wine", "red wine"], TextOptions(1, 2), min_phrases=2)
        >>> term_names(corpus.vocabulary, corpus.spellings, range(3))
        ['red', 'wine', 'red wine']
        >>> corpus.counts.terms.to_dense().tolist()
        [[2.0, 1.0, 1.0], [1.0, 1.0, 1.0]]
        """
        options.validate()
        chunks = run_tasks(
            lambda part: _Chunk(part, options), chunks_of(texts, n_jobs), n_jobs, "Reading"
        )
        words = _find_level(chunks, min_words, n_jobs)
        spellings = _collect_spellings(chunks, len(words.keys))
        phrases, found = run_both(
            lambda: [_find_level(chunks, min_phrases, n_jobs) for _ in range(options.longest - 1)],
            lambda: _find_grams(spellings, grams),
            n_jobs if grams else 1,
        )
        gram_table, word_grams = found
        vocabulary = Vocabulary(options, (words, *phrases), gram_table)
        fingerprints = np.concatenate([chunk.fingerprints for chunk in chunks])
        may_quote = np.concatenate([chunk.may_quote for chunk in chunks])
        counts = Counts.stack(
            run_tasks(lambda chunk: chunk.count(vocabulary), chunks, n_jobs), n_jobs
        )
        return cls(vocabulary, counts, word_grams, spellings, fingerprints, may_quote)

    @cached_property
    def word_counts(self) -> Sparse:
        """Rows by words, without the phrases."""
        counts, words = self.counts.terms, self.vocabulary.word_count
        return counts.keep(counts.columns < words)._replace(width=words)

    @cached_property
    def word_lengths(self) -> Offsets:
        """In letters. A Chinese character is about as rare as a word of three."""
        text, begins, ends = self.spellings
        is_han = (text >= 0xE4) & (text <= 0xE9)  # The first byte, in UTF-8.
        letters = offsets_of((text & 0xC0 != 0x80) + 2 * is_han.astype(np.uint8))
        return letters[ends] - letters[begins]

    def numbers(self) -> Mask:
        """Which terms are, or hold, a word that starts or ends with a digit."""
        text, begins, ends = self.spellings
        levels = [(text[begins] - ord("0") < 10) | (text[ends - 1] - ord("0") < 10)]
        for table in self.vocabulary.levels[1:]:
            shorter, word = np.divmod(table.keys, 2**32)
            levels.append(levels[-1][shorter] | levels[0][word])
        return np.concatenate(levels)


def term_names(vocabulary: Vocabulary, spellings: Spellings, terms: Iterable[int]) -> list[str]:
    text, begins, ends = spellings.text.tobytes(), spellings.begins, spellings.ends
    firsts = offsets_of(np.array([len(level.keys) for level in vocabulary.levels])).tolist()
    words: dict[int, str] = {}

    def name(level: int, place: int) -> str:
        if level:
            shorter, word = divmod(int(vocabulary.levels[level].keys[place]), 2**32)
            return f"{name(level - 1, shorter)} {name(0, word)}"
        if place not in words:
            words[place] = unfold(text[begins[place] : ends[place]])
        return words[place]

    numbers = np.fromiter(terms, np.int64)
    levels = (np.searchsorted(firsts, numbers, "right") - 1).tolist()
    pairs = zip(levels, numbers.tolist(), strict=True)
    return [name(level, term - firsts[level]) for level, term in pairs]


class _Chunk:
    """Some texts, while the vocabulary is found one n-gram length at a time."""

    def __init__(self, texts: Sequence[str], options: TextOptions) -> None:
        every_token = tokenize(texts)
        self.fingerprints = every_token.fingerprints()
        self.may_quote, mark = marking_quotes(every_token, options.tokenizer)
        mark()
        tokens = options.narrow(texts, every_token)
        # Copies of the right size: the tokeniser's arrays have room for a token at every byte.
        self.tokens = Tokens(
            tokens.text,
            tokens.starts,
            tokens.hashes.copy(),
            tokens.begins.copy(),
            tokens.ends.copy(),
        )
        self.starts = tokens.starts
        self.levels: list[Ints] = []

    def next_keys(self) -> Hashes:
        return phrase_keys(self.starts, self.levels) if self.levels else self.tokens.hashes

    def count(self, vocabulary: Vocabulary) -> Counts:
        terms = vocabulary.number(self.levels)
        del self.levels
        return Counts.of(self.starts, terms, vocabulary.term_count)


def _find_level(chunks: list[_Chunk], min_count: int, n_jobs: int | None) -> KeyTable:
    sizes = offsets_of(np.array([chunk.starts[-1] for chunk in chunks]))
    keys = np.empty(sizes[-1], np.uint64)
    pairs = zip(np.split(keys, sizes[1:-1]), chunks, strict=True)
    run_tasks(lambda pair: np.copyto(pair[0], pair[1].next_keys()), pairs, n_jobs)
    table = KeyTable.of(frequent_keys(keys, min_count, n_jobs))
    run_tasks(lambda chunk: chunk.levels.append(table.find(chunk.next_keys())), chunks, n_jobs)
    return table


def _collect_spellings(chunks: list[_Chunk], words: int) -> Spellings:
    """The last use of the tokens, which are dropped."""
    room = sum(len(chunk.tokens.text) for chunk in chunks)
    found = Spellings(np.empty(room, np.uint8), np.zeros(words, "u4"), np.zeros(words, "u4"))
    filled = 0
    for chunk in chunks:
        filled = _copy_new_words(chunk.tokens, chunk.levels[0], found, filled)
        del chunk.tokens
    return found._replace(text=found.text[:filled].copy())


def _find_grams(spellings: Spellings, wanted: bool) -> tuple[KeyTable, Sparse]:
    """The grams that count, and each word's."""
    keys = np.zeros(0, np.uint64)
    if wanted:
        grams = grams_of(*spellings)
        commonest = grams.hashes[: grams.starts[: _COMMONEST_WORDS + 1][-1]]
        keys = frequent_keys(np.r_[grams.hashes, commonest], 2, n_jobs=1)
    table = KeyTable.of(keys)
    return table, known_grams(*spellings, table)


@kernel
def _copy_new_words(tokens: Tokens, words: Ints, out: Spellings, filled: int) -> int:
    for token in range(len(words)):
        word = words[token]
        if word >= 0 and out.ends[word] == 0:
            out.begins[word] = filled
            for place in range(tokens.begins[token], tokens.ends[token]):
                out.text[filled] = tokens.text[place]
                filled += 1
            out.ends[word] = filled
    return filled
