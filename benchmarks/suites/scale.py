"""How time and memory grow with ten times the rows, and with ten times the document length."""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from benchmarks import synthetic
from benchmarks.corpora import Corpus, Rows, by_size, single_label
from benchmarks.measure import (
    TEXTKIN,
    THREADS,
    TIMING_RULE,
    Cost,
    best_time,
    command_cost,
    isolated,
    peak_mb,
)
from benchmarks.report import Cell, Report
from benchmarks.systems import SYSTEMS

FACTOR = 10
STEPS = ("train", "predict", "audit", "compare")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rows", type=int, default=2000, help="rows at 1x (default: 2000)")
    parser.add_argument(
        "--large", action="store_true", help="instead, train on 120,000 documents in 200 classes"
    )


def run(corpora: list[Corpus], options: argparse.Namespace, report: Report) -> None:
    corpus = by_size(corpora)[-1]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        corpus.train().warm_up_sample().write_parquet(folder / "warm-up.parquet")
        if options.large:
            _large(single_label(corpora), folder, report)
        else:
            _growth(corpus, options.rows, folder, report)


def _growth(corpus: Corpus, rows: int, folder: Path, report: Report) -> None:
    train, test = corpus.train(), corpus.test().labelled()
    rows = min(rows, len(train) // FACTOR, len(test) // FACTOR)
    for part, source in {"train": train, "test": test}.items():
        for size, sized in _sizes(source, rows).items():
            sized.write_parquet(folder / f"{part}-{size}.parquet")
    isolated(_save_model, folder)
    report.table(
        f"{FACTOR} times the input",
        f"1x is {rows:,} random rows of `{corpus.name}`. A long document joins {FACTOR} rows of "
        "one class. `predict` labels test rows with the 1x model. `compare` is the whole command, "
        f"with `--method svm --method knn`; the rest are Python calls, on {THREADS} threads. Peak "
        "memory is the whole process's. The floor is the cost of the same step on 200 rows or "
        f"fewer, which is mostly fixed; it is part of every figure. {TIMING_RULE}",
    )
    for step in STEPS:
        with report.attempt(step):
            _cost(step, folder / "warm-up.parquet")  # Compiles what the step needs.
            floor = _cost(step, folder / "warm-up.parquet")
            part = "test" if step == "predict" else "train"
            base = _cost(step, folder / f"{part}-1x.parquet")
            cells: dict[str, Cell] = {"Step": step}
            cells |= {"Floor s": floor.seconds, "Floor MB": floor.peak_mb}
            cells |= {"1x s": base.seconds, "1x MB": base.peak_mb}
            for size in ("rows", "length"):
                grown = _cost(step, folder / f"{part}-{size}.parquet")
                cells[f"{FACTOR}x {size}: times the time"] = grown.seconds / base.seconds
                cells[f"{FACTOR}x {size}: times the memory"] = grown.peak_mb / base.peak_mb
            report.row(cells)


def _sizes(source: Rows, rows: int) -> dict[str, Rows]:
    many = source.sample(FACTOR * rows)
    by_class = defaultdict(list)
    for text, label in zip(many.texts, many.labels, strict=True):
        by_class[label].append(text)
    long = Rows([], [])
    for label, texts in by_class.items():
        for first in range(0, len(texts), FACTOR):
            long.texts.append("\n".join(texts[first : first + FACTOR]))
            long.labels.append(label)
    return {"1x": many.take(range(rows)), "rows": many, "length": long.shuffled()}


def _save_model(folder: Path) -> None:
    SYSTEMS["textkin"].train(Rows.read(folder / "train-1x.parquet")).save(folder / "model.kin")


def _cost(step: str, data: Path) -> Cost:
    if step != "compare":
        return isolated(_call_cost, step, data)
    methods = ["--method", "svm", "--method", "knn"]
    return command_cost([TEXTKIN, "compare", data, *methods, "--jobs", str(THREADS)])


def _call_cost(step: str, data: Path) -> Cost:
    call, rows = _call(step, data.parent), Rows.read(data)
    call(Rows.read(data.with_name("warm-up.parquet")))
    return Cost(best_time(lambda: call(rows)).seconds, peak_mb())


def _call(step: str, folder: Path) -> Callable[[Rows], object]:
    import textkin

    if step == "train":
        return SYSTEMS["textkin"].train
    if step == "audit":
        return lambda rows: textkin.audit(rows.texts, rows.labels, n_jobs=THREADS)
    model = textkin.load(folder / "model.kin")
    return lambda rows: model.predict(rows.texts, n_jobs=THREADS).guess


def _large(corpora: list[Corpus], folder: Path, report: Report) -> None:
    report.table("Many long documents", f"{synthetic.RECIPE} Peak memory includes the documents.")
    rows = synthetic.make_rows(corpora, documents=120_000, classes=200, total_bytes=150_000_000)
    _cost("train", folder / "warm-up.parquet")
    cost = _cost("train", rows.write_parquet(folder / "large.parquet"))
    report.row(
        {
            "Documents": len(rows),
            "Classes": len(set(rows.labels)),
            "Text MB": sum(len(text.encode()) for text in rows.texts) / 1e6,
            "Train s": cost.seconds,
            "Peak MB": cost.peak_mb,
        }
    )
