"""The default classifier: one linear table, and neighbours for the rows that it leaves in doubt."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from textkin.classifiers.logit import mixed
from textkin.classifiers.members import Lexicon
from textkin.classifiers.scores import Shortlist, Verdict
from textkin.classifiers.task import Batch
from textkin.classifiers.voters import Voters
from textkin.kernels.arrays import Floats, Ints, Offsets, taken
from textkin.linear.methods import Linear
from textkin.linear.weights import Rows
from textkin.text.coverage import KnownTerms, VocabularyCoverage
from textkin.text.views import READINGS
from textkin.text.vocabulary import Vocabulary

Opinions = Callable[[Offsets, Ints, Floats], tuple[Floats, Floats]]


class Panel(NamedTuple):
    """When the neighbours are asked, and what their word counts for."""

    multilabel: bool
    doubt: float  # They are asked where the margin is below this.
    mix: Floats
    least_similarity: float  # A nearest example this close in meaning is evidence by itself.

    def doubtful(self, listed: Shortlist) -> Offsets:
        return (margins(listed, self.multilabel) < self.doubt).nonzero()[0]

    def conclude(
        self, listed: Shortlist, familiarity: VocabularyCoverage, ask: Opinions
    ) -> Verdict:
        """Changes `listed`. `ask` gives the opinions on some of its rows."""
        count, rows = len(listed.classes), self.doubtful(listed)
        strength, nearest = listed.logits[:, 0].copy(), np.full(count, -1, np.float32)
        if len(rows):
            first = taken(listed, rows)
            opinions, nearest[rows] = ask(rows, first.classes, first.logits)
            second = first.rescored(mixed(opinions, self.mix), self.multilabel)
            for field, revised in zip(listed, second, strict=True):
                field[rows] = revised
            familiarity.evidence[nearest >= self.least_similarity] = True
        return Verdict(listed, np.ones(count, np.bool_), strength, nearest, familiarity)


class Fused(NamedTuple):
    lexicon: Lexicon
    readings: Floats  # The mix of a text's readings.
    words: Linear
    meaning: Linear | None
    listed: int
    voters: Voters
    panel: Panel

    @property
    def acquaintance(self) -> KnownTerms:
        return self.lexicon.acquaintance

    def fits(self, vocabulary: Vocabulary, classes: int, examples: int) -> bool:
        """Whether the parts' shapes agree, as kernels assume. Ask it of a loaded classifier."""
        terms, grams, voters = vocabulary.term_count, len(vocabulary.grams.keys), self.voters
        indexes = [index.postings for index in (voters.words, voters.meanings) if index]
        meaning_shape = (indexes[-1].height, classes) if voters.meanings else None
        return (
            self.acquaintance.fits(vocabulary)
            and (len(self.lexicon.masses), len(self.lexicon.gram_gains)) == (terms, grams)
            and (len(self.readings), len(self.panel.mix)) == (len(READINGS), 1 + 2 * len(indexes))
            and self.words.shape == (terms + grams, classes)
            and (self.meaning and self.meaning.shape) == meaning_shape
            and self.listed >= 2
            and len(voters.scales) == indexes[0].height <= voters.term_count == terms
            and all(postings.width == examples for postings in indexes)
            and (voters.targets.height, voters.targets.width) == (examples, classes)
            and len(voters.class_weights) == classes
        )

    def judge(self, batch: Batch) -> Verdict:
        def ask(rows: Offsets, classes: Ints, logits: Floats) -> tuple[Floats, Floats]:
            asked = batch if len(rows) == batch.counts.terms.height else batch.take(rows)
            return self.voters.opinions(asked, classes, logits)

        scores = self.words.scores(self.lexicon.rows(batch, self.readings))
        if self.meaning and batch.embeddings:
            scores += self.meaning.scores(Rows.plain(batch.embeddings))
        familiarity = self.acquaintance.measure(batch.counts.terms, batch.strangers)
        listed = Shortlist.of(scores, self.listed, self.panel.multilabel)
        return self.panel.conclude(listed, familiarity, ask)


def margins(listed: Shortlist, multilabel: bool) -> Floats:
    """From 0, where a row could go either way, to 1."""
    chances = listed.chances
    gaps: Floats = np.abs(2 * chances - 1).min(1) if multilabel else chances[:, 0] - chances[:, 1]
    return gaps
