"""textkin evaluate"""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from textkin.cli import console, files, formatting, options
from textkin.cli.console import counted, percent
from textkin.cli.formatting import name_of
from textkin.cli.process import abandonable
from textkin.data.columns.choice import AS_READ
from textkin.data.display import listed

if TYPE_CHECKING:
    from textkin.model.evaluation import Evaluation

_CONFUSIONS = 10


def evaluate(
    model_path: options.ModelPath,
    data: options.Data,
    *,
    precision: options.Precision = None,
    per_class: options.PerClass = False,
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

    model = textkin.load(model_path, encoder)
    if precision is not None:
        model.promise(precision, per_class)  # A precision out of range fails before the reading.
    files.check_outputs([report], [*data, *files.model_files(model_path)])
    rows = files.read_rows(data, columns.choice(), reading.options(), model)
    progress.report("Evaluating")
    with abandonable():
        evaluation = model.evaluate(
            rows.texts, rows.labels, precision, jobs, per_class, rows.ids, empty_label=AS_READ
        )
    _give_notices(evaluation)
    if report:
        from textkin.study.report.page import write_report

        sources = listed([Path(source).name for source in data], most=3)
        write_report(evaluation, report, f"{model_path.name} on {sources}")
        console.notice(f"Wrote {report}.")
    if as_json:
        console.print_json(evaluation.as_dict())
        return
    # The headline figures come last, to stay in sight below hundreds of classes.
    strongest_first = sorted(evaluation.per_class, key=lambda one: -one.f1)
    formatting.show_classes("Class", strongest_first, answers=True)
    _show_confusions(evaluation)
    _show_totals(evaluation)


def _give_notices(evaluation: "Evaluation") -> None:
    if unknown := evaluation.unknown_labels:
        sizes = [f"{label} ({rows:,})" for label, rows in Counter(unknown).most_common()]
        console.notice(
            f"The model does not know these labels, which count as wrong: {listed(sizes)}."
        )
    if evaluation.trained_on > 0.1 * evaluation.rows:
        console.notice(
            f"The model was trained on {evaluation.trained_on:,} of these texts, so the figures "
            "flatter it. Evaluate on rows that it has not seen."
        )
    if evaluation.result.drift:
        console.notice(
            "These rows are unlike those that the model was calibrated on (drift), so a promised "
            "precision may not hold. Renew it with: textkin calibrate"
        )


def _show_confusions(evaluation: "Evaluation") -> None:
    if commonest := evaluation.confusions[:_CONFUSIONS]:
        console.say("", "Commonest confusions:")
        rows = [[name_of(one.truth), name_of(one.guess), f"{one.rows:,}"] for one in commonest]
        console.table(["Label", "Guessed as", "Rows"], rows, "ll", indent=2)


def _show_totals(evaluation: "Evaluation") -> None:
    skipped = f" (skipped {evaluation.skipped:,} with no label)" if evaluation.skipped else ""
    console.say("", f"Guesses on {counted(evaluation.rows, 'row')}{skipped}:")
    formatting.show_scores(evaluation)
    promised = evaluation.promised
    console.say("", f"Answers, with {promised * 100:g}% promised:" if promised else "Answers:")
    reasons = Counter(filter(None, evaluation.result.reason))
    answered = counted(evaluation.rows - reasons.total(), "row")
    unit = "assigned labels" if evaluation.examples.multilabel else "answers"
    right = "undefined" if evaluation.precision is None else f"of the {unit} are right"
    rows = [
        ["Coverage", percent(evaluation.coverage), f"{answered} answered"],
        ["Precision", percent(evaluation.precision), right],
        *(
            ["Abstained", percent(count / evaluation.rows), f"{counted(count, 'row')}: {reason}"]
            for reason, count in reasons.most_common()
        ),
    ]
    console.table(["", "", ""], rows, "lrl", indent=2)
