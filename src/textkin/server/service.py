"""Turns the bodies of requests into the bodies of responses."""

import asyncio
import json
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from textkin.calibration.drift import Drift
from textkin.model.model import Model
from textkin.server import schemas
from textkin.server.highlights import segments
from textkin.server.metrics import Metrics
from textkin.server.middleware import Post
from textkin.server.schemas import HTTPError

Done = TypeVar("Done")

_SMALL_BODY_BYTES = 4_096  # Up to here, going to a thread and back would be much of the work.
_THREADS = 2  # Each large request is itself spread over the cores.
_WARM_UP_TEXT = "Why is it that we can not do this, and what should I do now? Qzxv naïve 文."

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Service:
    """`precision` holds for requests that give none."""

    def __init__(
        self,
        model: Model,
        precision: float | None = None,
        per_class: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.model, self.precision, self.per_class = model, precision, per_class
        self.metrics = Metrics()
        self.description = model.describe() | {"precision": precision, "per_class": per_class}
        self._n_jobs = n_jobs
        self._small = 0 if self.description["encoder"] else _SMALL_BODY_BYTES
        self._threads = ThreadPoolExecutor(_THREADS, "textkin-request")
        # A shortfall goes to the caller who asked for that precision, not to the log.
        warnings.filterwarnings("ignore", category=UserWarning, module=r"textkin\.")

    def warm_up(self, example_texts: bool) -> None:
        """Load every kernel. Some run only for a text that is torn between classes."""
        names = [str(label) for label in self.model.classes[:50]]
        texts = [*names, " ".join(names), *_WARM_UP_TEXT.split(), _WARM_UP_TEXT, ""]
        self._predict(json.dumps({"texts": texts}).encode())
        for text in texts[len(names) :]:
            self._explain(json.dumps({"text": text}).encode(), example_texts)

    async def predict(self, post: Post) -> bytes:
        body = post.body
        if len(body) <= self._small:
            answer, reasons, evidence = self._predict(body)
        else:
            answer, reasons, evidence = await self._in_thread(self._predict, body)
        self.metrics.count_texts(reasons, evidence)
        return answer

    async def explain(self, post: Post) -> bytes:
        return await self._in_thread(self._explain, post.body, post.shows_examples)

    async def _in_thread(self, work: Callable[..., Done], *arguments: Any) -> Done:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)

    def _predict(self, body: bytes) -> tuple[bytes, list[str | None], Drift]:
        request = schemas.parse(schemas.PredictRequest, body)
        precision, per_class, extra_fields = self._promise(request)
        result = self.model.predict(request.texts, precision, self._n_jobs, per_class)
        rows: list[dict[str, Any]] = [{} for _ in request.texts]
        for name, values in result.columns().items():
            for row, value in zip(rows, values, strict=True):
                row[name] = value
        return (
            _encode({"results": rows, **extra_fields}).encode(),
            result.reason,
            result.drift_evidence,
        )

    def _explain(self, body: bytes, example_texts: bool) -> bytes:
        request = schemas.parse(schemas.ExplainRequest, body)
        text, most = request.text, schemas.MAX_EXPLAINED_CHARACTERS
        if len(text) > most:
            raise HTTPError(422, f"text: The limit is {most:,} characters. Send a part of it.")
        precision, per_class, extra_fields = self._promise(request)
        found = self.model.explain(text, precision, request.neighbors, per_class, example_texts)
        answer: dict[str, Any] = found.as_dict() | extra_fields
        pieces = segments(text, found.words, self.model.trained.vocabulary.options)
        answer["segments"] = [{"text": piece, "weight": weight} for piece, weight in pieces]
        for example in answer["neighbors"]:
            if len(example["text"] or "") > schemas.MAX_EXAMPLE_CHARACTERS:
                example["text"] = example["text"][: schemas.MAX_EXAMPLE_CHARACTERS] + "…"
        return _encode(answer).encode()

    def _promise(self, request: schemas.BaseRequest) -> tuple[float | None, bool, dict[str, str]]:
        """The precision, whether it is for each class, and what to tell the caller about it."""
        precision = request.precision or self.precision
        if precision is None:
            return None, False, {}
        shortfall = self.model.promise(precision, self.per_class).shortfall
        return precision, self.per_class, {"shortfall": shortfall} if shortfall else {}
