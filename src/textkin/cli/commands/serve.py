"""`textkin serve`: the HTTP service."""

from typing import Annotated

from typer import Option

from textkin.cli import console
from textkin.cli.listening import Listening
from textkin.cli.options import Jobs, ModelPath, MovedEncoder, PerClass, Precision, Shortlist
from textkin.cli.process import reloading_on_sighup
from textkin.kernels.threads import thread_count

ExampleTexts = Annotated[
    bool | None,
    Option(
        "--example-texts/--no-example-texts",
        help="Show the nearest examples' texts to all callers, or none. Default: this machine.",
    ),
]
Watch = Annotated[bool, Option("--watch", help="Load the model again whenever its file changes.")]


def serve(
    model_path: ModelPath,
    *,
    listening: Listening,
    precision: Precision = None,
    per_class: PerClass = False,
    shortlist: Shortlist = None,
    watch: Watch = False,
    example_texts: ExampleTexts = None,
    encoder: MovedEncoder = None,
    jobs: Jobs = None,
) -> None:
    """Answer over HTTP, with a page for trying texts."""
    from textkin.server import run
    from textkin.server.app import create_app
    from textkin.server.reloading import Reloader
    from textkin.server.responder import Options
    from textkin.server.service import Service

    thread_count(jobs)
    access = listening.access(example_texts)
    reloader = Reloader(model_path, encoder, watch, console.log)

    def announce(address: str) -> None:
        console.log(f"Serving {model_path} at {address} (Ctrl-C stops it).")

    with reloading_on_sighup(reloader.request):
        options = Options(precision, per_class, shortlist, jobs)
        service = Service(reloader.load(), options, access.may_show_examples)
        if shortfall := service.responder.description.get("shortfall"):
            console.notice(shortfall)
        with reloader.reloading(service):
            app = create_app(service, access)
            run.serve(app, listening.host, listening.port, announce, service.warm_up)
