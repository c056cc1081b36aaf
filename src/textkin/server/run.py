"""Runs an app under uvicorn."""

import gc
import socket
from collections.abc import Callable

from textkin.errors import InputError, MissingExtraError

try:
    import prometheus_client  # noqa: F401  Named here, so that any missing part gets the message.
    import uvicorn
    from fastapi import FastAPI

    from textkin.server.connection import Connection
except ImportError as error:
    raise MissingExtraError.of("serve", "serve") from error

GRACE_SECONDS = 5


def serve(
    app: FastAPI,
    host: str,
    port: int,
    ready: Callable[[str], None],
    warm_up: Callable[[], None] = lambda: None,
) -> None:
    """Serve until interrupted. The port opens after `warm_up`, and `ready` gets the address."""
    with bind(host, port) as bound:
        server = create_server(app)
        warm_up()
        gc.freeze()  # Or each full collection would walk all of Numba's objects, mid-request.
        bound.listen()
        host, port = bound.getsockname()[:2]
        ready(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
        server.run([bound])


def create_server(app: FastAPI) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        access_log=False,  # A caller might put a text in the address.
        log_config=None,
        log_level="error",
        proxy_headers=False,
        server_header=False,
        http=Connection,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    return uvicorn.Server(config)


def bind(host: str, port: int) -> socket.socket:
    """A socket that refuses callers until it is told to listen."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    bound = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if not hasattr(socket, "SO_EXCLUSIVEADDRUSE"):  # On Windows, reuse means sharing.
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind((host, port))
    except OSError as error:
        bound.close()
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another --port or --host."
        ) from error
    return bound
