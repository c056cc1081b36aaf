"""Accuracy of textkin, as it comes, against peers that are tuned on each training part."""

import argparse
import signal
import tempfile
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.corpora import Corpus, single_label
from benchmarks.measure import THREADS, isolated
from benchmarks.report import Report
from benchmarks.scores import PeerComparison, Score, report_comparisons
from benchmarks.systems import SYSTEMS, FastText, System, strong_features, write_for_fasttext

COSTS = (0.1, 0.5, 2.5, 12.5)
AUTOTUNED = ("epoch", "lr", "dim", "wordNgrams", "minn", "maxn", "bucket")


@dataclass(frozen=True)
class Outcome:
    """A system's score, if it made a model, and what its tuning chose."""

    score: Score | None
    settings: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seconds", type=int, default=20, help="autotune's time for each corpus (default: 20)"
    )


def run(corpora: list[Corpus], options: argparse.Namespace, report: Report) -> None:
    corpora = single_label(corpora)
    report.table(
        "Tuned peers",
        f"The strong pipeline takes its C from {', '.join(map(str, COSTS))} by 3-fold "
        f"cross-validation. fastText autotunes for {options.seconds} s against a fifth of the "
        "training part; its own default is 300 s. Both then train on the whole training part.",
    )
    comparisons = {}
    for corpus in corpora:
        with report.attempt(corpus.name):
            ours = isolated(_score, SYSTEMS["textkin"], corpus)
            peers = {
                "strong, tuned": isolated(_tuned_strong, corpus),
                "fastText, autotuned": _tuned_fasttext(corpus, options.seconds),
            }
            for name, outcome in {"textkin": Outcome(ours, "defaults"), **peers}.items():
                _report_outcome(corpus, name, outcome, report)
            scores = {name: peer.score for name, peer in peers.items() if peer.score}
            comparisons[corpus] = PeerComparison.of(ours, scores)
    report_comparisons(comparisons, report)


def _report_outcome(corpus: Corpus, name: str, outcome: Outcome, report: Report) -> None:
    report.row(
        {
            "Corpus": corpus.name,
            "System": name,
            "Accuracy %": outcome.score.accuracy if outcome.score else None,
            "Macro-F1 %": outcome.score.macro_f1 if outcome.score else None,
            "Settings": outcome.settings,
        }
    )


def _score(system: System, corpus: Corpus) -> Score:
    test = corpus.test()
    return Score.of(test.labels, system.predict(system.train(corpus.train()), test.texts))


def _tuned_strong(corpus: Corpus) -> Outcome:
    from joblib import parallel_config
    from sklearn.model_selection import GridSearchCV, StratifiedKFold
    from sklearn.svm import LinearSVC

    train, test, features = corpus.train(), corpus.test(), strong_features()
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(LinearSVC(random_state=0), {"C": COSTS}, cv=folds)
    with parallel_config("threading", n_jobs=THREADS):
        search.fit(features.fit_transform(train.texts), train.labels)
    guesses = search.predict(features.transform(test.texts))
    return Outcome(Score.of(test.labels, guesses), f"C={search.best_params_['C']}")


def _tuned_fasttext(corpus: Corpus, seconds: int) -> Outcome:
    try:
        with tempfile.TemporaryDirectory() as folder:  # Made here, so that a crash leaves nothing.
            settings = isolated(_autotune, corpus, seconds, Path(folder))
        score = isolated(_score, FastText(settings), corpus)
    except BrokenProcessPool:
        return Outcome(None, "no model: it crashed or hung")
    except RuntimeError as error:
        return Outcome(None, f"no model: {error}")
    return Outcome(score, ", ".join(f"{name}={round(settings[name], 3)}" for name in AUTOTUNED))


def _autotune(corpus: Corpus, seconds: int, folder: Path) -> dict[str, Any]:
    import fasttext

    rows = corpus.train().shuffled()
    classes, cut = sorted(set(rows.labels)), len(rows) // 5
    validation, train = folder / "validation.txt", folder / "train.txt"
    write_for_fasttext(rows.take(range(cut)), validation, classes)
    write_for_fasttext(rows.take(range(cut, len(rows))), train, classes)
    # After the search it trains once more. Past the time for both, the alarm ends this process.
    signal.alarm(3 * seconds + 60)
    model = fasttext.train_supervised(
        str(train),
        autotuneValidationFile=str(validation),
        autotuneDuration=seconds,
        thread=THREADS,
        verbose=0,
    )
    return {name: getattr(model, name) for name in AUTOTUNED}
