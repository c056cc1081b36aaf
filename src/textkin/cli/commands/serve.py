"""`textkin serve`: the HTTP service."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option

from textkin.cli import console
from textkin.cli.options import Jobs, ModelPath, MovedEncoder, PerClass, Precision
from textkin.cli.process import reloading_on_sighup
from textkin.kernels.threads import thread_count

Host = Annotated[str, Option("--host", metavar="ADDRESS", help="Any but loopback needs a token.")]
Port = Annotated[int, Option("--port", metavar="N", min=0, max=65535, help="0 takes a free one.")]
TokenFile = Annotated[
    Path | None,
    Option("--token-file", metavar="FILE", help="Holds the token. Default: $TEXTKIN_TOKEN."),
]
AllowedHosts = Annotated[
    list[str] | None,
    Option("--allow-host", metavar="NAME", help="A name that a proxy sends. Needs a token."),
]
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
    host: Host = "127.0.0.1",
    port: Port = 8000,
    precision: Precision = None,
    per_class: PerClass = False,
    watch: Watch = False,
    token_file: TokenFile = None,
    allow_host: AllowedHosts = None,
    example_texts: ExampleTexts = None,
    encoder: MovedEncoder = None,
    jobs: Jobs = None,
) -> None:
    """Answer over HTTP, with a page for trying texts."""
    from textkin.server import run
    from textkin.server.access import TOKEN_VARIABLE, Access
    from textkin.server.app import create_app
    from textkin.server.reloading import Reloader
    from textkin.server.responder import Options
    from textkin.server.service import Service

    thread_count(jobs)
    token = (
        token_file.read_text("utf-8-sig", "replace") if token_file else os.getenv(TOKEN_VARIABLE)
    )
    access = Access(host, token and token.strip(), tuple(allow_host or ()), example_texts)
    reloader = Reloader(model_path, encoder, watch, console.log)

    def announce(address: str) -> None:
        console.log(f"Serving {model_path} at {address} (Ctrl-C stops it).")

    with reloading_on_sighup(reloader.request):
        options = Options(precision, per_class, jobs)
        service = Service(reloader.load(), options, access.may_show_examples)
        if shortfall := service.responder.description.get("shortfall"):
            console.notice(shortfall)
        with reloader.reloading(service):
            run.serve(create_app(service, access), host, port, announce, service.warm_up)
