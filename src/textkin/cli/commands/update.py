"""textkin update"""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from textkin.cli import files, options, summary
from textkin.cli.console import counted
from textkin.cli.corrections import read_corrections
from textkin.cli.process import abandonable
from textkin.data.columns.choice import AS_READ
from textkin.errors import InputError

if TYPE_CHECKING:
    from textkin.model.model import Model

Corrections = Annotated[
    list[str] | None,
    options.data_argument("Rows to add or relabel; - is standard input."),
]
Remove = Annotated[
    list[str] | None,
    Option("--remove", metavar="ID", help="Remove the example with this id. Repeat for more."),
]
Rename = Annotated[
    list[str] | None,
    Option(
        "--rename",
        metavar="OLD=NEW",
        help="Rename a class, or merge it into another. Repeat for more.",
    ),
]
Sample = Annotated[
    bool,
    Option("--sample", help="DATA is a random sample: it supports the promise, and is not pinned."),
]


def update(
    model_path: options.ModelPath,
    data: Corrections = None,
    *,
    remove: Remove = None,
    rename: Rename = None,
    sample: Sample = False,
    output: options.OutputModel = None,
    columns: options.Columns,
    reading: options.Reading,
    encoder: options.MovedEncoder = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Add, relabel or remove examples, or rename classes, and train again.

    Each row of DATA is pinned, unless you give --sample: its text gets its label from now on.
    With no DATA and nothing to remove or rename, the model is rebuilt from its examples.
    """
    from textkin import progress
    from textkin.cli.renames import parse_renames
    from textkin.model.storage.lock import lock_path

    output, removed = output or model_path, list(dict.fromkeys(remove or ()))
    with files.load_for_change(model_path, output, encoder, data or []) as old:
        renames = parse_renames(rename or (), old.classes, old.trained.source.label_separator)
        choice, read_options = columns.choice(), reading.options()
        rows = read_corrections(data, choice, read_options, old, removed) if data else None
        texts, labels, ids = (rows.texts, rows.labels, rows.ids) if rows else ([], [], None)
        if rows and not any(label is not None for label in labels):
            raise InputError(
                f"The column '{rows.label_column}' has no labels. Fill it, or use --label."
            )
        progress.report("Training")
        with abandonable(lock_path(output)):
            model = old.update(
                texts,
                labels,
                ids,
                removed,
                jobs,
                sample=sample,
                rename=renames,
                picked=rows.picked if rows else None,
                empty_label=AS_READ,
            )
        written = summary.save(model, output)
    pinning = not (sample or (rows and rows.picked))
    counts = {
        "rows": model.describe()["rows"],
        "pinned": (len(texts) - model.skipped) * pinning,
        "sampled": (len(texts) - model.skipped) * (not pinning),
        "removed": len(removed),
    }
    headline = _headline(counts, model)
    summary.show(model, headline, counts, written, as_json=as_json)


def _headline(counts: dict[str, int], model: "Model") -> str:
    changes = [
        f"Pinned {counted(counts['pinned'], 'row')}." * bool(counts["pinned"]),
        f"Added {counted(counts['sampled'], 'row')}, not pinned." * bool(counts["sampled"]),
        f"Removed {counted(counts['removed'], 'row')}." * bool(counts["removed"]),
        f"Skipped {counted(model.skipped, 'row')} with no text or no label." * bool(model.skipped),
        f"Trained again on {counted(counts['rows'], 'row')}",
        f"in {counted(len(model.classes), 'class')}.",
    ]
    return " ".join(filter(None, changes))
