"""Everything that a model file holds."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import NamedTuple

from textkin.archive import Archive
from textkin.calibration.confidence import ConfidenceModel
from textkin.calibration.drift import Reference
from textkin.calibration.promise import Calibration
from textkin.calibration.replies import ReplyRule
from textkin.calibration.shortlists import ShortlistCalibration
from textkin.calibration.topicality import Topicality
from textkin.classifiers.base import Classifier
from textkin.classifiers.ensemble import Ensemble
from textkin.classifiers.label_modes import NO_TAG, Label, LabelMode
from textkin.classifiers.scores import Scores
from textkin.classifiers.settings import Settings
from textkin.classifiers.single import SingleMethod
from textkin.encoder.link import EncoderLink
from textkin.kernels.arrays import Floats
from textkin.model.example_index import ExampleIndex
from textkin.model.scorecard import Scorecard
from textkin.model.scorer import Scorer
from textkin.model.screen import Screen
from textkin.model.source import Source
from textkin.text.vocabulary import Vocabulary


class Trained(NamedTuple):
    settings: Settings
    source: Source
    classes: tuple[Label, ...]  # The user's, the commonest first.
    encoder_identity: str | None
    scorer: Scorer
    examples: ExampleIndex
    calibration: Calibration
    shortlists: ShortlistCalibration | None  # Not with several labels a text, nor from format 1.
    reference: Reference
    screen: Screen | None  # Only with an encoder, and if held-out rows showed that it loses little.
    scorecard: Scorecard | None = None  # Filled in only for a file, since it takes time to compute.

    @property
    def mode(self) -> LabelMode:
        return self.scorer.mode

    @property
    def multilabel(self) -> bool:
        return self.mode.one_vs_rest

    @property
    def all_classes(self) -> tuple[Label, ...]:
        """By class number: the user's, and then NO_TAG if it was taught."""
        return (*self.classes, NO_TAG) if self.mode.has_no_tag else self.classes

    def score(
        self, texts: Sequence[str], link: EncoderLink, n_jobs: int | None, all_logits: bool = False
    ) -> Scores:
        if self.screen:
            return self.screen.score(self.scorer, texts, link, n_jobs, all_logits)
        return self.scorer.score(texts, link, n_jobs, all_logits)

    def scorer_of(self, text: str) -> Scorer:
        """The one whose scores `score` gives for this text."""
        return self.screen.words if self.screen and self.screen.settles(text) else self.scorer

    def label_of(self, classes: Iterable[int]) -> Label:
        """A row's label, or its list of labels, as the user gave them."""
        names = self.classes
        return self.mode.as_label([names[number] for number in classes if number < len(names)])

    def embeddings_by_id(self) -> dict[str, Floats]:
        if (index := self.scorer.classifier.embeddings) is None:
            return {}
        return dict(zip(self.examples.read_ids(), index.postings.to_dense().T, strict=True))

    def link_encoder(self, moved_to: str | PathLike[str] | None = None) -> EncoderLink:
        index = self.scorer.classifier.embeddings
        width = index.postings.height if index else 0
        link = EncoderLink(self.settings.encoder, self.encoder_identity, width)
        return link if moved_to is None else link.moved_to(moved_to)

    def save(self, archive: Archive) -> None:
        archive.put(training=self.settings.as_json(), source=self.source.as_json())
        archive.put(classes=list(self.classes), encoder=self.encoder_identity)
        scorer = self.scorer
        for name, part in (
            ("labels", scorer.mode),
            ("vocabulary", scorer.vocabulary),
            ("classifier", scorer.classifier),
            ("topicality", scorer.topicality),
            ("confidence", scorer.confidence),
            ("replies", scorer.replies),
            ("screen", self.screen),
            ("examples", self.examples),
            ("calibration", self.calibration),
            ("shortlists", self.shortlists),
            ("drift", self.reference),
        ):
            if part is not None:
                part.save(archive.section(name))
        if self.scorecard:
            self.scorecard.save(archive.section("estimate"), self.classes)

    @classmethod
    def load(cls, archive: Archive) -> "Trained":
        settings = Settings.from_json(archive.setting("training", dict))
        classes = tuple(archive.setting("classes", list))
        archive.require("classes", {str, int, float, bool}.issuperset(map(type, classes)))
        mode = LabelMode.load(archive.section("labels"), len(classes))
        count = len(classes) + mode.has_no_tag
        archive.require("classes", len(set(classes)) == len(classes) and count >= 2)
        examples = ExampleIndex.load(archive.section("examples"), count)
        archive.require("examples", mode.allows(examples.targets))
        archive.require("examples", mode.allows(examples.pinned_targets))
        scorer = _load_scorer(archive, settings, mode, examples)
        optional = "shortlists", "screen", "estimate"
        shortlists, screen, estimate = map(archive.optional_section, optional)
        return cls(
            settings,
            Source.from_json(archive.setting("source", dict)),
            classes,
            archive.setting("encoder", str) if settings.encoder else None,
            scorer,
            examples,
            Calibration.load(archive.section("calibration"), count),
            ShortlistCalibration.load(shortlists, count) if shortlists else None,
            Reference.load(archive.section("drift")),
            Screen.load(screen, scorer) if screen else None,
            Scorecard.load(estimate, classes) if estimate else None,
        )


def _load_scorer(
    archive: Archive, settings: Settings, mode: LabelMode, examples: ExampleIndex
) -> Scorer:
    vocabulary = Vocabulary.load(archive.section("vocabulary"), settings.text)
    section = archive.section("classifier")
    classifier: Classifier
    if settings.is_ensemble:
        classifier = Ensemble.load(section, vocabulary, examples.targets)
    else:
        archive.require("labels", not mode.one_vs_rest)
        classifier = SingleMethod.load(section, settings, vocabulary, examples.targets)
    archive.require("encoder", bool(settings.encoder) == bool(classifier.embeddings))
    topicality, replies = map(archive.optional_section, ("topicality", "replies"))
    return Scorer(
        vocabulary,
        mode,
        classifier,
        Topicality.load(topicality, vocabulary, classifier.class_count) if topicality else None,
        ConfidenceModel.load(archive.section("confidence")),
        ReplyRule.load(replies) if replies else None,
    )
