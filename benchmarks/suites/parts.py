"""textkin's estimators, each against the usual tool for the same step."""

import argparse
from typing import Any

import numpy as np

from benchmarks.corpora import Corpus, Rows, by_size, single_label
from benchmarks.measure import THREADS, TIMING_RULE, Cost, best_time, isolated, peak_mb
from benchmarks.report import Cell, Report
from benchmarks.scores import Score

NEIGHBORS = 30
QUERIES = 2000
TEST_ROWS = 5000
SECONDS_FOR_GAIN = 2.0
STEPS = {
    "Vectorise": "`NgramVectorizer` against `TfidfVectorizer`, on word 1-2-grams",
    "SVM": f"`LinearSVM` against `LinearSVC`, scored on up to {TEST_ROWS:,} test rows",
    "Search": f"`kneighbors` against `sparse_dot_topn`, for the top {NEIGHBORS} of up to "
    f"{QUERIES:,} queries",
    "Index and search": "the same, with `fit` and the peer's transposition counted",
    "Information gain": "`term_scores` against `mutual_info_classif`, on the presence of as many "
    f"of the commonest terms as the peer scores in about {SECONDS_FOR_GAIN:.0f} s",
}

Cells = dict[str, Cell]
Race = tuple[float, float]  # textkin's seconds, then the peer's.


def run(corpora: list[Corpus], options: argparse.Namespace, report: Report) -> None:
    smallest, largest = by_size(corpora)[0], by_size(corpora)[-1]
    sample = smallest.train().warm_up_sample()
    _time_steps(sample, sample)
    report.table(
        "Seconds for each step: textkin, then its peer",
        " ".join(f"{step}: {method}." for step, method in STEPS.items())
        + f" After the first step, both sides get the peer's matrix. Each may use {THREADS} "
        f"threads; `TfidfVectorizer` and `LinearSVC` can use only one. {TIMING_RULE}",
    )
    ratios = {}
    for corpus in single_label(corpora):
        with report.attempt(corpus.name):
            races, details = _time_steps(corpus.train(), corpus.test().labelled().sample(TEST_ROWS))
            cells: Cells = {"Corpus": corpus.name}
            for step, (ours, theirs) in races.items():
                cells |= {step: ours, f"{step}, peer": theirs}
            report.row(cells | details)
            ratios[corpus] = {step: theirs / ours for step, (ours, theirs) in races.items()}
    report.speed_ratios(ratios)
    report.table(
        "Two-pass selection",
        "Counting the word 1-3-grams that are in two documents or more, then keeping 20,000 by "
        "SSNG and 5,000 of those by chi-square. Peak memory is the whole process's.",
    )
    isolated(_two_passes, sample)
    cost = isolated(_two_pass_cost, largest)
    report.row({"Corpus": largest.name, "Seconds": cost.seconds, "Peak MB": cost.peak_mb})


def _time_steps(train: Rows, test: Rows) -> tuple[dict[str, Race], Cells]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    import textkin

    ours = textkin.NgramVectorizer(ngram_range=(1, 2), n_jobs=THREADS)
    theirs = TfidfVectorizer(ngram_range=(1, 2))
    our_seconds = best_time(lambda: ours.fit_transform(train.texts)).seconds
    vectorised = best_time(lambda: theirs.fit_transform(train.texts))
    matrix = vectorised.result.sorted_indices()
    test_matrix = theirs.transform(test.texts).sorted_indices()
    classes, codes = np.unique(train.labels, return_inverse=True)
    svm, models = _time_svm(matrix, codes)
    accuracies = [Score.of(test.labels, classes[m.predict(test_matrix)]).accuracy for m in models]
    gain, terms = _time_information_gain(matrix, codes)
    searches = _time_search(matrix, codes, test_matrix[:QUERIES])
    races = dict(zip(STEPS, [(our_seconds, vectorised.seconds), svm, *searches, gain], strict=True))
    return races, {
        "Terms scored": terms,
        "SVM accuracy %": accuracies[0],
        "SVM accuracy %, peer": accuracies[1],
    }


def _time_svm(matrix: Any, codes: Any) -> tuple[Race, list[Any]]:
    from sklearn.svm import LinearSVC

    import textkin

    ours = best_time(lambda: textkin.LinearSVM(C=1.0, n_jobs=THREADS).fit(matrix, codes))
    theirs = best_time(lambda: LinearSVC(C=1.0, random_state=0).fit(matrix, codes))
    return (ours.seconds, theirs.seconds), [ours.result, theirs.result]


def _time_search(matrix: Any, codes: Any, queries: Any) -> list[Race]:
    from sparse_dot_topn import sp_matmul_topn

    import textkin

    # The peer works in the precision that it is given, and textkin in single precision.
    matrix, queries = matrix.astype(np.float32), queries.astype(np.float32)
    knn = textkin.KNNClassifier(n_neighbors=NEIGHBORS, n_jobs=THREADS)
    our_index, their_index = best_time(lambda: knn.fit(matrix, codes)), best_time(matrix.T.tocsr)
    ours = best_time(lambda: knn.kneighbors(queries))
    theirs = best_time(
        lambda: sp_matmul_topn(queries, their_index.result, NEIGHBORS, sort=True, n_threads=THREADS)
    )
    distances, _ = ours.result
    if not np.allclose((1 - distances).sum(axis=1), np.ravel(theirs.result.sum(axis=1)), atol=1e-3):
        raise RuntimeError("The two searches found neighbours of different similarity.")
    with_index = ours.seconds + our_index.seconds, theirs.seconds + their_index.seconds
    return [(ours.seconds, theirs.seconds), with_index]


def _time_information_gain(matrix: Any, codes: Any) -> tuple[Race, int]:
    from sklearn.feature_selection import mutual_info_classif

    import textkin

    by_term = (matrix > 0).astype(np.float32).tocsc()
    commonest = np.argsort(-np.diff(by_term.indptr), kind="stable")

    def peer_seconds(presence: Any, jobs: int) -> float:
        return best_time(
            lambda: mutual_info_classif(presence, codes, discrete_features=True, n_jobs=jobs),
            repeat_under=0.5,
        ).seconds

    # The peer's jobs are processes, which do not always pay: it gets whichever count is quicker.
    probe = by_term[:, commonest[:100]]
    probe_seconds, jobs = min((peer_seconds(probe, jobs), jobs) for jobs in (1, THREADS))
    terms = round(probe.shape[1] * SECONDS_FOR_GAIN / probe_seconds)
    presence = by_term[:, commonest[:terms]].tocsr()
    ours = best_time(lambda: textkin.term_scores(presence, codes, "ig"))
    return (ours.seconds, peer_seconds(presence, jobs)), presence.shape[1]


def _two_passes(rows: Rows) -> None:
    import textkin

    counter = textkin.NgramVectorizer(
        ngram_range=(1, 3), min_df=2, use_idf=False, norm=None, n_jobs=THREADS
    )
    selector = textkin.TwoPassSelector("ssng", "chi2", 20000, 5000)
    selector.fit_transform(counter.fit_transform(rows.texts), rows.labels)


def _two_pass_cost(corpus: Corpus) -> Cost:
    rows = corpus.train()
    _two_passes(rows.warm_up_sample())
    return Cost(best_time(lambda: _two_passes(rows)).seconds, peak_mb())
