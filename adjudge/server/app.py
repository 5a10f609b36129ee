"""The routes."""

from __future__ import annotations

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator, Callable, Mapping
from functools import partial
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from starlette.requests import ClientDisconnect

from adjudge.modules.core.decision import Decision
from adjudge.modules.core.replies import STRICT_JSON
from adjudge.runtime.errors import InputError, ModelError
from adjudge.runtime.text import did_you_mean
from adjudge.server import systemone
from adjudge.server.connections import while_connected
from adjudge.server.guard import MOST_BODY_BYTES, TOO_LARGE, Guard, refusal
from adjudge.server.labels import take_label
from adjudge.server.lanes import Lanes, Overloaded
from adjudge.server.metrics import Metrics
from adjudge.server.openapi import MOST_ROWS, describe
from adjudge.server.programs import Served
from adjudge.traffic.monitor import Monitor

_SECONDS_BETWEEN_LOOKS = 1
_SECONDS_TO_SEND = 30


def create_app(
    served: Mapping[str, Served], *, token: str | None = None, queue: int | None = None
) -> FastAPI:
    @contextlib.asynccontextmanager
    async def watching(_: FastAPI) -> AsyncIterator[None]:
        task = asyncio.create_task(_watch(served, lambda: metrics.update(served, lanes.busy)))
        yield
        task.cancel()

    # The interactive pages are off, because they load scripts from another host.
    app, lanes = FastAPI(lifespan=watching, docs_url=None, redoc_url=None), Lanes(queue)
    metrics = Metrics()
    app.openapi = lambda: describe(served, secured=token is not None)  # type: ignore[method-assign]
    app.add_middleware(Guard, token=token)
    app.add_exception_handler(Overloaded, lambda *_: refusal(429, "the server is busy"))
    app.add_exception_handler(InputError, lambda _, error: refusal(422, str(error)))
    app.add_exception_handler(ModelError, lambda _, error: refusal(503, str(error)))

    @app.get("/health")
    async def health() -> Response:
        programs: dict[str, Any] = {}
        for name, each in served.items():
            programs[name] = {"version": each.version, "stale": each.is_stale}
            if isinstance(monitor := each.decision.watcher, Monitor) and (drift := monitor.drift()):
                programs[name]["drift"] = drift
        has_drifted = any(each.get("drift", {}).get("alarms") for each in programs.values())
        return _json({"status": "drifted" if has_drifted else "ok", "decisions": programs})

    @app.get("/metrics")
    async def measured() -> Response:
        metrics.update(served, lanes.busy)
        return Response(metrics.text(), media_type="text/plain; version=0.0.4; charset=utf-8")

    def decision_named(name: str) -> Decision[Any]:
        if name not in served:
            raise HTTPException(404, f"there is no such decision. {did_you_mean(name, served)}")
        return served[name].decision

    @app.post("/v1/labels/{name}")
    async def label(name: str, request: Request) -> Response:
        decision, body = decision_named(name), await _body(request)
        if decision.log is None:
            raise HTTPException(409, "labels go into the log, so start the server with --log")
        take_label(decision, decision.log, name, body)
        return _json({"id": body["id"]})

    @app.get("/v1/shadow/{name}")
    async def shadowed(name: str) -> Response:
        monitor = decision_named(name).watcher
        if not isinstance(monitor, Monitor) or (opinion := monitor.opinions.get("shadow")) is None:
            raise HTTPException(404, f"{name} has no shadow")
        return _json({**opinion.counts, "differences": list(opinion.differences)})

    async def decide(request: Request) -> Response:
        decision_named(name := request.path_params["name"])
        body = await _body(request)
        if (quick := lanes.at_once(served[name].decision, body)) is not None:
            metrics.results.append((name, quick))
            return _json(quick.to_dict())
        rows = body if isinstance(body, list) else [body]
        if len(rows) > MOST_ROWS:
            raise HTTPException(413, f"a list holds at most {MOST_ROWS:,} rows")
        places = [f"row {n + 1}" for n in range(len(rows))]
        results = await lanes.decide(served[name].decision, rows, places, partial(while_connected, request))
        metrics.results.extend((name, result) for result in results)
        if isinstance(body, list):
            return _json([result.to_dict() for result in results])
        return _json(results[0].to_dict(), 422 if results[0]._is_bad_input else 200)

    app.add_route("/v1/decisions/{name}", decide, ["POST"])  # A plain route is quicker than FastAPI's own.

    @app.post("/v1/systemone")
    async def system_one(request: Request) -> Response:
        return _json(await while_connected(request, systemone.answer(await _body(request), served, lanes)))

    @app.get("/v1/models")
    async def models() -> Response:
        return _json(systemone.models(served))

    return app


async def _watch(served: Mapping[str, Served], count: Callable[[], None]) -> None:
    def look() -> None:
        for each in served.values():
            each.refresh()

    while True:
        await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
        count()
        await asyncio.to_thread(look)


async def _body(request: Request) -> Any:
    body = bytearray()
    try:
        async with asyncio.timeout(_SECONDS_TO_SEND):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MOST_BODY_BYTES:
                    raise HTTPException(413, TOO_LARGE, {"Connection": "close"})
        return STRICT_JSON.decode(body.decode("utf-8-sig"))
    except (TimeoutError, ClientDisconnect):
        late = f"the body did not arrive in {_SECONDS_TO_SEND} s"
        raise HTTPException(408, late, {"Connection": "close"}) from None
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"the body is not valid JSON: {error}") from None


def _json(content: Any, status: int = 200) -> Response:
    return Response(json.dumps(content), status, media_type="application/json")
