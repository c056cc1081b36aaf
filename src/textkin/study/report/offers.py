"""What a model would do if it were asked for a precision, or for shortlists."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from textkin.calibration.promise import Promise
from textkin.data.display import percent
from textkin.errors import InputError
from textkin.model.evaluation import Evaluation, ShortlistFigures
from textkin.model.model import Model
from textkin.model.predictions import decide


class PrecisionOffer(NamedTuple):
    promise: Promise
    coverage: float
    unit: str  # What the coverage is a share of.
    delivered: float | None = None  # The precision on rows that the promise does not rest on.

    @classmethod
    def of(cls, model: Model, precision: float) -> "PrecisionOffer":
        promise = model.promise(precision)
        return cls(promise, promise.coverage, "labels" if model.trained.multilabel else "rows")

    @classmethod
    def on_rows(
        cls, model: Model, precision: float, per_class: bool, evaluation: Evaluation
    ) -> "PrecisionOffer":
        promise = model.promise(precision, per_class)
        result = decide(model.trained, evaluation.result._scores, promise)
        there = replace(evaluation, result=result)
        return cls(promise, there.coverage, "these rows", there.precision)

    @property
    def option(self) -> str:
        return f"--precision {self.promise.precision:.2f}" + " --per-class" * self.promise.per_class

    @property
    def outcome(self) -> str:
        promise = self.promise
        if not promise.supported:
            highest, more = promise.highest_supported, promise.more_labels
            advice = [f"the highest supported is {highest:.2f}"] if highest else []
            advice += [f"it takes at least {more:,} more labels"] if more else []
            return "is not supported yet" + ": " * bool(advice) + ", and ".join(advice)
        outcome = f"would answer {percent(self.coverage)} of {self.unit}"
        if self.delivered is not None:
            outcome += f", with {percent(self.delivered)} right"
        if not (barred := np.isinf(promise.thresholds)).any():
            return outcome
        if promise.per_class:
            return f"{outcome}; {barred.sum():,} of {len(barred):,} classes always abstain"
        return f'{outcome}, but {"never" if barred[-1] else "only"} with "no tag"'

    def as_dict(self) -> dict[str, Any]:
        names = ("precision", "supported", "more_labels", "highest_supported", "shortfall")
        known = {name: getattr(self.promise, name) for name in names}
        return known | {"coverage": self.coverage, "delivered": self.delivered}


class ShortlistOffer(NamedTuple):
    share: float
    shortfall: str | None
    figures: ShortlistFigures | None = None  # On held-out rows, which a saved model does not keep.

    @classmethod
    def of(cls, model: Model, share: float) -> "ShortlistOffer":
        try:
            if shortfall := model.shortlist_rule(share).shortfall:
                return cls(share, shortfall)
        except InputError as refusal:
            return cls(share, str(refusal))
        estimate = model.estimate_at(shortlist=share)
        return cls(share, None, estimate.shortlist if estimate else None)

    @property
    def option(self) -> str:
        return f"--shortlist {self.share:.2f}"

    @property
    def outcome(self) -> str:
        if self.shortfall:
            return f"is not supported. {self.shortfall}"
        if not (self.figures and self.figures.rows):
            return "is supported"
        return f"would list {self.figures.mean_length:.2f} classes a row on average"

    def as_dict(self) -> dict[str, Any]:
        return {
            "share": self.share,
            "supported": not self.shortfall,
            "shortfall": self.shortfall,
            "mean_length": self.figures.mean_length if self.figures else None,
        }
