"""The HTTP service on loopback: its answers, its requests a second, and a soak. Needs wrk."""

import argparse
import http.client
import json
import pickle
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import psutil

from benchmarks.corpora import Corpus, by_size
from benchmarks.measure import TEXTKIN, isolated
from benchmarks.report import Report
from benchmarks.systems import SYSTEMS

CONNECTIONS = 8
TEXTS = 1_000
BATCH = 100
WRK_SCRIPT = """
local requests, turn = {}, 0
function init(arguments)
  for line in io.lines(arguments[1]) do
    local path, body = line:match("^(%S+) (.*)$")
    table.insert(requests, wrk.format("POST", path, {["Content-Type"]="application/json"}, body))
  end
end
function request()
  turn = turn % #requests + 1
  return requests[turn]
end
function done(summary, latency)
  local e = summary.errors
  print(summary.requests, summary.duration / 1e6, latency:percentile(99) / 1e3,
        e.connect + e.read + e.write + e.status + e.timeout)
end
"""

Requests = list[tuple[str, dict[str, Any]]]


class Server(NamedTuple):
    process: psutil.Popen
    port: int

    @property
    def resident_mb(self) -> float:
        return self.process.memory_info().rss / 1e6


class Load(NamedTuple):
    requests: float
    seconds: float
    slowest_ms: float  # The 99th percentile.
    errors: float

    @property
    def rate(self) -> float:
        return self.requests / self.seconds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seconds", type=int, default=120, help="the length of the soak")


