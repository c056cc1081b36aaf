"""Hands each request to the current model, and counts its answers."""

import asyncio
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from textkin.model.model import Model
from textkin.server.metrics import Metrics
from textkin.server.middleware import Post
from textkin.server.responder import Options, Responder

Done = TypeVar("Done")

_SMALL_BODY_BYTES = 4_096  # Up to here, going to a thread and back would be much of the work.
_THREADS = 2  # Each large request is itself spread over the cores.


class Service:
    """`example_texts` says whether any caller may see them, so that warming up reads them."""

    def __init__(self, model: Model, options: Options, example_texts: bool = False) -> None:
        # A shortfall goes to the caller who asked for that precision, not to the log.
        warnings.filterwarnings("ignore", category=UserWarning, module=r"textkin\.")
        self.responder, self.metrics = Responder(model, options), Metrics()
        self.metrics.set_model(model.checksum, model.classes)
        self._options, self._example_texts = options, example_texts
        self._threads = ThreadPoolExecutor(_THREADS, "textkin-request")

    def warm_up(self) -> None:
        self.responder.warm_up(self._example_texts)

    def swap(self, model: Model) -> None:
        """Serve `model` once it is warm. Requests in flight finish with the one they began with."""
        responder = Responder(model, self._options)
        responder.warm_up(self._example_texts)
        self.metrics.set_model(model.checksum, model.classes)
        self.responder = responder

    async def predict(self, post: Post) -> bytes:
        responder = self.responder
        if len(post.body) <= _SMALL_BODY_BYTES and not responder.description["encoder"]:
            answer, result = responder.predict(post.body)
        else:
            answer, result = await self._in_thread(responder.predict, post.body)
        self.metrics.count_texts(responder.model.checksum, result)
        return answer

    async def explain(self, post: Post) -> bytes:
        return await self._in_thread(self.responder.explain, post.body, post.shows_examples)

    async def _in_thread(self, work: Callable[..., Done], *arguments: Any) -> Done:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)
