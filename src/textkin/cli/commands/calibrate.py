"""textkin calibrate"""

from typing import TYPE_CHECKING

from textkin.cli import files, options, summary
from textkin.cli.console import counted
from textkin.cli.process import abandonable
from textkin.data.columns.choice import AS_READ
from textkin.data.columns.predicted import GUESS_COLUMNS
from textkin.errors import InputError

if TYPE_CHECKING:
    from textkin.data.columns.labelled import Labelled
    from textkin.model.model import Model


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
    from textkin import progress
    from textkin.model.storage.lock import lock_path

    output = output or model_path
    with files.load_for_change(model_path, output, encoder, data) as old:
        rows = files.read_rows(data, columns.choice(), reading.options(), old)
        progress.report("Calibrating")
        with abandonable(lock_path(output)):
            _refuse_own_answers(old, rows, jobs)
            model = old.calibrate(rows.texts, rows.labels, jobs, rows.ids, empty_label=AS_READ)
        written = summary.save(model, output)
    used = len(rows.texts) - model.skipped
    headline = f"Calibrated on {counted(used, 'fresh row')}."
    if model.skipped:
        headline += f" Skipped {model.skipped:,} with no text, no label or a text already seen."
    summary.show(model, headline, {"rows": used}, written, as_json=as_json)


def _refuse_own_answers(model: "Model", rows: "Labelled", jobs: int | None) -> None:
    named_as_answers = rows.label_column in GUESS_COLUMNS
    if (
        named_as_answers
        and model.evaluate(rows.texts, rows.labels, n_jobs=jobs, empty_label=AS_READ).accuracy == 1
    ):
        raise InputError(
            f"The column '{rows.label_column}' holds this model's own answers, which would "
            "make its promise false. Put the true labels in a column of their own."
        )
