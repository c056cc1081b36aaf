"""Several labels a text: textkin against the strong features with one SVM for each label."""

import argparse
from pathlib import Path
from typing import Any

from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import textkin
from benchmarks.corpora import Corpus, CorpusError, Rows
from benchmarks.embeddings import CachingEncoder
from benchmarks.measure import THREADS, best_time
from benchmarks.report import Cell, Report
from benchmarks.synthetic import NOISY_RECIPE, with_noisy_tags
from benchmarks.systems import strong_features

METHOD = (
    "The peer has balanced class weights and gives every row at least one label. "
    f"Both train from raw text on {THREADS} cores."
)
NOISY_ROWS = 24_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoder", metavar="NAME", help="also train with this encoder")
    parser.add_argument("--cache", type=Path, metavar="FOLDER", help="keep its vectors here")
    parser.add_argument(
        "--noisy", metavar="NAME", help="also give noisy tags to this corpus of many classes"
    )


def run(corpora: list[Corpus], options: argparse.Namespace, report: Report) -> None:
    parts = {
        corpus.name: (corpus.train(), corpus.test()) for corpus in corpora if corpus.multilabel
    }
    if options.noisy:
        rows = with_noisy_tags(Corpus.at(options.folder / options.noisy).train(), NOISY_ROWS)
        cut = len(rows) * 3 // 4
        parts["Noisy tags"] = rows.take(range(cut)), rows.take(range(cut, len(rows)))
    if not parts:
        raise CorpusError("This suite needs a corpus whose labels are lists, or --noisy.")
    encoder = options.encoder and CachingEncoder(options.encoder, options.cache)
    report.table("Several labels", METHOD + f" Noisy tags: {NOISY_RECIPE}" * bool(options.noisy))
    for name, (train, test) in parts.items():
        for system, cells in _compare(train, test, encoder).items():
            report.row({"Corpus": name, "System": system, **cells})


def _compare(train: Rows, test: Rows, encoder: CachingEncoder | None) -> dict[str, dict[str, Cell]]:
    encode = MultiLabelBinarizer().fit(train.labels + test.labels).transform

    def judge(guess: Any, seconds: float | None = None) -> dict[str, Cell]:
        return {
            f"{average.title()}-F1 %": 100
            * f1_score(encode(test.labels), guess, average=average, zero_division=0)
            for average in ("micro", "macro")
        } | {"Train s": seconds, "Times faster": seconds and peer.seconds / seconds}

    textkin.train(train.texts[:200], train.labels[:200])
    ours = best_time(lambda: textkin.train(train.texts, train.labels, n_jobs=THREADS))
    svms = OneVsRestClassifier(LinearSVC(C=0.5, class_weight="balanced"), n_jobs=THREADS)
    peer = best_time(
        lambda: make_pipeline(strong_features(), svms).fit(train.texts, encode(train.labels))
    )
    results = {
        "textkin": judge(encode(ours.result.predict(test.texts).guess), ours.seconds),
        "strong": judge(_at_least_one(peer.result.decision_function(test.texts)), peer.seconds),
    }
    if encoder:
        with encoder.standing_in():
            model = textkin.train(train.texts, train.labels, encoder=encoder.address)
        results["textkin with the encoder"] = judge(encode(model.predict(test.texts).guess))
        known, asked = (encoder.embed(rows.texts, THREADS) for rows in (train, test))
        scores = svms.fit(known, encode(train.labels)).decision_function(asked)
        results["SVMs on the embeddings"] = judge(_at_least_one(scores))
    return results


def _at_least_one(scores: Any) -> Any:
    return (scores > 0) | (scores == scores.max(axis=1, keepdims=True))
