"""What each character is to the tokeniser, and how texts are folded before it sees them."""

import unicodedata
from functools import cache

import numpy as np

from textkin.kernels.arrays import Bytes
from textkin.kernels.jit import inlined

TOKENIZER = 2
"""The version of the rules for folding, tokens and character grams. A model records its own.

Version 2 adds Turkish dotless i, the optional marks of Arabic and Hebrew, and trade mark signs.
"""

# The kinds up to SILENT continue a word, so one comparison finds a word's end.
LETTER = 0
MARK = 1  # Belongs to the character before it: Indic vowel signs, kana voicing.
ACCENT = 2  # A mark that character n-grams pass over, so that "cafe" resembles "café".
SILENT = 3  # Joiners, soft hyphens, variation selectors: read as if they were not there.
SOLO = 4  # A word by itself: emoji, and the characters of scripts without spaces.
PUNCTUATION = 5
SPACE = 6

_LONG = 300  # Characters.
_UNSPACED_SCRIPTS = [
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x1950, 0x19DF),  # Tai Le, New Tai Lue
    (0x2E80, 0x312F),  # Radicals, kana, Bopomofo
    (0x31A0, 0xA4CF),  # Han, Yi
    (0xF900, 0xFAFF),  # Han, compatibility forms
]
# Vowel points, cantillation and Quranic signs. Hamza and madda, between them, are accents.
_OPTIONAL_MARKS = [(0x0591, 0x0652), (0x0656, 0x06ED), (0x08CA, 0x08FF)]
_KIND_OF_CATEGORY = {
    **dict.fromkeys(["Lu", "Ll", "Lt", "Lm", "Lo", "Nd", "Nl", "No"], LETTER),
    **dict.fromkeys(["Mn", "Mc", "Me"], MARK),
    **dict.fromkeys(["Pc", "Pd", "Ps", "Pe", "Pi", "Pf", "Po", "Sm", "Sk", "Sc"], PUNCTUATION),
    **dict.fromkeys(["Zs", "Zl", "Zp", "Cc", "Cs"], SPACE),
    "Cf": SILENT,
}


def fold(text: str, tokenizer: int) -> bytes:
    """UTF-8 in which forms that read alike are alike. Kernels lower ASCII themselves."""
    if text.isascii():
        return text.encode()
    if len(text) > _LONG and ". " in text:  # One curly quote need not slow the whole text.
        return b". ".join([fold(part, tokenizer) for part in text.split(". ")])
    if tokenizer > 1 and ("™" in text or "℠" in text):  # NFKD would add TM or SM to the word.
        text = text.replace("™", " ").replace("℠", " ")
    text = unicodedata.normalize("NFKD", text).casefold()
    if tokenizer > 1 and "ı" in text:  # Its capital is I, which folds to i.
        text = text.replace("ı", "i")
    return text.encode(errors="replace")


def unfold(spelling: bytes) -> str:
    """A token as people write it."""
    return unicodedata.normalize("NFC", spelling.decode().lower())


@inlined
def decode_character(text: Bytes, place: int) -> tuple[int, int]:
    """The code point at `place`, which is beyond ASCII, and the place after it."""
    lead = np.int64(text[np.uint64(place)])
    size = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    point = lead & (0x7F >> size)
    for offset in range(1, size):
        point = point << 6 | text[np.uint64(place + offset)] & 0x3F
    return point, place + size  # type: ignore[return-value]


@cache
def character_kinds(tokenizer: int) -> Bytes:
    """The kind of every code point.

    Unassigned ones are SOLO, as the emoji that a later Unicode assigns to them will be.
    """
    kinds = np.full(0x110000, SOLO, np.uint8)
    for first, last in [(0, 0x3400), (0xA000, 0xAC00), (0xD7B0, 0x12000), (0x16800, 0x17000)]:
        categories = map(unicodedata.category, map(chr, range(first, last)))
        kinds[first:last] = [_KIND_OF_CATEGORY.get(category, SOLO) for category in categories]
    for first, last in _UNSPACED_SCRIPTS:
        script = kinds[first : last + 1]
        script[script == LETTER] = SOLO
    kinds[0x0300:0x0370] = ACCENT
    kinds[0x1E900:0x1E95A] = LETTER  # Adlam
    kinds[0xFE00:0xFE10] = kinds[0x1F3FB:0x1F400] = kinds[0xE0000:0xE01F0] = SILENT
    kinds[0x0640] = SILENT  # Arabic tatweel only stretches a word.
    kinds[0x200B] = SPACE
    kinds[ord("_")] = LETTER
    if tokenizer > 1:
        for first, last in _OPTIONAL_MARKS:
            script = kinds[first : last + 1]
            script[script == MARK] = SILENT
        kinds[0x0653:0x0656] = ACCENT
        kinds[list(map(ord, "®©℗"))] = SPACE
    return kinds
