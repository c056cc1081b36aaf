"""The routes, and their description in OpenAPI."""

from importlib.resources import files
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.openapi.utils import get_openapi
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.routing import APIRoute
from prometheus_client import CONTENT_TYPE_LATEST

from textkin import __version__
from textkin.server import schemas
from textkin.server.access import Access
from textkin.server.middleware import Middleware
from textkin.server.pages import page_response
from textkin.server.service import Service

_ERRORS = {
    400: "The Host is not served, or the body is not JSON.",
    401: "The token is missing or wrong.",
    403: "A page of another site sent the request.",
}
_BODY_ERRORS = {
    408: "The body came too slowly.",
    413: "The body is too large.",
    422: "The body has the wrong shape, or a field is past its limit.",
    503: "Too many large requests at once, or the service is stopping.",
}


def create_app(service: Service, access: Access) -> FastAPI:
    # FastAPI's own documentation pages load scripts from the network, and its redirects and
    # OpenAPI route know nothing of a proxy's path prefix.
    app = FastAPI(openapi_url=None, redirect_slashes=False, responses=_error_responses(_ERRORS))
    app.add_middleware(
        Middleware,
        access=access,
        posts={"/predict": service.predict, "/explain": service.explain},
        on_reply=service.metrics.count_request,
    )

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return page_response(files("textkin.server") / "page")

    @app.get("/health", openapi_extra={"security": []})
    async def health() -> schemas.Health:
        """The port opens only once the kernels are warm."""
        return schemas.Health()

    @app.get("/model", response_model_exclude_unset=True)
    async def model() -> schemas.Description:
        """The classes, the method, and how much can be answered at some precisions."""
        return schemas.Description.model_validate(service.responder.description)

    @app.get("/metrics", response_class=PlainTextResponse)
    async def metrics() -> Response:
        """For Prometheus: requests, answers, abstentions, drift and reloads."""
        return Response(service.metrics.render(), media_type=CONTENT_TYPE_LATEST)

    routes = [
        _documented_route("predict", "Label texts", schemas.PredictRequest, schemas.Results),
        _documented_route(
            "explain", "Explain one text", schemas.ExplainRequest, schemas.Explanation
        ),
        *app.routes,
    ]
    schema = get_openapi(title="textkin", version=__version__, routes=routes)
    if access.token is not None:
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"token": []}]

    @app.get("/openapi.json")
    async def openapi(request: Request) -> Response:
        prefix = request.headers.get("x-forwarded-prefix")
        return JSONResponse(schema | {"servers": [{"url": prefix}]} if prefix else schema)

    return app


def _documented_route(
    name: str, summary: str, request: type[schemas.BaseRequest], response: type
) -> APIRoute:
    """A route for OpenAPI only: the middleware answers it, which is faster than FastAPI."""
    content = {"application/json": {"schema": request.model_json_schema()}}
    return APIRoute(
        f"/{name}",
        lambda: None,
        methods=["POST"],
        operation_id=name,
        summary=summary,
        response_model=response,
        responses=_error_responses(_ERRORS | _BODY_ERRORS),
        openapi_extra={"requestBody": {"required": True, "content": content}},
    )


def _error_responses(errors: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    content = {"application/json": {"schema": schemas.Problem.model_json_schema()}}
    return {status: {"description": cause, "content": content} for status, cause in errors.items()}
