"""Which tokens and n-grams of a text count."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from textkin.errors import InputError
from textkin.kernels.arrays import Hashes
from textkin.text.keys import NO_KEY
from textkin.text.letters import TOKENIZER
from textkin.text.tokens import Tokens, is_punctuation, tokenize

LONGEST_NGRAM = 5

_LINK = re.compile(r"(?:https?://|ftp://|www\.)\S+", re.IGNORECASE)
_SENTENCE_ENDS = ". ! ? 。 । ؟"
_ENGLISH = """a about above after again against all also am an and any are as at be because been
before being below between both but by can could did do does doing down during each few for from
further had has have having he her here hers herself him himself his how i if in into is it its
itself just may me might more most must my myself no nor not now of off on once only or other our
ours ourselves out over own same shall she should so some such than that the their theirs them
themselves then there these they this those through to too under until up upon us very was we were
what when where which while who whom whose why will with would you your yours yourself"""


class TextOptions(NamedTuple):
    shortest: int = 1
    longest: int = 1
    punctuation: bool = False  # Whether each mark is a token.
    stop_words: tuple[str, ...] = ()
    drop_links: bool = False
    within_sentences: bool = False
    tokenizer: int = TOKENIZER  # Older only in the vocabulary of a loaded model.

    def validate(self) -> None:
        if not 1 <= self.shortest <= self.longest <= LONGEST_NGRAM:
            raise InputError(
                f"N-grams of {self.shortest} to {self.longest} words are out of range. "
                f"Give lengths from 1 to {LONGEST_NGRAM}, the shorter first, such as 1-3."
            )

    @property
    def keeps_every_token(self) -> bool:
        return self.punctuation and not (
            self.stop_words or self.drop_links or self.within_sentences
        )

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        return tokenize(texts, self.tokenizer)

    def narrow(self, texts: Sequence[str], tokens: Tokens) -> Tokens:
        """Of all the `tokens` of `texts`, those that count. NO_KEY marks a sentence's end."""
        if self.drop_links:
            tokens = tokenize([_LINK.sub(" ", text) for text in texts], self.tokenizer)
        if self.within_sentences:
            ends = np.isin(tokens.hashes, _hashes_of(_SENTENCE_ENDS, self.tokenizer))
            tokens = tokens._replace(hashes=np.where(ends, NO_KEY, tokens.hashes))
        if not self.punctuation:
            tokens = tokens.keep(~is_punctuation(tokens.hashes))
        if self.stop_words:
            stop_words = _hashes_of(" ".join(self.stop_words), self.tokenizer)
            tokens = tokens.keep(~np.isin(tokens.hashes, stop_words))
        return tokens


def parse_ngrams(ngrams: str | int | Sequence[int]) -> tuple[int, int]:
    """
    >>> parse_ngrams("1-3"), parse_ngrams(2), parse_ngrams((1, 2))
    ((1, 3), (2, 2), (1, 2))
    """
    parts = ngrams if isinstance(ngrams, list | tuple) else str(ngrams).split("-")
    if len(parts) not in (1, 2) or not all(str(part).strip().isdecimal() for part in parts):
        raise InputError(f"{ngrams!r} is not a range of n-grams. Write it as 1, 1-2 or 1-3.")
    return int(parts[0]), int(parts[-1])


def parse_stop_words(stop_words: str | Iterable[str] | None) -> tuple[str, ...]:
    if isinstance(stop_words, str):
        if stop_words != "english":
            raise InputError(f"There is no stop list {stop_words!r}. Use 'english', or a list.")
        stop_words = _ENGLISH.split()
    return () if stop_words is None else tuple(sorted(set(map(str, stop_words))))


@lru_cache(16)
def _hashes_of(words: str, tokenizer: int) -> Hashes:
    return tokenize([words], tokenizer).hashes
