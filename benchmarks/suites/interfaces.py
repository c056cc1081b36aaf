"""What a user waits for: whole commands, the gain from a second thread, and the first run."""

import argparse
import pickle
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.corpora import Corpus, by_size
from benchmarks.measure import TEXTKIN, THREADS, best_time, command_cost, isolated
from benchmarks.report import Report
from benchmarks.systems import SYSTEMS

ROWS = 100
EXAMPLES = Path(__file__).parents[2] / "examples"
PLAIN_SCRIPT = """
import csv, pickle, sys

csv.field_size_limit(sys.maxsize)
with open(sys.argv[1], "rb") as file:
    pipeline = pickle.load(file)
with open(sys.argv[2], encoding="utf-8", newline="") as file:
    header, *rows = csv.reader(file)
guesses = pipeline.predict([text for _, text in rows])
out = csv.writer(sys.stdout)
out.writerow([*header, "guess"])
out.writerows([*row, guess] for row, guess in zip(rows, guesses))
"""


def run(corpora: list[Corpus], options: argparse.Namespace, report: Report) -> None:
    smallest, largest = by_size(corpora)[0], by_size(corpora)[-1]
    with tempfile.TemporaryDirectory() as folder:
        with report.attempt("whole commands"):
            _whole_commands(list(dict.fromkeys([smallest, largest])), Path(folder), report)
        with report.attempt("threads"):
            _threads(largest, report)
        with report.attempt("the first run"):
            _first_run(Path(folder), report)


def _whole_commands(corpora: list[Corpus], folder: Path, report: Report) -> None:
    report.table(
        "Whole commands",
        "Each is timed from start to exit, against a script that unpickles the plain pipeline and "
        f"labels the same {ROWS} rows. The best of a few runs counts, after one that is not timed.",
    )
    help_seconds = _steady_seconds([TEXTKIN, "--help"])
    for corpus in corpora:
        model, pipeline = folder / "model.kin", folder / "plain.pickle"
        isolated(_save_models, corpus, model, pipeline)
        rows = corpus.test().sample(ROWS).write_unlabelled_csv(folder / "rows.csv")
        ours = _steady_seconds([TEXTKIN, "predict", model, rows])
        theirs = _steady_seconds([sys.executable, "-c", PLAIN_SCRIPT, pipeline, rows])
        report.row(
            {
                "Corpus": corpus.name,
                "Script s": theirs,
                "`textkin predict` s": ours,
                "`predict`, times faster": theirs / ours,
                "`textkin --help` s": help_seconds,
                "`--help`, times faster": theirs / help_seconds,
            }
        )


def _steady_seconds(command: Sequence[str | Path]) -> float:
    command_cost(command, repeat_under=0)
    return command_cost(command, repeat_under=3).seconds


def _save_models(corpus: Corpus, model: Path, pipeline: Path) -> None:
    rows = corpus.train()
    SYSTEMS["textkin"].train(rows).save(model)
    pipeline.write_bytes(pickle.dumps(SYSTEMS["plain"].train(rows), pickle.HIGHEST_PROTOCOL))


def _threads(corpus: Corpus, report: Report) -> None:
    report.table(
        f"{THREADS} threads against one",
        "From Python, after a warm-up. The best of up to five runs counts.",
    )
    alone, together = (isolated(_seconds_with, jobs, corpus) for jobs in (1, THREADS))
    for step in alone:
        report.row(
            {
                "Corpus": corpus.name,
                "Step": step,
                "1 thread s": alone[step],
                f"{THREADS} threads s": together[step],
                "Times faster": alone[step] / together[step],
            }
        )


def _seconds_with(jobs: int, corpus: Corpus) -> dict[str, float]:
    import textkin

    train, texts = corpus.train(), corpus.test().texts
    SYSTEMS["textkin"].warm_up(train)
    with threadpool_limits(jobs):
        training = best_time(lambda: textkin.train(train.texts, train.labels, n_jobs=jobs), 10)
        prediction = best_time(lambda: training.result.predict(texts, n_jobs=jobs).guess, 10)
    return {"train": training.seconds, "predict": prediction.seconds}


def _first_run(folder: Path, report: Report) -> None:
    report.table(
        "The first run",
        "The example tickets, starting with an empty `NUMBA_CACHE_DIR`. `predict` follows `train`, "
        "so it compiles only what training did not.",
    )
    model = folder / "tickets.kin"
    environment = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)}
    commands: dict[str, list[str | Path]] = {
        "train": [EXAMPLES / "tickets.csv", "-o", model],
        "predict": [model, EXAMPLES / "new-tickets.csv"],
    }
    for verb, arguments in commands.items():
        first = command_cost([TEXTKIN, verb, *arguments], environment, repeat_under=0)
        later = command_cost([TEXTKIN, verb, *arguments], environment)
        report.row(
            {
                "Command": f"`textkin {verb}`",
                "First run s": first.seconds,
                "Later runs s": later.seconds,
            }
        )
