"""textkin calibrate"""

from textkin.cli import files, options, summary
from textkin.cli.console import counted
from textkin.cli.process import abandonable
from textkin.data.columns.predicted import GUESS_COLUMNS
from textkin.errors import InputError


def calibrate(
    model_path: options.ModelPath,
    data: options.Data,
    *,
    output: options.OutputModel = None,
    columns: options.Columns,
    reading: options.Reading,
    encoder: options.MovedEncoder = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Renew a model's promise from freshly labelled texts.

    Its guesses stay the same. A label that the model does not know marks an off-topic row.
    """
    import textkin
    from textkin import progress

    old = textkin.load(model_path, encoder)
    output = files.checked_successor(model_path, output, data)
    rows = files.read_rows(data, columns.choice(), reading.options(), old)
    progress.report("Calibrating")
    with abandonable():
        named_as_answers = rows.label_column in GUESS_COLUMNS
        if named_as_answers and old.evaluate(rows.texts, rows.labels, n_jobs=jobs).accuracy == 1:
            raise InputError(
                f"The column '{rows.label_column}' holds this model's own answers, which would "
                "make its promise false. Put the true labels in a column of their own."
            )
        model = old.calibrate(rows.texts, rows.labels, jobs, rows.ids)
    used = len(rows.texts) - model.skipped
    headline = f"Calibrated on {counted(used, 'fresh row')}."
    if model.skipped:
        headline += f" Skipped {model.skipped:,} with no text, no label or a text already seen."
    summary.show(model, headline, {"rows": used}, summary.save(model, output), as_json=as_json)
