"""What a saved model is made of. Its examples file may be missing."""

from typing import Any, NamedTuple

from textkin.classifiers.label_modes import Label
from textkin.classifiers.settings import Settings
from textkin.errors import ModelFileError
from textkin.model.model import Model
from textkin.model.source import Source
from textkin.text.letters import TOKENIZER


class ClassSize(NamedTuple):
    label: Label
    rows: int
    pinned: int


class Inventory(NamedTuple):
    model: str | None
    format: int
    settings: Settings
    source: Source
    multilabel: bool
    rows: int
    pinned: int
    class_sizes: list[ClassSize]
    calibration_rows: int
    fresh: bool
    examples_fault: str | None  # Why the examples cannot be used.
    named_classes: int | None  # This and the next are known only from the examples file.
    pooled: int | None
    lacks: list[str]  # What `update` would add to a model of an earlier release.

    @classmethod
    def of(cls, model: Model) -> "Inventory":
        trained, described = model.trained, model.describe()
        tables = trained.examples.targets, trained.examples.pinned_targets
        rows, pins = (table.column_sizes().tolist() for table in tables)
        return cls(
            model.checksum,
            described["format_version"],
            trained.settings,
            trained.source,
            trained.multilabel,
            described["rows"],
            described["pinned"],
            list(map(ClassSize, trained.classes, rows, pins)),
            trained.calibration.rows,
            trained.calibration.fresh,
            *_from_examples_file(model),
            _lacks(model),
        )

    @property
    def options(self) -> list[str]:
        """Those of `train` that differ from the method's defaults."""
        own, usual = map(_options, (self.settings, Settings.parse(self.settings.method)))
        return [
            flag if value is True else f"{flag} {value}"
            for flag, value in own.items()
            if value != usual[flag]
        ]

    def as_dict(self) -> dict[str, Any]:
        plain = self._asdict()
        del plain["fresh"]  # The findings have it, as `calibrated_on`.
        return plain | {
            "settings": self.settings.as_json(),
            "source": self.source.as_json(),
            "class_sizes": [one._asdict() for one in self.class_sizes],
        }


def _options(settings: Settings) -> dict[str, Any]:
    text = settings.text
    return {
        "--select": settings.select,
        "--terms": settings.terms,
        "--ngrams": None if settings.ngrams_by_script else f"{text.shortest}-{text.longest}",
        "--min-df": settings.min_df,
        "--stop-words": f"({len(text.stop_words):,} words)",
        "--drop-links": text.drop_links,
        "--within-sentences": text.within_sentences,
        "--sublinear": settings.sublinear,
    }


def _from_examples_file(model: Model) -> tuple[str | None, int | None, int | None]:
    try:
        hints = model.hints
    except ModelFileError as error:
        return str(error), None, None
    return None, len(hints.classes), len(hints.pool)


def _lacks(model: Model) -> list[str]:
    trained = model.trained
    if trained.scorer.replies is not None:  # Every model that is trained today has this.
        return []
    tokenizer = trained.scorer.vocabulary.options.tokenizer
    missing = {
        "held-out figures": trained.scorecard is None,
        "shortlists": trained.shortlists is None and not trained.multilabel,
        "the check for off-topic text": trained.scorer.topicality is None,
        "the handling of quoted replies": True,
        "the folding of Turkish capitals, optional marks and trade mark signs": tokenizer
        != TOKENIZER,
    }
    return [name for name, is_missing in missing.items() if is_missing]
