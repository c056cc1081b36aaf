"""Counts new texts in a vocabulary's terms."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Bytes, Columns, Floats, Hashes, Ints, Mask, Offsets
from textkin.kernels.jit import inlined, kernel
from textkin.kernels.scratch import scratch
from textkin.kernels.sparse import Sparse, entries, span
from textkin.kernels.steps import Step
from textkin.text.counts import Counts, count_rows, tallies_for
from textkin.text.grams import CHARACTERS_READ, Grams, hash_grams, keep_found_grams
from textkin.text.keys import NO_KEY, KeyTable, find_all, slot_of, table_size, waiting_room
from textkin.text.letters import character_kinds
from textkin.text.options import LONGEST_NGRAM
from textkin.text.tokens import Tokens
from textkin.text.vocabulary import Vocabulary, join_phrases, shift_terms


class UnknownWords(NamedTuple):
    """The words of some texts that the vocabulary lacks. Their columns follow the terms'."""

    grams: Sparse
    punctuation: Mask
    size: Offsets  # One number: how many there are. The arrays may have room for more.

    def weighing(self, weights: Floats, base: float) -> tuple[Floats, Step]:
        """For each word, `base` plus its grams' weights, each times its squared value."""
        sums = scratch(len(self.punctuation), np.float32)
        return sums, partial(_weigh_grams, self, weights, np.float32(base), sums)

    def trimmed(self) -> "UnknownWords":
        size, (starts, columns, values, width) = self.size[0], self.grams
        grams = Sparse(starts[: size + 1], columns[: starts[size]], values[: starts[size]], width)
        return UnknownWords(grams, self.punctuation[:size], self.size)


NO_UNKNOWN_WORDS = UnknownWords(
    Sparse.one_hot(np.zeros(0, np.uint32), 0), np.zeros(0, np.bool_), np.zeros(1, np.int64)
)


class CountedTexts(NamedTuple):
    """Some texts in a vocabulary's terms."""

    tokens: Tokens
    terms: Ints  # For each n-gram length, the column (or -1) that starts at each token.
    counts: Counts
    unknown: UnknownWords
    fingerprints: Hashes


class _Room(NamedTuple):
    terms: Ints  # Like `CountedTexts.terms`, from single words on, and flat.
    keys: Hashes  # Of phrases, and then of unknown words.
    begins: Columns  # The spans of unknown words.
    ends: Columns
    word_slots: Ints
    waiting: Columns
    tallies: Columns
    gram_starts: Offsets
    gram_hashes: Hashes
    gram_places: Ints


def count_terms(vocabulary: Vocabulary, texts: Sequence[str]) -> CountedTexts:
    options = vocabulary.options
    every_token = options.tokenize(texts)
    tokens = options.narrow(texts, every_token)
    counts, unknown, room, step = _prepare(vocabulary, tokens)
    step()
    terms = room.terms.reshape(options.longest, len(tokens.hashes))[options.shortest - 1 :]
    counts = counts.trimmed(vocabulary.term_count + int(unknown.size[0]))
    return CountedTexts(tokens, terms, counts, unknown.trimmed(), every_token.fingerprints())


def counting(vocabulary: Vocabulary, tokens: Tokens) -> tuple[Counts, UnknownWords, Step]:
    """A step that counts whatever `tokens` then holds, and the arrays that it fills."""
    counts, unknown, _, step = _prepare(vocabulary, tokens)
    return counts, unknown, step


