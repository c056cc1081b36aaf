"""The precision promise at 95%, calibration, drift and off-topic rows, on each corpus."""

import argparse
import math
import statistics
import warnings

import numpy as np

import textkin
from benchmarks.corpora import MEANS_RULE, Corpus, Rows, single_label
from benchmarks.measure import THREADS
from benchmarks.report import Cell, Report

PROMISED = 0.95
LEVELS = (0.85, 0.9, 0.93, 0.95)
FRESH_ROWS = 1_000
METHOD = (
    "The promise holds unless the delivered precision is more than two standard errors below it. "
    "Hindsight is the most that any threshold on the confidence answers at that precision. "
    "Rows with no label are off-topic: they count only in the last column, which is the share "
    f"answered at the confidence that answers 90% of the others. {MEANS_RULE}"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--splits", type=int, help="pool each corpus, and split it so many times")


def run(corpora: list[Corpus], options: argparse.Namespace, report: Report) -> None:
    warnings.simplefilter("ignore")  # A promise that cannot be made shows as nothing answered.
    if options.splits:
        report.table(f"{options.splits} random 80/20 splits, 95% promised")
        for corpus in single_label(corpora):
            report.row({"Corpus": corpus.name, **_random_splits(corpus, options.splits)})
        return
    report.table("The given split, 95% promised", METHOD)
    errors, renewed, levels = [], {}, []
    for corpus in single_label(corpora):
        model, test = _train(corpus.train()), corpus.test()
        figures = _evaluate(model, test.labelled())
        levels += [_evaluate(model, test.labelled(), level) for level in LEVELS]
        errors += [figures.calibration_error] * corpus.in_means
        row = {"Corpus": corpus.name, **_cells(figures)}
        report.row(row | {"Off-topic answered %": _off_topic(model, test, figures)})
        if figures.rows >= 3 * FRESH_ROWS:
            renewed[corpus.name] = _cells(_after_calibration(model, test.labelled()))
    if errors:
        report.row({"Corpus": f"Mean of {len(errors)}", "ECE": statistics.mean(errors)})
    report.table("Summed over the corpora and 85, 90, 93 and 95%")
    answered, possible = sum(one.coverage for one in levels), sum(map(_hindsight, levels))
    silent = sum(not one.coverage and _hindsight(one) >= 0.3 for one in levels)
    report.row(
        {
            "Cases": len(levels),
            "Answered, % of hindsight": 100 * answered / possible,
            "Silent where 30% could be answered": silent,
            "Failed to hold": sum(not _holds(one) for one in levels),
        }
    )
    report.table(f"After `calibrate` on {FRESH_ROWS:,} random test rows, on the others")
    for name, cells in renewed.items():
        report.row({"Corpus": name, **cells})


def _train(rows: Rows) -> textkin.Model:
    return textkin.train(rows.texts, rows.labels, n_jobs=THREADS)


def _evaluate(model: textkin.Model, rows: Rows, level: float = PROMISED) -> textkin.Evaluation:
    return model.evaluate(rows.texts, rows.labels, level, n_jobs=THREADS)


def _holds(figures: textkin.Evaluation) -> bool:
    if figures.precision is None:
        return True
    error = math.sqrt(figures.promised * (1 - figures.promised) / (figures.coverage * figures.rows))
    return figures.precision >= figures.promised - 2 * error


def _hindsight(figures: textkin.Evaluation) -> float:
    right = figures.right[np.argsort(-figures.result.confidence)]
    answers = np.arange(1, len(right) + 1)
    return float(answers[np.cumsum(right) >= figures.promised * answers].max(initial=0)) / len(
        right
    )


def _cells(figures: textkin.Evaluation) -> dict[str, Cell]:
    return {
        "Delivered %": figures.precision and 100 * figures.precision,
        "Answered %": 100 * figures.coverage,
        "Hindsight %": 100 * _hindsight(figures),
        "Holds": "yes" if _holds(figures) else "no",
        "Drift noticed": "yes" if figures.result.drift else "no",
        "ECE": figures.calibration_error,
    }


def _off_topic(model: textkin.Model, test: Rows, on_topic: textkin.Evaluation) -> float | None:
    texts = [text for text, label in zip(test.texts, test.labels, strict=True) if label is None]
    threshold = np.quantile(on_topic.result.confidence, 0.1)
    return 100 * float((model.predict(texts).confidence >= threshold).mean()) if texts else None


def _cut(rows: Rows, count: int, seed: int = 0) -> tuple[Rows, Rows]:
    rows = rows.shuffled(seed)
    return rows.take(range(count)), rows.take(range(count, len(rows)))


def _after_calibration(model: textkin.Model, test: Rows) -> textkin.Evaluation:
    fresh, others = _cut(test, FRESH_ROWS)
    return _evaluate(model.calibrate(fresh.texts, fresh.labels), others)


def _random_splits(corpus: Corpus, splits: int) -> dict[str, Cell]:
    train, test = corpus.train(), corpus.test().labelled()
    pooled = Rows(train.texts + test.texts, train.labels + test.labels)
    trials, shortlists = [], []
    for seed in range(splits):
        train, test = _cut(pooled, len(pooled) * 4 // 5, seed)
        model = _train(train)
        trials.append(_evaluate(model, test))
        shortlists.append(_shortlists(model, test))
    return {
        "Failed to hold": sum(not _holds(figures) for figures in trials),
        "Mean delivered %": 100 * statistics.mean(figures.precision or 0 for figures in trials),
        "Mean answered %": 100 * statistics.mean(figures.coverage for figures in trials),
        "Mean hindsight %": 100 * statistics.mean(map(_hindsight, trials)),
        "Drift notices": sum(figures.result.drift for figures in trials),
    } | {name: float(np.nanmean([one[name] for one in shortlists])) for name in shortlists[0]}


def _shortlists(model: textkin.Model, test: Rows) -> dict[str, float]:
    """Hindsight is the mean length at the one threshold that covers just enough of these rows."""
    alone = model.evaluate(test.texts, test.labels, shortlist=PROMISED).shortlist
    apart = model.evaluate(test.texts, test.labels, PROMISED, shortlist=PROMISED).shortlist
    probabilities = model.probabilities(test.texts)
    probabilities[np.arange(len(test)), probabilities.argmax(axis=1)] = 1
    true = probabilities[np.array(test.labels)[:, None] == np.array(model.classes)]
    hindsight = (probabilities >= np.quantile(true, 1 - PROMISED, method="lower")).sum(axis=1)
    return {
        "Shortlist holds %": 100 * alone.coverage,
        "On abstained %": 100 * (apart.abstained_coverage or math.nan),
        "Length": alone.mean_length,
        "Times hindsight": alone.mean_length / hindsight.mean(),
        "Length on abstained": apart.abstained_mean_length or math.nan,
    }
