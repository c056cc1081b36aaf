"""The one path from texts to scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textkin.calibration.confidence import ConfidenceModel
from textkin.calibration.replies import ReplyRule
from textkin.calibration.topicality import Topicality
from textkin.classifiers.base import Classifier
from textkin.classifiers.label_modes import LabelMode
from textkin.classifiers.scores import Scores
from textkin.classifiers.task import Batch
from textkin.encoder.link import EncoderLink
from textkin.kernels.arrays import Floats, concatenated
from textkin.kernels.threads import run_tasks
from textkin.text.vocabulary import Vocabulary, chunks_of


class Scorer(NamedTuple):
    """A model that was migrated from format 1 has neither `topicality` nor `replies`."""

    vocabulary: Vocabulary
    mode: LabelMode
    classifier: Classifier
    topicality: Topicality | None
    confidence: ConfidenceModel
    replies: ReplyRule | None = ReplyRule()

    def score(
        self, texts: Sequence[str], link: EncoderLink, n_jobs: int | None, all_logits: bool = False
    ) -> Scores:
        """`all_logits` keeps a logit for every class, which probabilities and shortlists need."""

        def score_chunk(chunk: Sequence[str], embeddings: Floats | None) -> Scores:
            scores = self._score_whole(chunk, embeddings, all_logits)
            self.heed_own_words(scores, chunk, link, n_jobs)
            return self.confidence.rescale(scores)

        chunks = chunks_of(texts, n_jobs, row_cost=self.classifier.class_count // 8)
        embeddings = link.embed(texts, n_jobs)
        if len(chunks) == 1 and n_jobs in (None, 1):
            return score_chunk(texts, embeddings)
        ends = np.cumsum([len(chunk) for chunk in chunks])[:-1]
        parts = [None] * len(chunks) if embeddings is None else np.split(embeddings, ends)
        pairs = zip(chunks, parts, strict=True)
        return concatenated(run_tasks(lambda pair: score_chunk(*pair), pairs, n_jobs))

    def heed_own_words(
        self, scores: Scores, texts: Sequence[str], link: EncoderLink, n_jobs: int | None
    ) -> bool:
        """Revises the `scores` of any replies among `texts`. Returns whether there were any."""
        if self.replies is None:
            return False
        rows, own_words = self.replies.find(texts)
        if own_words:
            embeddings, all_logits = link.embed(own_words, n_jobs), scores.all_logits.size > 0
            own = self._score_whole(own_words, embeddings, all_logits)
            self.replies.resolve(scores, rows, own, self.classifier.class_count)
        return bool(own_words)

    def _score_whole(
        self, texts: Sequence[str], embeddings: Floats | None, all_logits: bool
    ) -> Scores:
        batch = Batch.of(self.vocabulary.count_terms(texts), embeddings)
        scores = self.classifier.score(batch, self.mode)
        if self.topicality:
            scores.topicality[:] = self.topicality.measure(batch, scores.candidates.classes[:, 0])
        if not all_logits:
            scores = scores._replace(all_logits=np.empty((batch.size, 0), np.float32))
        return self.confidence.apply(scores, self.mode)
