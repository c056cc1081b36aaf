"""The linear members as fitted on some rows: their scores on other rows, and their sum."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from textkin.classifiers.features import TrainingRows, Vectorizer
from textkin.classifiers.members.base import LinearWeights
from textkin.classifiers.scores import include_label, pick
from textkin.classifiers.task import Batch, Task, in_batches
from textkin.kernels.arrays import Floats, Ints, Offsets
from textkin.kernels.rounding import rounded
from textkin.linear.layout import folded, pruned
from textkin.linear.methods import Linear
from textkin.linear.weights import Rows, Weights, multiply
from textkin.text.coverage import KnownTerms
from textkin.text.views import Views

_FEWEST_KEPT, _KEPT_SHARE, _MOST_KEPT = 2_000_000, 0.1, 12_000_000  # Weights in a table.


class MemberScores(NamedTuple):
    """The linear members' scores for the candidates of held-out rows, to fit stacking on."""

    classes: Ints  # Rows by candidates.
    by_view: Floats  # Rows by candidates by views by `LinearMembers.over_terms`.
    rest: Floats  # Rows by candidates by all the scores: the part that no view changes.


class LinearMembers(NamedTuple):
    task: Task
    scores: Mapping[str, LinearWeights]  # By "member.score".
    vectorizer: Vectorizer
    known: KnownTerms
    frequencies: Floats

    @classmethod
    def of(cls, rows: TrainingRows, scores: Mapping[str, LinearWeights]) -> "LinearMembers":
        return cls(rows.task, scores, rows.vectorizer, rows.known, rows.frequencies)

    @property
    def over_terms(self) -> list[int]:
        """The places of the scores that have weights for terms."""
        scores = enumerate(self.scores.values())
        return [place for place, one in scores if one.weights and one.over == "terms"]

    def term_table(self, stacking: Floats, n_jobs: int | None) -> Linear:
        """The weighted sum, with grams folded onto their words and the least weights dropped."""

        def rows_of(features: Offsets) -> Floats:
            return np.asarray(np.sum(self._term_rows(stacking, features), axis=0))

        weights = pruned(rows_of, np.sqrt(self.frequencies), self._budget(), n_jobs)
        rounded(weights.values)
        return Linear(weights, self._bias(stacking, "terms"))

    def embedding_table(self, stacking: Floats) -> Linear | None:
        if not self.task.embeddings:
            return None
        table = Weights.full(self.task.embeddings.width, self.task.targets.width)
        for weight, one in zip(stacking, self.scores.values(), strict=True):
            if one.weights and one.over == "embeddings":
                table.full_rows()[:] += weight * one.weights.full_rows()
        rounded(table.values)
        return Linear(table, self._bias(stacking, "embeddings"))

    def side_by_side(self, rows: Offsets, n_jobs: int | None) -> Weights:
        """For the terms of `rows`: pruned and rounded like the table, with columns by score."""
        counts = self.task.corpus.counts.terms.take(rows)
        needed = (counts.column_sizes() > 0) & (self.vectorizer.term_norms > 0)
        worth = np.zeros_like(self.frequencies)
        worth[: len(needed)] = needed * np.sqrt(self.frequencies[: len(needed)] + 1)
        weights = pruned(
            lambda some: np.hstack(self._term_rows(self._scales, some)),
            worth,
            2 * self._budget(),
            n_jobs,
        )
        rounded(weights.values)
        return weights

    def without_weights(self) -> "LinearMembers":
        """All that `stacked_later` and `embedding_table` need, in little memory."""
        empty = Weights.full(0, self.task.targets.width)
        scores = {
            name: one._replace(weights=empty) if one.weights and one.over == "terms" else one
            for name, one in self.scores.items()
        }
        return self._replace(scores=scores)

    def stacked_later(self, side_by_side: Weights, stacking: Floats) -> Linear:
        """What `term_table` would be for the rows that `side_by_side` was made for."""
        factors = (stacking / self._scales)[self.over_terms]
        return Linear(side_by_side, self._bias(stacking, "terms"), blocks=factors)

    def score_held_out(
        self, rows: Offsets, side_by_side: Weights, count: int, with_own_class: bool
    ) -> MemberScores:
        """Each row gets `count` candidates. With `with_own_class`, its true class is one."""
        scales = self._scales[self.over_terms]

        def score_part(part: Offsets) -> MemberScores:
            batch = self.task.batch(part)
            shape = (batch.size, len(self.over_terms), self.task.targets.width)
            by_view = [
                multiply(self.vectorizer.vectors(batch, view), side_by_side).reshape(shape)
                for view in Views.each_alone()
            ]
            rest = [self._score_rest(one, batch) for one in self.scores.values()]
            classes = self._propose(by_view[0], rest, count)
            if with_own_class:
                include_label(self.task.targets.take(part), classes)

            def of_candidates(scores: Floats) -> Floats:
                return np.asarray(pick(scores, classes) - self.task.mode.baseline(scores))

            views = np.stack([of_candidates(scores.swapaxes(1, 2)) for scores in by_view], axis=2)
            return MemberScores(classes, views / scales, np.dstack([*map(of_candidates, rest)]))

        return in_batches(score_part, self.task, rows, side_by_side.width)

    @property
    def _scales(self) -> Floats:
        return np.array([one.scale for one in self.scores.values()], np.float32)

    def _score_rest(self, score: LinearWeights, batch: Batch) -> Floats:
        """Rows by classes: a score's bias, and its part for embeddings."""
        rest = np.zeros((batch.size, self.task.targets.width), np.float32)
        if score.weights and score.over == "embeddings" and batch.embeddings:
            rest = multiply(Rows.plain(batch.embeddings), score.weights)
        return rest if score.bias is None else rest + score.bias

    def _propose(self, first_view: Floats, rest: list[Floats], count: int) -> Ints:
        total, over_terms = np.zeros_like(rest[0]), self.over_terms
        for place, one in enumerate(self.scores.values()):
            if one.proposes and place in over_terms:
                total += first_view[:, over_terms.index(place)] / one.scale
            if one.proposes:
                total += rest[place]
        return self.task.mode.rank(total, count).classes

    def _term_rows(self, factors: Floats, features: Offsets) -> list[Floats]:
        grams = self.task.corpus.word_grams
        return [
            factor * folded(one.weights, grams, features)
            for factor, one in zip(factors, self.scores.values(), strict=True)
            if one.weights and one.over == "terms"
        ]

    def _bias(self, stacking: Floats, over: str) -> Floats:
        bias = np.zeros(self.task.targets.width, np.float32)
        for weight, one in zip(stacking, self.scores.values(), strict=True):
            if one.bias is not None and one.over == over:
                bias += weight * one.bias
        return bias

    def _budget(self) -> int:
        size = np.count_nonzero(self.frequencies) * self.task.targets.width
        return int(np.clip(_KEPT_SHARE * size, _FEWEST_KEPT, _MOST_KEPT))
