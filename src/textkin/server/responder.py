"""Turns the bodies of requests into the bodies of responses, for one model."""

import json
from typing import Any, NamedTuple

from textkin.model.model import Model
from textkin.model.predictions import Predictions
from textkin.server import schemas
from textkin.server.highlights import segments
from textkin.server.schemas import HTTPError

_WARM_UP_TEXT = "Why is it that we can not do this, and what should I do now? Qzxv naïve 文."

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Options(NamedTuple):
    precision: float | None = None  # For requests that give none.
    per_class: bool = False
    n_jobs: int | None = None


class Responder:
    """It never changes, so a response comes wholly from one model, even during a reload."""

    def __init__(self, model: Model, options: Options) -> None:
        self.model, self._options = model, options
        self.description: dict[str, Any] = model.describe() | {
            "precision": options.precision,
            "per_class": options.per_class,
            **self._promise(schemas.BaseRequest())[2],
        }

    def warm_up(self, example_texts: bool) -> None:
        """Load every kernel. Some run only for a text that is torn between classes."""
        names = [str(label) for label in self.model.classes[:50]]
        texts = [*names, " ".join(names), *_WARM_UP_TEXT.split(), _WARM_UP_TEXT, ""]
        self.predict(json.dumps({"texts": texts}).encode())
        for text in texts[len(names) :]:
            self.explain(json.dumps({"text": text}).encode(), example_texts)

    def predict(self, body: bytes) -> tuple[bytes, Predictions]:
        request = schemas.parse(schemas.PredictRequest, body)
        precision, per_class, extra_fields = self._promise(request)
        result = self.model.predict(request.texts, precision, self._options.n_jobs, per_class)
        rows: list[dict[str, Any]] = [{} for _ in request.texts]
        for name, values in result.columns().items():
            for row, value in zip(rows, values, strict=True):
                row[name] = value
        return _encode({"results": rows, **extra_fields}).encode(), result

    def explain(self, body: bytes, example_texts: bool) -> bytes:
        request = schemas.parse(schemas.ExplainRequest, body)
        text, most = request.text, schemas.MAX_EXPLAINED_CHARACTERS
        if len(text) > most:
            raise HTTPError(422, f"text: The limit is {most:,} characters. Send a part of it.")
        precision, per_class, extra_fields = self._promise(request)
        found = self.model.explain(text, precision, request.neighbors, per_class, example_texts)
        answer: dict[str, Any] = found.as_dict() | extra_fields
        pieces = segments(text, found.words, self.model.trained.scorer.vocabulary.options)
        answer["segments"] = [{"text": piece, "weight": weight} for piece, weight in pieces]
        for example in answer["neighbors"]:
            if len(example["text"] or "") > schemas.MAX_EXAMPLE_CHARACTERS:
                example["text"] = example["text"][: schemas.MAX_EXAMPLE_CHARACTERS] + "…"
        return _encode(answer).encode()

    def _promise(self, request: schemas.BaseRequest) -> tuple[float | None, bool, dict[str, Any]]:
        """The precision, whether it is for each class, and what to tell the caller about it."""
        precision, fields = request.precision or self._options.precision, {}
        per_class = self._options.per_class and precision is not None
        if precision and (shortfall := self.model.promise(precision, per_class).shortfall):
            fields["shortfall"] = shortfall
        return precision, per_class, {"model": self.model.checksum, **fields}
