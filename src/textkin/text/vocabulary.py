"""The terms that a model knows, and how a text's tokens map to them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from textkin.archive import Archive
from textkin.kernels.allocator import reuse_freed_memory
from textkin.kernels.arrays import Hashes, Ints, Mask, Offsets
from textkin.kernels.jit import kernel
from textkin.kernels.sparse import Sparse
from textkin.kernels.threads import thread_count
from textkin.text.counts import Counts
from textkin.text.grams import known_grams
from textkin.text.keys import NO_KEY, KeyTable
from textkin.text.letters import TOKENIZER
from textkin.text.options import TextOptions
from textkin.text.tokens import Tokens, is_punctuation, tokenize

# In characters. Each step must bring its tables into the cache again for every chunk.
_SMALLEST_CHUNK, _LARGEST_CHUNK = 100_000, 1_000_000
_ROW_CHARACTERS = 50  # What a row costs beyond its text.


class UnknownWords(NamedTuple):
    """The words of some texts that the vocabulary lacks. Their columns follow the terms'."""

    grams: Sparse
    punctuation: Mask


class CountedTexts(NamedTuple):
    """Some texts in a vocabulary's terms."""

    tokens: Tokens
    terms: Ints  # For each n-gram length, the column (or -1) that starts at each token.
    counts: Counts
    unknown: UnknownWords
    fingerprints: Hashes


class Vocabulary(NamedTuple):
    """Terms are numbered words first, then phrases of two words, and so on.

    A word's key is its hash. A phrase's key is the number of the phrase that is one word
    shorter, above the number of its last word.
    """

    options: TextOptions
    levels: tuple[KeyTable, ...]
    grams: KeyTable

    @property
    def word_count(self) -> int:
        return len(self.levels[0].keys)

    @property
    def term_count(self) -> int:
        return sum([len(level.keys) for level in self.levels])

    @property
    def gram_count(self) -> int:
        return len(self.grams.keys)

    def count_terms(self, texts: Sequence[str]) -> CountedTexts:
        every_token = tokenize(texts, self.options.tokenizer)
        tokens = self.options.narrow(texts, every_token)
        levels = [self.levels[0].find(tokens.hashes)]
        for table in self.levels[1:]:
            levels.append(table.find(phrase_keys(tokens.starts, levels)))
        terms = self.number(levels)
        unknown = (levels[0] < 0).nonzero()[0]
        unknown_words = NO_UNKNOWN_WORDS
        if len(unknown) and self.options.shortest == 1:
            unknown_words = self._number_unknown(tokens, unknown, terms[0])
        counts = Counts.of(tokens.starts, terms, self.term_count + len(unknown_words.punctuation))
        return CountedTexts(tokens, terms, counts, unknown_words, every_token.fingerprints())

    def number(self, levels: Sequence[Ints]) -> Ints:
        """Turn places within each level into term numbers, leaving out lengths not asked for."""
        terms = np.empty((len(levels), len(levels[0])), np.int32)
        first = 0
        for level, (places, table) in enumerate(zip(levels, self.levels, strict=True)):
            _shift(places, first, terms[level])
            first += len(table.keys)
        return terms[self.options.shortest - 1 :]

    def save(self, archive: Archive) -> None:
        archive.put(tokenizer=self.options.tokenizer, grams=self.grams.keys)
        for level, table in enumerate(self.levels):
            archive.put(**{f"ngrams.{level}": table.keys})

    @classmethod
    def load(cls, archive: Archive, options: TextOptions) -> "Vocabulary":
        options = options._replace(tokenizer=archive.setting("tokenizer", int))
        archive.require("tokenizer", 1 <= options.tokenizer <= TOKENIZER)
        names = [*(f"ngrams.{level}" for level in range(options.longest)), "grams"]
        *levels, grams = (KeyTable.of(archive.array(name, np.uint64)) for name in names)
        return cls(options, tuple(levels), grams)

    def _number_unknown(self, tokens: Tokens, unknown: Offsets, words: Ints) -> UnknownWords:
        """Give each distinct unknown word a column in `words`."""
        if self.options.within_sentences:
            unknown = unknown[tokens.hashes[unknown] != NO_KEY]
        hashes = tokens.hashes[unknown]
        first_seen = KeyTable.of(hashes).find(hashes)
        words[unknown] = first_seen + self.term_count
        # A repeat is never a column, so its span is emptied to spare hashing it.
        begins = tokens.begins[unknown]
        ends = np.where(first_seen == np.arange(len(hashes)), tokens.ends[unknown], begins)
        grams = known_grams(tokens.text, begins, ends, self.grams, self.options.tokenizer)
        return UnknownWords(grams, is_punctuation(hashes))


NO_UNKNOWN_WORDS = UnknownWords(Sparse.one_hot(np.zeros(0, np.uint32), 0), np.zeros(0, np.bool_))


def fingerprints_of(texts: Sequence[str], tokenizer: int = TOKENIZER) -> list[int]:
    chunks = (tokenize(chunk, tokenizer) for chunk in chunks_of(texts))
    return [key for tokens in chunks for key in tokens.fingerprints().tolist()]


def chunks_of(
    texts: Sequence[str], n_jobs: int | None = 1, row_cost: int = 0
) -> list[Sequence[str]]:
    """Runs of texts, at least one, that share the work evenly. No result depends on the cuts."""
    if len(texts) < 2:
        return [texts]
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    ends = np.cumsum(lengths + _ROW_CHARACTERS + row_cost)
    most = 1 + int(ends[-1]) // _SMALLEST_CHUNK
    threads = thread_count(n_jobs, most)
    rounds = -(-ends[-1] // (_LARGEST_CHUNK * threads))
    count = min(rounds * threads, most)
    cuts = np.searchsorted(ends, ends[-1] * np.arange(1, count) // count)
    if count > 1:
        reuse_freed_memory()
    bounds = sorted({0, *cuts.tolist(), len(texts)})
    return [texts[first:last] for first, last in pairwise(bounds)]


def phrase_keys(starts: Offsets, levels: Sequence[Ints]) -> Hashes:
    """The key of the next longer phrase at each token, where both its halves are known."""
    keys = np.empty(len(levels[0]), np.uint64)
    _join(starts, levels[0], levels[-1], len(levels), keys)
    return keys


@kernel
def _join(starts: Offsets, words: Ints, shorter: Ints, length: int, keys: Hashes) -> None:
    for row in range(len(starts) - 1):
        for token in range(starts[row], starts[row + 1]):
            keys[token] = NO_KEY
            # Apriori: a phrase is no commoner than the two shorter ones inside it.
            if token + length < starts[row + 1] and min(shorter[token], shorter[token + 1]) >= 0:
                keys[token] = np.int64(shorter[token]) << 32 | words[token + length]


@kernel
def _shift(places: Ints, first: int, terms: Ints) -> None:
    for token in range(len(places)):
        terms[token] = places[token] + first if places[token] >= 0 else -1
