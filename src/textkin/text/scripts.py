"""Finds texts in the alphabets that have no spaces, where each letter is a token."""

import re
from collections.abc import Sequence

# Thai, Lao, Burmese and Khmer. In Chinese, a pair of tokens already spans most words.
_LETTERS = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{3}")
_LEAST_SHARE = 1 / 3  # Of the texts.
_CHARACTERS_READ = 200  # Of each.


def tokens_are_letters(texts: Sequence[str]) -> bool:
    """
    >>> tokens_are_letters(["แมวของฉัน", "my cat"]), tokens_are_letters(["café noir", "我的猫"])
    (True, False)
    """
    found = sum(
        1 for text in texts if not text.isascii() and _LETTERS.search(text, 0, _CHARACTERS_READ)
    )
    return found > _LEAST_SHARE * len(texts)
