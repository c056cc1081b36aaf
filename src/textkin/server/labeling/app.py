"""The routes of the labelling page. Each reply holds all that the page shows."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Annotated, Any, Literal, TypeVar

from fastapi import FastAPI, Response
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from textkin.data.limits import MAX_CLASSES
from textkin.errors import InputError, TextkinError
from textkin.labeling.curve import is_flat
from textkin.labeling.session import Decision, Item
from textkin.labeling.worker import Worker
from textkin.server.access import Access
from textkin.server.middleware import Middleware, Post
from textkin.server.pages import page_response
from textkin.server.schemas import HTTPError

_SHOWN_CHARACTERS, _EXCERPT_CHARACTERS = 100_000, 120

Json = dict[str, Any]


class View(BaseModel):
    """What one tab has asked to see."""

    random_only: bool = False
    search: str = ""
    history: Annotated[int, Field(ge=0)] = 30


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")

    view: View = View()


class Open(Request):
    key: str


class Decide(Open):
    labels: Annotated[list[str], Field(max_length=MAX_CLASSES)] | None
    picked: Literal["random", "chosen"]
    replaces: int | None = None  # The decision that this tab showed with the text, if any.


class Undo(Request):
    number: int


Shape = TypeVar("Shape", bound=Request)


def create_app(worker: Worker, access: Access, stop: Callable[[], None]) -> FastAPI:
    """`stop` is called once the person has finished, and the files are written."""
    routes = _Routes(worker, stop)
    posts = {
        "/next": _post(Request, routes.next),
        "/open": _post(Open, routes.open),
        "/decide": _post(Decide, routes.decide),
        "/undo": _post(Undo, routes.undo),
        "/finish": _post(Request, routes.finish),
    }
    app = FastAPI(openapi_url=None)
    app.add_middleware(Middleware, access=access, posts=posts)

    @app.get("/")
    async def home() -> Response:
        return page_response(files("textkin.server.labeling"))

    return app


def _post(
    shape: type[Shape], route: Callable[[Shape], Awaitable[Json]]
) -> Callable[[Post], Awaitable[bytes]]:
    async def answer(post: Post) -> bytes:
        try:
            return json.dumps(await route(shape.model_validate_json(post.body))).encode()
        except ValidationError:
            fields = ", ".join(shape.model_fields)
            raise HTTPError(422, f"Send a JSON object with the fields {fields}.") from None
        except (TextkinError, OSError) as error:
            raise HTTPError(409 if isinstance(error, InputError) else 500, str(error)) from None

    return answer


class _Routes:
    """They run on the server's one thread, so decisions never interleave."""

    def __init__(self, worker: Worker, stop: Callable[[], None]) -> None:
        self._worker, self._session, self._stop = worker, worker.session, stop
        self._finishing = asyncio.Lock()

    async def next(self, request: Request) -> Json:
        return self._reply(self._session.next_item(request.view.random_only), request.view)

    async def open(self, request: Open) -> Json:
        return self._reply(self._session.item(request.key), request.view)

    async def decide(self, request: Decide) -> Json:
        earlier = self._session.decided.get(request.key)
        self._session.decide(request.key, request.labels, request.picked)
        reply, now = await self.next(request), self._session.decided[request.key]
        unseen = earlier and earlier.number != request.replaces and earlier.labels != now.labels
        if earlier and unseen and earlier.labels is not None:
            was = ", ".join(earlier.labels) or "no tag"
            reply["notice"] = f"Saved. That text had been labelled {was}; Undo brings that back."
        return reply

    async def undo(self, request: Undo) -> Json:
        return self._reply(self._session.undo(request.number), request.view)

    async def finish(self, request: Request) -> Json:
        async with self._finishing:
            try:
                summary = await asyncio.to_thread(self._worker.finish)
            except Exception:
                self._worker.start()
                raise
        self._stop()
        return {"summary": summary}

    def _reply(self, item: Item | None, view: View) -> Json:
        return {"item": item and _item(item), "status": self._status(view)}

    def _status(self, view: View) -> Json:
        session, progress = self._session, self._worker.job.progress()
        labelled, paths = session.labelled, self._worker.outputs.paths
        return progress._asdict() | {
            "curve": [point._asdict() for point in progress.curve],
            "flat": is_flat(progress.curve),
            "problem": self._worker.problem,
            "review": session.review,
            "one_label": session.multilabel is False,
            "tags": session.gives_lists(labelled),
            "several": session.multilabel or any(len(one.labels or ()) > 1 for one in labelled),
            "classes": list(session.classes.items()),
            "labelled": len(labelled),
            "skipped": len(session.decided) - len(labelled),
            "left": session.left,
            "last": session.log[-1].number if session.log else None,
            "history": [_history_row(one) for one in session.history(view.search)[: view.history]],
            "files": f"Each decision is saved at once in {paths.store}, and goes to {paths.table}.",
        }


def _item(item: Item) -> Json:
    rest = len(item.text) - _SHOWN_CHARACTERS
    return {
        "key": item.key,
        "id": item.id,
        "text": item.text[:_SHOWN_CHARACTERS] + f"\n\n[{rest:,} more characters]" * (rest > 0),
        "picked": item.picked,
        "suggestions": item.suggestions,
        "number": item.decision and item.decision.number,
        "labels": item.decision and item.decision.labels,
    }


def _history_row(one: Decision) -> Json:
    excerpt = one.text[:_EXCERPT_CHARACTERS]
    return {"key": one.key, "excerpt": excerpt, "labels": one.labels, "picked": one.picked}
