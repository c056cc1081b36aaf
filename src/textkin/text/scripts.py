"""Finds texts in the alphabets that have no spaces, where each letter is a token."""

from collections.abc import Sequence

import numpy as np

# Thai and Lao, Burmese, and Khmer. In Chinese, a pair of tokens already spans most words.
_ALPHABETS = [(0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF)]
_LEAST_SHARE = 1 / 3  # Of the texts: those with three such letters in a row.
_CHARACTERS_READ = 200  # Of each.


def tokens_are_letters(texts: Sequence[str]) -> bool:
    """
    >>> tokens_are_letters(["แมวของฉัน", "my cat"]), tokens_are_letters(["café noir", "我的猫"])
    (True, False)
    """
    openings = [text[:_CHARACTERS_READ] for text in texts if not text.isascii()]
    points = np.frombuffer(" ".join(openings).encode("utf-32-le", "replace"), "<u4")
    letters = np.any([(first <= points) & (points <= last) for first, last in _ALPHABETS], axis=0)
    runs = np.flatnonzero(letters[2:] & letters[1:-1] & letters[:-2])
    ends = np.cumsum([len(opening) + 1 for opening in openings])
    return len(np.unique(ends.searchsorted(runs, "right"))) > _LEAST_SHARE * len(texts)
