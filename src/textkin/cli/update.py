"""textkin update"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from textkin.cli import files, options, summary
from textkin.cli.console import counted
from textkin.cli.process import abandonable
from textkin.data.batches import ReadOptions
from textkin.data.columns import ColumnChoice, find_id_column, resolve_column
from textkin.data.names import LABEL_NAMES, is_named
from textkin.errors import InputError

if TYPE_CHECKING:
    from textkin.data.labelled import Labelled
    from textkin.model.model import Model

Corrections = Annotated[
    list[str] | None,
    Argument(metavar="DATA", help="Rows to add or relabel; - is standard input."),
]
Remove = Annotated[
    list[str] | None,
    Option("--remove", metavar="ID", help="Remove the example with this id. Repeat for more."),
]


def update(
    model_path: options.ModelPath,
    data: Corrections = None,
    *,
    remove: Remove = None,
    output: options.Successor = None,
    columns: options.Columns,
    reading: options.Reading,
    encoder: options.MovedEncoder = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Add, relabel or remove examples, and train again.

    Each row of DATA is pinned: its text gets its label from now on. With no DATA and nothing
    to remove, the model is rebuilt from its examples.
    """
    import textkin
    from textkin import progress

    old = textkin.load(model_path, encoder)
    output = files.checked_successor(model_path, output, data or [])
    removed = list(dict.fromkeys(remove or ()))
    rows = _read_corrections(data, columns.choice(), reading.options(), old) if data else None
    texts, labels, ids = (rows.texts, rows.labels, rows.ids) if rows else ([], [], None)
    progress.report("Training")
    with abandonable():
        model = old.update(texts, labels, ids, removed, jobs)
    counts = {
        "rows": model.describe()["rows"],
        "pinned": len(texts) - model.skipped,
        "removed": len(removed),
    }
    headline = _headline(counts, model)
    summary.show(model, headline, counts, summary.save(model, output), as_json=as_json)


def _read_corrections(
    data: list[str], choice: ColumnChoice, reading: ReadOptions, model: "Model"
) -> "Labelled":
    """A table of just an id and a label relabels the examples that have those ids."""
    try:
        return files.read_rows(data, choice, reading, model)
    except InputError:
        if not (by_id := _id_and_label(data[0], choice, reading, model)):
            raise
    rows = files.read_rows(data, by_id, reading, model)
    if unknown := set(rows.ids or ()).difference(model.examples.ids):
        raise InputError(f"The model has no example with the id {min(unknown)!r}. Give its text.")
    return replace(rows, texts=[""] * len(rows.texts))


def _id_and_label(
    source: str, choice: ColumnChoice, reading: ReadOptions, model: "Model"
) -> ColumnChoice | None:
    from textkin.data.tables import open_table

    if choice.text or not Path(source).is_file():
        return None
    table = open_table(source, reading, expected=choice.named(), labelled=True)
    id = resolve_column(table, choice.id, "--id") if choice.id else find_id_column(table)
    if id is None or len(table.columns) != 2:
        return None
    other = next(column for column in table.columns if column != id)
    if not (
        choice.label or is_named(other, LABEL_NAMES) or other == model.trained.source.label_column
    ):
        return None
    return replace(choice, text=(id,), id=id, label=choice.label or other)


def _headline(counts: dict[str, int], model: "Model") -> str:
    changes = [
        f"Pinned {counted(counts['pinned'], 'row')}." * bool(counts["pinned"]),
        f"Removed {counted(counts['removed'], 'row')}." * bool(counts["removed"]),
        f"Skipped {counted(model.skipped, 'row')} with no text or no label." * bool(model.skipped),
        f"Trained again on {counted(counts['rows'], 'row')}",
        f"in {counted(len(model.classes), 'class')}.",
    ]
    return " ".join(filter(None, changes))
