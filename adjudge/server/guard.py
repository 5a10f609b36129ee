"""What is refused before a request's body is read."""

from __future__ import annotations

import hmac
import ipaddress
from urllib.parse import urlsplit

from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

MOST_BODY_BYTES = 8 * 2**20
TOO_LARGE = f"a body holds at most {MOST_BODY_BYTES >> 20} MB"


def refusal(status: int, detail: str) -> JSONResponse:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 413: {"Connection": "close"}, 429: {"Retry-After": "1"}}
    return JSONResponse({"detail": detail}, status, headers.get(status))


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = (
            scope["type"] == "http" and scope["path"] != "/health" and self._refusal(Headers(scope=scope))
        )
        await (refused or self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> JSONResponse | None:
        if self._token is not None:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(
                given.strip().encode(), self._token.encode()
            ):
                return refusal(401, "a bearer token is needed")
        elif "origin" in headers or not _is_loopback(headers.get("host", "localhost")):
            # A web page can make its visitor's browser call loopback.
            return refusal(403, "without a token, only programs that call a loopback address are served")
        length = headers.get("content-length", "0")
        return (
            refusal(413, TOO_LARGE) if not length.isdecimal() or int(length[:20]) > MOST_BODY_BYTES else None
        )


def _is_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False
