"""textkin train"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from textkin.cli import console, files, options, summary
from textkin.cli.console import counted
from textkin.cli.process import abandonable
from textkin.data.display import listed

if TYPE_CHECKING:
    from textkin.data.batches import ReadOptions
    from textkin.data.columns.choice import ColumnChoice
    from textkin.data.columns.labelled import Labelled

Data = Annotated[
    list[str] | None,
    Argument(
        metavar="[DATA]...",
        help="Files or folders of labelled texts; - is standard input.",
        callback=options.expand_patterns,
    ),
]
Classes = Annotated[
    str | None,
    Option("--classes", metavar="FILE", help="Also learn from class names, and any descriptions."),
]
Pool = Annotated[
    list[str] | None,
    Option(
        "--pool",
        metavar="DATA",
        help="Also learn from unlabelled texts. Needs --encoder.",
        callback=options.expand_patterns,
    ),
]
Distill = Annotated[
    bool, Option("--distill", help="Have the encoder label the pool, and save a model without it.")
]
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
    data: Data = None,
    *,
    output: Output = Path("model.kin"),
    columns: options.Columns,
    group: options.Group = None,
    time: Time = None,
    method: Method = "auto",
    select: Select = None,
    terms: Terms = None,
    encoder: options.Encoder = None,
    classes: Classes = None,
    pool: Pool = None,
    distill: Distill = False,
    features: options.TextFeatures,
    reading: options.Reading,
    report: options.Report = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Learn categories from labelled texts, or from their names."""
    import textkin
    from textkin import progress
    from textkin.classifiers.settings import Settings
    from textkin.data.columns.classes import read_classes
    from textkin.data.columns.labelled import Labelled
    from textkin.model.source import Source

    settings = features.keywords()
    settings.update(method=method, select=select, terms=terms, encoder=encoder)
    Settings.parse(**settings)  # A mistyped option fails before the reading.
    data, pool = data or [], pool or []
    if not (data or classes):
        raise BadParameter("Name a file of labelled texts, or give --classes.", param_hint="DATA")
    files.check_outputs(
        [*files.model_files(output), report], [*data, *pool, *filter(None, [classes])]
    )
    described = read_classes(classes, reading.encoding) if classes else {}
    if described:  # A title above a plain list cannot be told from a name.
        console.notice(f"Classes in {classes}: {listed(list(described))}.")
    choice, rows = columns.choice(group, time), Labelled([], [], None, None, None, [], "", None)
    if data:
        rows = files.read_rows(data, choice, reading.options(), classes=list(described))
    unlabelled, text_columns = _read_pool(pool, data, rows, choice, reading.options())
    progress.report("Training")
    with abandonable():
        model = textkin.train(
            rows.texts,
            rows.labels,
            **settings,
            classes=described,
            pool=unlabelled if pool else None,
            distill=distill,
            ids=rows.ids,
            groups=rows.groups,
            times=rows.times,
            picked=rows.picked,
            source=Source(
                tuple(text_columns),
                rows.label_column or None,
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
    if model.skipped and not (len(data) == 1 and data[0] in pool):
        headline += f" Skipped {counted(model.skipped, 'row')} with no text or no label."
    summary.show(model, headline, {"rows": used}, written, as_json=as_json)


def _read_pool(
    sources: list[str],
    data: list[str],
    rows: "Labelled",
    choice: "ColumnChoice",
    options: "ReadOptions",
) -> tuple[list[str], list[str]]:
    """The unlabelled texts, and the text columns for the model to remember."""
    from textkin.data.columns.pool import read_pool

    texts: list[str] = []
    columns = rows.text_columns
    for source in dict.fromkeys(sources):
        own = rows  # The training file is not read twice, since it may be a pipe.
        if data != [source]:
            own = read_pool(source, choice, options, columns, rows.label_column)
            console.notice(*own.notes)
        pairs = zip(own.texts, own.labels, strict=True)
        unlabelled = [text for text, label in pairs if label is None and text.strip()]
        if not unlabelled:
            console.notice(f"{source} has no unlabelled text, so it adds nothing to the pool.")
        texts, columns = texts + unlabelled, columns or own.text_columns
    return texts, columns
