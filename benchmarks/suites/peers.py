"""Accuracy, time and memory of textkin and three peers, on each single-label corpus.

A corpus of over 100,000 training rows runs only when --only names it, and then only with
textkin and fastText.
"""

import argparse
from collections.abc import Mapping
from dataclasses import dataclass

from threadpoolctl import threadpool_limits

from benchmarks.corpora import Corpus, single_label
from benchmarks.measure import THREADS, TIMING_RULE, best_time, isolated, median_time, peak_mb
from benchmarks.report import Cell, Report
from benchmarks.scores import PeerComparison, Score, report_comparisons
from benchmarks.systems import PEERS, SYSTEMS

SHORT_TEXT = 120
FOR_HUGE_CORPORA = ("textkin", "fastText")
METHOD = (
    "Each system runs in its own process, after a warm-up on a small sample. Times start from raw "
    "text, so fastText's include its cleaning and the writing of its training file. Training may "
    f"use {THREADS} threads (the scikit-learn pipelines can use only one); prediction uses one. "
    f"One text is the median call on test texts cut to {SHORT_TEXT} characters. {TIMING_RULE} "
    "Peak memory is the whole process's, corpus included. Test rows with no label are predicted "
    'but not scored. textkin-svm is `method="svm", ngrams="1"`.'
)
# Heading: our system, the peer, and the time that is compared.
RATIOS = {
    "Train: strong": ("textkin", "strong", "train"),
    "Train: fastText": ("textkin", "fastText", "train"),
    "Predict: strong": ("textkin", "strong", "predict"),
    "Predict: fastText": ("textkin", "fastText", "predict"),
    "One text: strong": ("textkin", "strong", "one text"),
    "One text: fastText": ("textkin", "fastText", "one text"),
    "Train textkin-svm: plain": ("textkin-svm", "plain", "train"),
}


@dataclass(frozen=True)
class Trial:
    """One system on one corpus."""

    score: Score
    seconds: dict[str, float]
    peak_mb: float
    saved_mb: float | None

    def cells(self) -> dict[str, Cell]:
        return {
            "Accuracy %": self.score.accuracy,
            "Macro-F1 %": self.score.macro_f1,
            "Train s": self.seconds["train"],
            "Predict s": self.seconds["predict"],
            "One text ms": 1000 * self.seconds["one text"],
            "Peak MB": self.peak_mb,
            "Model file MB": self.saved_mb,
        }


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS), help="run only these"
    )


def run(corpora: list[Corpus], options: argparse.Namespace, report: Report) -> None:
    corpora = single_label(corpora, huge_too=True)
    for name in options.systems:
        if name not in PEERS:
            # Any compiling happens here, so that it counts in no corpus's peak memory.
            isolated(_warm_up, name, min(corpora, key=lambda corpus: corpus.train_bytes))
    report.table("Each system on each corpus", METHOD)
    trials = {corpus: _run_corpus(corpus, options.systems, report) for corpus in corpora}
    comparisons = {}
    for corpus, by_system in trials.items():
        peers = {name: trial.score for name, trial in by_system.items() if name in PEERS}
        if peers and "textkin" in by_system:
            comparisons[corpus] = PeerComparison.of(by_system["textkin"].score, peers)
    if comparisons:
        report_comparisons(comparisons, report)
    report.speed_ratios({corpus: _ratios(by_system) for corpus, by_system in trials.items()})


def _run_corpus(corpus: Corpus, systems: list[str], report: Report) -> dict[str, Trial]:
    trials = {}
    for name in systems:
        if name in FOR_HUGE_CORPORA or not corpus.huge:
            with report.attempt(f"{name} on {corpus.name}"):
                trials[name] = isolated(_trial, name, corpus)
                report.row({"Corpus": corpus.name, "System": name, **trials[name].cells()})
    return trials


def _warm_up(name: str, corpus: Corpus) -> None:
    SYSTEMS[name].warm_up(corpus.train())


def _trial(name: str, corpus: Corpus) -> Trial:
    system, train, test = SYSTEMS[name], corpus.train(), corpus.test()
    short_texts = [text[:SHORT_TEXT] for text in test.sample(200).texts]
    system.warm_up(train)
    with threadpool_limits(THREADS):
        training = best_time(lambda: system.train(train))
    model = training.result
    with threadpool_limits(1):
        prediction = best_time(lambda: system.predict(model, test.texts))
        one_text = median_time(lambda text: system.predict(model, [text]), short_texts)
    peak = peak_mb()  # Read before scoring imports scikit-learn.
    seconds = {"train": training.seconds, "predict": prediction.seconds, "one text": one_text}
    return Trial(Score.of(test.labels, prediction.result), seconds, peak, system.saved_mb(model))


def _ratios(trials: Mapping[str, Trial]) -> dict[str, float]:
    return {
        heading: trials[peer].seconds[step] / trials[ours].seconds[step]
        for heading, (ours, peer, step) in RATIOS.items()
        if ours in trials and peer in trials
    }
