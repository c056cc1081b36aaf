"""The shapes and limits of requests and responses."""

import json
import re
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    create_model,
)

from textkin.data.columns.predicted import PREDICTED_COLUMNS, PredictedColumn

MAX_BODY_BYTES = 16_000_000
MAX_TEXTS = 10_000
MAX_EXPLAINED_CHARACTERS = 100_000
MAX_NEIGHBORS = 50
MAX_TOP = 100
MAX_PROBABILITIES = 5_000_000  # Texts times classes, where all classes are ranked.
MAX_EXAMPLE_CHARACTERS = 2_000

_UNCHECKED_BYTES = 100_000
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_TOO_DEEP = "The body is nested too deeply. The limit is an object that holds a list of texts."

ClassName = str | int | float | bool
Label = ClassName | list[ClassName]
Share = Annotated[float, Field(gt=0, lt=1, allow_inf_nan=False)]


class HTTPError(Exception):
    """A request that is not served. The message never quotes it."""

    def __init__(self, status: int, detail: str) -> None:
        self.status, self.detail = status, detail


def _whole(number: Any) -> Any:
    """JSON does not tell 5.0 from 5."""
    return int(number) if isinstance(number, float) and number.is_integer() else number


class BaseRequest(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    precision: Share | None = Field(
        default=None, description="The precision to promise. Default: the server's."
    )
    shortlist: Share | None = Field(
        default=None, description="The share that shortlists cover. Default: the server's."
    )


class PredictRequest(BaseRequest):
    texts: Annotated[list[str | None], Field(max_length=MAX_TEXTS, fail_fast=True)]
    top: Annotated[int, Field(ge=1, le=MAX_TOP), BeforeValidator(_whole)] | None = Field(
        None, description="Add this many of the likeliest classes, with their probabilities."
    )


class ExplainRequest(BaseRequest):
    text: Annotated[str, Field(json_schema_extra={"maxLength": MAX_EXPLAINED_CHARACTERS})]
    neighbors: Annotated[int, Field(ge=0, le=MAX_NEIGHBORS), BeforeValidator(_whole)] = 5


_MAX_FIELDS = max(len(PredictRequest.model_fields), len(ExplainRequest.model_fields))


_KINDS: dict[type | str, Any] = {
    "answer": Label,
    "label": ClassName,
    "labels": list[ClassName],
    float: Annotated[float, Field(ge=0, le=1)],  # Every float is a probability.
}


def _column_type(column: PredictedColumn) -> Any:
    kind = _KINDS.get(column.kind, column.kind)
    described = Field(description=column.description)
    return Annotated[kind | None if column.nullable else kind, described]


_RESULT_FIELDS: Any = {
    name: (_column_type(column), None if column.optional else ...)
    for name, column in PREDICTED_COLUMNS.items()
    if not name.endswith("_N")
}
_NUMBERED_FIELDS: Any = {
    f"^{name.removesuffix('N')}[0-9]+$": TypeAdapter(_column_type(column)).json_schema()
    for name, column in PREDICTED_COLUMNS.items()
    if name.endswith("_N")
}
Decision: TypeAlias = create_model("Decision", **_RESULT_FIELDS)  # type: ignore[valid-type]


class Result(Decision):  # type: ignore[misc]
    model_config = ConfigDict(json_schema_extra={"patternProperties": _NUMBERED_FIELDS})


class BaseResponse(BaseModel):
    model: str | None = Field(description="The start of the checksum of the model that answered.")
    shortfall: str | None = Field(None, description="Only if a promise is not supported.")


class Results(BaseResponse):
    results: list[Result]


class Word(BaseModel):
    term: str
    weight: float = Field(description="Above zero for the label, and below zero against it.")


class Segment(BaseModel):
    text: str
    weight: float


class Neighbor(BaseModel):
    id: str
    label: Label
    similarity: float
    text: str | None = Field(description="Null where example texts are withheld or missing.")


class Evidence(BaseModel):
    score: float = Field(description="In log odds: the sum of `words` and `other`.")
    words: list[Word]
    other: dict[str, float]
    segments: list[Segment] = Field(description="The text in order, cut where its weight changes.")


class LabelEvidence(Evidence):
    label: Label


class Explanation(Decision, Evidence, BaseResponse):  # type: ignore[misc]
    """Its own score is the lead of the likeliest label over the runner-up."""

    pinned: bool
    shortlist: list[ClassName] | None = Field(description="Null unless it was asked for.")
    runner_up: Label | None
    neighbors: list[Neighbor]
    labels: list[LabelEvidence] = Field(description="With several labels, each guessed one alone.")
    own_words: str | None = Field(description="Of a reply, if they overruled its quotes.")


class Description(BaseResponse):
    model_config = ConfigDict(extra="allow")

    method: str
    classes: list[Label]
    rows: int
    coverage: dict[str, float] = Field(description="The share answered at some precisions.")
    precision: float | None = Field(description="For requests that give none.")
    per_class: bool
    shortlist: float | None = Field(description="For requests that give none.")
    has_shortlists: bool


class Health(BaseModel):
    status: Literal["ready"] = "ready"


class Problem(BaseModel):
    detail: str


Parsed = TypeVar("Parsed", bound=BaseRequest)


def parse(shape: type[Parsed], body: bytes) -> Parsed:
    if len(body) > _UNCHECKED_BYTES:
        _check_structure(body)
    # Pydantic's own parser would refuse a whole batch for half an emoji in one text.
    try:
        fields: Any = json.loads(body)
    except RecursionError:
        raise HTTPError(422, _TOO_DEEP) from None
    except ValueError:
        raise HTTPError(400, "The body is not valid JSON in UTF-8.") from None
    if isinstance(fields, dict) and len(fields) <= _MAX_FIELDS:
        try:
            return shape.model_validate(fields)
        except ValidationError as error:
            fault = error.errors(include_input=False)[0]
        # The name of an unknown field might be anyone's text.
        if fault["loc"] and fault["loc"][0] in shape.model_fields:
            place = ".".join(map(str, fault["loc"]))
            raise HTTPError(422, f"{place}: {fault['msg']}.")
    raise HTTPError(422, f"Send an object with no fields but: {', '.join(shape.model_fields)}.")


def _check_structure(body: bytes) -> None:
    """Parsed, millions of tiny values would take many times the memory of the body."""
    structure = _STRING.sub(b"", body, count=MAX_TEXTS + _MAX_FIELDS)
    if structure.count(b",") > MAX_TEXTS + _MAX_FIELDS:
        raise HTTPError(422, f"The limit is {MAX_TEXTS:,} texts. Send fewer at a time.")
    if structure.count(b"[") + structure.count(b"{") > 2:
        raise HTTPError(422, _TOO_DEEP)
