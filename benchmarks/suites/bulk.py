"""`textkin predict` from file to file, as a whole process, against the library's own rate."""

import argparse
import csv
import json
import statistics
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

import textkin
from benchmarks.corpora import Corpus
from benchmarks.measure import TEXTKIN, THREADS, Cost, best_time, command_cost, isolated
from benchmarks.report import Report
from benchmarks.systems import SYSTEMS

Row = dict[str, Any]

LIBRARY_BYTES = 100e6  # The library holds its texts in memory, so it gets at most this much.
ROW_GROUP = 100_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--megabytes", type=float, default=500, help="how much text to label")


def run(corpora: list[Corpus], options: argparse.Namespace, report: Report) -> None:
    report.table(
        "Bulk labelling",
        "The test texts of the corpora with the shortest and the longest texts, repeated, beside "
        f"four other columns, labelled by their default models on {THREADS} threads. MB are of "
        "UTF-8 text. The command's time includes starting, reading and writing, and 'Start s' is "
        "its time for 100 rows. The library gets the same texts in a list, already loaded.",
    )
    ranked = sorted(corpora, key=lambda corpus: statistics.mean(map(len, corpus.test().texts)))
    for corpus in {corpus.name: corpus for corpus in (ranked[0], ranked[-1])}.values():
        with report.attempt(corpus.name), tempfile.TemporaryDirectory() as folder:
            _run_corpus(corpus, options.megabytes * 1e6, Path(folder), report)


def _run_corpus(corpus: Corpus, size: float, folder: Path, report: Report) -> None:
    model = folder / "model.kin"
    isolated(_save_model, corpus, model)
    library_rate = isolated(_library_rate, corpus, model, min(size, LIBRARY_BYTES))

    def label(suffix: str, size: float, most_rows: int | None = None) -> Cost:
        source, output = folder / f"in.{suffix}", folder / f"out.{suffix}"
        rows = isolated(_write, corpus, size, most_rows, source)
        command = [TEXTKIN, "predict", model, source, "-o", output, "--jobs", str(THREADS)]
        cost = command_cost(command)
        if (labelled := isolated(_count_rows, output)) != rows:
            raise RuntimeError(f"{rows:,} rows went in, and {labelled:,} came out.")
        source.unlink()
        output.unlink()
        return cost

    for name, suffix in {"CSV": "csv", "JSON Lines": "jsonl", "Parquet": "parquet"}.items():
        label(suffix, 1e6)  # Compiles the kernels that read and write.
        start, cost = label(suffix, size, 100), label(suffix, size)
        report.row(
            {
                "Corpus": corpus.name,
                "Format": name,
                "Text MB": size / 1e6,
                "Seconds": cost.seconds,
                "Start s": start.seconds,
                "MB/s": size / 1e6 / cost.seconds,
                "Library MB/s": library_rate / 1e6,
                "Ratio": size / cost.seconds / library_rate,
                "Peak MB": cost.peak_mb,
            }
        )


def _save_model(corpus: Corpus, path: Path) -> None:
    SYSTEMS["textkin"].train(corpus.train()).save(path)


def _library_rate(corpus: Corpus, path: Path, size: float) -> float:
    """Bytes of text a second."""
    model, texts = textkin.load(path), [row["text"] for row in _rows(corpus, size)]
    model.predict(corpus.test().texts, n_jobs=THREADS)  # Compiles and loads the kernels.
    return size / best_time(lambda: model.predict(texts, n_jobs=THREADS), repeat_under=3).seconds


def _rows(corpus: Corpus, size: float) -> Iterator[Row]:
    """Their texts hold `size` bytes. Each ends in a number, or Parquet would store repeats once."""
    texts, number = corpus.test().texts, 0
    while size > 0:
        text = f"{texts[number % len(texts)]} {number}"
        yield {
            "id": number,
            "created": f"2024-03-{number % 28 + 1:02} 10:{number % 60:02}:00",
            "customer": f"customer{number % 9973}@example.org",
            "amount": number % 977 / 4,
            "text": text,
        }
        number, size = number + 1, size - len(text.encode())


def _write(corpus: Corpus, size: float, most_rows: int | None, path: Path) -> int:
    rows = islice(_rows(corpus, size), most_rows)
    first = next(_rows(corpus, size))
    if path.suffix == ".parquet":
        with pq.ParquetWriter(path, pa.Table.from_pylist([first]).schema) as parquet:
            while group := list(islice(rows, ROW_GROUP)):
                parquet.write_table(pa.Table.from_pylist(group))
        return _count_rows(path)
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.writer(file)
            writer.writerow(first)
            writer.writerows(map(dict.values, rows))
        else:
            file.writelines(f"{json.dumps(row)}\n" for row in rows)
    return _count_rows(path)


def _count_rows(path: Path) -> int:
    if path.suffix == ".parquet":
        return int(pq.read_metadata(path).num_rows)
    csv.field_size_limit(2**31 - 1)
    with path.open(encoding="utf-8", newline="") as file:
        return (
            sum(1 for _ in csv.reader(file)) - 1 if path.suffix == ".csv" else sum(1 for _ in file)
        )
