"""How many of the audit's top suspects are labels that were flipped at random."""

import argparse
import random

import textkin
from benchmarks.corpora import Corpus, single_label
from benchmarks.measure import THREADS
from benchmarks.report import Report

FLIPS, SEEDS = 500, 3


def run(corpora: list[Corpus], options: argparse.Namespace, report: Report) -> None:
    report.table(f"{FLIPS} training labels flipped", f"Flips among the top {FLIPS}, in percent.")
    for corpus in single_label(corpora):
        if corpus.train_rows >= 10 * FLIPS:
            found = {f"Seed {seed}": _flips_found(corpus, seed) for seed in range(SEEDS)}
            report.row({"Corpus": corpus.name, **found})


def _flips_found(corpus: Corpus, seed: int) -> float:
    train, generator = corpus.train(), random.Random(seed)
    labels, classes = list(train.labels), sorted(set(train.labels))
    flipped = set(generator.sample(range(len(labels)), FLIPS))
    for row in sorted(flipped):
        labels[row] = generator.choice([label for label in classes if label != labels[row]])
    suspects = textkin.audit(train.texts, labels, n_jobs=THREADS).suspects[:FLIPS]
    return 100 * sum(suspect.row in flipped for suspect in suspects) / FLIPS
