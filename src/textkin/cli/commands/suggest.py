"""`textkin suggest`: a sheet of the rows to label next."""

from pathlib import Path
from typing import Annotated

from typer import Option

from textkin.cli import console, files, options, unlabelled
from textkin.cli.console import counted
from textkin.cli.process import abandonable
from textkin.data.columns.choice import ColumnChoice
from textkin.data.display import shell_quoted
from textkin.errors import InputError

ModelPath = Annotated[
    Path | None,
    Option("--model", metavar="MODEL", help="Choose the rows that this model doubts most."),
]
Count = Annotated[int, Option("-n", metavar="N", min=1, help="How many rows to suggest.")]
Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="OUT", help="A new file to write. Default: standard output."),
]


def suggest(
    data: unlabelled.Data,
    *,
    model_path: ModelPath = None,
    encoder: unlabelled.Encoder = None,
    n: Count = 100,
    output: Output = None,
    text: options.Text = None,
    id: options.Id = None,
    reading: options.Reading,
    jobs: options.Jobs = None,
) -> None:
    """Write a sheet of the rows to label next.

    Fill in its label column, and give it to train or update. One row in five is drawn at random,
    and only those rows support a promise.
    """
    from textkin.data.writers.output import output_format, write_rows
    from textkin.labeling.outputs import with_id_column
    from textkin.labeling.sheet import sheet

    output = None if str(output) == "-" else output
    output_format(output)
    files.check_outputs([output], data)
    if output and output.is_file() and output.stat().st_size:
        raise InputError(
            f"{output} exists, and may hold your labels. Choose another -o, or delete it."
        )
    model, encoder = unlabelled.load_model(model_path, encoder)
    choice = ColumnChoice(tuple(text or ()), id=id)
    rows = unlabelled.read_unlabelled(data, choice, reading.options(), model)
    with abandonable():
        columns = sheet(rows.texts, n, model, encoder, jobs)
    console.end_progress()
    write_rows(output, with_id_column(columns, rows.id_column), csv_style=rows.csv_style)
    picked = columns["picked"]
    drawn = picked.count("random")
    console.notice(f"Suggested {counted(len(picked), 'row')}, {drawn:,} of them at random.")
    if len(picked) < min(n, len(rows.texts)):
        console.notice("The other texts are near-copies, or are kept for later random draws.")
    if output:
        command = f"update {shell_quoted(model_path)}" if model_path else "train"
        console.notice(
            f"Fill in the label column, then run: textkin {command} {shell_quoted(output)}"
        )
