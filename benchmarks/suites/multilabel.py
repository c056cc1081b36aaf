"""Several labels a text: textkin against the strong features with one SVM for each label."""

import argparse
from typing import Any

from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import textkin
from benchmarks.corpora import Corpus, CorpusError
from benchmarks.measure import THREADS, best_time
from benchmarks.report import Report
from benchmarks.systems import strong_features

METHOD = (
    "The peer has balanced class weights and gives every row at least one label. "
    f"Both train from raw text on {THREADS} cores."
)


def run(corpora: list[Corpus], options: argparse.Namespace, report: Report) -> None:
    if not any(corpus.multilabel for corpus in corpora):
        raise CorpusError("This suite needs a corpus whose labels are lists.")
    report.table("Several labels", METHOD)
    for corpus in corpora:
        if corpus.multilabel:
            _compare(corpus, report)


def _compare(corpus: Corpus, report: Report) -> None:
    train, test = corpus.train(), corpus.test()
    encode = MultiLabelBinarizer().fit(train.labels + test.labels).transform
    textkin.train(train.texts[:200], train.labels[:200])
    ours = best_time(lambda: textkin.train(train.texts, train.labels, n_jobs=THREADS))
    svms = OneVsRestClassifier(LinearSVC(C=0.5, class_weight="balanced"), n_jobs=THREADS)
    peer = best_time(
        lambda: make_pipeline(strong_features(), svms).fit(train.texts, encode(train.labels))
    )
    scores = peer.result.decision_function(test.texts)
    guesses: dict[str, Any] = {
        "textkin": encode(ours.result.predict(test.texts).guess),
        "strong": (scores > 0) | (scores == scores.max(axis=1, keepdims=True)),
    }
    for (name, guess), seconds in zip(guesses.items(), (ours.seconds, peer.seconds), strict=True):
        cells = {
            f"{average.title()}-F1 %": 100
            * f1_score(encode(test.labels), guess, average=average, zero_division=0)
            for average in ("micro", "macro")
        }
        speed = {"Train s": seconds, "Times faster": peer.seconds / seconds}
        report.row({"Corpus": corpus.name, "System": name, **cells, **speed})
