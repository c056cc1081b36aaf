"""A `compare` grid against the same grid in `GridSearchCV`."""

import argparse
import warnings

import numpy as np

from benchmarks.corpora import Corpus, Rows, by_size, single_label
from benchmarks.measure import THREADS, TIMING_RULE, best_time
from benchmarks.report import Report

FOLDS = 3
SIZES = (500, 2000)
NEIGHBORS = (5, 15, 30)
# These keep the peer near 15 s a corpus.
MOST_CHARACTERS, MOST_ROWS = 3_500_000, 10_000


def run(corpora: list[Corpus], options: argparse.Namespace, report: Report) -> None:
    warm_up = by_size(corpora)[0].train().warm_up_sample()
    _compare(warm_up)
    _grid_search(warm_up)  # Starts the peer's workers, which it then reuses.
    report.table(
        "Seconds for a grid, from raw text",
        f"kNN with {NEIGHBORS} neighbours, a linear SVM and naive Bayes, each on the best {SIZES} "
        f"words by its own side's chi-square, in {FOLDS} folds of up to {MOST_ROWS:,} training "
        f"rows or {MOST_CHARACTERS:,} characters. The peer is a `Pipeline` with no cache and no "
        f"refit. Each side has {THREADS} jobs, and makes its own folds; textkin's keep copies "
        f"together. {TIMING_RULE}",
    )
    ratios = {}
    for corpus in single_label(corpora):
        with report.attempt(corpus.name):
            rows = _sample(corpus)
            ours = best_time(lambda rows=rows: _compare(rows))
            theirs = best_time(lambda rows=rows: _grid_search(rows))
            report.row(
                {
                    "Corpus": corpus.name,
                    "Rows": len(rows),
                    "textkin": ours.seconds,
                    "GridSearchCV": theirs.seconds,
                    "Best macro-F1 %": 100 * ours.result,
                    "Best macro-F1 %, peer": 100 * theirs.result,
                }
            )
            ratios[corpus] = {"Grid": theirs.seconds / ours.seconds}
    report.speed_ratios(ratios)


def _sample(corpus: Corpus) -> Rows:
    rows = corpus.train().labelled().sample(MOST_ROWS)
    characters = np.cumsum([len(text) for text in rows.texts])
    return rows.take(range(int(np.searchsorted(characters, MOST_CHARACTERS))))


def _compare(rows: Rows) -> float:
    from textkin.study.compare.candidates import grid
    from textkin.study.compare.run import compare
    from textkin.study.compare.splits import Protocol
    from textkin.study.dataset import Dataset

    methods = [*(f"knn:n_neighbors={k}" for k in NEIGHBORS), "svm", "nb"]
    dataset = Dataset.of_texts("sample", rows.texts, rows.labels, n_jobs=THREADS)
    found = compare([dataset], grid(methods, ["chi2"], SIZES), Protocol(FOLDS), n_jobs=THREADS)
    return float(found.means("macro_f1").max())


def _grid_search(rows: Rows) -> float:
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
    from sklearn.feature_selection import SelectKBest, chi2
    from sklearn.model_selection import GridSearchCV
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import Pipeline
    from sklearn.svm import LinearSVC

    methods = [KNeighborsClassifier(k, weights=_similarity, metric="cosine") for k in NEIGHBORS]
    methods += [LinearSVC(random_state=0), MultinomialNB(alpha=0.01)]
    pipeline = Pipeline(
        [
            ("count", CountVectorizer()),
            ("select", SelectKBest(chi2)),
            ("weigh", TfidfTransformer()),
            ("method", methods[0]),
        ]
    )
    search = GridSearchCV(
        pipeline,
        {"select__k": SIZES, "method": methods},
        scoring="f1_macro",
        cv=FOLDS,
        n_jobs=THREADS,
        refit=False,
        error_score="raise",
    )
    with warnings.catch_warnings():
        warnings.simplefilter(
            "ignore"
        )  # Of classes smaller than the folds, and small vocabularies.
        return float(search.fit(rows.texts, rows.labels).cv_results_["mean_test_score"].max())


def _similarity(distances: np.ndarray) -> np.ndarray:
    return 1 - distances + 1e-9  # The peer refuses a row whose weights are all zero.
