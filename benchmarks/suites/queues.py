"""What real queues hold: rows with no tag, off-topic text, quoted replies, and a growing model.

Each table needs certain corpora by name, and is left out without them.
"""

import argparse
import csv
import random
import warnings
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import textkin
from benchmarks.corpora import Corpus, Rows
from benchmarks.report import Report

PROMISED = 0.95
EXAMPLE = Path(__file__).parents[2] / "examples" / "tickets.csv"
FORMS = {
    "Lines with >": "{own}\n\nOn 3 May, Support wrote:\n> {lines}",
    "Outlook": "{own}\n\nFrom: Support\nSent: 3 May 2026 10:02\nTo: Customer\n\n{lines}",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoder", help="also compare update and train with this encoder")


def run(corpora: list[Corpus], options: argparse.Namespace, report: Report) -> None:
    warnings.simplefilter("ignore")
    named = {corpus.name: corpus for corpus in corpora}
    if "reuters-90" in named:
        _no_tag(named["reuters-90"], report)
    if {"banking77", "clinc150", "agnews-7k"} <= named.keys():
        _off_topic(named, report)
    if "banking77" in named:
        _replies(named["banking77"], report)
        _updates(named["banking77"], options.encoder, report)


def _no_tag(corpus: Corpus, report: Report) -> None:
    report.table(f"{corpus.name}, cut to some topics, with 95% promised")
    train, test = corpus.train(), corpus.test()
    sizes = Counter(label for labels in train.labels for label in labels)
    cuts = {"Ten commonest": [*dict(sizes.most_common(10))], "Grains": ["grain", "wheat", "corn"]}
    for name, kept in cuts.items():
        taught, true = ([[a for a in row if a in kept] for row in r.labels] for r in (train, test))
        figures = textkin.train(train.texts, taught).evaluate(test.texts, true, PROMISED)
        report.row(
            {
                "Topics": name,
                "Answered %": 100 * figures.coverage,
                "Tags right %": figures.precision and 100 * figures.precision,
                "No tag right %": 100 * (figures.no_tag.answered_precision or 0),
                "Untagged guessed so %": 100 * figures.no_tag.recall,
            }
        )


def _off_topic(named: dict[str, Corpus], report: Report) -> None:
    intents, banking = named["clinc150"].test(), named["banking77"]
    by_intent = list(zip(intents.texts, intents.labels, strict=True))
    knowledge = {"fun_fact", "definition", "calories", "distance", "measurement_conversion"}
    sources = {
        "CLINC150's off-topic rows": [text for text, label in by_intent if label is None],
        "General knowledge": [text for text, label in by_intent if label in knowledge],
        "News": named["agnews-7k"].test().texts,
    }
    with EXAMPLE.open(encoding="utf-8", newline="") as file:
        example = textkin.train(
            *zip(*((r["text"], r["label"]) for r in csv.DictReader(file)), strict=True)
        )
    report.table(
        "Off-topic rows answered, in percent",
        f"The example's model is asked for 95%, and answers "
        f"{example.promise(PROMISED).coverage:.1%} of its"
        " own held-out rows. The other is the mean of three samples of five rows a class, "
        "at the confidence that answers 90% of Banking77's test rows.",
    )
    few = [textkin.train(*_few_of_each(banking.train(), 5, seed)) for seed in range(3)]
    cuts = [np.quantile(model.predict(banking.test().texts).confidence, 0.1) for model in few]
    for name, texts in sources.items():
        pairs = zip(few, cuts, strict=True)
        answered = [(model.predict(texts).confidence >= cut).mean() for model, cut in pairs]
        by_example = example.predict(texts, PROMISED).reason.count(None) / len(texts)
        cells = {"Example": 100 * by_example, "Banking77, few rows": 100 * float(np.mean(answered))}
        report.row({"Source": name, **cells})


def _few_of_each(rows: Rows, count: int, seed: int) -> tuple[list[str], list[str]]:
    rows, seen = rows.shuffled(seed), Counter()
    kept = [
        row for row, label in enumerate(rows.labels) if seen.update([label]) or seen[label] <= count
    ]
    return rows.take(kept).texts, rows.take(kept).labels


def _quoting(rows: Rows, form: str, same_class: bool, own: str | None = None) -> Rows:
    """Each text, or `own`, above four texts of one class."""
    generator, by_class = random.Random(0), defaultdict(list)
    for text, label in zip(rows.texts, rows.labels, strict=True):
        by_class[label].append(" ".join(text.split()))
    texts, between = [], "\n> " if ">" in form else "\n"
    for text, label in zip(rows.texts, rows.labels, strict=True):
        thread = label if same_class else generator.choice(sorted(by_class.keys() - {label}))
        lines = between.join(generator.choices(by_class[thread], k=4))
        texts.append(form.format(own=own or text, lines=lines))
    return Rows(texts, rows.labels)


def _replies(corpus: Corpus, report: Report) -> None:
    report.table(
        f"{corpus.name}: replies above four quoted lines, with 95% promised",
        'A question quotes another class. "See below" quotes its own. Figures are in percent.',
    )
    train, test = corpus.train(), corpus.test()
    for name, form in FORMS.items():
        taught = {
            "No quotes": train,
            "Quotes of their own class": _quoting(train, form, same_class=True),
            "Quotes of other classes": _quoting(train, form, same_class=False),
        }
        for kind, rows in taught.items():
            model, cells = textkin.train(rows.texts, rows.labels), {}
            for heading, own in ("Questions", None), ("See below", "See below."):
                replies = _quoting(test, form, own is not None, own)
                figures = model.evaluate(replies.texts, replies.labels, PROMISED)
                right = figures.coverage * (figures.precision or 0)
                cells |= {
                    f"{heading}: right": 100 * right,
                    f"{heading}: wrong": 100 * (figures.coverage - right),
                }
            report.row({"Form": name, "Training rows": kind, **cells})


def _updates(corpus: Corpus, encoder: str | None, report: Report) -> None:
    report.table(f"{corpus.name}: accuracy of one row a class and then an update, against train")
    first, more = Rows(*_few_of_each(corpus.train(), 1, seed=0)), corpus.train().sample(600, seed=1)
    test = corpus.test().sample(1_000)
    for name in dict.fromkeys([None, encoder]):
        small = textkin.train(first.texts, first.labels, encoder=name)
        models = {
            "update": small.update(more.texts, more.labels),
            "update --sample": small.update(more.texts, more.labels, sample=True),
            "train": textkin.train(
                first.texts + more.texts, first.labels + more.labels, encoder=name
            ),
        }
        accuracy = {
            how: 100 * one.evaluate(test.texts, test.labels).accuracy for how, one in models.items()
        }
        report.row({"Encoder": name or "None", **accuracy})
