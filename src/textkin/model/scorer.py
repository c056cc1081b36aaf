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
from textkin.kernels.arrays import Floats, Offsets, concatenated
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
            if self.replies and (own := self.score_own_words(chunk, link, n_jobs, all_logits)):
                self.replies.resolve(scores, *own, self.classifier.class_count)
            return self.confidence.rescale(scores)

        chunks = chunks_of(texts, n_jobs, row_cost=self.classifier.class_count // 8)
        embeddings = link.embed(texts, n_jobs)
        if len(chunks) == 1 and n_jobs in (None, 1):
            return score_chunk(texts, embeddings)
        ends = np.cumsum([len(chunk) for chunk in chunks])[:-1]
        parts = [None] * len(chunks) if embeddings is None else np.split(embeddings, ends)
        pairs = zip(chunks, parts, strict=True)
        return concatenated(run_tasks(lambda pair: score_chunk(*pair), pairs, n_jobs))

    def score_own_words(
        self, texts: Sequence[str], link: EncoderLink, n_jobs: int | None, all_logits: bool
    ) -> tuple[Offsets, Scores] | None:
        """The replies among `texts`, if there are any, and the scores of their own words."""
        if self.replies is None:
            return None
        rows, own_words = self.replies.find(texts)
        if not own_words:
            return None
        return rows, self._score_whole(own_words, link.embed(own_words, n_jobs), all_logits)

    def _score_whole(
        self, texts: Sequence[str], embeddings: Floats | None, all_logits: bool
    ) -> Scores:
        batch = Batch.of(self.vocabulary.count_terms(texts), embeddings)
        scores = self.classifier.score(batch, self.mode)
        self.mode.put_guess_first(scores.candidates, self.classifier.class_count)
        if self.topicality:
            scores.topicality[:] = self.topicality.measure(batch, scores.candidates.classes[:, 0])
        if not all_logits:
            scores = scores._replace(all_logits=np.empty((batch.size, 0), np.float32))
        return self.confidence.apply(scores, self.mode)
