"""`textkin predict`: labels new rows."""

import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from textkin import progress
from textkin.cli import console
from textkin.cli.options import (
    Id,
    Jobs,
    Label,
    ModelPath,
    MovedEncoder,
    PerClass,
    Precision,
    Reading,
    Shortlist,
    Text,
)
from textkin.data.columns.choice import ColumnChoice
from textkin.errors import InputError
from textkin.kernels.threads import check_jobs

if TYPE_CHECKING:
    from textkin.batch.folder import Runner, Summary
    from textkin.batch.shard import Job, Shard, Tally
    from textkin.model.model import Model

Inputs = Annotated[
    list[str],
    Argument(metavar="DATA", help="Files, folders or quoted patterns; - is standard input."),
]
Output = Annotated[
    str | None,
    Option(
        "-o",
        "--output",
        metavar="OUT",
        help="A file, or a folder (OUT/) for one file an input. Default: standard output.",
    ),
]
Top = Annotated[
    int | None,
    Option("--top", metavar="K", min=1, help="Add the K likeliest classes and probabilities."),
]
JsonLines = Annotated[bool, Option("--json", help="Print JSON Lines, not CSV.")]
Cluster = Annotated[
    str | None,
    Option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler, or on: local."),
]


def predict(
    model_path: ModelPath,
    data: Inputs,
    *,
    output: Output = None,
    precision: Precision = None,
    per_class: PerClass = False,
    shortlist: Shortlist = None,
    top: Top = None,
    text: Text = None,
    label: Label = None,
    id: Id = None,
    reading: Reading,
    encoder: MovedEncoder = None,
    cluster: Cluster = None,
    jobs: Jobs = None,
    json: JsonLines = False,
) -> None:
    """Label new rows.

    Each gets a prediction, a guess, a confidence and a reason.
    """
    from textkin.batch import paths
    from textkin.batch.shard import Job, Shard
    from textkin.kernels.allocator import keep_freed_memory
    from textkin.model.model import load
    from textkin.model.storage.lock import locked
    from textkin.model.storage.paths import find_examples

    check_jobs(jobs)  # Before any row is written.
    keep_freed_memory()
    columns = ColumnChoice(tuple(text or ()), label, id)
    job = Job(
        columns, reading.options(), precision, per_class, "jsonl" if json else None, shortlist, top
    )
    inputs, protected = paths.expand(data), [model_path, find_examples(model_path)]
    several = len(data) > 1 or paths.is_pattern(data[0]) or cluster is not None
    target = None if output in (None, "-") else Path(str(output))
    to_folder = target is not None and paths.names_a_folder(str(output), several)
    if target and to_folder:
        from textkin.batch.folder import label_folder, recipe_of

        if json:
            raise InputError("A folder's files keep the formats of the inputs. Leave out --json.")
        recipe, runner = recipe_of(model_path, job), _runner(cluster)
        model = load(model_path, encoder)
        console.notice(*job.shortfalls(model))
        summary = label_folder(model, job, inputs, target, recipe, protected, runner, jobs)
        _summarise_folder(summary, target, job)
        return
    paths.refuse_overwrites([target] if target else [], [*inputs, *protected])
    if not target:
        paths.refuse_appending([*inputs, *protected])
    model = load(model_path, encoder)
    console.notice(*job.shortfalls(model))
    with locked(target) if target else nullcontext():  # This also clears a killed run's draft.
        tally = _label_together(model, job, Shard(inputs, target), cluster, jobs)
    _summarise(tally, job)


def _runner(cluster: str | None) -> "Runner":
    if cluster is None:
        from textkin.batch.folder import run_here

        return run_here
    from textkin.batch.cluster import run_on_cluster

    return partial(run_on_cluster, cluster)


def _label_together(
    model: "Model", job: "Job", shard: "Shard", cluster: str | None, jobs: int | None
) -> "Tally":
    from textkin.batch.shard import label_shard

    if cluster is None:
        rows_on_screen = shard.output is None and sys.stdout.isatty()
        with progress.watching(None) if rows_on_screen else nullcontext():
            return label_shard(model, job, shard, jobs)
    if shard.output is None or "-" in shard.inputs:
        raise InputError("Workers cannot use your pipes. Give --cluster files, and -o a folder.")
    ((_, outcome),) = _runner(cluster)(model, job, [shard], jobs)
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def _summarise(tally: "Tally", job: "Job") -> None:
    console.end_progress()
    share = f" ({console.percent(tally.answered / tally.rows)})" if tally.rows else ""
    answered = f"Answered {tally.answered:,} of {console.counted(tally.rows, 'row')}{share}."
    if tally.pinned:
        answered += f" Corrections gave {tally.pinned:,} of those answers."
    console.notice(*tally.notes, answered)
    if tally.drift and tally.drift.noticed:
        doubt = "confidence may flatter" if job.precision is None else "promise may not hold"
        console.notice(
            f"Drift: these rows are unlike those that the model was calibrated on, so the {doubt}. "
            "Label a random sample of them and run textkin calibrate."
        )


def _summarise_folder(summary: "Summary", folder: Path, job: "Job") -> None:
    if summary.written:
        _summarise(summary.tally, job)
    outcome = f"Wrote {console.counted(summary.written, 'file')} to {folder}"
    if summary.skipped:
        outcome += f"; skipped {summary.skipped:,} already finished"
    if summary.failures:
        outcome += f"; {len(summary.failures):,} failed"
    console.notice(f"{outcome}.")
    for failure in summary.failures:
        console.error(failure)
    if summary.failures:
        raise Exit(1)
