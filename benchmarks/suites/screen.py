"""What it saves, and what it costs, to ask the encoder only about the texts in doubt.

Training embeds every text. --cache keeps those vectors between runs; no timing uses them.
"""

import argparse
import pickle
import warnings
from pathlib import Path

import numpy as np

import textkin
from benchmarks.corpora import Corpus, Rows, single_label
from benchmarks.embeddings import CachingEncoder
from benchmarks.measure import THREADS, best_time
from benchmarks.report import Cell, Report
from textkin.encoder.embedding import Encoder

METHODS = {"Default": "auto", "No screen": "auto:screen=false"}
PROMISES = (0.95, 0.99)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoder", default="Xenova/all-MiniLM-L6-v2", metavar="NAME")
    parser.add_argument("--cache", type=Path, metavar="FOLDER", help="keep the vectors here")
    parser.add_argument(
        "--timed-rows", type=int, default=2000, metavar="N", help="0 leaves out the timing"
    )


def run(corpora: list[Corpus], options: argparse.Namespace, report: Report) -> None:
    warnings.simplefilter("ignore")
    encoder, defaults = CachingEncoder(options.encoder, options.cache), {}
    report.table(
        "With and without the screen",
        f"In percent of the test rows, with {encoder.address}. Off-topic rows have no label, and "
        "count only in their own column, which is at the confidence that answers 90% of the rest.",
    )
    for corpus in single_label(corpora):
        train = corpus.train()
        for name, method in METHODS.items():
            with encoder.standing_in():
                model = textkin.train(
                    train.texts, train.labels, method=method, encoder=encoder.address
                )
            defaults.setdefault(corpus, model)
            cells = _judge(model, corpus.test(), encoder)
            report.row({"Corpus": corpus.name, "Model": name, **cells})
    if options.timed_rows:
        report.table("Speed", f"On a sample of the labelled test rows, with {THREADS} threads.")
        for corpus, model in defaults.items():
            texts = corpus.test().labelled().sample(options.timed_rows).texts
            report.row({"Corpus": corpus.name, **_time(model, texts, options.encoder)})


def _judge(model: textkin.Model, test: Rows, encoder: CachingEncoder) -> dict[str, Cell]:
    rows, before = test.labelled(), encoder.asked
    figures = model.evaluate(rows.texts, rows.labels)
    cells: dict[str, Cell] = {
        "Embedded": 100 * (encoder.asked - before) / len(set(rows.texts)),
        "Accuracy": 100 * figures.accuracy,
    }
    for precision in PROMISES:
        promised = model.evaluate(rows.texts, rows.labels, precision)
        cells[f"Answered at {precision:.0%}"] = 100 * promised.coverage
        cells[f"Right at {precision:.0%}"] = promised.precision and 100 * promised.precision
    off_topic = [text for text, label in zip(test.texts, test.labels, strict=True) if label is None]
    answered = model.predict(off_topic).confidence >= np.quantile(figures.result.confidence, 0.1)
    return cells | {"Off-topic answered": 100 * float(answered.mean()) if off_topic else None}


def _time(model: textkin.Model, texts: list[str], name: str) -> dict[str, Cell]:
    # A copy opens the real encoder, which remembers no text.
    model, encoder = pickle.loads(pickle.dumps(model)), Encoder.open(name)
    model.predict(texts[:100], n_jobs=THREADS)
    encoder.embed(texts[:100], THREADS)
    ours = best_time(lambda: model.predict(texts, n_jobs=THREADS)).seconds
    embedding = best_time(lambda: encoder.embed(texts, THREADS)).seconds
    return {"Predict s": ours, "Embed every text s": embedding, "Times faster": embedding / ours}
