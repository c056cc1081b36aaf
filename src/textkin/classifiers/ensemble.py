"""The default classifier, a stacked ensemble: one linear table, and then a cascade."""

from typing import NamedTuple

import numpy as np

from textkin.archive import Archive
from textkin.classifiers.base import Attribution, Pair, attribute_linear, lead
from textkin.classifiers.cascade import NO_CASCADE, Cascade
from textkin.classifiers.features import Vectorizer
from textkin.classifiers.label_modes import LabelMode
from textkin.classifiers.members.neighbors import NeighborVote
from textkin.classifiers.scores import Layout, Scores
from textkin.classifiers.task import Batch
from textkin.kernels.arrays import Floats
from textkin.kernels.sparse import Sparse
from textkin.kernels.steps import Step, When, run
from textkin.linear.methods import Linear
from textkin.linear.weights import Rows
from textkin.neighbors.index import Index, Neighbors
from textkin.text.coverage import KnownTerms
from textkin.text.views import Views
from textkin.text.vocabulary import Vocabulary


class Ensemble(NamedTuple):
    known: KnownTerms
    vectorizer: Vectorizer
    views: Views
    table: Linear  # Every linear member's weights for terms, and then for grams.
    embedding_table: Linear | None
    candidate_count: int
    cascade: Cascade

    @property
    def class_count(self) -> int:
        return len(self.table.bias)

    @property
    def embeddings(self) -> Index | None:
        return next((vote.index for vote in self._votes if vote.keywords is None), None)

    def score(self, batch: Batch, mode: LabelMode) -> Scores:
        _, scores = Layout(
            batch.size, self.candidate_count, self.class_count, mode.one_vs_rest
        ).blank()
        scores.fingerprints[:] = batch.fingerprints
        run(self.steps(batch, mode, scores))
        return scores

    def steps(self, batch: Batch, mode: LabelMode, scores: Scores) -> list[Step]:
        def rescore() -> None:
            self.cascade.rescore(scores, batch.trimmed(self.known.term_count), mode)

        _, any_in_doubt = mode.measuring_margins(scores.candidates, self.cascade.margin)
        return [
            *self.known.measuring(batch.counts.terms, batch.unknown, scores.known),
            *self._first_stage(batch, scores.all_logits),
            scores.candidates.ranking(scores.all_logits, mode.one_vs_rest, scores.strength),
            When(any_in_doubt, rescore),
        ]

    def attribute(self, batch: Batch, mode: LabelMode, pair: Pair) -> Attribution:
        candidates = mode.rank(self.logits(batch), self.candidate_count)
        in_doubt = len(self.cascade.in_doubt(candidates, mode))
        scale, rescored = self.cascade.attribute(batch, pair) if in_doubt else (1.0, {})
        parts = attribute_linear(
            self.table, self.vectorizer.vectors(batch, self.views), pair, scale
        )
        if self.embedding_table and batch.embeddings:
            logits = self.embedding_table.scores(Rows.plain(batch.embeddings))[0]
            parts.other["meaning"] = scale * float(lead(logits, pair))
        parts.other.update(rescored)
        return parts

    def nearest_examples(self, batch: Batch, count: int) -> Neighbors:
        return self._votes[-1].search(batch, count)

    def save(self, archive: Archive) -> None:
        archive.put(candidates=self.candidate_count)
        self.known.save(archive.section("known"))
        self.vectorizer.save(archive.section("norms"))
        self.save_table(archive)
        self.cascade.save(archive.section("cascade"))
        if self.embedding_table:
            self.embedding_table.save(archive.section("embedding_table"))

    @classmethod
    def load(cls, archive: Archive, vocabulary: Vocabulary, targets: Sparse) -> "Ensemble":
        ensemble = cls(
            KnownTerms.load(archive.section("known"), vocabulary),
            Vectorizer.load(archive.section("norms"), vocabulary),
            *_load_table(archive, vocabulary, targets.width),
            None,
            archive.setting("candidates", int),
            Cascade.load(archive.section("cascade"), vocabulary, targets),
        )
        archive.require("candidates", ensemble.candidate_count >= 2)
        archive.require("cascade", ensemble._votes)
        if ensemble.embeddings is None:
            return ensemble
        shape = ensemble.embeddings.postings.height, targets.width
        table = Linear.load(archive.section("embedding_table"), *shape)
        return ensemble._replace(embedding_table=table)

    def with_table(self, views: Views, table: Linear) -> "Ensemble":
        """Another table of weights alone, over the same terms."""
        return self._replace(views=views, table=table, embedding_table=None, cascade=NO_CASCADE)

    def save_table(self, archive: Archive) -> None:
        self.views.save(archive.section("views"))
        self.table.save(archive.section("table"))

    def load_table(self, archive: Archive, vocabulary: Vocabulary) -> "Ensemble":
        """`with_table` of what another's `save_table` wrote."""
        return self.with_table(*_load_table(archive, vocabulary, self.class_count))

    @property
    def _votes(self) -> list[NeighborVote]:
        return [one for one in self.cascade.rescorers.values() if isinstance(one, NeighborVote)]

    def logits(self, batch: Batch) -> Floats:
        """Rows by classes, from the linear members."""
        logits = np.empty((batch.size, self.class_count), np.float32)
        run(self._first_stage(batch, logits))
        return logits

    def _first_stage(self, batch: Batch, logits: Floats) -> list[Step]:
        vectors, steps = self.vectorizer.vectorizing(batch, self.views)
        steps += self.table.scoring(vectors, logits)
        if self.embedding_table and batch.embeddings:
            of_embeddings = self.embedding_table.scores(Rows.plain(batch.embeddings))
            steps.append(lambda: np.add(logits, of_embeddings, out=logits))
        return steps


def _load_table(archive: Archive, vocabulary: Vocabulary, classes: int) -> tuple[Views, Linear]:
    features = vocabulary.term_count + vocabulary.gram_count
    table = Linear.load(archive.section("table"), features, classes)
    return Views.load(archive.section("views")), table
