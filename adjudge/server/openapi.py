"""The OpenAPI document, which FastAPI writes from a typed stand-in for each route.

The real routes read their own bodies, so that one bad row spoils no other.
"""

from __future__ import annotations

import importlib.metadata
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import pydantic
from fastapi import APIRouter, Body, Security
from fastapi.openapi.utils import get_openapi
from fastapi.security import HTTPBearer

from adjudge.server.bodies import Answered, Health, Models, Refusal, TrueLabel, row_and_answer
from adjudge.server.programs import Served
from adjudge.server.systemone import Asked

MOST_ROWS = 1000
_BODY_REFUSALS = {
    400: "The body is not JSON.",
    408: "The body came too slowly.",
    413: "The body or the list is too large.",
    422: "It cannot be answered as asked.",
    429: "The queue is full. Try again after Retry-After.",
}
_WITH_TOKEN = {401: "The bearer token is missing or wrong."}
_WITHOUT_TOKEN = {403: "There is no token, and the request came from a browser or to another host name."}


def describe(served: Mapping[str, Served], *, secured: bool) -> dict[str, Any]:
    router = APIRouter()

    def route(path: str, name: str, answer: Any, body: Any = None, others: Mapping[int, Any] = {}) -> None:
        refusals = {**(_WITH_TOKEN if secured else _WITHOUT_TOKEN), **(_BODY_REFUSALS if body else {})}
        router.add_api_route(
            path,
            _taking(body),
            methods=["POST" if body else "GET"],
            name=name,
            operation_id=name,
            response_model=answer,
            responses={**{code: _refusal(text) for code, text in refusals.items()}, **others},  # type: ignore[dict-item]
            dependencies=[Security(HTTPBearer(scheme_name="bearer"))] * secured,
        )

    for name, each in served.items():
        row, answer = row_and_answer(each.decision)
        rows = Annotated[list[row], pydantic.Field(max_length=MOST_ROWS)]  # type: ignore[valid-type]
        bad = _refusal(
            "The one row is not valid. In a list, such a row gets its own `error`.", answer | Refusal
        )
        route(f"/v1/decisions/{name}", f"decide_{name}", answer | list[answer], row | rows, {422: bad})  # type: ignore[valid-type]
        route(
            f"/v1/labels/{name}",
            f"label_{name}",
            dict[str, str],
            TrueLabel,
            {409: _refusal("There is no log.")},
        )
    route("/v1/systemone", "system_one", Answered, Asked, {503: _refusal("The model failed.")})
    route("/v1/models", "models", Models)
    router.add_api_route(
        "/health", _taking(None), name="health", operation_id="health", response_model=Health
    )
    return get_openapi(title="adjudge", version=importlib.metadata.version("adjudge"), routes=router.routes)


def _refusal(description: str, model: Any = Refusal) -> dict[str, Any]:
    return {"model": model, "description": description}


def _taking(kind: Any) -> Callable[..., None]:
    def stand_in(body: Any) -> None: ...

    stand_in.__annotations__["body"] = Annotated[kind, Body()]
    return stand_in if kind else lambda: None
