"""`textkin label` on a large pool: the wait for the page and for each text, and the memory."""

import argparse
import json
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

import numpy as np
import psutil

from benchmarks.corpora import Corpus, by_size
from benchmarks.report import Cell, Report
from benchmarks.synthetic import RECIPE, make_rows

CLASSES, TEXT_BYTES = 50, 100
PAUSE_SECONDS = 0.2
METHOD = (
    f"A client labels a text every {PAUSE_SECONDS} s over HTTP, while textkin embeds and retrains. "
    "Each start ends with a kill. Before the last, the embeddings that are still missing are "
    "filled in with noisy copies of real ones, which shows the memory at the end without the wait. "
    f"The pool has {CLASSES} classes and about {TEXT_BYTES} bytes a text. {RECIPE}"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--texts", type=int, default=100_000)
    parser.add_argument("--seconds", type=int, default=25, help="of labelling after each start")
    parser.add_argument("--encoder", default="Xenova/all-MiniLM-L6-v2")


def run(corpora: list[Corpus], options: argparse.Namespace, report: Report) -> None:
    rows = make_rows(by_size(corpora)[:4], options.texts, CLASSES, options.texts * TEXT_BYTES)
    truth = dict(zip(rows.texts, rows.labels, strict=True))
    report.table(f"A pool of {options.texts:,} texts", METHOD)
    with tempfile.TemporaryDirectory() as name:
        pool, store = rows.write_unlabelled_csv(Path(name, "pool.csv")), Path(name, "labels.db")
        command = [sys.executable, "-m", "textkin", "label", pool, "--port=0"]
        command += ["--encoder", options.encoder, "-o", store.with_suffix(".csv")]
        for start in ("First", "After a kill", "With every embedding"):
            if start == "With every embedding":
                _fill_embeddings(store, rows.texts)
            cells = _label(command, truth, options.seconds)
            with closing(sqlite3.connect(store)) as database:
                # Storing a text's embedding again would use up a row number.
                query = "SELECT count(*), max(rowid) - count(*) FROM embeddings"
                stored, repeats = database.execute(query).fetchone()
            report.row({"Start": start, **cells, "Embedded": stored, "Embedded twice": repeats})


def _label(command: list[Any], truth: dict[str, str], seconds: int) -> dict[str, Cell]:
    started, opener = time.perf_counter(), build_opener(ProxyHandler({}))
    with psutil.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            said = next(line for line in process.stderr if line.startswith(("Label at", "Error")))
            if not (address := re.search(r"http://[\d.:]+", said)):
                raise RuntimeError(said)

            def post(path: str, **body: Any) -> Any:
                reply = json.load(opener.open(f"{address[0]}/{path}", json.dumps(body).encode()))
                if problem := reply["status"]["problem"]:
                    raise RuntimeError(problem)
                return reply["item"]

            opener.open(address[0]).read()
            item, opened = post("next"), time.perf_counter()
            waits, memory, suggested = [], 0, 0
            while (asked := time.perf_counter()) < opened + seconds:
                labels = [truth[item["text"]]]
                item = post("decide", key=item["key"], labels=labels, picked=item["picked"])
                waits.append(1000 * (time.perf_counter() - asked))
                memory = max(memory, process.memory_info().rss)
                suggested += bool(item["suggestions"])
                time.sleep(PAUSE_SECONDS)
        finally:
            process.kill()
    return {
        "Opens in s": opened - started,
        "Labels": len(waits),
        "With suggestions": suggested,
        "Next text, median ms": statistics.median(waits),
        "Slowest ms": max(waits),
        "Most MB": memory / 1e6,
    }


def _fill_embeddings(path: Path, texts: list[str]) -> None:
    from textkin.labeling.store import Store
    from textkin.labeling.texts import key_of

    with closing(sqlite3.connect(path)) as database:
        (encoder,) = database.execute("SELECT encoder FROM embeddings").fetchone()
    with closing(Store(path)) as store:
        keys, generator = list(map(key_of, texts)), np.random.default_rng(0)
        real = store.embeddings(encoder, keys)
        missing = [key for key in keys if key not in real]
        copies = generator.choice(np.array(list(real.values())), len(missing))
        copies += 0.03 * generator.standard_normal(copies.shape, np.float32)
        copies /= np.linalg.norm(copies, axis=1, keepdims=True)
        store.add_embeddings(encoder, dict(zip(missing, copies, strict=True)))
