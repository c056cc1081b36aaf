"""The NWKNN vote (Tan 2005) of the nearest examples: by their keywords, and by embeddings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from textkin.archive import Archive
from textkin.classifiers.features import TrainingRows
from textkin.classifiers.logit import Prior
from textkin.classifiers.members.base import SWITCHED_OFF, Rescorer, Rescoring, RescoringMember
from textkin.classifiers.scores import pick
from textkin.classifiers.task import Batch, Task
from textkin.kernels.arrays import Floats, Ints
from textkin.kernels.rounding import rounded
from textkin.kernels.sparse import Sparse
from textkin.neighbors.index import Index, Neighbors
from textkin.neighbors.votes import class_votes, nwknn_weights
from textkin.text.keywords import Keywords
from textkin.text.vocabulary import Vocabulary

_NEIGHBORS, _EXPONENT = 15, 4.0
_WORD_POWER, _EMBEDDING_POWER = 3, 12  # Sharpen similarities; those of embeddings lie closer.
_POSTING_BITS = 5  # They have no sign, which leaves a further bit of their byte.
_PRIORS = {"vote": Prior(0.3, 1), "nearest": Prior(1, 2)}
# The table has then learnt from far more texts than there are examples to vote.
_PRIORS_WHEN_DISTILLED = {"vote": Prior(0, 0.2), "nearest": Prior(0, 0.3)}


@dataclass(frozen=True)
class NeighborVote(Rescorer):
    """Scores a class by its share of the vote, and by the similarity of its nearest example."""

    keywords: Keywords | None  # None to search by embeddings.
    index: Index
    targets: Sparse
    class_weights: Floats
    power: int
    neighbors: int = _NEIGHBORS

    score_names: ClassVar[tuple[str, ...]] = tuple(_PRIORS)
    explained_as: ClassVar[str] = "neighbors"

    def search(self, batch: Batch, count: int) -> Neighbors:
        queries = self.keywords.vectors(batch.counts.terms) if self.keywords else batch.embeddings
        assert queries is not None
        return self.index.search(queries, count, n_jobs=1)

    def rescore(self, batch: Batch, candidates: Ints) -> Rescoring:
        found = self.search(batch, self.neighbors)
        votes = class_votes(found, self.targets, found.similarities**self.power)
        weighted = votes.sums * self.class_weights
        shares = pick(weighted, candidates) / (weighted.sum(1, keepdims=True) + np.float32(1e-20))
        scores = [shares, pick(votes.nearest, candidates)]
        return Rescoring(scores, found.similarities[:, 0])

    def save(self, archive: Archive) -> None:
        archive.put(class_weights=self.class_weights, power=self.power, count=self.neighbors)
        self.index.save(archive.section("index"))
        if self.keywords:
            self.keywords.save(archive.section("keywords"))


class WordNeighbors(RescoringMember):
    name = "neighbors"

    def priors(self, task: Task) -> Mapping[str, Prior]:
        return _priors(task)

    def fit(self, rows: TrainingRows) -> Rescorer:
        corpus, settings = rows.task.corpus, rows.task.settings
        counts = corpus.counts.terms
        own = slice(corpus.vocabulary.word_count if settings.text.shortest == 1 else counts.width)
        weights = np.sqrt(rows.idf[own] * np.sqrt(rows.divergence[own]))
        weights[rows.frequencies[own] == 0] = -1
        known = weights[weights > 0]
        unknown = float(np.median(known)) if len(known) and settings.select is None else 0.0
        keywords = Keywords(rounded(weights), unknown, counts.width)
        vectors = keywords.vectors(corpus.word_counts if own.stop < counts.width else counts)
        vectors = vectors.take(rows.rows)
        rounded(vectors.values, _POSTING_BITS)
        return _fit_vote(rows, keywords, vectors, _WORD_POWER)

    def load(self, archive: Archive, vocabulary: Vocabulary, targets: Sparse) -> Rescorer:
        keywords = Keywords.load(archive.section("keywords"), vocabulary.term_count)
        return _load_vote(archive, keywords, targets)


class EmbeddingNeighbors(RescoringMember):
    name = "embedding_neighbors"

    def priors(self, task: Task) -> Mapping[str, Prior]:
        return _priors(task) if task.embeddings else {}

    def fit(self, rows: TrainingRows) -> Rescorer:
        assert rows.task.embeddings
        return _fit_vote(rows, None, rows.task.embeddings.take(rows.rows), _EMBEDDING_POWER)

    def load(self, archive: Archive, vocabulary: Vocabulary, targets: Sparse) -> Rescorer:
        return _load_vote(archive, None, targets)


def _priors(task: Task) -> Mapping[str, Prior]:
    """A vote that is switched off is still fitted, because `explain` needs its index."""
    if not task.settings.switches.neighbors:
        return dict.fromkeys(_PRIORS, SWITCHED_OFF)
    return _PRIORS if task.pool_start is None or task.embeddings else _PRIORS_WHEN_DISTILLED


def _fit_vote(
    rows: TrainingRows, keywords: Keywords | None, vectors: Sparse, power: int
) -> Rescorer:
    class_weights = nwknn_weights(rows.targets.column_sizes(), _EXPONENT)
    index = Index.build(vectors)
    return NeighborVote(keywords, index, rows.targets, class_weights, power)


def _load_vote(archive: Archive, keywords: Keywords | None, targets: Sparse) -> Rescorer:
    terms, count = len(keywords.weights) if keywords else None, archive.setting("count", int)
    archive.require("count", 1 <= count <= 1_000)
    index = Index.load(archive.section("index"), terms, targets.height)
    class_weights = archive.array("class_weights", np.float32, targets.width)
    return NeighborVote(
        keywords, index, targets, class_weights, archive.setting("power", int), count
    )
