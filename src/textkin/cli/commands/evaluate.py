"""textkin evaluate"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from textkin.cli import console, files, formatting, options, summary
from textkin.cli.process import abandonable
from textkin.data.columns.choice import AS_READ
from textkin.data.display import listed, name_of, percent

if TYPE_CHECKING:
    from textkin.model.evaluation import Evaluation
    from textkin.study.report.against import Against
    from textkin.study.report.findings import RowFindings

_CONFUSIONS, _CHANGES = 10, 10

OldModel = Annotated[
    Path | None,
    Option("--against", metavar="OLD_MODEL", help="Test whether MODEL is better than this one."),
]


def evaluate(
    model_path: options.ModelPath,
    data: options.Data,
    *,
    precision: options.Precision = None,
    per_class: options.PerClass = False,
    shortlist: options.Shortlist = None,
    old_path: OldModel = None,
    report: options.Report = None,
    columns: options.Columns,
    reading: options.Reading,
    encoder: options.MovedEncoder = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Score a model on labelled texts that it has not seen."""
    import textkin
    from textkin import progress
    from textkin.cli.old_model import load_old, texts_for
    from textkin.model.examples import Examples
    from textkin.study.report.against import Against, Contender
    from textkin.study.report.findings import RowFindings

    model = textkin.load(model_path, encoder)
    old = load_old(old_path, model, encoder) if old_path else None
    model.shortfalls(precision, per_class, shortlist)  # A bad option fails before the reading.
    models = [file for path in (model_path, old_path) if path for file in files.model_files(path)]
    files.check_outputs([report], [*data, *models])
    rows = files.read_rows(data, columns.choice(), reading.options(), model)
    given, against = Examples.given(rows.texts, rows.labels, rows.ids), None

    def evaluation_of(some: Examples) -> "Evaluation":
        arguments = some.texts, some.labels, precision, jobs, per_class, some.ids
        return model.evaluate(*arguments, shortlist=shortlist, empty_label=AS_READ)

    progress.report("Evaluating")
    with abandonable():
        if old:
            old_texts = texts_for(old, rows, data, columns.choice(), reading.options(), model)
            newer = Contender(str(model_path), model, rows.texts)
            older = Contender(str(old_path), old, old_texts)
            against = Against.of(newer, older, given, evaluation_of, per_class, jobs)
        evaluation = against.new if against else evaluation_of(given)
    findings = RowFindings(model, evaluation, per_class, shortlist, against)
    console.notice(*findings.warnings)
    if report:
        from textkin.study.report.page import write_report

        names = ["standard input" if source == "-" else Path(source).name for source in data]
        sources = listed(names, most=3)
        write_report(findings, report, f"{model_path.name} on {sources}")
        console.notice(f"Wrote {report}.")
    if as_json:
        console.print_json(findings.as_dict())
    else:
        _show(findings)


def _show(findings: "RowFindings") -> None:
    """The headline figures come last, to stay in sight below hundreds of classes."""
    if findings.against:
        _show_against(findings.against)
    else:
        _show_classes(findings.evaluation)
        _show_confusions(findings.evaluation)
        summary.show_offers(findings)
    formatting.show_figures(findings.heading, findings.scores)
    for heading, figures in findings.blocks.items():
        formatting.show_figures(heading, figures)


def _show_against(against: "Against") -> None:
    from textkin.study.report.against_tables import against_tables

    console.say(against.verdict)
    for table in against_tables(against, _CHANGES):
        console.say()
        formatting.show_table(table)


def _show_classes(evaluation: "Evaluation") -> None:
    classes = sorted(evaluation.per_class, key=lambda one: -one.f1)
    answers = "Answers", [f"{one.answered:,}" for one in classes]
    right = "Right", [percent(one.answered_precision) for one in classes]
    formatting.show_classes("Class", classes, answers, right)


def _show_confusions(evaluation: "Evaluation") -> None:
    if commonest := evaluation.confusions[:_CONFUSIONS]:
        console.say("", "Commonest confusions:")
        rows = [[name_of(one.truth), name_of(one.guess), f"{one.rows:,}"] for one in commonest]
        console.table(["Label", "Guessed as", "Rows"], rows, "ll", indent=2)
