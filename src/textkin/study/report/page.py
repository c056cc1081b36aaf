"""One offline page on how a model's answers compare with the true labels."""

from collections import Counter
from os import PathLike
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from textkin.classifiers.label_modes import Label
from textkin.kernels.arrays import Offsets
from textkin.model.evaluation import Evaluation
from textkin.study.charts import Axis, line_chart
from textkin.study.pages import write_page
from textkin.study.report.against_tables import against_tables
from textkin.study.report.findings import Findings, RowFindings

_CURVE_PERCENTS = (*range(50, 80, 5), *range(80, 90, 2), *range(90, 100))
_MIN_ROWS = 10  # The accuracy of fewer rows is noise, and would set a chart's scale.
_MATRIX_CLASSES = 20
_CONFUSIONS, _ERRORS, _CHANGES = 200, 100, 20
_TEXT_LENGTH = 400


class _Error(NamedTuple):
    id: str
    text: str
    truth: list[Label]
    guess: list[Label]
    confidence: float
    reason: str | None


def write_report(findings: Findings, path: str | PathLike[str], title: str) -> None:
    """Write the page, whole or not at all. It quotes the start of some wrongly guessed texts."""
    evaluation = findings.evaluation
    assert evaluation is not None
    wrong = _wrong_rows(evaluation)
    blocks, against = {}, None
    if isinstance(findings, RowFindings):
        blocks, against = findings.blocks, findings.against
    mistaken = {confusion.truth: confusion for confusion in reversed(evaluation.confusions)}
    write_page(
        "report.html",
        path,
        title=title,
        evaluation=evaluation,
        multilabel=evaluation.examples.multilabel,
        findings=findings,
        blocks=blocks,
        verdict=against and against.verdict,
        changes=against_tables(against, _CHANGES) if against else [],
        curve=_coverage_chart(findings),
        calibration=_reliability_chart(evaluation),
        classes=sorted(evaluation.per_class, key=lambda one: (not one.rows, one.f1, -one.rows)),
        class_sizes={figures.label: figures.rows for figures in evaluation.per_class},
        mistaken=mistaken,
        matrix=_confusion_matrix(evaluation),
        confusions=evaluation.confusions[:_CONFUSIONS],
        wrong=len(wrong),
        errors=[_error(evaluation, row) for row in wrong[:_ERRORS].tolist()],
    )


def _coverage_chart(findings: Findings) -> Markup:
    """What `predict` answers at each precision, which is less than hindsight would allow."""
    offers = [findings.offer(percent / 100) for percent in _CURVE_PERCENTS]
    while offers[0].promise.precision < 0.8 and offers[0].coverage == offers[1].coverage:
        del offers[0]
    asked = [offer.promise.precision for offer in offers]
    series = {"Answered": [(offer.promise.precision, offer.coverage) for offer in offers]}
    if delivered := [(o.promise.precision, o.delivered) for o in offers if o.delivered is not None]:
        series["Answers that are right"] = delivered
    return line_chart(
        series,
        Axis("Precision asked for", asked[0], 1, percent=True),
        Axis("Share" if delivered else "Answered", 0, 1, percent=True),
        guides=[[(asked[0], asked[0]), (1, 1)]] if delivered else [],
    )


def _reliability_chart(evaluation: Evaluation) -> Markup:
    bins = evaluation.reliability
    shown = [part for part in bins if part.rows >= _MIN_ROWS] or bins
    return line_chart(
        {
            "Guesses right": [(part.confidence, part.accuracy) for part in shown],
            "Share of all rows": [(part.confidence, part.rows / evaluation.rows) for part in bins],
        },
        Axis("Confidence", 0, 1, percent=True),
        Axis("Share", 0, 1, percent=True),
        guides=[[(0, 0), (1, 1)]],
    )


def _confusion_matrix(evaluation: Evaluation) -> Counter[tuple[Label, Label]] | None:
    """The rows of each true and guessed class, where a grid of them can still be read."""
    if evaluation.examples.multilabel or len(evaluation.per_class) > _MATRIX_CLASSES:
        return None
    return Counter(zip(evaluation.examples.labels, evaluation.result.guess, strict=True))


def _wrong_rows(evaluation: Evaluation) -> Offsets:
    wrong = np.flatnonzero(~evaluation.right)
    return wrong[np.argsort(-evaluation.result.confidence[wrong], kind="stable")]


def _error(evaluation: Evaluation, row: int) -> _Error:
    examples, result = evaluation.examples, evaluation.result
    text = " ".join(examples.texts[row].split(maxsplit=_TEXT_LENGTH))
    text = text if len(text) <= _TEXT_LENGTH else text[:_TEXT_LENGTH] + "…"
    truth, guess = examples.labels[row], result.guess[row]
    if not examples.multilabel:
        truth, guess = [truth], [guess]
    return _Error(examples.ids[row], text, truth, guess, result.confidence[row], result.reason[row])
