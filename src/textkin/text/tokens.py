"""Cuts folded UTF-8 into tokens, each a 64-bit hash and a span. No token becomes a string.

Saved models depend on these hashes: a change to them needs a new TOKENIZER, beside the old ones.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Bytes, Columns, Hashes, Mask, Offsets
from textkin.kernels.jit import inlined, kernel
from textkin.kernels.packed import Packed
from textkin.kernels.scratch import scratch
from textkin.kernels.simd import BLOCK, bytes_between, lowest_bit
from textkin.kernels.sparse import span
from textkin.kernels.steps import Step
from textkin.text.folding import PADDING, fold_all
from textkin.text.letters import (
    ACCENT,
    LETTER,
    PUNCTUATION,
    SILENT,
    SOLO,
    TOKENIZER,
    character_kinds,
    decode_character,
    unfold,
)

FNV_BASIS = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)
_ONE = np.uint64(1)
_APOSTROPHE, _CURLY_APOSTROPHE, _PLUS, _SHARP, _DOT_ABOVE, _SMALL_I = map(ord, "'’+#\u0307i")
_A, _Z, _SMALL_A, _SMALL_Z, _ZERO, _NINE, _UNDERSCORE, _SPACE, _DELETE = b"AZaz09_ \x7f"
_LOWER_CASE = 0x20  # This bit lowers an ASCII letter, and every digit has it.
_HASHED_BLINDLY = 9  # Characters from a token's start, whatever its length. Few words have more.


class Tokens(NamedTuple):
    """The tokens of some texts. The lowest bit of a hash is set for punctuation."""

    text: Bytes
    starts: Offsets  # Each text's first token.
    hashes: Hashes
    begins: Columns  # Each token's span in `text`.
    ends: Columns

    def spelling(self, token: int) -> str:
        return unfold(self.text[self.begins[token] : self.ends[token]].tobytes())

    def keep(self, kept: Mask) -> "Tokens":
        places = np.flatnonzero(kept)
        starts = np.searchsorted(places, self.starts)
        return Tokens(
            self.text, starts, self.hashes[places], self.begins[places], self.ends[places]
        )

    def fingerprints(self) -> Hashes:
        """One hash for each text: equal for texts that read alike, and 0 for one with no token."""
        fingerprints = np.empty(len(self.starts) - 1, np.uint64)
        self.fingerprinting(fingerprints)()
        return fingerprints

    def fingerprinting(self, out: Hashes) -> Step:
        return partial(_fingerprint, self.starts, self.hashes, out)


class TokenBuffer:
    """Room for the tokens of one text. After `fill`, `step` cuts it."""

    def __init__(self, room: int, tokenizer: int) -> None:
        self._text, self._ends = bytearray(room + len(PADDING)), np.zeros(1, np.int64)
        folded = Packed(np.frombuffer(self._text, np.uint8), np.zeros(1, np.int64), self._ends)
        self.tokens, self.step = _cutting(folded, tokenizer)
        self._room = room

    def fill(self, folded: bytes) -> bool:
        """Returns whether there was room."""
        size = self._ends[0] = len(folded)
        if size > self._room:
            return False
        self._text[: size + 2] = folded + b"  "  # What lies beyond is read, but has no effect.
        return True


def tokenize(texts: Sequence[str], tokenizer: int = TOKENIZER) -> Tokens:
    """
    >>> tokens = tokenize(["Don't use C++... 我的猫"])
    >>> [tokens.spelling(token) for token in range(len(tokens.hashes))]
    ["don't", 'use', 'c++', '.', '我', '的', '猫']
    """
    tokens, cut = _cutting(fold_all(texts, tokenizer), tokenizer)
    count = cut()
    text, starts, hashes, begins, ends = tokens
    return Tokens(text, starts, hashes[:count], begins[:count], ends[:count])


def _cutting(folded: Packed, tokenizer: int) -> tuple[Tokens, Step]:
    text, starts = folded.data, np.zeros(len(folded.begins) + 1, np.int64)
    begins, ends = scratch(len(text), np.uint32), scratch(len(text), np.uint32)
    tokens = Tokens(text, starts, scratch(len(text), np.uint64), begins, ends)
    return tokens, partial(_cut, folded.begins, folded.ends, character_kinds(tokenizer), tokens)


def is_punctuation(hashes: Hashes) -> Mask:
    return (hashes & _ONE).astype(np.bool_)


@inlined
def read_character(text: Bytes, place: int) -> tuple[int, int]:
    """The code point at `place`, lowered if ASCII, and the place after it."""
    lead = np.int64(text[np.uint64(place)])
    if lead < 0x80:
        return lead + 32 * (np.uint64(lead - 65) < np.uint64(26)), place + 1  # type: ignore
    point, after = decode_character(text, place)
    return _APOSTROPHE if point == _CURLY_APOSTROPHE else point, after


@inlined
def extend_hash(state: np.uint64, point: int) -> np.uint64:
    """One step of FNV-1a, over code points."""
    return (state ^ np.uint64(point)) * _FNV_PRIME


@inlined
def _read_word(text: Bytes, kinds: Bytes, first: int, place: int) -> tuple[np.uint64, int]:
    """The hash and the end of the word that starts with `first` and goes on at `place`."""
    state, previous = extend_hash(FNV_BASIS, first), first
    solo = kinds[np.uint64(first)] == SOLO
    while True:
        point, after = read_character(text, place)
        kind = kinds[np.uint64(point)]
        if kind != LETTER or solo:
            if kind == SILENT or (point == _DOT_ABOVE and previous == _SMALL_I):  # Turkish İ
                place = after
                continue
            if (point == _APOSTROPHE) | (point == _PLUS) | (point == _SHARP):
                # An apostrophe joins letters ("don't"); a plus or sharp ends them ("C++").
                before_letter = kinds[np.uint64(read_character(text, after)[0])] == LETTER
                if solo or before_letter != (point == _APOSTROPHE):
                    return state, place
            elif kind == LETTER or kind > ACCENT:
                return state, place
        state, previous, place = extend_hash(state, point), point, after


@inlined
def _hash_four(state: np.uint64, text: Bytes, place: int, out: Hashes, free: int) -> np.uint64:
    """Four more letters, with the hash at each length in the `free` places of `out`."""
    one = extend_hash(state, text[np.uint64(place)] | _LOWER_CASE)
    two = extend_hash(one, text[np.uint64(place + 1)] | _LOWER_CASE)
    three = extend_hash(two, text[np.uint64(place + 2)] | _LOWER_CASE)
    four = extend_hash(three, text[np.uint64(place + 3)] | _LOWER_CASE)
    out[np.uint64(free)], out[np.uint64(free + 1)] = one, two
    out[np.uint64(free + 2)], out[np.uint64(free + 3)] = three, four
    return four


@inlined
def _cut_plain(place: int, text_end: int, count: int, out: Tokens) -> tuple[int, int]:
    """Cuts ASCII words and lone marks, up to the end of a block or to anything less plain.

    Where a token ends cannot be predicted, so masks find the ends, and no branch depends on them.
    Returns the place of the first token that is left, and the new count of tokens.
    """
    text, hashes = out.text, out.hashes
    letters = bytes_between(text, place, _SMALL_A, _SMALL_Z) | bytes_between(text, place, _A, _Z)
    letters |= bytes_between(text, place, _ZERO, _NINE)
    marks = ~(letters | bytes_between(text, place, 0, _SPACE))
    joiners = bytes_between(text, place, _APOSTROPHE, _APOSTROPHE)
    joiners |= bytes_between(text, place, _PLUS, _PLUS) | bytes_between(text, place, _SHARP, _SHARP)
    unusual = bytes_between(text, place, _DELETE, 0xFF) | joiners & letters << _ONE
    unusual |= bytes_between(text, place, _UNDERSCORE, _UNDERSCORE) | marks & marks << _ONE
    limit = min(lowest_bit(unusual), text_end + 1 - place)  # A token must end before this.
    firsts = letters & ~(letters << _ONE) | marks
    lasts = (letters & ~(letters >> _ONE) | marks) & (_ONE << np.uint64(max(limit - 1, 0))) - _ONE
    while lasts:
        begin, end = place + lowest_bit(firsts), place + lowest_bit(lasts) + 1
        is_mark = marks >> np.uint64(begin - place) & _ONE
        firsts, lasts = firsts & firsts - _ONE, lasts & lasts - _ONE
        first = np.uint64(text[np.uint64(begin)]) | (is_mark ^ _ONE) * np.uint64(_LOWER_CASE)
        state = hashes[np.uint64(count)] = extend_hash(FNV_BASIS, first)
        state = _hash_four(state, text, begin + 1, hashes, count + 1)
        _hash_four(state, text, begin + 5, hashes, count + 5)
        state = hashes[np.uint64(count + min(end - begin, _HASHED_BLINDLY) - 1)]
        for later in span(begin + _HASHED_BLINDLY, end):
            state = extend_hash(state, text[later] | _LOWER_CASE)
        token, count = np.uint64(count), count + 1
        hashes[token], out.begins[token], out.ends[token] = state << _ONE | is_mark, begin, end
    return place + min(lowest_bit(firsts), limit), count


@kernel
def _cut(text_begins: Offsets, text_ends: Offsets, kinds: Bytes, out: Tokens) -> int:
    text, starts, hashes, begins, ends = out
    count = 0
    for row in range(len(text_begins)):
        starts[row], place, text_end = count, text_begins[row], text_ends[row]
        while place < text_end:
            if text[np.uint64(place)] < 0x80:
                before = place
                place, count = _cut_plain(place, text_end, count, out)
                if place >= text_end or place > before + BLOCK // 2:
                    continue
            point, after = read_character(text, place)
            kind, token = kinds[np.uint64(point)], np.uint64(count)
            if (kind == LETTER) | (kind == SOLO):
                state, after = _read_word(text, kinds, point, after)
                hashes[token], begins[token], ends[token] = state << _ONE, place, after
                count += 1
            elif kind == PUNCTUATION:
                hashes[token] = extend_hash(FNV_BASIS, point) << _ONE | _ONE
                begins[token], ends[token] = place, after
                count += 1
                while read_character(text, after)[0] == point:  # A run counts once.
                    after = read_character(text, after)[1]
            place = after + (text[np.uint64(after)] == _SPACE)
    starts[len(text_begins)] = count
    return count


@kernel
def _fingerprint(starts: Offsets, hashes: Hashes, fingerprints: Hashes) -> None:
    for row in range(len(fingerprints)):
        state = np.uint64(0)
        for token in range(starts[row], starts[row + 1]):
            state = ((state ^ state >> np.uint64(31)) + hashes[token]) * _FNV_PRIME
        fingerprints[row] = state
