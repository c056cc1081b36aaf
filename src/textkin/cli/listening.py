"""The options of the commands that serve a page: where they listen, and who may call."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from textkin.server.access import Access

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


@dataclass(frozen=True)
class Listening:
    host: Host = "127.0.0.1"
    port: Port = 8000
    token_file: TokenFile = None
    allow_host: AllowedHosts = None

    def access(self, example_texts: bool | None = None) -> "Access":
        from textkin.server.access import TOKEN_VARIABLE, Access

        file, hosts = self.token_file, tuple(self.allow_host or ())
        token = file.read_text("utf-8-sig", "replace") if file else os.getenv(TOKEN_VARIABLE)
        return Access(self.host, token and token.strip(), hosts, example_texts)
