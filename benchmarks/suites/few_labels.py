"""Learning from little: class names, a pool, distillation, and choosing what to label.

The pool is the training part without its labels. Embedding takes most of the time of a first run,
and --cache keeps the vectors.
"""

import argparse
import pickle
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import textkin
from benchmarks.corpora import Corpus, Rows, single_label
from benchmarks.embeddings import CachingEncoder
from benchmarks.measure import THREADS, best_time
from benchmarks.report import Cell, Report
from benchmarks.scores import Score, mcnemar
from benchmarks.suites.encoder import DRAWS, draw

SHOTS, MOST_DISTILLED = (0, 5, 10, 20, 50), 10
PARTS = ("accuracy", "labels", "speed")
# The budget of random rows, the batches that it is divided into, and the texts to choose from.
BUDGET_PER_CLASS, LEAST_BUDGET, BATCHES, CHOICE = 20, 400, 8, 8_000
TIMED_TEXTS = 2_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoder", default="Xenova/all-MiniLM-L6-v2", metavar="NAME")
    parser.add_argument("--cache", type=Path, metavar="FOLDER", help="keep the vectors here")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--shots", type=int, nargs="+", default=SHOTS, metavar="N")


@dataclass(frozen=True)
class Job:
    name: str
    pool: Rows
    test: Rows
    encoder: str

    @property
    def classes(self) -> list[str]:
        return sorted(set(self.pool.labels))

    def train(self, rows: Rows, pool: Rows | None = None, **options: Any) -> textkin.Model:
        options = {"classes": self.classes, "pool": pool and pool.texts} | options
        return textkin.train(
            rows.texts, rows.labels, encoder=self.encoder, n_jobs=THREADS, **options
        )

    def score(self, model: textkin.Model) -> Score:
        return Score.of(self.test.labels, model.predict(self.test.texts, n_jobs=THREADS).guess)


def run(corpora: list[Corpus], options: argparse.Namespace, report: Report) -> None:
    encoder = CachingEncoder(options.encoder, options.cache)
    jobs = [
        Job(corpus.name, corpus.train().labelled(), corpus.test().labelled(), encoder.address)
        for corpus in single_label(corpora)
    ]
    with encoder.standing_in():
        if "accuracy" in options.parts:
            _report_accuracy(jobs, options.shots, report)
        if "labels" in options.parts:
            _report_labels_needed(jobs, report)
    if "speed" in options.parts:
        _report_speed(jobs, encoder, report)


def _report_accuracy(jobs: list[Job], shots: Sequence[int], report: Report) -> None:
    report.table(
        "Names, the pool and distillation",
        f"Mean test accuracy in percent over {DRAWS} random samples. p is the lowest of McNemar's "
        "exact test among the samples in which the pool did worse than the names alone.",
    )
    for job in jobs:
        for count in shots:
            with report.attempt(f"{job.name} with {count} a class"):
                report.row({"Corpus": job.name, "Rows a class": count, **_accuracy(job, count)})


def _accuracy(job: Job, shots: int) -> dict[str, Cell]:
    samples = []
    for seed in range(DRAWS if shots else 1):
        rows = draw(job.pool, shots, seed)
        kinds: dict[str, dict[str, Any]] = {"Names": {}, "Pool": {"pool": job.pool}}
        if shots <= MOST_DISTILLED:
            kinds["Distilled"] = {"pool": job.pool, "distill": True}
        samples.append({kind: job.score(job.train(rows, **given)) for kind, given in kinds.items()})
    worse = [one for one in samples if one["Pool"].errors > one["Names"].errors]
    means = {kind: statistics.fmean(one[kind].accuracy for one in samples) for kind in samples[0]}
    return {
        **dict.fromkeys(["Names", "Pool", "Distilled"]),
        **means,
        "p": min((mcnemar(one["Pool"], one["Names"]) for one in worse), default=None),
    }


def _report_labels_needed(jobs: list[Job], report: Report) -> None:
    report.table(
        "Labels needed",
        "The share of the random rows that suggest needs, with names and pool, to be as accurate. "
        f"Plain has the encoder alone. Accuracies are means of {DRAWS} samples of at most "
        f"{CHOICE:,} texts, interpolated between batches.",
    )
    shares = []
    for job in jobs:
        with report.attempt(job.name):
            shares.append(_labels_needed(job))
            report.row({"Corpus": job.name, **shares[-1]})
    if shares:
        columns = [column for column in shares[0] if column.startswith("Share")]
        means = {column: statistics.fmean(one[column] for one in shares) for column in columns}
        report.row({"Corpus": "Mean", **means})


def _labels_needed(job: Job) -> dict[str, float]:
    budget = max(LEAST_BUDGET, BUDGET_PER_CLASS * len(job.classes))
    pools = [job.pool.sample(CHOICE, seed) for seed in range(DRAWS)]

    def mean_accuracy(models: Sequence[textkin.Model]) -> float:
        return statistics.fmean(job.score(model).accuracy for model in models)

    plain = mean_accuracy([job.train(pool.take(range(budget)), classes=None) for pool in pools])
    pooled = mean_accuracy([job.train(pool.take(range(budget)), pool) for pool in pools])
    models = [job.train(pool.take([]), pool) for pool in pools]
    chosen: list[list[int]] = [[] for _ in pools]
    curve = [mean_accuracy(models)]
    while max(curve) < max(plain, pooled) and len(curve) <= 2 * BATCHES:
        for pool, model, rows in zip(pools, models, chosen, strict=True):
            rows += textkin.suggest(pool.texts, budget // BATCHES, model, n_jobs=THREADS)
        models = [
            job.train(pool.take(rows), pool, picked=["chosen"] * len(rows))
            for pool, rows in zip(pools, chosen, strict=True)
        ]
        curve.append(mean_accuracy(models))
    return {
        "Random rows": budget,
        "Plain": plain,
        "With names and pool": pooled,
        "Share, plain": _first_reaching(curve, plain) / BATCHES,
        "Share, with names and pool": _first_reaching(curve, pooled) / BATCHES,
    }


def _first_reaching(curve: list[float], accuracy: float) -> float:
    """In batches; infinite if the curve never does."""
    last = next((place for place, reached in enumerate(curve) if reached >= accuracy), None)
    if not last:
        return np.inf if last is None else 0.0
    return last - (curve[last] - accuracy) / (curve[last] - curve[last - 1])


def _report_speed(jobs: list[Job], encoder: CachingEncoder, report: Report) -> None:
    report.table("Prediction speed", f"Texts a second, in one batch of at most {TIMED_TEXTS:,}.")
    for job in jobs:
        rows, texts = draw(job.pool, 10, 0), job.test.sample(TIMED_TEXTS).texts
        with encoder.standing_in():
            teacher, student = (job.train(rows, job.pool, distill=one) for one in (False, True))
        teacher = pickle.loads(pickle.dumps(teacher))  # It then opens the real encoder.
        slow, fast = (_rate(model, texts) for model in (teacher, student))
        report.row({"Corpus": job.name, "Teacher": slow, "Distilled": fast, "Ratio": fast / slow})


def _rate(model: textkin.Model, texts: list[str]) -> float:
    model.predict(texts[:100], n_jobs=THREADS)
    return len(texts) / best_time(lambda: model.predict(texts, n_jobs=THREADS)).seconds
