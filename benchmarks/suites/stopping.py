"""Simulated sessions of `textkin label` that stop as soon as the promise is supported."""

import argparse
import random
import statistics
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.corpora import Corpus, Rows, single_label
from benchmarks.embeddings import CachingEncoder
from benchmarks.measure import THREADS
from benchmarks.report import Cell, Report

POOL_ROWS = 2_000
MIXED_LABELS, ROUND = 300, 100
METHOD = (
    f"Each run draws a pool of {POOL_ROWS:,} training rows, and answers the page with their true "
    f"labels: {MIXED_LABELS} as the page mixes them, retraining after every {ROUND}, and then "
    "random rows alone. It stops at the first promise, or when the pool runs out. The saved model "
    "fails if its precision on the other training rows is below the promise by any amount."
)


class Outcome(NamedTuple):
    labels: int
    delivered: float | None  # None if it never promised.
    answered: float


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=25, help="on each corpus")
    parser.add_argument("--precision", type=float, default=0.9)
    parser.add_argument("--encoder", help="without one, the model uses words alone")
    parser.add_argument("--cache", type=Path, help="a folder that keeps embeddings between runs")


def run(corpora: list[Corpus], options: argparse.Namespace, report: Report) -> None:
    report.table(f"Stopping at the first promise of {options.precision:.0%}", METHOD)
    encoder, every = options.encoder and CachingEncoder(options.encoder, options.cache), []
    for corpus in single_label(corpora):
        if corpus.train_rows >= 2 * POOL_ROWS:
            rows = corpus.train().labelled()
            with encoder.standing_in() if encoder else nullcontext():
                outcomes = [_simulate(rows, seed, options) for seed in range(options.runs)]
            report.row({"Corpus": corpus.name, **_cells(outcomes, options.precision)})
            every += outcomes
    report.row({"Corpus": "All", **_cells(every, options.precision)})


def _simulate(rows: Rows, seed: int, options: argparse.Namespace) -> Outcome:
    import textkin
    from textkin.labeling.outputs import Paths
    from textkin.labeling.setup import Setup, open_worker
    from textkin.labeling.texts import Texts

    rows = rows.shuffled(seed)
    pool, others = rows.take(range(POOL_ROWS)), rows.take(range(POOL_ROWS, len(rows)))
    texts = Texts(pool.texts)
    random.Random(seed).shuffle(texts.random_order)  # Or runs would share their random rows.
    with tempfile.TemporaryDirectory() as folder:
        paths, classes = Paths.of(Path(folder, "labels.csv")), dict.fromkeys(rows.labels, "")
        setup = Setup(paths, texts, ["text"], "id", classes, options.encoder, options.precision)
        with open_worker(setup._replace(n_jobs=THREADS)) as worker:
            _label(worker, dict(zip(pool.texts, pool.labels, strict=True)))
            labels = len(worker.session.log)
            if not worker.job.promise.is_kept:
                return Outcome(labels, None, 0)
        figures = textkin.load(paths.model).evaluate(others.texts, others.labels, options.precision)
    return Outcome(labels, figures.precision, figures.coverage)


def _label(worker: Any, truth: dict[str, str]) -> None:
    session, learner = worker.session, worker.job
    while not learner.promise.is_kept:
        mixing = len(session.log) < MIXED_LABELS
        if mixing and len(session.log) % ROUND == 0:
            while learner.step():
                pass
        if (item := session.next_item(random_only=not mixing)) is None:
            return
        session.decide(item.key, [truth[item.text]], item.picked)
        learner.promise.run_tests(session.log)


def _cells(outcomes: list[Outcome], precision: float) -> dict[str, Cell]:
    promised = [one for one in outcomes if one.delivered is not None]
    cells: dict[str, Cell] = {
        "Runs": len(outcomes),
        "Promised": len(promised),
        "Failed": sum(one.delivered < precision for one in promised),
    }
    for heading, values in {
        "Median labels": [one.labels for one in promised],
        "Median delivered %": [100 * one.delivered for one in promised],
        "Median answered %": [100 * one.answered for one in promised],
    }.items():
        cells[heading] = statistics.median(values) if values else None
    return cells
