"""Everything that a model file holds, and the one path from texts to answers."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from os import PathLike
from typing import NamedTuple

from textkin.calibration.answers import Answers
from textkin.calibration.confidence import Gauge
from textkin.calibration.drift import Reference
from textkin.calibration.promise import Calibration
from textkin.classifiers.ensemble import Fused
from textkin.classifiers.settings import Settings
from textkin.classifiers.single import Single
from textkin.classifiers.task import Batch, as_rows
from textkin.encoder.link import EncoderLink
from textkin.errors import ModelFileError
from textkin.kernels.arrays import Bytes, Floats, Hashes
from textkin.kernels.sparse import Sparse
from textkin.model.examples import Label
from textkin.model.source import Source
from textkin.text.keys import KeyTable
from textkin.text.vocabulary import Reading, Vocabulary


class Roster(NamedTuple):
    """The training rows, in the order of the index, without their texts."""

    ids: Bytes  # A JSON list, which only `explain` and `update` need to decode.
    fingerprints: Hashes
    pins: KeyTable  # The fingerprints of pinned texts,
    pinned_labels: Sparse  # and their labels.

    def read_ids(self) -> list[str]:
        with suppress(ValueError, TypeError, RecursionError):
            ids = list(map(str, json.loads(self.ids.tobytes())))
            if len(ids) == len(self.fingerprints):
                return ids
        raise ModelFileError("The model's ids are damaged. Restore it from a copy, or train again.")


class Trained(NamedTuple):
    settings: Settings
    source: Source
    classes: tuple[Label, ...]  # The commonest first.
    cuts: Floats | None  # With several labels a row, the chance at which each is given.
    vocabulary: Vocabulary
    encoder_identity: str | None
    classifier: Fused | Single
    gauge: Gauge
    calibration: Calibration
    reference: Reference
    roster: Roster

    @property
    def is_consistent(self) -> bool:
        classes, roster, fused = len(self.classes), self.roster, isinstance(self.classifier, Fused)
        labels, calibrated = roster.pinned_labels, self.calibration.classes
        has_meaning = isinstance(self.classifier, Fused) and self.classifier.meaning is not None
        return (
            len(set(self.classes)) == classes >= 2
            and self.settings.text == self.vocabulary.options
            and self.classifier.fits(self.vocabulary, classes, len(roster.fingerprints))
            and (self.cuts is None or (fused and len(self.cuts) == classes))
            and has_meaning == bool(self.encoder_identity) == bool(self.settings.encoder)
            and (labels.height, labels.width) == (len(roster.pins.keys), classes)
            and bool((labels.lengths > 0).all())
            and bool(((calibrated >= 0) & (calibrated < classes)).all())
        )

    @property
    def multilabel(self) -> bool:
        return self.cuts is not None

    @property
    def targets(self) -> Sparse:
        """The labels of the roster's rows."""
        if isinstance(self.classifier, Fused):
            return self.classifier.voters.targets
        assert self.classifier.memory is not None
        return self.classifier.memory.targets

    @property
    def embedding_width(self) -> int:
        fused = self.classifier
        return fused.meaning.shape[0] if isinstance(fused, Fused) and fused.meaning else 0

    def embeddings_by_id(self) -> dict[str, Floats]:
        fused = self.classifier
        if not (isinstance(fused, Fused) and fused.voters.meanings):
            return {}
        vectors = fused.voters.meanings.postings.to_dense().T
        return dict(zip(self.roster.read_ids(), vectors, strict=True))

    def link_encoder(self, moved_to: str | PathLike[str] | None = None) -> EncoderLink:
        link = EncoderLink(self.settings.encoder, self.encoder_identity, self.embedding_width)
        return link if moved_to is None else link.moved_to(moved_to)

    def labels_of(self, classes: Iterable[int]) -> Label:
        """A row's label, or its list of labels, as the user gave them."""
        labels = [self.classes[number] for number in classes]
        return labels if self.multilabel else labels[0]

    def read(self, texts: Sequence[str], embeddings: Floats | None) -> tuple[Reading, Batch]:
        reading = self.vocabulary.read(texts)
        return reading, Batch(reading.counts, reading.strangers, as_rows(embeddings))

    def answer(self, texts: Sequence[str], embeddings: Floats | None) -> "Outcome":
        reading, batch = self.read(texts, embeddings)
        verdict = self.classifier.judge(batch)
        if embeddings is not None:
            verdict.familiarity.evidence[reading.fingerprints == 0] = False
        return Outcome(Answers.of(verdict, self.gauge, self.cuts), reading.fingerprints)


class Outcome(NamedTuple):
    answers: Answers
    fingerprints: Hashes  # 0 for an empty text.
