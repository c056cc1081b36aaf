"""ASGI middleware that checks every request, and answers the POST routes without FastAPI."""

import asyncio
import json
import logging
import traceback
from collections.abc import Awaitable, Callable, Mapping
from time import perf_counter
from typing import NamedTuple

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from textkin.errors import TextkinError
from textkin.server.access import Access, Headers
from textkin.server.schemas import MAX_BODY_BYTES, HTTPError

BODY_SECONDS = 60
MAX_HELD_BYTES = 16 * MAX_BODY_BYTES

_PUBLIC_PATHS = ("/", "/health")  # They tell nothing about the model.
_SECURITY_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]
_STATUS_HEADERS = {
    401: [(b"www-authenticate", b"Bearer")],
    405: [(b"allow", b"POST")],
    503: [(b"retry-after", b"1")],
}

_log = logging.getLogger("textkin.server")


class Post(NamedTuple):
    body: bytes
    shows_examples: bool  # Whether this caller may see the texts of labelled examples.


class Middleware:
    """`posts` maps paths to functions that return JSON or raise `HTTPError`.

    Other requests go to `app`. `on_reply` gets the path, status and seconds of every request.
    """

    def __init__(
        self,
        app: ASGIApp,
        access: Access,
        posts: Mapping[str, Callable[[Post], Awaitable[bytes]]],
        on_reply: Callable[[str, int, float], None] = lambda *_: None,
    ) -> None:
        self._app, self._access, self._posts, self._on_reply = app, access, posts, on_reply
        self._held_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            if scope["type"] == "lifespan":
                await self._app(scope, receive, send)
            return
        started, path, headers = perf_counter(), scope["path"], dict(scope["headers"])
        try:
            self._check(scope, headers)
            if path in self._posts:
                status = await _reply(send, 200, await self._answer(scope, headers, receive))
            else:
                status = await self._forward(scope, receive, send)
        except HTTPError as error:
            status = await _reply_error(send, error.status, error.detail)
        except asyncio.CancelledError:  # The server is stopping, and has waited long enough.
            status = await _reply_error(send, 503, "The service is stopping. Send it again.")
        except Exception as error:  # Log the traceback only: the message might quote a text.
            cause = (
                f"{type(error).__name__}: {error}"
                if isinstance(error, TextkinError)
                else type(error)
            )
            frames = "".join(traceback.format_tb(error.__traceback__))
            _log.error("A request failed with %s\n%s", cause, frames)
            status = await _reply_error(send, 500, "The service failed. Its log says where.")
        self._on_reply(path, status, perf_counter() - started)

    def _check(self, scope: Scope, headers: Headers) -> None:
        if not self._access.accepts_host(headers.get(b"host", b"")):
            raise HTTPError(400, "This Host is not served. Use localhost, or add --allow-host.")
        if scope["path"] in _PUBLIC_PATHS:
            return
        if headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site"):
            raise HTTPError(403, "Pages of other sites may not call this service.")
        if not self._access.accepts_token(headers.get(b"authorization", b"")):
            raise HTTPError(401, "Send the token in the header Authorization: Bearer TOKEN.")

    async def _answer(self, scope: Scope, headers: Headers, receive: Receive) -> bytes:
        if scope["method"] != "POST":
            raise HTTPError(405, "Send a POST with a JSON body.")
        _check_size(int(headers.get(b"content-length", 0)))
        body = bytearray()
        try:
            await self._read_into(body, receive)
            shown = self._access.shows_examples(headers, scope["http_version"])
            return await self._posts[scope["path"]](Post(bytes(body), shown))
        finally:
            self._held_bytes -= len(body)

    async def _read_into(self, body: bytearray, receive: Receive) -> None:
        """Counts as it reads, since a chunked body states no length."""
        try:
            async with asyncio.timeout(BODY_SECONDS):
                while (message := await receive())["type"] == "http.request":
                    body += message.get("body", b"")
                    self._held_bytes += len(message.get("body", b""))
                    _check_size(len(body))
                    if not message.get("more_body"):
                        return
                    if self._held_bytes > MAX_HELD_BYTES:
                        raise HTTPError(503, "Too many large requests at once. Try again.")
        except TimeoutError:
            raise HTTPError(408, f"The body took over {BODY_SECONDS} seconds.") from None
        raise HTTPError(400, "The body was cut short.")

    async def _forward(self, scope: Scope, receive: Receive, send: Send) -> int:
        status = 500

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = (
                    message["status"],
                    [*message["headers"], *_SECURITY_HEADERS],
                )
            await send(message)

        await self._app(scope, receive, send_with_headers)
        return status


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPError(413, f"The limit is {MAX_BODY_BYTES:,} bytes. Send fewer texts.")


async def _reply_error(send: Send, status: int, detail: str) -> int:
    return await _reply(send, status, json.dumps({"detail": detail}).encode())


async def _reply(send: Send, status: int, body: bytes) -> int:
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    headers += _SECURITY_HEADERS + _STATUS_HEADERS.get(status, [])
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
    return status
