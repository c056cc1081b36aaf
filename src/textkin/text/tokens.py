"""Cuts folded UTF-8 into tokens, each a 64-bit hash and a span. No token becomes a string.

Saved models depend on these hashes: a change to them needs a new TOKENIZER, beside the old ones.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Bytes, Columns, Hashes, Mask, Offsets
from textkin.kernels.jit import inlined, kernel
from textkin.kernels.steps import Step
from textkin.text.letters import (
    ACCENT,
    LETTER,
    PUNCTUATION,
    SILENT,
    SOLO,
    TOKENIZER,
    character_kinds,
    fold,
    unfold,
)

FNV_BASIS = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)
_ONE = np.uint64(1)
_APOSTROPHE, _CURLY_APOSTROPHE, _PLUS, _SHARP, _DOT_ABOVE, _SMALL_I = map(ord, "'’+#\u0307i")
# By byte: the lower case of an ASCII letter or digit, and else 0.
_ASCII_LETTERS = np.array([bytes([b]).isalnum() * bytes([b]).lower()[0] for b in range(256)], "u1")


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
        self._text, self._sizes = bytearray(room + 2), np.zeros(1, np.int64)
        self.tokens, self.step = _cutting(self._text, self._sizes, tokenizer)

    def fill(self, folded: bytes) -> bool:
        """Returns whether there was room."""
        size = self._sizes[0] = len(folded)
        if size + 2 > len(self._text):
            return False
        self._text[: size + 2] = folded + b"  "
        return True


def tokenize(texts: Sequence[str], tokenizer: int = TOKENIZER) -> Tokens:
    """
    >>> tokens = tokenize(["Don't use C++... 我的猫"])
    >>> [tokens.spelling(token) for token in range(len(tokens.hashes))]
    ["don't", 'use', 'c++', '.', '我', '的', '猫']
    """
    # A space ends every text, and one more lets the kernel look ahead without a bounds test.
    folded: Sequence[str | bytes]
    if all(map(str.isascii, texts)):
        folded, joined = texts, bytearray(" ".join([*texts, " "]), "ascii")
    else:
        folded = pieces = [
            text.encode() if text.isascii() else fold(text, tokenizer) for text in texts
        ]
        joined = bytearray(b" ").join([*pieces, b" "])
    tokens, cut = _cutting(joined, np.fromiter(map(len, folded), np.int64, len(texts)), tokenizer)
    count = cut()
    text, starts, hashes, begins, ends = tokens
    return Tokens(text, starts, hashes[:count], begins[:count], ends[:count])


def _cutting(joined: bytearray, sizes: Offsets, tokenizer: int) -> tuple[Tokens, Step]:
    text, starts = np.frombuffer(joined, np.uint8), np.zeros(len(sizes) + 1, np.int64)
    begins, ends = np.empty(len(text), np.uint32), np.empty(len(text), np.uint32)
    tokens = Tokens(text, starts, np.empty(len(text), np.uint64), begins, ends)
    return tokens, partial(_cut, sizes, character_kinds(tokenizer), tokens)


def is_punctuation(hashes: Hashes) -> Mask:
    return (hashes & _ONE).astype(np.bool_)


@inlined
def read_character(text: Bytes, place: int) -> tuple[int, int]:
    """The code point at `place`, lowered if ASCII, and the place after it."""
    lead = np.int64(text[np.uint64(place)])
    if lead < 0x80:
        return lead + 32 * (np.uint64(lead - 65) < np.uint64(26)), place + 1  # type: ignore
    size = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    point = lead & (0x7F >> size)
    for offset in range(1, size):
        point = point << 6 | text[np.uint64(place + offset)] & 0x3F
    return _APOSTROPHE if point == _CURLY_APOSTROPHE else point, place + size  # type: ignore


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
        letter = 0 if solo else int(np.int64(_ASCII_LETTERS[text[np.uint64(place)]]))
        while letter:  # The commonest case, in the fewest instructions.
            state, previous, place = extend_hash(state, letter), letter, place + 1
            letter = int(np.int64(_ASCII_LETTERS[text[np.uint64(place)]]))
        point, after = read_character(text, place)
        kind = kinds[np.uint64(point)]
        if kind != LETTER or solo:
            if kind == SILENT or (point == _DOT_ABOVE and previous == _SMALL_I):  # Turkish İ
                place = after
                continue
            if point in (_APOSTROPHE, _PLUS, _SHARP):
                # An apostrophe joins letters ("don't"); a plus or sharp ends them ("C++").
                before_letter = kinds[np.uint64(read_character(text, after)[0])] == LETTER
                if solo or before_letter != (point == _APOSTROPHE):
                    return state, place
            elif kind == LETTER or kind > ACCENT:
                return state, place
        state, previous, place = extend_hash(state, point), point, after


@kernel
def _cut(sizes: Offsets, kinds: Bytes, out: Tokens) -> int:
    text, starts, hashes, begins, ends = out
    count = np.uint64(0)
    text_start = 0
    for row in range(len(sizes)):
        starts[row] = count
        place, text_end = text_start, text_start + sizes[row]
        while place < text_end:
            point, after = read_character(text, place)
            kind = kinds[np.uint64(point)]
            if kind in (LETTER, SOLO):
                state, after = _read_word(text, kinds, point, after)
                hashes[count], begins[count], ends[count] = state << _ONE, place, after
                count += _ONE
            elif kind == PUNCTUATION:
                hashes[count] = extend_hash(FNV_BASIS, point) << _ONE | _ONE
                begins[count], ends[count] = place, after
                count += _ONE
                while read_character(text, after)[0] == point:  # A run counts once.
                    after = read_character(text, after)[1]
            place = after + (text[np.uint64(after)] == 32)
        text_start = text_end + 1
    starts[len(sizes)] = count
    return count  # type: ignore[return-value]


@kernel
def _fingerprint(starts: Offsets, hashes: Hashes, fingerprints: Hashes) -> None:
    for row in range(len(fingerprints)):
        state = np.uint64(0)
        for token in range(starts[row], starts[row + 1]):
            state = ((state ^ state >> np.uint64(31)) + hashes[token]) * _FNV_PRIME
        fingerprints[row] = state
