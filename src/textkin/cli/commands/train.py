"""textkin train"""

from pathlib import Path
from typing import Annotated

from typer import Option

from textkin.cli import console, files, options, summary
from textkin.cli.console import counted
from textkin.cli.process import abandonable

Output = Annotated[
    Path, Option("--output", "-o", metavar="MODEL", help="The model to write, beside its examples.")
]
Method = Annotated[
    str,
    Option(
        "--method",
        metavar="M",
        help=f"{options.METHOD_NAMES}. Parameters follow a colon: nwknn:n_neighbors=30,exponent=3.",
    ),
]
Select = Annotated[
    str | None,
    Option(
        "--select",
        metavar="SCORE[+SCORE]",
        help=f"Keep the best terms by {options.SCORE_NAMES}. Two scores make two passes.",
    ),
]
Terms = Annotated[
    str | None,
    Option("--terms", metavar="K[,S]", help="How many terms to keep; K,S for two passes."),
]
Time = Annotated[
    str | None,
    Option("--time", metavar="COL", help="Calibrate on the rows that are latest by this column."),
]


def train(
    data: options.Data,
    *,
    output: Output = Path("model.kin"),
    columns: options.Columns,
    group: options.Group = None,
    time: Time = None,
    method: Method = "auto",
    select: Select = None,
    terms: Terms = None,
    encoder: options.Encoder = None,
    features: options.TextFeatures,
    reading: options.Reading,
    report: options.Report = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Learn categories from labelled texts."""
    import textkin
    from textkin import progress
    from textkin.classifiers.settings import Settings
    from textkin.model.source import Source

    settings = features.keywords()
    settings.update(method=method, select=select, terms=terms, encoder=encoder)
    Settings.parse(**settings)  # A mistyped option fails before the reading.
    files.check_outputs([*files.model_files(output), report], data)
    rows = files.read_rows(data, columns.choice(group, time), reading.options())
    progress.report("Training")
    with abandonable():
        model = textkin.train(
            rows.texts,
            rows.labels,
            **settings,
            ids=rows.ids,
            groups=rows.groups,
            times=rows.times,
            picked=rows.picked,
            source=Source(
                tuple(rows.text_columns),
                rows.label_column,
                columns.label_separator,
                columns.id and rows.id_column,
                columns.empty_label,
            ),
            n_jobs=jobs,
        )
    written = summary.save(model, output)
    if report and model.estimate:
        from textkin.study.report.findings import ModelFindings
        from textkin.study.report.page import write_report

        write_report(ModelFindings(model), report, f"{output.name} on held-out rows")
        written["report"] = report
    elif report:
        console.notice(f"Did not write {report}: there are too few rows to hold any out.")
    used = len(rows.texts) - model.skipped
    headline = f"Trained on {counted(used, 'row')} in {counted(len(model.classes), 'class')}."
    if model.skipped:
        headline += f" Skipped {counted(model.skipped, 'row')} with no text or no label."
    summary.show(model, headline, {"rows": used}, written, as_json=as_json)
