"""Keeps a quoted thread from outvoting the new message above it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textkin.archive import Archive
from textkin.classifiers.scores import Scores
from textkin.kernels.arrays import Floats, Mask, Offsets, put, taken
from textkin.text.quotes import own_words

_NEVER = 2.0


class ReplyRule(NamedTuple):
    """A reply is scored twice: whole, and by its own words alone.

    If the two disagree, it matters how far the own words' confidence is above chance.
    """

    doubt: float = 0.3  # From here, the whole text's guess is no likelier right than wrong.
    win: float = 0.8  # From here, the own words decide.
    clear: float = 0.45  # From this probability they raise doubt too, whatever their confidence,
    topical: float = 3.0  # if they have this topicality.
    longest: float = 1.0  # Own words over this many times the quote's length are not outvoted,
    short: int = 400  # unless they are at most this many characters.
    own_first: bool = False  # For a model of own words: they decide from `doubt`, agree or not.

    def find(self, texts: Sequence[str], rows: Offsets) -> tuple[Offsets, list[str]]:
        """Those of some `rows` that are replies, and their own words."""
        replies = {
            row: own
            for row in rows.tolist()
            if (own := own_words(texts[row]))
            and len(own) <= max(self.short, self.longest * (len(texts[row]) - len(own)))
        }
        return np.array(list(replies), np.int64), list(replies.values())

    def tuned(self, own: Scores, by_own: Mask, by_whole: Mask, class_count: int) -> "ReplyRule":
        """Where held-out replies disagree with their quotes, own words must earn their wins."""
        sure = _above_chance(own.confidence, class_count) >= self.win
        gained, lost = (by_own & ~by_whole)[sure].sum(), (by_whole & ~by_own)[sure].sum()
        earned = lost < 2 or gained - lost > 2 * (gained + lost) ** 0.5
        return self if earned else self._replace(win=_NEVER)

    def resolve(self, whole: Scores, rows: Offsets, own: Scores, class_count: int) -> None:
        """Changes the `rows` of `whole`, whose own words got the scores `own`."""
        replies = taken(whole, rows)
        agree = _guesses_first_of(replies, own) & _guesses_first_of(own, replies)
        sure, likely = (
            _above_chance(share, class_count) * (self.own_first | ~agree)
            for share in (own.confidence, own.candidates.probabilities[:, 0])
        )
        # A model of long threads has little confidence in any short text, however clear it is.
        clear = (likely >= self.clear) & (own.topicality >= self.topical)
        doubted = (sure >= self.doubt) | clear
        won = doubted if self.own_first else sure >= self.win
        ceiling = np.minimum(1 - np.maximum(sure, likely * clear)[doubted], 0.5)
        whole.ceiling[rows[doubted]] = ceiling
        for factor in whole.confidence, whole.on_topic:
            factor[rows[doubted]] = np.minimum(factor[rows[doubted]], ceiling)
        own = own._replace(fingerprints=replies.fingerprints, by_own_words=won)
        own = own if whole.all_logits.size else own.without_logits()
        put(whole, rows[won], taken(own, won))

    def save(self, archive: Archive) -> None:
        archive.put(doubt=self.doubt, win=self.win, longest=self.longest, short=self.short)
        archive.put(clear=self.clear, topical=self.topical, own_first=self.own_first)

    @classmethod
    def load(cls, archive: Archive) -> "ReplyRule":
        doubt, win, clear, topical, longest = archive.floats(
            "doubt", "win", "clear", "topical", "longest"
        )
        return cls(
            doubt,
            win,
            clear,
            topical,
            longest,
            archive.setting("short", int),
            archive.setting("own_first", bool),
        )


def _above_chance(probability: Floats, class_count: int) -> Floats:
    return np.asarray((probability * class_count - 1) / (class_count - 1), np.float32)


def _guesses_first_of(scores: Scores, other: Scores) -> Mask:
    return np.asarray(((scores.classes == other.classes[:, :1]) & scores.guessed).any(axis=1))
