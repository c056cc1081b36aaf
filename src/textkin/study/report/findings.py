"""What there is to say about a model. The terminal, the JSON and the page all render this."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from textkin.data.display import counted, listed
from textkin.model.evaluation import Evaluation
from textkin.model.model import Model
from textkin.model.scorecard import Scorecard
from textkin.study.report import figures
from textkin.study.report.against import Against
from textkin.study.report.figures import Figure
from textkin.study.report.offers import PrecisionOffer, ShortlistOffer

_PRECISIONS = (0.9, 0.95, 0.99)
_SHORTLIST = 0.95
_FLATTERING = 0.1  # The share of taught rows from which the figures mislead.
_ANSWERING = "Answering only where it is sure"

Offers = dict[str, Sequence[PrecisionOffer | ShortlistOffer]]


@dataclass(frozen=True, eq=False)
class ModelFindings:
    """What a model knows of itself, from its held-out and calibration rows."""

    model: Model

    @property
    def evaluation(self) -> Evaluation | None:
        return self.model.estimate

    @property
    def heading(self) -> str:
        return (
            f"Estimated on {counted(self.scorecard.rows if self.scorecard else 0, 'held-out row')}"
        )

    @property
    def scores(self) -> list[Figure]:
        card = self.scorecard
        return figures.of_guesses(card, self.model.trained.multilabel) if card else []

    @property
    def scorecard(self) -> Scorecard | None:
        return self.model.scorecard

    @property
    def warnings(self) -> list[str]:
        return self.model.notes

    def offer(self, precision: float) -> PrecisionOffer:
        return PrecisionOffer.of(self.model, precision)

    @cached_property
    def offers(self) -> Offers:
        """By heading."""
        return {
            _ANSWERING: list(map(self.offer, _PRECISIONS)),
            "Offering a person a few classes": [ShortlistOffer.of(self.model, _SHORTLIST)],
        }

    @property
    def no_tag_rows(self) -> int:
        """The examples that teach "no tag"."""
        trained = self.model.trained
        return int(trained.examples.targets.column_sizes()[len(trained.classes) :].sum())

    def as_dict(self) -> dict[str, Any]:
        described, estimate = self.model.describe(), self.model.estimate or self.scorecard
        promises, (shortlist,) = self.offers.values()
        kind = ("method", "encoder", "multilabel", "calibrated_on")
        return {
            "model": self.model.checksum,
            "classes": len(self.model.classes),
            "labels": self.model.classes,
            "no_tag_rows": self.no_tag_rows,
            **{name: described[name] for name in kind},
            "estimate": estimate and estimate.as_dict(),
            "promises": [offer.as_dict() for offer in promises],
            "shortlist": shortlist.as_dict(),
        }


@dataclass(frozen=True, eq=False)
class RowFindings:
    """How a model did on rows that a user gave it, with the options that they asked for."""

    model: Model
    evaluation: Evaluation
    per_class: bool = False
    shortlist: float | None = None
    against: Against | None = None

    @property
    def heading(self) -> str:
        rows, skipped = counted(self.evaluation.rows, "row"), self.evaluation.skipped
        return f"Guesses on {rows}" + f" (skipped {skipped:,} with no label)" * bool(skipped)

    @property
    def scores(self) -> list[Figure]:
        return figures.of_guesses(Scorecard.of(self.evaluation), self.model.trained.multilabel)

    @cached_property
    def warnings(self) -> list[str]:
        evaluation = self.evaluation
        warnings = self.model.shortfalls(evaluation.promised, self.per_class, self.shortlist)
        if unknown := evaluation.unknown_labels:
            sizes = [f"{label} ({rows:,})" for label, rows in Counter(unknown).most_common()]
            warnings.append(
                f"The model does not know these labels, which count as wrong: {listed(sizes)}."
            )
        if evaluation.trained_on > _FLATTERING * evaluation.rows:
            warnings.append(
                f"The model was trained on {evaluation.trained_on:,} of these texts, so the "
                "figures flatter it. Evaluate on rows that it has not seen."
            )
        if evaluation.result.drift:
            warnings.append(
                "These rows are unlike those that the model was calibrated on (drift), so a "
                "promised precision may not hold. Renew it with: textkin calibrate"
            )
        return warnings + (self.against.warnings if self.against else [])

    def offer(self, precision: float) -> PrecisionOffer:
        return PrecisionOffer.on_rows(self.model, precision, self.per_class, self.evaluation)

    @cached_property
    def offers(self) -> Offers:
        return {_ANSWERING: list(map(self.offer, _PRECISIONS))}

    @cached_property
    def blocks(self) -> dict[str, list[Figure]]:
        """The figures of the answers, by heading."""
        evaluation, promised = self.evaluation, self.evaluation.promised
        answers = "Answers"
        if promised:
            answers += f", with {promised * 100:g}% promised" + " for each class" * self.per_class
        shortlists = f"Shortlists, with {(self.shortlist or 0) * 100:g}% promised"
        blocks = {
            answers: figures.of_answers(evaluation) + figures.of_other_rows(evaluation),
            '"No tag"': figures.of_no_tag(evaluation),
            shortlists: figures.of_shortlists(evaluation),
        }
        return {heading: block for heading, block in blocks.items() if block}

    def as_dict(self) -> dict[str, Any]:
        found = self.evaluation.as_dict() | {
            "model": self.model.checksum,
            "warnings": self.warnings,
            "promises": [offer.as_dict() for offer in self.offers[_ANSWERING]],
        }
        return found | ({"against": self.against.as_dict()} if self.against else {})


Findings = ModelFindings | RowFindings
