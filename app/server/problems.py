"""Turn errors into HTTP responses. They do not echo the request, which may not be encodable as JSON."""

import json
from collections.abc import Mapping
from math import ceil
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from kaiverse.base.errors import (
    BusyError,
    InputError,
    KaiverseError,
    LimitError,
    NotFoundError,
    UnavailableError,
)

STATUSES = {InputError: 422, NotFoundError: 404, BusyError: 429, UnavailableError: 503, KaiverseError: 409}
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "5"}}
OPENAI_TYPES = {401: "authentication_error", 429: "rate_limit_error", 503: "server_error"}
MEANINGS = {
    400: "The body cannot be read.",
    401: "The bearer token is missing or wrong.",
    403: "The Host or Origin is foreign, or only the owner may do this.",
    404: "There is no such resident, or this user has no such run or memory.",
    409: "It cannot be done as things stand.",
    413: "The body is past the limit.",
    422: "A field is wrong or past its limit.",
    429: "Too many queries are in flight, or a limit is reached. Retry-After says how long to wait.",
    503: "The disk, the database or the index cannot be used just now, or the server is stopping.",
}
FAULTS_SHOWN = 5


class Problem(BaseModel):
    """An error of the /api routes."""

    detail: str = Field(description="The cause, in words for the user.")


class OpenAIError(BaseModel):
    message: str
    type: str
    param: str | None = None
    code: str | None = None


class OpenAIProblem(BaseModel):
    """An error of the /v1 routes."""

    error: OpenAIError


def documented(model: type[BaseModel]) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": model, "description": meaning} for status, meaning in MEANINGS.items()}


STREAM_PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {
        "description": meaning,
        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Problem"}}},
    }
    for status, meaning in MEANINGS.items()
}
"""The OpenAPI errors of streaming routes. Given a model, FastAPI would not document them as JSON."""


def status_of(error: KaiverseError) -> int:
    return next(status for kind, status in STATUSES.items() if isinstance(error, kind))


def openai_problem(status: int, message: str) -> dict[str, Any]:
    kind = OPENAI_TYPES.get(status, "invalid_request_error")
    return OpenAIProblem(error=OpenAIError(message=message, type=kind)).model_dump()


def problem(path: str, status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    body = openai_problem(status, message) if path.startswith("/v1/") else {"detail": message}
    return Response(
        json.dumps(body), status, {**HEADERS.get(status, {}), **(headers or {})}, "application/json"
    )


def _fault(fault: Mapping[str, Any]) -> str:
    if fault["type"] == "json_invalid":
        return "The body is not valid JSON"
    if tuple(fault["loc"]) == ("body",):
        return "The body must be a JSON object, sent with Content-Type: application/json"
    cause = "unknown field" if fault["type"] == "extra_forbidden" else fault["msg"]
    return f"{'.'.join(map(str, fault['loc'][1:]))[:80]}: {cause.removeprefix('Value error, ')}"


async def handle(request: Request, error: Exception) -> Response:
    path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
    if isinstance(error, RequestValidationError):
        return problem(path, 422, "; ".join(map(_fault, error.errors()[:FAULTS_SHOWN])))
    if isinstance(error, HTTPException):
        return problem(path, error.status_code, error.detail, error.headers)
    assert isinstance(error, KaiverseError)
    wait = {"Retry-After": str(ceil(error.seconds))} if isinstance(error, LimitError) else None
    return problem(path, status_of(error), str(error), wait)


HANDLED = (RequestValidationError, HTTPException, KaiverseError)
