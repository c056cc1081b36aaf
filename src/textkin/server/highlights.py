"""Lays an explanation's terms over the text as it was written."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np

from textkin.model.explanation import Contribution
from textkin.text.letters import fold
from textkin.text.options import TextOptions
from textkin.text.tokens import tokenize


def segments(
    text: str, words: Sequence[Contribution], options: TextOptions, own_words: str | None = None
) -> list[tuple[str, float]]:
    """Pieces that join up to `text`. A term's weight is shared among the words that spell it.

    Given a reply's `own_words`, what it quotes gets no weight.

    >>> terms = [Contribution("café", 1.0), Contribution("café noir", -1.0)]
    >>> segments("Un CAFÉ noir", terms, TextOptions())
    [('Un ', 0.0), ('CAFÉ', 0.5), (' ', 0.0), ('noir', -0.5)]
    """
    read = _blank_except(text, own_words) if own_words else text
    # Dropping links would shift the places of the tokens.
    tokens = options._replace(drop_links=False).narrow([read], tokenize([read], options.tokenizer))
    hashes = tokens.hashes.tolist()
    places: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for length in {word.term.count(" ") + 1 for word in words}:
        for first in range(len(hashes) - length + 1):
            places[tuple(hashes[first : first + length])] += range(first, first + length)
    hash_of = {tokens.spelling(token): hashes[token] for token in range(len(hashes))}
    weights = np.zeros(len(hashes))
    for word in words:
        if found := places.get(tuple(hash_of.get(part, 0) for part in word.term.split(" "))):
            np.add.at(weights, found, word.weight / len(found))

    # Tokens lie in folded bytes, where a character may have become several, or several tokens.
    folded_ends = np.cumsum([len(fold(character, options.tokenizer)) for character in read])
    firsts = np.searchsorted(folded_ends, tokens.begins, "right")
    lasts = np.searchsorted(folded_ends, tokens.ends) + 1
    owners, shares = np.full(len(text), -1), np.zeros(len(text))
    for token in np.flatnonzero(weights).tolist():
        span = slice(firsts[token], lasts[token])
        owners[span] = token
        shares[span] += weights[token] / (lasts[token] - firsts[token])
    characters = zip(owners.tolist(), text, shares.tolist(), strict=True)
    runs = (list(run) for _, run in groupby(characters, itemgetter(0)))
    return [("".join(map(itemgetter(1), run)), sum(map(itemgetter(2), run))) for run in runs]


def _blank_except(text: str, lines: str) -> str:
    r"""
    >>> _blank_except("a\n> b\nc", "a\nc")
    'a     c'
    """
    kept = ""
    for line in lines.split("\n"):
        kept = kept.ljust(text.index(line, len(kept))) + line
    return kept.ljust(len(text))
