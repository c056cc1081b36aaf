"""The one path from texts to scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textkin.calibration.confidence import ConfidenceModel
from textkin.calibration.replies import ReplyRule
from textkin.calibration.topicality import Topicality
from textkin.classifiers.base import Classifier
from textkin.classifiers.label_modes import LabelMode
from textkin.classifiers.scores import Layout, Scores
from textkin.classifiers.task import Batch, as_rows
from textkin.encoder.link import EncoderLink
from textkin.kernels.arrays import Floats, Offsets, concatenated
from textkin.kernels.scratch import reusing_memory
from textkin.kernels.steps import Step, When, run
from textkin.kernels.threads import run_tasks
from textkin.text.counting import counting
from textkin.text.quotes import marking_quotes
from textkin.text.tokens import Tokens
from textkin.text.vocabulary import Vocabulary, chunks_of


class Scoring(NamedTuple):
    """Steps, and the scores that they fill."""

    steps: list[Step]
    scores: Scores
    memory: bytearray  # Holds all of the scores but `all_logits`,
    layout: Layout  # in this way.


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
            with reusing_memory():
                tokens = self.vocabulary.options.tokenize(chunk)
                steps, scores, *_ = self.steps(chunk, tokens, embeddings, link, n_jobs)
                run(steps)
            return scores if all_logits else scores.without_logits()

        chunks = chunks_of(texts, n_jobs, row_cost=self.classifier.class_count // 8)
        embeddings = link.embed(texts, n_jobs)
        if len(chunks) == 1 and n_jobs in (None, 1):
            return score_chunk(texts, embeddings)
        ends = np.cumsum([len(chunk) for chunk in chunks])[:-1]
        parts = [None] * len(chunks) if embeddings is None else np.split(embeddings, ends)
        pairs = zip(chunks, parts, strict=True)
        return concatenated(run_tasks(lambda pair: score_chunk(*pair), pairs, n_jobs))

    def steps(
        self,
        texts: Sequence[str],
        tokens: Tokens,
        embeddings: Floats | None,
        link: EncoderLink,
        n_jobs: int | None,
    ) -> Scoring:
        """All that lies between the `tokens` of some texts and their scores."""
        scoring = self._steps_for_whole_texts(texts, tokens, embeddings)
        scores = scoring.scores  # A step that held `scoring` would keep its arrays in a cycle.
        if rule := self.replies:
            may_quote, marking = marking_quotes(tokens, self.vocabulary.options.tokenizer)

            def heed_own_words() -> None:
                if own := self.score_own_words(texts, np.flatnonzero(may_quote), link, n_jobs):
                    rule.resolve(scores, *own, self.classifier.class_count)

            scoring.steps.append(When(marking, heed_own_words))
        scoring.steps.extend(self.confidence.rescaling(scores))
        return scoring

    def score_own_words(
        self, texts: Sequence[str], rows: Offsets, link: EncoderLink, n_jobs: int | None
    ) -> tuple[Offsets, Scores] | None:
        """Those of the `rows` that are replies, if any are, and the scores of their own words."""
        rows, own_words = self.replies.find(texts, rows) if self.replies else (rows, [])
        if not own_words:
            return None
        tokens, embeddings = (
            self.vocabulary.options.tokenize(own_words),
            link.embed(own_words, n_jobs),
        )
        steps, scores, *_ = self._steps_for_whole_texts(own_words, tokens, embeddings)
        run(steps)
        return rows, scores

    def _steps_for_whole_texts(
        self, texts: Sequence[str], tokens: Tokens, embeddings: Floats | None
    ) -> Scoring:
        classifier, mode = self.classifier, self.mode
        layout = Layout(
            len(texts), classifier.candidate_count, classifier.class_count, mode.one_vs_rest
        )
        memory, scores = layout.blank()
        counts, unknown, count = counting(
            self.vocabulary, self.vocabulary.options.narrow(texts, tokens)
        )
        batch = Batch(counts, unknown, scores.fingerprints, as_rows(embeddings))
        steps = [
            tokens.fingerprinting(scores.fingerprints),
            count,
            *classifier.steps(batch, mode, scores),
            *mode.putting_guess_first(scores.candidates, classifier.class_count),
            *([self.topicality.measuring(batch, scores)] if self.topicality else []),
            *self.confidence.steps(scores, mode),
        ]
        return Scoring(steps, scores, memory, layout)
