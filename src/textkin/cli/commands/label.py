"""`textkin label`: a page for labelling, with a model that learns meanwhile."""

import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from textkin.cli import console, files, options, unlabelled
from textkin.cli.console import counted
from textkin.cli.listening import Listening
from textkin.data.columns.choice import ColumnChoice
from textkin.errors import InputError

if TYPE_CHECKING:
    from textkin.labeling.outputs import Paths
    from textkin.labeling.worker import Worker

ModelPath = Annotated[
    Path | None,
    Option("--model", metavar="MODEL", help="Start from this model. It is not changed."),
]
Precision = Annotated[
    float | None,
    Option(
        "--precision",
        metavar="P",
        help="The precision to promise (default 0.95). "
        "With --model, review the rows that it hands over at this precision.",
    ),
]
Classes = Annotated[
    Path | None,
    Option("--classes", metavar="FILE", help="The names of the classes, and any descriptions."),
]
Output = Annotated[
    Path,
    Option("--output", "-o", metavar="NAME.csv", help="The labels, beside NAME.db and NAME.kin."),
]


def label(
    data: unlabelled.Data,
    *,
    model_path: ModelPath = None,
    precision: Precision = None,
    classes: Classes = None,
    encoder: unlabelled.Encoder = None,
    output: Output = Path("labels.csv"),
    listening: Listening,
    text: options.Text = None,
    id: options.Id = None,
    reading: options.Reading,
    jobs: options.Jobs = None,
) -> None:
    """Label texts in the browser, while a model learns from them.

    Every decision is saved at once. Run the same command again to carry on.
    """
    from textkin.data.columns.classes import read_classes
    from textkin.kernels.threads import thread_count
    from textkin.labeling.outputs import Paths
    from textkin.labeling.setup import Setup, open_worker
    from textkin.server import run  # noqa: F401  A missing extra is named before the reading.

    thread_count(jobs)
    listening.access()
    paths, review = Paths.of(output), model_path is not None and precision is not None
    inputs = [
        *data,
        *filter(None, [classes]),
        *(files.model_files(model_path) if model_path else []),
    ]
    _check_outputs(paths, inputs, review)
    names = read_classes(classes) if classes else None
    model, encoder = unlabelled.load_model(model_path, encoder)
    choice = ColumnChoice(tuple(text or ()), id=id)
    rows = unlabelled.read_unlabelled(data, choice, reading.options(), model, keep_taught=review)
    setup = Setup(
        paths,
        rows.texts,
        rows.text_columns,
        rows.id_column,
        names,
        encoder,
        precision,
        model,
        model_path,
        jobs,
    )
    with open_worker(setup) as worker:
        _notice_earlier_work(worker)
        _serve(worker, listening)


def _check_outputs(paths: "Paths", inputs: list[Any], review: bool) -> None:
    from textkin.data.writers.output import output_format

    if not paths.table.suffix:
        raise InputError(f"-o {paths.table} has no extension. Give a name such as labels.csv.")
    output_format(paths.table)
    written = [paths.table, *([] if review else files.model_files(paths.model))]
    files.check_outputs([*written, paths.store], inputs)
    if not paths.store.exists() and (found := [path for path in written if path.exists()]):
        raise InputError(
            f"{found[0]} exists, but {paths.store} does not, so this would replace other work. "
            "Choose another -o."
        )


def _notice_earlier_work(worker: "Worker") -> None:
    session = worker.session
    if not session.decided:
        return
    message = (
        f"Carrying on from {counted(len(session.decided), 'decision')} in {session.store.path}."
    )
    if absent := sum(key not in session.texts.by_key for key in session.decided):
        message += f" The texts of {absent:,} are not in this data; their labels are kept too."
    console.notice(message)


def _serve(worker: "Worker", listening: Listening) -> None:
    """Finish on the page and Ctrl-C end it alike."""
    from textkin.server import run
    from textkin.server.labeling.app import create_app

    def announce(address: str) -> None:
        console.log(f"Label at {address} (Finish on the page, or Ctrl-C, ends it).")
        sys.setswitchinterval(0.001)  # A request waits this long, many times, while Python trains.
        worker.start()

    app = create_app(worker, listening.access(), lambda: signal.raise_signal(signal.SIGINT))
    with suppress(KeyboardInterrupt, SystemExit):
        run.serve(app, listening.host, listening.port, announce)
    console.notice("Saving. Your labels are safe if you do not wait.")
    console.say(*worker.finish())
