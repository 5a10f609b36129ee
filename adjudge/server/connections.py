"""Close the connections of clients that have stalled, and drop the work of those that have left."""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from fastapi import HTTPException, Request
from uvicorn.protocols.http.auto import AutoHTTPProtocol

T = TypeVar("T")
SECONDS_TO_STALL = 10.0


class ImpatientProtocol(AutoHTTPProtocol):  # type: ignore[misc, valid-type]
    """uvicorn times only the pause after a response, and a single byte stops that clock for good."""

    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:
        super().connection_made(transport)
        self._look_later()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self in self.connections:
            self._look_later()

    def connection_lost(self, error: Exception | None) -> None:
        super().connection_lost(error)
        if self._timer:
            self._timer.cancel()

    def _look_later(self) -> None:
        if self._timer:
            self._timer.cancel()
        unsent = self.transport.get_write_buffer_size()
        self._timer = self.loop.call_later(SECONDS_TO_STALL, self._close_if_stalled, unsent)

    def _close_if_stalled(self, unsent_before: int) -> None:
        unsent = self.transport.get_write_buffer_size()
        is_under_way = self.cycle is not None and not self.cycle.response_complete
        if unsent != unsent_before if unsent else is_under_way:
            self._look_later()
        else:
            self.transport.abort()  # Closing would wait for the client to read.


async def while_connected(request: Request, work: Coroutine[Any, Any, T]) -> T:
    """Cancel `work` if the client leaves. The body must have been read, so that nothing else can arrive."""
    answer, leaving = asyncio.create_task(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait((answer, leaving), return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise HTTPException(499, "the client has left")
        return answer.result()
    finally:
        answer.cancel()
        leaving.cancel()
