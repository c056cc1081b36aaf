"""One offline page on how a model's answers compare with the true labels."""

from collections import Counter
from os import PathLike
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from textkin.kernels.arrays import Doubles, Offsets
from textkin.model.evaluation import Evaluation
from textkin.model.examples import Label
from textkin.study.pages import Axis, line_chart, write_page

_CUTS = (0.99, 0.95, 0.9, 0.8, 0.5)
_CURVE_POINTS = 200
_FEWEST_ROWS = 10  # The share right of fewer rows is noise, and would set a chart's scale.
_MATRIX_CLASSES = 20
_CONFUSIONS, _ERRORS = 200, 100
_TEXT_LENGTH = 400


class _Sweep(NamedTuple):
    """What answering down to each confidence would give, the strictest first."""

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
    sweep, wrong = _sweep(evaluation), _wrong_rows(evaluation)
    mistaken = {confusion.truth: confusion for confusion in reversed(evaluation.confusions)}
    write_page(
        "report.html",
        path,
        title=title,
        evaluation=evaluation,
        multilabel=evaluation.examples.multilabel,
        abstentions=Counter(filter(None, evaluation.result.reason)).most_common(),
        curve=_curve(evaluation, sweep),
        cuts=_cuts(sweep, evaluation.rows),
        calibration=_calibration(evaluation),
        classes=sorted(evaluation.per_class, key=lambda one: (not one.rows, one.f1, -one.rows)),
        class_sizes={figures.label: figures.rows for figures in evaluation.per_class},
        mistaken=mistaken,
        matrix=_matrix(evaluation),
        confusions=evaluation.confusions[:_CONFUSIONS],
        wrong=len(wrong),
        errors=[_error(evaluation, row) for row in wrong[:_ERRORS].tolist()],
    )


def _sweep(evaluation: Evaluation) -> _Sweep:
    confidence, guesses = evaluation.result.confidence, evaluation.result.guess
    hits, given = evaluation.right.astype(np.int64), np.ones(evaluation.rows, np.int64)
    if evaluation.examples.multilabel:
        pairs = zip(guesses, evaluation.examples.labels, strict=True)
        hits = np.array([len(set(guess) & set(truth)) for guess, truth in pairs])
        given = np.array([len(guess) for guess in guesses])
    # A row of no confidence is never answered, and no threshold parts rows of equal confidence.
    order = np.argsort(-confidence)[: np.count_nonzero(confidence)]
    ends = np.flatnonzero(np.diff(confidence[order], append=-1))
    right, hit, labels = np.cumsum(np.array([evaluation.right, hits, given])[:, order], 1)[:, ends]
    return _Sweep(confidence[order][ends], ends + 1, right / (ends + 1), hit / labels)


def _curve(evaluation: Evaluation, sweep: _Sweep) -> Markup:
    first = min(max(_FEWEST_ROWS, evaluation.rows // 50), sweep.rows.max(initial=0))
    wanted = np.linspace(first, sweep.rows.max(initial=0), _CURVE_POINTS if first else 0)
    shown = np.unique(np.searchsorted(sweep.rows, wanted))
    series = {"Rows with every label right": sweep.precision}
    if evaluation.examples.multilabel:
        series["Labels right"] = sweep.label_precision
    coverage, promised = sweep.rows[shown] / evaluation.rows, evaluation.promised
    return line_chart(
        {name: zip(coverage, shares[shown], strict=True) for name, shares in series.items()},
        Axis("Rows answered, surest first", 0, 1, percent=True),
        Axis("Precision", high=1, percent=True),
        guides=[[(0, promised), (1, promised)]] if promised else [],
    )


def _cuts(sweep: _Sweep, rows: int) -> list[tuple[float, float, float | None]]:
    """For some round confidences, the share of rows that reach it and the share of those right."""
    lasts = [int(np.count_nonzero(sweep.confidence >= cut)) - 1 for cut in _CUTS]
    return [
        (cut, sweep.rows[last] / rows, sweep.precision[last]) if last >= 0 else (cut, 0, None)
        for cut, last in zip(_CUTS, lasts, strict=True)
    ]


def _calibration(evaluation: Evaluation) -> Markup:
    bins = evaluation.reliability
    shown = [part for part in bins if part.rows >= _FEWEST_ROWS] or bins
    return line_chart(
        {
            "Guesses right": [(part.confidence, part.accuracy) for part in shown],
            "Share of all rows": [(part.confidence, part.rows / evaluation.rows) for part in bins],
        },
        Axis("Confidence", 0, 1, percent=True),
        Axis("Share", 0, 1, percent=True),
        guides=[[(0, 0), (1, 1)]],
    )


def _matrix(evaluation: Evaluation) -> Counter[tuple[Label, Label]] | None:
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