def _prepare(vocabulary: Vocabulary, tokens: Tokens) -> tuple[Counts, UnknownWords, _Room, Step]:
    size, options, levels = len(tokens.hashes), vocabulary.options, vocabulary.levels
    terms, grams = size * options.longest, min(len(tokens.text), CHARACTERS_READ * size)
    counts = Counts.with_room(len(tokens.starts) - 1, terms, vocabulary.term_count + size)
    gram_arrays = scratch(size + 1, np.int64), scratch(grams, np.uint32), scratch(grams, "f4")
    unknown = UnknownWords(
        Sparse(*gram_arrays, vocabulary.gram_count), scratch(size, np.bool_), np.zeros(1, np.int64)
    )
    room = _Room(
        scratch(terms, np.int32),
        scratch(size, np.uint64),
        scratch(size, np.uint32),
        scratch(size, np.uint32),
        scratch(1 << (3 * size).bit_length(), np.int32),
        waiting_room(),
        tallies_for(counts.terms.width),
        scratch(size + 1, np.int64),
        scratch(grams, np.uint64),
        scratch(grams, np.int32),
    )
    padded = levels + levels[:1] * (LONGEST_NGRAM - len(levels))  # So that one type serves all.
    tables = padded, options.shortest, options.longest, vocabulary.grams
    kinds = character_kinds(options.tokenizer)
    return counts, unknown, room, partial(_count, *tables, kinds, tokens, room, counts, unknown)


@kernel
def _count(
    levels: tuple[KeyTable, ...],
    shortest: int,
    longest: int,
    grams: KeyTable,
    kinds: Bytes,
    tokens: Tokens,
    room: _Room,
    counts: Counts,
    unknown: UnknownWords,
) -> None:
    size = tokens.starts[len(tokens.starts) - 1]
    words, keys = room.terms[:size], room.keys[:size]
    find_all(levels[0], tokens.hashes[:size], room.waiting, words)
    for length in range(1, longest):
        join_phrases(tokens.starts, words, room.terms[(length - 1) * size :], length, keys)
        find_all(levels[length], keys, room.waiting, room.terms[length * size :])
    term_count = len(levels[0].keys)
    for length in range(1, longest):
        shift_terms(room.terms[length * size : (length + 1) * size], term_count)
        term_count += len(levels[length].keys)

    found = unknown.size[0] = _number_unknown(
        tokens, words[: size * (shortest == 1)], term_count, room
    )
    for word in range(found):
        unknown.punctuation[word] = room.keys[word] & np.uint64(1)
    begins, ends = room.begins[:found], room.ends if len(grams.keys) else room.begins
    hashed = Grams(room.gram_starts[: found + 1], room.gram_hashes)
    hash_grams(tokens.text, begins, ends, kinds, hashed)
    find_all(grams, hashed.hashes[: hashed.starts[found]], room.waiting, room.gram_places)
    keep_found_grams(hashed.starts, room.gram_places, unknown.grams)

    wanted = room.terms[(shortest - 1) * size :]
    count_rows(tokens.starts, wanted, longest - shortest + 1, room.tallies, counts)


@inlined
def _number_unknown(tokens: Tokens, words: Ints, term_count: int, room: _Room) -> int:
    """Give each distinct unknown word a column in `words`. Returns how many there are."""
    unknown = np.uint64(0)
    for token in span(0, len(words)):  # `begins` lists them, ahead of the spans that replace them.
        room.begins[unknown] = token
        unknown += np.uint64(words[token] < 0)
    slots, found = room.word_slots[: table_size(np.int64(unknown))], 0
    for place in span(0, len(slots)):
        slots[place] = -1
    for item in span(0, unknown):
        token = room.begins[item]
        if tokens.hashes[token] != NO_KEY:
            slot = slot_of(room.keys, slots, tokens.hashes[token])
            if slots[slot] < 0:
                slots[slot], room.keys[found] = found, tokens.hashes[token]
                room.begins[found], room.ends[found] = tokens.begins[token], tokens.ends[token]
                found += 1
            words[token] = term_count + slots[slot]
    return found


@kernel
def _weigh_grams(unknown: UnknownWords, weights: Floats, base: np.float32, sums: Floats) -> None:
    grams = unknown.grams
    for word in range(unknown.size[0]):
        total = 0.0
        for entry in entries(grams, word):
            total += np.square(grams.values[entry]) * weights[grams.columns[entry]]
        sums[word] = np.float32(total) + base
