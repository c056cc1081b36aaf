"""`textkin predict` on gigabytes of text: its peak memory and its speed, as a whole process."""

import argparse
import csv
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.corpora import Corpus, by_size
from benchmarks.measure import TEXTKIN, THREADS, command_cost, isolated
from benchmarks.report import Report
from benchmarks.systems import SYSTEMS

SHARDS = 16


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--gigabytes", type=float, default=2, help="how much text to label")


def run(corpora: list[Corpus], options: argparse.Namespace, report: Report) -> None:
    corpus, size = by_size(corpora)[-1], options.gigabytes * 1e9
    report.table(
        "Bulk labelling",
        f"The test texts of `{corpus.name}`, repeated, labelled by its default model on {THREADS} "
        "threads. MB are of UTF-8 text; the time includes starting, reading and writing.",
    )
    layouts = {f"{SHARDS} Parquet shards": _write_shards, "One CSV file": _write_csv}
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.kin")
        isolated(_save_model, corpus, model)
        for name, write in layouts.items():
            with report.attempt(name), tempfile.TemporaryDirectory(dir=folder) as inputs:
                rows, written = isolated(write, corpus, size, Path(inputs))
                with tempfile.TemporaryDirectory(dir=folder) as outputs:
                    command = [TEXTKIN, "predict", model, f"{inputs}/*", "-o", outputs]
                    cost = command_cost([*command, "--jobs", str(THREADS)], repeat_under=0)
                    if (labelled := isolated(_count_rows, Path(outputs))) != rows:
                        raise RuntimeError(f"{rows:,} rows went in, and {labelled:,} came out.")
                report.row(
                    {
                        "Input": name,
                        "Text MB": written / 1e6,
                        "Rows": rows,
                        "Seconds": cost.seconds,
                        "MB/s": written / 1e6 / cost.seconds,
                        "Peak MB": cost.peak_mb,
                    }
                )


def _save_model(corpus: Corpus, path: Path) -> None:
    model = SYSTEMS["textkin"].train(corpus.train())
    model.predict(corpus.test().texts)  # Compiles what training did not.
    model.save(path)


def _numbered(texts: list[str], size: float, first: int = 0) -> Iterator[tuple[int, str]]:
    """Rows that hold `size` bytes. Each ends in its number, or Parquet would store repeats once."""
    row = first
    while size > 0:
        text = f"{texts[row % len(texts)]} {row}"
        yield row, text
        row, size = row + 1, size - len(text.encode())


def _write_shards(corpus: Corpus, size: float, folder: Path) -> tuple[int, int]:
    texts, rows, written = corpus.test().texts, 0, 0
    for shard in range(SHARDS):
        ids, own = zip(*_numbered(texts, size / SHARDS, rows), strict=True)
        pq.write_table(pa.table({"id": ids, "text": own}), folder / f"{shard:02}.parquet")
        rows, written = rows + len(ids), written + sum(len(text.encode()) for text in own)
    return rows, written


def _write_csv(corpus: Corpus, size: float, folder: Path) -> tuple[int, int]:
    rows = written = 0
    with (folder / "all.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text"])
        for row, text in _numbered(corpus.test().texts, size):
            writer.writerow([row, text])
            rows, written = rows + 1, written + len(text.encode())
    return rows, written


def _count_rows(folder: Path) -> int:
    rows = sum(pq.read_metadata(path).num_rows for path in folder.glob("*.parquet"))
    csv.field_size_limit(2**31 - 1)
    for path in folder.glob("*.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            rows += sum(1 for _ in csv.reader(file)) - 1
    return rows
