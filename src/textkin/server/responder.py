"""Turns the bodies of requests into the bodies of responses, for one model."""

import json
from typing import Any, NamedTuple

from textkin.errors import InputError
from textkin.model.explanation import Contribution
from textkin.model.model import Model
from textkin.model.predictions import Predictions
from textkin.server import schemas
from textkin.server.highlights import segments
from textkin.server.schemas import HTTPError

_WARM_UP_TEXT = "Why is it that we can not do this, and what should I do now? Qzxv naïve 文."

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Options(NamedTuple):
    """`precision` and `shortlist` hold for requests that give none."""

    precision: float | None = None
    per_class: bool = False
    shortlist: float | None = None
    n_jobs: int | None = None

    def overridden_by(self, request: schemas.BaseRequest) -> "Options":
        precision = request.precision or self.precision
        per_class = self.per_class and precision is not None
        return Options(precision, per_class, request.shortlist or self.shortlist, self.n_jobs)


class Responder:
    """It never changes, so a response comes wholly from one model, even during a reload."""

    def __init__(self, model: Model, options: Options) -> None:
        self.model, self._options = model, options
        described = model.describe()
        defaults = options.overridden_by(schemas.BaseRequest())
        self.description: dict[str, Any] = described | self._common_fields(defaults)
        levels = sorted({*map(float, described["coverage"]), *filter(None, [options.precision])})
        self.description.update(
            coverage={f"{p}": model.promise(p, options.per_class).coverage for p in levels},
            precision=options.precision,
            per_class=options.per_class,
            shortlist=options.shortlist,
            has_shortlists=model.trained.shortlists is not None,
        )

    def warm_up(self, example_texts: bool) -> None:
        """Load every kernel. Some run only for a text that is torn between classes."""
        names = [str(label) for label in self.model.classes[:50]]
        texts = [*names, " ".join(names), *_WARM_UP_TEXT.split(), _WARM_UP_TEXT, ""]
        self.predict(json.dumps({"texts": texts}).encode())
        self.predict(json.dumps({"texts": texts[-2:], "top": 1}).encode())
        for text in texts[len(names) :]:
            self.explain(json.dumps({"text": text}).encode(), example_texts)

    def predict(self, body: bytes) -> tuple[bytes, Predictions]:
        request = schemas.parse(schemas.PredictRequest, body)
        (precision, per_class, shortlist, n_jobs), fields = self._options_for(request)
        most = schemas.MAX_PROBABILITIES // len(self.description["classes"])
        if (request.top or shortlist) and len(request.texts) > most:
            raise HTTPError(422, f"With top or shortlist, the limit is {most:,} texts. Send fewer.")
        result = self.model.predict(
            request.texts, precision, n_jobs, per_class, shortlist=shortlist, top=request.top
        )
        rows: list[dict[str, Any]] = [{} for _ in request.texts]
        for name, values in result.columns().items():
            for row, value in zip(rows, values, strict=True):
                row[name] = value
        return _encode({"results": rows, **fields}).encode(), result

    def explain(self, body: bytes, example_texts: bool) -> bytes:
        request = schemas.parse(schemas.ExplainRequest, body)
        text, most = request.text, schemas.MAX_EXPLAINED_CHARACTERS
        if len(text) > most:
            raise HTTPError(422, f"text: The limit is {most:,} characters. Send a part of it.")
        (precision, per_class, shortlist, _), fields = self._options_for(request)
        found = self.model.explain(
            text, precision, request.neighbors, per_class, example_texts, shortlist=shortlist
        )
        text_options = self.model.trained.scorer.vocabulary.options

        def pieces(words: list[Contribution]) -> list[dict[str, Any]]:
            cut = segments(text, words, text_options, found.own_words)
            return [{"text": piece, "weight": weight} for piece, weight in cut]

        answer = found.as_dict() | fields | {"segments": pieces(found.words)}
        for shown, evidence in zip(answer["labels"], found.labels, strict=True):
            shown["segments"] = pieces(evidence.words)
        for example in answer["neighbors"]:
            if len(example["text"] or "") > schemas.MAX_EXAMPLE_CHARACTERS:
                example["text"] = example["text"][: schemas.MAX_EXAMPLE_CHARACTERS] + "…"
        return _encode(answer).encode()

    def _options_for(self, request: schemas.BaseRequest) -> tuple[Options, dict[str, Any]]:
        """Also the fields that its response has, whatever the route."""
        options = self._options.overridden_by(request)
        try:
            return options, self._common_fields(options)
        except InputError as error:  # This model has no shortlists.
            raise HTTPError(422, str(error)) from None

    def _common_fields(self, options: Options) -> dict[str, Any]:
        shortfalls = self.model.shortfalls(options.precision, options.per_class, options.shortlist)
        shortfall = {"shortfall": " ".join(shortfalls)} if shortfalls else {}
        return {"model": self.model.checksum, **shortfall}
