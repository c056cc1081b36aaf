"""Everything that a model file holds, and the one path from texts to scores."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import NamedTuple

import numpy as np

from textkin.archive import Archive
from textkin.calibration.confidence import ConfidenceModel
from textkin.calibration.drift import Reference
from textkin.calibration.promise import Calibration
from textkin.classifiers.base import Classifier
from textkin.classifiers.ensemble import Ensemble
from textkin.classifiers.label_modes import Label, LabelMode
from textkin.classifiers.scores import Scores
from textkin.classifiers.settings import Settings
from textkin.classifiers.single import SingleMethod
from textkin.classifiers.task import Batch
from textkin.encoder.link import EncoderLink
from textkin.kernels.arrays import Floats, concatenated
from textkin.kernels.threads import run_tasks
from textkin.model.example_index import ExampleIndex
from textkin.model.source import Source
from textkin.text.vocabulary import Vocabulary, chunks_of


class Trained(NamedTuple):
    settings: Settings
    source: Source
    classes: tuple[Label, ...]  # The commonest first.
    mode: LabelMode
    vocabulary: Vocabulary
    encoder_identity: str | None
    classifier: Classifier
    confidence: ConfidenceModel
    calibration: Calibration
    reference: Reference
    examples: ExampleIndex

    @property
    def multilabel(self) -> bool:
        return self.mode.one_vs_rest

    def score(self, texts: Sequence[str], link: EncoderLink, n_jobs: int | None) -> Scores:
        chunks = chunks_of(texts, n_jobs, row_cost=len(self.classes) // 8)
        embeddings = link.embed(texts, n_jobs)
        if len(chunks) == 1 and n_jobs in (None, 1):
            return self._score_chunk(texts, embeddings)
        ends = np.cumsum([len(chunk) for chunk in chunks])[:-1]
        parts = [None] * len(chunks) if embeddings is None else np.split(embeddings, ends)
        pairs = zip(chunks, parts, strict=True)
        return concatenated(run_tasks(lambda pair: self._score_chunk(*pair), pairs, n_jobs))

    def score_batch(self, batch: Batch) -> Scores:
        return self.confidence.apply(self.classifier.score(batch, self.mode), self.mode)

    def label_of(self, classes: Iterable[int]) -> Label:
        """A row's label, or its list of labels, as the user gave them."""
        return self.mode.as_label([self.classes[number] for number in classes])

    def embeddings_by_id(self) -> dict[str, Floats]:
        if (index := self.classifier.embeddings) is None:
            return {}
        return dict(zip(self.examples.read_ids(), index.postings.to_dense().T, strict=True))

    def link_encoder(self, moved_to: str | PathLike[str] | None = None) -> EncoderLink:
        index = self.classifier.embeddings
        width = index.postings.height if index else 0
        link = EncoderLink(self.settings.encoder, self.encoder_identity, width)
        return link if moved_to is None else link.moved_to(moved_to)

    def save(self, archive: Archive) -> None:
        archive.put(training=self.settings.as_json(), source=self.source.as_json())
        archive.put(classes=list(self.classes), encoder=self.encoder_identity)
        self.mode.save(archive.section("labels"))
        self.vocabulary.save(archive.section("vocabulary"))
        self.classifier.save(archive.section("classifier"))
        self.confidence.save(archive.section("confidence"))
        self.calibration.save(archive.section("calibration"))
        self.reference.save(archive.section("drift"))
        self.examples.save(archive.section("examples"))

    @classmethod
    def load(cls, archive: Archive) -> "Trained":
        settings = Settings.from_json(archive.setting("training", dict))
        classes = tuple(archive.setting("classes", list))
        archive.require("classes", {str, int, float, bool}.issuperset(map(type, classes)))
        archive.require("classes", len(set(classes)) == len(classes) >= 2)
        mode = LabelMode.load(archive.section("labels"), len(classes))
        vocabulary = Vocabulary.load(archive.section("vocabulary"), settings.text)
        examples = ExampleIndex.load(archive.section("examples"), len(classes))
        archive.require("examples", mode.allows(examples.targets))
        archive.require("examples", mode.allows(examples.pinned_targets))
        section = archive.section("classifier")
        classifier: Classifier
        if settings.is_ensemble:
            classifier = Ensemble.load(section, vocabulary, examples.targets)
        else:
            archive.require("labels", not mode.one_vs_rest)
            classifier = SingleMethod.load(section, settings, vocabulary, examples.targets)
        archive.require("encoder", bool(settings.encoder) == bool(classifier.embeddings))
        return cls(
            settings,
            Source.from_json(archive.setting("source", dict)),
            classes,
            mode,
            vocabulary,
            archive.setting("encoder", str) if settings.encoder else None,
            classifier,
            ConfidenceModel.load(archive.section("confidence")),
            Calibration.load(archive.section("calibration"), len(classes)),
            Reference.load(archive.section("drift")),
            examples,
        )

    def _score_chunk(self, texts: Sequence[str], embeddings: Floats | None) -> Scores:
        return self.score_batch(Batch.of(self.vocabulary.count_terms(texts), embeddings))
