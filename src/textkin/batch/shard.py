"""Labels one shard (some inputs and their one output), a few megabytes at a time."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from textkin import progress
from textkin.batch.pipes import open_input
from textkin.calibration.drift import Drift
from textkin.data.batches import Batch, ReadOptions, Table
from textkin.data.columns.choice import ColumnChoice, find_text_columns, named_column, texts_of
from textkin.data.columns.predicted import predicted_type
from textkin.data.display import excerpt, listed
from textkin.data.limits import MAX_DOCUMENT_CHARACTERS
from textkin.data.writers.output import Writer, open_writer, output_format
from textkin.errors import InputError
from textkin.kernels.allocator import reuse_freed_memory
from textkin.kernels.packed import joined_texts, sizes_of
from textkin.kernels.threads import stream_tasks
from textkin.model.model import Model
from textkin.model.predictions import Predictions

_GROUP_CHARACTERS = 1_500_000  # Enough to be worth bringing a model's tables into the cache.
_ROW_CHARACTERS = 50  # What a row weighs beyond its text.
_MAX_BATCHES = 8  # Columns other than the text take memory too.
_DECIMALS = 6


@dataclass(frozen=True)
class Job:
    """Every option that can change an output."""

    columns: ColumnChoice = field(default_factory=ColumnChoice)
    reading: ReadOptions = field(default_factory=ReadOptions)
    precision: float | None = None
    per_class: bool = False
    format: str | None = None  # For an output whose name does not tell.
    shortlist: float | None = None
    top: int | None = None

    def open(self, source: str, model: Model) -> Table:
        expected = [*self.columns.named(), *model.trained.source.text_columns]
        return open_input(source, self.reading, expected)

    def predict(self, model: Model, texts: Sequence[str], n_jobs: int | None) -> Predictions:
        with progress.watching(None):
            return model.predict(
                texts,
                self.precision,
                n_jobs,
                self.per_class,
                shortlist=self.shortlist,
                top=self.top,
            )

    def shortfalls(self, model: Model) -> list[str]:
        """Validate the options, and return a warning for each that the model cannot support."""
        if self.per_class and self.precision is None:
            raise InputError("--per-class needs a precision. Add one, such as --precision 0.95.")
        return model.shortfalls(self.precision, self.per_class, self.shortlist)


class Shard(NamedTuple):
    inputs: Sequence[str]
    output: Path | None  # None is standard output.


@dataclass
class Tally:
    rows: int = 0
    answered: int = 0
    pinned: int = 0
    drift: Drift | None = None
    notes: dict[str, None] = field(default_factory=dict)  # In order, and each once.

    def add(self, other: "Tally") -> None:
        self.rows += other.rows
        self.answered += other.answered
        self.pinned += other.pinned
        self.drift = other.drift.plus(self.drift) if other.drift else self.drift
        self.notes |= other.notes


class _Part(NamedTuple):
    batch: Batch
    texts: Sequence[str]


def label_shard(model: Model, job: Job, shard: Shard, n_jobs: int | None = None) -> Tally:
    """Write each input row, in order, with the added columns."""
    for shortfall in job.shortfalls(model):  # Callers say it once, not for every batch.
        warnings.filterwarnings("ignore", re.escape(shortfall))
    reuse_freed_memory()
    tally, alone = Tally(), len(shard.inputs) == 1
    opened = [_open(model, job, source, tally, alone) for source in shard.inputs]
    tables = [table for table, _ in opened]
    parts = (
        _Part(batch, _texts_of(batch, columns))
        for table, columns in opened
        for batch in table.batches()
    )
    counts = [table.row_count for table in tables if table.row_count is not None]
    total = sum(counts) if len(counts) == len(tables) else None
    types = _added_columns(model, job)
    is_exact = output_format(shard.output, job.format).name == "parquet"
    rounded = [name for name, kind in types.items() if kind is float and not is_exact]
    label, settings = partial(_label, model, job, rounded), model.trained.settings
    with (
        open_writer(shard.output, tables, types, format=job.format) as writer,
        ThreadPoolExecutor(1, "textkin-write") as writing,
    ):
        if not all(table.rereadable for table in tables):  # A pipe's rows must not wait for more.
            labelled = (label([part], n_jobs) for part in parts)
        elif settings.encoder or not settings.is_ensemble:  # One group is work for every thread.
            labelled = (label(group, n_jobs) for group in _grouped(parts))
        else:
            labelled = stream_tasks(partial(label, n_jobs=1), _grouped(parts), n_jobs)
        written: Future[None] | None = None
        with closing(labelled):
            for group, added, counted in labelled:
                if written:
                    written.result()
                written = writing.submit(_write, writer, group, added)
                tally.add(counted)
                progress.report("Labelling", tally.rows, total)
        if written:
            written.result()
    tally.notes |= dict.fromkeys(note for table in tables for note in table.notes)
    return tally


def _open(
    model: Model, job: Job, source: str, tally: Tally, alone: bool
) -> tuple[Table, list[str]]:
    """A table and its text columns."""
    table, trained_on = job.open(source, model), model.trained.source.text_columns
    columns = find_text_columns(table, job.columns, trained_on)
    if not job.columns.text and len(table.columns) > 1 and tuple(columns) != trained_on:
        tally.notes[f"Read the text from {listed(columns)}; --text overrides it."] = None
    for flag, name in [
        *(("--label", name) for name in job.columns.labels),
        ("--id", job.columns.id),
    ]:
        if name and table.columns and named_column(table, name) is None:
            tally.notes[f"Ignored {flag} {excerpt(name)}: there is no such column."] = None
    if alone or not table.rereadable:
        return table, columns

    # An open table holds its first rows, or all of them: too much for thousands of inputs.
    def read_again() -> Iterator[Batch]:
        again = job.open(source, model)
        yield from again.batches()
        tally.notes.update(dict.fromkeys(again.notes))

    return replace(table, read=read_again), columns


def _added_columns(model: Model, job: Job) -> dict[str, type]:
    """An output's header is written before its first row, so the model is asked about no rows."""
    names = job.predict(model, [], n_jobs=1).columns()
    return {name: predicted_type(name, model.classes, model.trained.multilabel) for name in names}


def _texts_of(batch: Batch, columns: list[str]) -> Sequence[str]:
    if len(columns) == 1:
        texts = batch.texts(columns[0])
        if sizes_of(texts).max(initial=0) <= MAX_DOCUMENT_CHARACTERS:
            return texts
    return texts_of(batch, columns)


def _grouped(parts: Iterable[_Part]) -> Iterator[list[_Part]]:
    group, size = [], 0
    for part in parts:
        group.append(part)
        size += int(sizes_of(part.texts).sum()) + _ROW_CHARACTERS * len(part.texts)
        if size >= _GROUP_CHARACTERS or len(group) == _MAX_BATCHES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _label(
    model: Model, job: Job, rounded: list[str], group: list[_Part], n_jobs: int | None
) -> tuple[list[_Part], dict[str, Any], Tally]:
    result = job.predict(model, joined_texts([part.texts for part in group]), n_jobs)
    added: dict[str, Any] = {**result.columns(), "confidence": result.confidence}
    added |= {name: np.asarray(added[name], float).round(_DECIMALS) for name in rounded}
    answered, pinned = result.reason.count(None), result.pinned.count(True)
    return group, added, Tally(len(result), answered, pinned, result.drift_evidence)


def _write(writer: Writer, group: list[_Part], added: dict[str, Sequence[Any]]) -> None:
    first = 0
    for batch, _ in group:
        last = first + len(batch)
        writer(batch, {name: values[first:last] for name, values in added.items()})
        first = last
