"""Runs the service under uvicorn."""

import gc
import socket
from collections.abc import Callable

from textkin.errors import InputError, MissingExtraError
from textkin.server.access import Access

try:
    import uvicorn

    from textkin.server.app import create_app
    from textkin.server.service import Service as Service
except ImportError as error:
    if (error.name or "").startswith("textkin"):
        raise
    raise MissingExtraError.of("serve", "serve") from error

_GRACE_SECONDS = 5


def serve(service: Service, access: Access, port: int, ready: Callable[[str], None]) -> None:
    """Serve until interrupted. `ready` gets the address once the kernels are warm."""
    with bind(access.host, port) as bound:
        server = create_server(service, access)
        may_show = access.is_private if access.example_texts is None else access.example_texts
        service.warm_up(example_texts=may_show)
        gc.freeze()  # Or each full collection would walk all of Numba's objects, mid-request.
        bound.listen()
        host, port = bound.getsockname()[:2]
        ready(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
        server.run([bound])


def create_server(service: Service, access: Access) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(service, access),
        access_log=False,  # A caller might put a text in the address.
        log_config=None,
        log_level="error",
        proxy_headers=False,
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=_GRACE_SECONDS,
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
