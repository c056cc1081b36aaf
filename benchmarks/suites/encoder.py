"""Accuracy with and without a sentence encoder, beside a logistic regression on its vectors.

Embedding takes nearly all of the time. --cache keeps the vectors between runs, and --max-rows
samples the corpora.
"""

import argparse
import random
import statistics
from collections import defaultdict
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from benchmarks.corpora import Corpus, Rows, single_label
from benchmarks.embeddings import CachingEncoder
from benchmarks.measure import THREADS
from benchmarks.report import Cell, Report
from benchmarks.scores import Score, mcnemar
from benchmarks.systems import Textkin

WITHOUT, WITH, LOGISTIC = "textkin", "With encoder", "Logistic"
COSTS = (1, 10, 100, 1000)
SHOTS, DRAWS = (5, 10, 20), 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoder", default="Xenova/all-MiniLM-L6-v2", metavar="NAME")
    parser.add_argument("--cache", type=Path, metavar="FOLDER", help="keep the vectors here")
    parser.add_argument(
        "--max-rows", type=int, metavar="N", help="sample each training and test part down to this"
    )
    parser.add_argument(
        "--shots",
        type=int,
        nargs="*",
        default=SHOTS,
        metavar="N",
        help="also train on this many examples a class; give none to skip that",
    )


def run(corpora: list[Corpus], options: argparse.Namespace, report: Report) -> None:
    encoder, cap = CachingEncoder(options.encoder, options.cache), options.max_rows
    parts = {
        corpus.name: [_capped(rows, cap) for rows in (corpus.train(), corpus.test())]
        for corpus in single_label(corpora, huge_too=True)
    }
    sampled = (
        f"Each training and test part is a random sample of at most {cap:,} rows. " if cap else ""
    )
    report.table(
        "With and without the encoder",
        f"Test accuracy in percent, with {encoder.address}. {sampled}Logistic is a logistic "
        f"regression on the same vectors, with C chosen from {COSTS} on a held-out quarter of "
        "the training rows. Each p is McNemar's exact test against textkin with the encoder.",
    )
    for name, (train, test) in parts.items():
        with report.attempt(name):
            scores = _compare(train, test, encoder)
            report.row(
                {"Corpus": name, "Train": len(train), "Test": len(test)}
                | {system: score.accuracy for system, score in scores.items()}
                | {f"p, {one}": mcnemar(scores[WITH], scores[one]) for one in (WITHOUT, LOGISTIC)}
            )
    if options.shots:
        report.table(
            "A few examples a class",
            f"Mean test accuracy in percent over {DRAWS} random draws from the same training "
            "rows. A class with too few rows gives all that it has.",
        )
    for name, (train, test) in parts.items():
        for shots in options.shots:
            with report.attempt(f"{name} with {shots} a class"):
                report.row({"Corpus": name, **_few_examples(train, test, shots, encoder)})


def _capped(rows: Rows, cap: int | None) -> Rows:
    return rows.labelled().sample(cap) if cap else rows.labelled()


def _few_examples(train: Rows, test: Rows, shots: int, encoder: CachingEncoder) -> dict[str, Cell]:
    draws = [_compare(draw(train, shots, seed), test, encoder) for seed in range(DRAWS)]
    return {"Examples a class": shots} | {
        system: statistics.fmean(scores[system].accuracy for scores in draws) for system in draws[0]
    }


def draw(rows: Rows, shots: int, seed: int) -> Rows:
    by_class = defaultdict(list)
    for row in random.Random(seed).sample(range(len(rows)), len(rows)):
        by_class[rows.labels[row]].append(row)
    return rows.take([row for members in by_class.values() for row in members[:shots]])


def _compare(train: Rows, test: Rows, encoder: CachingEncoder) -> dict[str, Score]:
    known, asked = (encoder.embed(rows.texts, THREADS) for rows in (train, test))
    guesses = {}
    with encoder.standing_in():
        for name, system in ((WITHOUT, Textkin()), (WITH, Textkin(encoder=encoder.address))):
            guesses[name] = system.train(train).predict(test.texts, n_jobs=THREADS).guess
    guesses[LOGISTIC] = _fit_logistic(known, train.labels).predict(asked)
    return {name: Score.of(test.labels, guessed) for name, guessed in guesses.items()}


def _fit_logistic(vectors: Any, labels: list[str]) -> Any:
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV, PredefinedSplit

    # Every fourth row of each class, so that a class of one row is still taught.
    seen: dict[str, int] = defaultdict(int)
    folds = [-1] * len(labels)
    for row in random.Random(0).sample(range(len(labels)), len(labels)):
        seen[labels[row]] += 1
        folds[row] = 0 if seen[labels[row]] % 4 == 2 else -1
    search = GridSearchCV(
        LogisticRegression(max_iter=1000), {"C": COSTS}, cv=PredefinedSplit(folds)
    )
    with threadpool_limits(1):
        return search.fit(vectors, labels)
