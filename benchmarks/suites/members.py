"""What each member of the default adds: test errors with that member switched off."""

import argparse
import statistics

import textkin
from benchmarks.corpora import MEANS_RULE, Corpus, single_label
from benchmarks.measure import THREADS
from benchmarks.report import Report

VARIANTS = {
    "Default": "auto",
    "No grams": "auto:grams=false",
    "One reading": "auto:emphasis=false",
    "No naive Bayes": "auto:bayes=false",
    "No neighbours": "auto:neighbors=false",
    "SVM on words and phrases alone": "auto:grams=false,emphasis=false,bayes=false,neighbors=false",
}


def run(corpora: list[Corpus], options: argparse.Namespace, report: Report) -> None:
    report.table("Test errors in percent", MEANS_RULE)
    counted = []
    for corpus in single_label(corpora):
        train, test, errors = corpus.train(), corpus.test(), {}
        for heading, method in VARIANTS.items():
            model = textkin.train(train.texts, train.labels, method=method, n_jobs=THREADS)
            errors[heading] = 100 * (1 - model.evaluate(test.texts, test.labels).accuracy)
        report.row({"Corpus": corpus.name, **errors})
        counted += [errors] * corpus.in_means
    if counted:
        means = {name: statistics.geometric_mean(row[name] for row in counted) for name in VARIANTS}
        report.row({"Corpus": f"Geometric mean of {len(counted)}", **means})