def run(corpora: list[Corpus], options: argparse.Namespace, report: Report) -> None:
    chosen = by_size(corpora)
    if not options.only:
        counted = [corpus for corpus in chosen if corpus.in_means] or chosen
        chosen = list(dict.fromkeys([counted[0], counted[len(counted) // 2]]))
    seconds = max(1, min(10, options.seconds // 12))
    report.table(
        "Requests a second",
        f"`POST /predict` from wrk, on {CONNECTIONS} connections for {seconds} s. The strong "
        f"pipeline is behind the same server. Up to {TEXTS:,} test texts are sent in turn, and "
        "each answer is first compared with the library's.",
    )
    with tempfile.TemporaryDirectory() as folder:
        models = {corpus: Path(folder, f"{corpus.name}.kin") for corpus in chosen}
        for corpus, model in models.items():
            with report.attempt(corpus.name):
                isolated(_save_models, corpus, model)
                _compare(corpus, model, seconds, report)
        with report.attempt("the soak"):
            _soak(chosen[0], models[chosen[0]], options.seconds, report)


def _save_models(corpus: Corpus, model: Path) -> None:
    rows = corpus.train()
    SYSTEMS["textkin"].train(rows).save(model)
    model.with_suffix(".pickle").write_bytes(pickle.dumps(SYSTEMS["strong"].train(rows)))


def _compare(corpus: Corpus, model: Path, seconds: int, report: Report) -> None:
    texts = corpus.test().sample(TEXTS).texts
    peer = [sys.executable, "-m", __name__, model.with_suffix(".pickle")]
    with _serving([TEXTKIN, "serve", model, "--port", "0"]) as ours, _serving(peer) as theirs:
        for size in (1, BATCH):
            requests = _predictions(texts, size)
            same = _same_answers(ours, model, requests)
            own, other = (_load(server, requests, seconds) for server in (ours, theirs))
            report.row(
                {
                    "Corpus": corpus.name,
                    "Texts a request": size,
                    "Same answers": f"{same:,} of {len(texts):,}",
                    "textkin": own.rate,
                    "Strong pipeline": other.rate,
                    "Times faster": own.rate / other.rate if other.requests else None,
                    "textkin p99 ms": own.slowest_ms,
                    "Errors": int(own.errors + other.errors),
                }
            )
            if same < len(texts) or own.errors or other.errors:
                raise RuntimeError("An answer differed from the library's, or a request failed.")


def _soak(corpus: Corpus, model: Path, seconds: int, report: Report) -> None:
    report.table(
        "Soak",
        "Single texts, batches, precisions and explanations, mixed, as fast as they are answered. "
        "Memory is resident, and is first read after a warm-up of a twelfth of the time.",
    )
    texts = corpus.test().sample(TEXTS).texts
    requests = _predictions(texts, 1) + _predictions(texts, BATCH)
    requests += [("/predict", {"texts": [text], "precision": 0.95}) for text in texts[:100]]
    requests += [("/explain", {"text": text[:10_000]}) for text in texts[:50]]
    with _serving([TEXTKIN, "serve", model, "--port", "0"]) as server:
        _load(server, requests, max(1, seconds // 12))
        before = server.resident_mb
        load = _load(server, requests, seconds)
        report.row(
            {
                "Corpus": corpus.name,
                "Seconds": seconds,
                "Requests": int(load.requests),
                "Errors": int(load.errors),
                "MB at start": before,
                "MB at end": server.resident_mb,
            }
        )
    if load.errors:
        raise RuntimeError(f"{load.errors:.0f} requests failed.")


def _predictions(texts: list[str], size: int) -> Requests:
    return [("/predict", {"texts": texts[at : at + size]}) for at in range(0, len(texts), size)]


def _same_answers(server: Server, path: Path, requests: Requests) -> int:
    import textkin

    answers = []
    with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        for route, body in requests:
            connection.request("POST", route, json.dumps(body).encode())
            answers += json.load(connection.getresponse())["results"]
    columns = textkin.load(path).predict([t for _, b in requests for t in b["texts"]]).columns()
    expected = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return sum(answer == row for answer, row in zip(answers, expected, strict=True))


def _load(server: Server, requests: Requests, seconds: int) -> Load:
    address = f"127.0.0.1:{server.port}"
    with tempfile.TemporaryDirectory() as folder:
        script, lines = Path(folder, "load.lua"), Path(folder, "requests")
        script.write_text(WRK_SCRIPT)
        lines.write_text("".join(f"{route} {json.dumps(body)}\n" for route, body in requests))
        flags = ["-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout=60s", "-s", script]
        said = subprocess.check_output(["wrk", *flags, f"http://{address}", "--", lines], text=True)
    # Wait behind the requests that wrk abandoned, so that they do not slow the next run.
    with closing(http.client.HTTPConnection(address)) as connection:
        connection.request("POST", "/predict", json.dumps({"texts": ["last " * 2_000]}).encode())
        connection.getresponse().read()
    return Load(*map(float, said.splitlines()[-1].split()))


@contextmanager
def _serving(command: list[Any]) -> Iterator[Server]:
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while not (found := re.search(r"http://127\.0\.0\.1:(\d+)", said)):
                if not (line := process.stderr.readline()):
                    raise RuntimeError(f"{command} did not start: {said}")
                said += line
            yield Server(process, int(found[1]))
        finally:
            if process.poll() is None:
                process.kill()


def _serve_pipeline(path: Path) -> None:
    """textkin's own server, with the pipeline in the model's place and no drift to measure."""
    import numpy as np

    from textkin.calibration.drift import Drift
    from textkin.server.access import Access
    from textkin.server.app import create_app
    from textkin.server.responder import Options
    from textkin.server.run import serve
    from textkin.server.service import Service

    pipeline, no_drift = pickle.loads(path.read_bytes()), Drift(np.zeros(1), 0, 0)

    def predict(texts: list[str], *_: Any, **__: Any) -> SimpleNamespace:
        guess, count = pipeline.predict(texts).tolist(), len(texts)
        reason = [None] * count
        values = {
            "prediction": guess,
            "guess": guess,
            "confidence": [1.0] * count,
            "reason": reason,
        }
        return SimpleNamespace(**values, columns=lambda: values, drift_evidence=no_drift)

    classes = pipeline.classes_.tolist()
    model = SimpleNamespace(
        predict=predict,
        describe=lambda: {"encoder": None, "classes": classes, "coverage": {}},
        shortfalls=lambda *_: [],
        checksum=None,
        classes=classes,
        trained=SimpleNamespace(shortlists=None),
    )
    app = create_app(Service(model, Options()), Access())
    serve(app, "127.0.0.1", 0, lambda address: print(address, file=sys.stderr))


if __name__ == "__main__":
    _serve_pipeline(Path(sys.argv[1]))
