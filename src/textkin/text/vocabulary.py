"""The terms that a model knows, and how a text's tokens map to them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from textkin.archive import Archive
from textkin.kernels.allocator import reuse_freed_memory
from textkin.kernels.arrays import Hashes, Ints, Offsets
from textkin.kernels.jit import kernel
from textkin.kernels.packed import sizes_of
from textkin.kernels.sparse import span
from textkin.kernels.threads import thread_count
from textkin.text.keys import NO_KEY, KeyTable
from textkin.text.letters import TOKENIZER
from textkin.text.options import TextOptions
from textkin.text.tokens import tokenize

# In characters. Each step must bring its tables into the cache again for every chunk.
_SMALLEST_CHUNK, _LARGEST_CHUNK = 100_000, 2_000_000
_ROW_CHARACTERS = 50  # What a row costs beyond its text.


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

    def number(self, levels: Sequence[Ints]) -> Ints:
        """Turn places within each level into term numbers, leaving out lengths not asked for."""
        terms, first = np.stack(levels), 0
        for places, table in zip(terms, self.levels, strict=True):
            shift_terms(places, first)
            first += len(table.keys)
        return terms[self.options.shortest - 1 :]

    def save(self, archive: Archive) -> None:
        archive.put(tokenizer=self.options.tokenizer, grams=self.grams.keys)
        archive.put(words=self.levels[0].keys)
        for length, table in enumerate(self.levels[1:], 2):
            save_phrases(table.keys, archive.section(f"phrases.{length}"))

    @classmethod
    def load(cls, archive: Archive, options: TextOptions) -> "Vocabulary":
        options = options._replace(tokenizer=archive.setting("tokenizer", int))
        archive.require("tokenizer", 1 <= options.tokenizer <= TOKENIZER)
        words, grams = archive.array("words", np.uint64), archive.array("grams", np.uint64)
        sections = [archive.section(f"phrases.{n}") for n in range(2, options.longest + 1)]
        levels = (words, *map(_load_phrases, sections))
        return cls(options, tuple(map(KeyTable.of, levels)), KeyTable.of(grams))


def save_phrases(keys: Hashes, archive: Archive) -> None:
    """As the halves of their keys, which are small numbers."""
    archive.put(prefixes=(keys >> 32).astype(np.uint32), last_words=keys.astype(np.uint32))


def _load_phrases(archive: Archive) -> Hashes:
    keys = archive.array("prefixes", np.uint32).astype(np.uint64)
    keys <<= 32
    keys |= archive.array("last_words", np.uint32, len(keys))
    return keys


def fingerprints_of(texts: Sequence[str], tokenizer: int = TOKENIZER) -> list[int]:
    chunks = (tokenize(chunk, tokenizer) for chunk in chunks_of(texts))
    return [key for tokens in chunks for key in tokens.fingerprints().tolist()]


def chunks_of(
    texts: Sequence[str], n_jobs: int | None = 1, row_cost: int = 0
) -> list[Sequence[str]]:
    """Runs of texts, at least one, that share the work evenly. No result depends on the cuts."""
    if len(texts) < 2:
        return [texts]
    ends = np.cumsum(sizes_of(texts) + _ROW_CHARACTERS + row_cost)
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
    join_phrases(starts, levels[0], levels[-1], len(levels), keys)
    return keys


@kernel
def join_phrases(starts: Offsets, words: Ints, shorter: Ints, length: int, keys: Hashes) -> None:
    for row in range(len(starts) - 1):
        last = max(starts[row], starts[row + 1] - length)
        for token in span(starts[row], last):
            # Apriori: a phrase is no commoner than the two shorter ones inside it.
            key = np.int64(shorter[token]) << 32 | words[token + np.uint64(length)]
            is_known = min(shorter[token], shorter[token + np.uint64(1)]) >= 0
            keys[token] = np.uint64(key) if is_known else NO_KEY
        for token in span(last, starts[row + 1]):
            keys[token] = NO_KEY


@kernel
def shift_terms(places: Ints, first: int) -> None:
    for token in range(len(places)):
        places[token] += first * (places[token] >= 0)
