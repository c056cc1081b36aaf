"""Whether each reader's time and memory grow in proportion to its rows."""

import argparse
import csv
import json
import tempfile
import time
from base64 import encodebytes
from collections.abc import Callable, Iterable
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from benchmarks.corpora import Corpus, single_label
from benchmarks.measure import isolated, peak_mb
from benchmarks.report import Report

SIZES = (10_000, 100_000)
TAGS = ["billing", "delivery", "login"]

Rows = list[tuple[int, str, str]]  # Number, text and label.


def run(corpora: list[Corpus], options: argparse.Namespace, report: Report) -> None:
    corpus = next(iter(single_label(corpora)))
    texts = list(islice(cycle(corpus.train().texts), max(SIZES)))
    rows = [(n, f"{text[:200]} {n}", TAGS[n % len(TAGS)]) for n, text in enumerate(texts)]
    report.table(
        "Reading labelled rows",
        f"CPU seconds, and the MB that reading adds to the peak memory. Texts from {corpus.name}. "
        "Growth in proportion to the rows would be 10.",
    )
    for name, write in WRITERS.items():
        with tempfile.TemporaryDirectory() as folder, report.attempt(name):
            costs = []
            for size in SIZES:
                write(path := Path(folder, f"{size}-{name}"), rows[:size])
                costs.append(isolated(_cost, path, size))
            (small_time, small_mb), (seconds, mb) = costs
            report.row(
                {
                    "File": name,
                    f"Seconds for {SIZES[1]:,}": seconds,
                    "Growth in time": seconds / small_time,
                    "MB": mb,
                    "Growth in memory": mb / small_mb if small_mb else None,
                }
            )


def _cost(path: Path, size: int) -> tuple[float, float]:
    import pyarrow.parquet  # noqa: F401 (importing is not reading)

    from textkin.data.columns.labelled import read_labelled

    before, start = peak_mb(), time.process_time()
    labels = read_labelled(path).labels
    cost = time.process_time() - start, peak_mb() - before
    assert sum(map(bool, labels)) == size
    return cost


def _records(record: Callable[[int, str, str], Any]) -> Callable[[Path, Rows], object]:
    def write(path: Path, rows: Rows) -> None:
        records = [record(*row) for row in rows]
        lines = [records] if path.suffix == ".json" else records
        path.write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")

    return write


def _table(
    header: list[str], cells: Callable[[int, str, str], Iterable[Any]]
) -> Callable[[Path, Rows], object]:
    def write(path: Path, rows: Rows) -> None:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *(cells(*row) for row in rows)])

    return write


def _task(number: int, text: str, label: str) -> dict[str, Any]:
    result = {"from_name": "topic", "type": "choices", "value": {"choices": [label]}}
    return {"id": number, "data": {"text": text}, "annotations": [{"result": [result]}]}


def _write_hugging_face(path: Path, rows: Rows) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    features = {"label": {"_type": "ClassLabel", "names": TAGS}}
    records = [{"text": text, "label": TAGS.index(label)} for _, text, label in rows]
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.Table.from_pylist(records, metadata=metadata), path)


def _mail(text: str) -> bytes:
    return b"Subject: Help\nContent-Transfer-Encoding: base64\n\n" + encodebytes(text.encode())


def _write_mbox(path: Path, rows: Rows) -> None:
    path.write_bytes(b"".join(b"From -\n" + _mail(text) + b"\n" for _, text, _ in rows))


def _write_mail_folder(path: Path, rows: Rows) -> None:
    for tag in TAGS:
        (path / tag).mkdir(parents=True)
    for number, text, label in rows:
        (path / label / f"{number}.eml").write_bytes(_mail(text))


WRITERS: dict[str, Callable[[Path, Rows], object]] = {
    "plain.csv": _table(["id", "text", "label"], lambda *row: row),
    "label-studio.json": _records(_task),
    "label-studio.csv": _table(
        ["annotation_id", "annotator", "id", "text", "topic"],
        lambda n, text, label: [n, 1, n, text, json.dumps({"choices": [label, "new"]})],
    ),
    "prodigy.jsonl": _records(
        lambda _, text, label: {"text": text, "label": label, "answer": "accept"}
    ),
    "doccano.jsonl": _records(
        lambda n, text, label: {"id": n, "text": text, "label": [label], "Comments": []}
    ),
    "spacy.jsonl": _records(
        lambda _, text, label: {"text": text, "cats": {tag: float(tag == label) for tag in TAGS}}
    ),
    "hugging-face.parquet": _write_hugging_face,
    "column-per-label.csv": _table(
        ["text", *TAGS], lambda _, text, label: [text, *(int(tag == label) for tag in TAGS)]
    ),
    "jira.csv": _table(["Summary", "Labels", "Labels"], lambda _, *cells: [*cells, "new"]),
    "mail.mbox": _write_mbox,
    "mail-folder": _write_mail_folder,
}
