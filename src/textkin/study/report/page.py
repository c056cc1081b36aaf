"""One offline page on how a model's answers compare with the true labels."""

from collections import Counter
from os import PathLike
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from textkin.classifiers.label_modes import Label
from textkin.kernels.arrays import Doubles, Offsets
from textkin.model.evaluation import Evaluation
from textkin.study.charts import Axis, line_chart
from textkin.study.pages import write_page

_THRESHOLDS = (0.99, 0.95, 0.9, 0.8, 0.5)
_CURVE_POINTS = 200
_MIN_ROWS = 10  # The accuracy of fewer rows is noise, and would set a chart's scale.
_MATRIX_CLASSES = 20
_CONFUSIONS, _ERRORS = 200, 100
_TEXT_LENGTH = 400


class _PrecisionCurve(NamedTuple):
    """The precision-coverage curve: one point for each confidence threshold, highest first."""

    confidence: Doubles
    rows: Offsets
    precision: Doubles
    label_precision: Doubles  # Differs only with several labels a row.


class _Error(NamedTuple):
    id: str
    text: str
    truth: list[Label]
    guess: list[Label]
    confidence: float
    reason: str | None


def write_report(evaluation: Evaluation, path: str | PathLike[str], title: str) -> None:
    """Write the page, whole or not at all. It quotes the start of some wrongly guessed texts."""
    curve, wrong = _precision_curve(evaluation), _wrong_rows(evaluation)
    mistaken = {confusion.truth: confusion for confusion in reversed(evaluation.confusions)}
    write_page(
        "report.html",
        path,
        title=title,
        evaluation=evaluation,
        multilabel=evaluation.examples.multilabel,
        abstentions=Counter(filter(None, evaluation.result.reason)).most_common(),
        curve=_curve_chart(evaluation, curve),
        cuts=_threshold_rows(curve, evaluation.rows),
        calibration=_reliability_chart(evaluation),
        classes=sorted(evaluation.per_class, key=lambda one: (not one.rows, one.f1, -one.rows)),
        class_sizes={figures.label: figures.rows for figures in evaluation.per_class},
        mistaken=mistaken,
        matrix=_confusion_matrix(evaluation),
        confusions=evaluation.confusions[:_CONFUSIONS],
        wrong=len(wrong),
        errors=[_error(evaluation, row) for row in wrong[:_ERRORS].tolist()],
    )


def _precision_curve(evaluation: Evaluation) -> _PrecisionCurve:
    confidence, guesses = evaluation.result.confidence, evaluation.result.guess
    hits, given = evaluation.right.astype(np.int64), np.ones(evaluation.rows, np.int64)
    if evaluation.examples.multilabel:
        pairs = zip(guesses, evaluation.examples.labels, strict=True)
        hits = np.array([len(set(guess) & set(truth)) for guess, truth in pairs])
        given = np.array([len(guess) for guess in guesses])
    # Rows of zero confidence are never answered, and rows of equal confidence share a point.
    order = np.argsort(-confidence)[: np.count_nonzero(confidence)]
    ends = np.flatnonzero(np.diff(confidence[order], append=-1))
    right, hit, labels = np.cumsum(np.array([evaluation.right, hits, given])[:, order], 1)[:, ends]
    return _PrecisionCurve(confidence[order][ends], ends + 1, right / (ends + 1), hit / labels)


def _curve_chart(evaluation: Evaluation, curve: _PrecisionCurve) -> Markup:
    first = min(max(_MIN_ROWS, evaluation.rows // 50), curve.rows.max(initial=0))
    wanted = np.linspace(first, curve.rows.max(initial=0), _CURVE_POINTS if first else 0)
    shown = np.unique(np.searchsorted(curve.rows, wanted))
    series = {"Rows with every label right": curve.precision}
    if evaluation.examples.multilabel:
        series["Labels right"] = curve.label_precision
    coverage, promised = curve.rows[shown] / evaluation.rows, evaluation.promised
    return line_chart(
        {name: zip(coverage, shares[shown], strict=True) for name, shares in series.items()},
        Axis("Rows answered, surest first", 0, 1, percent=True),
        Axis("Precision", high=1, percent=True),
        guides=[[(0, promised), (1, promised)]] if promised else [],
    )


def _threshold_rows(curve: _PrecisionCurve, rows: int) -> list[tuple[float, float, float | None]]:
    """For some round confidences, the share of rows that reach it and the share of those right."""
    lasts = [int(np.count_nonzero(curve.confidence >= cut)) - 1 for cut in _THRESHOLDS]
    return [
        (cut, curve.rows[last] / rows, curve.precision[last]) if last >= 0 else (cut, 0, None)
        for cut, last in zip(_THRESHOLDS, lasts, strict=True)
    ]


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
