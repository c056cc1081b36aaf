"""The options of one prediction, checked and turned into thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral

from textkin.calibration.promise import Promise, check_share
from textkin.calibration.shortlists import ShortlistRule
from textkin.classifiers.scores import Scores
from textkin.encoder.link import EncoderLink
from textkin.errors import InputError
from textkin.kernels.threads import check_jobs
from textkin.model.one_text import OneText
from textkin.model.predictions import Predictions, decide, with_alternatives
from textkin.model.trained import Trained


@dataclass(frozen=True)
class Options:
    trained: Trained
    promise: Promise | None
    shortlists: ShortlistRule | None
    top: int
    shortfalls: tuple[str, ...]  # What was asked for, and the calibration rows cannot support.
    _idle: list[OneText] = field(default_factory=list)  # As many as threads have asked at once.

    @classmethod
    def of(
        cls,
        trained: Trained,
        precision: float | None,
        per_class: bool,
        shortlist: float | None,
        top: int | None,
    ) -> "Options":
        promise = rule = None
        if precision is not None:
            check_share(precision, "precision")
            groups = trained.mode.promise_groups(len(trained.all_classes), per_class)
            promise = trained.calibration.promise(float(precision), groups, bool(per_class))
        elif per_class:
            raise InputError("A promise for each class needs a precision. Give one, such as 0.95.")
        if shortlist is not None:
            rule = _shortlist_rule(trained, shortlist, promise)
        if top is not None and (isinstance(top, bool) or not isinstance(top, Integral) or top < 1):
            raise InputError(f"top must be a whole number from 1 up, not {top!r}.")
        shortfalls = (one.shortfall for one in (promise, rule) if one and one.shortfall)
        return cls(trained, promise, rule, int(top or 0), tuple(shortfalls))

    @property
    def need_all_logits(self) -> bool:
        return bool(self.top or self.shortlists)

    def predict(self, texts: Sequence[str], link: EncoderLink, n_jobs: int | None) -> Predictions:
        check_jobs(n_jobs)
        if len(texts) == 1 and self._reuses_steps:
            try:
                one_text = self._idle.pop()
            except IndexError:
                one_text = OneText(self.trained, self.promise)
            result = one_text.predict(texts[0])
            self._idle.append(one_text)
            if result is not None:
                return result
        return self.apply(self.trained.score(texts, link, n_jobs, self.need_all_logits))

    @cached_property
    def _reuses_steps(self) -> bool:
        return OneText.suits(self.trained) and not self.need_all_logits

    def apply(self, scores: Scores, pins: bool = True) -> Predictions:
        result = decide(self.trained, scores, self.promise, pins)
        if self.need_all_logits:
            return with_alternatives(self.trained, result, self.top, self.shortlists)
        return result


def _shortlist_rule(trained: Trained, share: float, promise: Promise | None) -> ShortlistRule:
    check_share(share, "shortlist")
    if trained.multilabel:
        raise InputError(
            "A shortlist holds a text's one right class, and this model gives several labels. "
            "Ask for the likeliest ones with --top instead."
        )
    if trained.shortlists is None:
        raise InputError(
            "This model was saved before textkin had shortlists. "
            "`textkin update MODEL` adds them, and so does `calibrate`."
        )
    return trained.shortlists.rule(float(share), promise)
