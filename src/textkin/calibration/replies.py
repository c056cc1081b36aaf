"""Keeps a quoted thread from outvoting the new message above it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textkin.archive import Archive
from textkin.classifiers.scores import Scores
from textkin.kernels.arrays import Mask, Offsets, put, taken
from textkin.text.quotes import own_words


class ReplyRule(NamedTuple):
    """A reply is scored twice: whole, and by its own words alone.

    If the two disagree, it matters how far the own words' confidence is above chance.
    """

    doubt: float = 0.3  # From here, the whole text's confidence is lowered.
    win: float = 0.8  # From here, the own words decide.
    longest: float = 1.0  # Own words over this many times the quote's length are not outvoted,
    short: int = 400  # unless they are at most this many characters.

    def find(self, texts: Sequence[str]) -> tuple[Offsets, list[str]]:
        """The replies among `texts`, and their own words."""
        replies = {
            row: own
            for row, own in enumerate(map(own_words, texts))
            if own and len(own) <= max(self.short, self.longest * (len(texts[row]) - len(own)))
        }
        return np.array(list(replies), np.int64), list(replies.values())

    def resolve(self, whole: Scores, rows: Offsets, own: Scores, class_count: int) -> None:
        """Changes the `rows` of `whole`, whose own words got the scores `own`."""
        replies = taken(whole, rows)
        agree = _guesses_first_of(replies, own) & _guesses_first_of(own, replies)
        dissent = (own.confidence * class_count - 1) / (class_count - 1) * ~agree
        doubted, won = dissent >= self.doubt, dissent >= self.win
        for factor in whole.confidence, whole.on_topic:
            factor[rows[doubted]] *= 1 - dissent[doubted]
        own = own._replace(fingerprints=replies.fingerprints, by_own_words=won)
        put(whole, rows[won], taken(own, won))

    def save(self, archive: Archive) -> None:
        archive.put(doubt=self.doubt, win=self.win, longest=self.longest, short=self.short)

    @classmethod
    def load(cls, archive: Archive) -> "ReplyRule":
        doubt, win, longest = archive.floats("doubt", "win", "longest")
        return cls(doubt, win, longest, archive.setting("short", int))


def _guesses_first_of(scores: Scores, other: Scores) -> Mask:
    return np.asarray(((scores.classes == other.classes[:, :1]) & scores.guessed).any(axis=1))
