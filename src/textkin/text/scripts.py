"""Tells from the script of some texts how many tokens it takes to span a word or two."""

import re
from collections.abc import Sequence

RUN_OF_WORDS, RUN_OF_SYLLABLES, RUN_OF_LETTERS = 2, 3, 4

# In these scripts each character is a token.
_SCRIPTS = {
    # Thai, Lao, Burmese and Khmer.
    RUN_OF_LETTERS: re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{3}"),
    # Kana and Han.
    RUN_OF_SYLLABLES: re.compile("[\u3040-\u30ff\u3400-\u9fff]{3}"),
}
_LEAST_SHARE = 1 / 3  # Of the texts.
_CHARACTERS_READ = 200  # Of each.


def longest_run(texts: Sequence[str]) -> int:
    """
    >>> longest_run(["café noir"]), longest_run(["我的猫", "my cat"]), longest_run(["แมวของฉัน"])
    (2, 3, 4)
    """
    foreign = [text for text in texts if not text.isascii()]
    for length, script in _SCRIPTS.items():
        found = sum(script.search(text, 0, _CHARACTERS_READ) is not None for text in foreign)
        if found > _LEAST_SHARE * len(texts):
            return length
    return RUN_OF_WORDS
