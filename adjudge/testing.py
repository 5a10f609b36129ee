"""A scripted model for tests: no network, no weights."""

from __future__ import annotations

import asyncio
import json
import threading
import time
from dataclasses import dataclass
from typing import Any

import dspy
from dspy.lm15 import Message, Request, Response, Usage

__all__ = ["Reply", "ScriptedLM"]


@dataclass(frozen=True)
class Reply:
    """A reply that is slow, cut off (`finish_reason="length"`) or refused (`"content_filter"`)."""

    content: Any
    finish_reason: str = "stop"
    delay: float = 0.0


class ScriptedLM(dspy.BaseLM):
    """Gives its replies in order, and then the last one again and again.

    A reply is text, JSON data, a `Reply`, an exception to raise, or a function of the
    `dspy.lm15.Request` that returns one of those.
    """

    def __init__(self, *replies: Any, keep_requests: int = 1000) -> None:
        if not replies:
            raise ValueError("ScriptedLM needs at least one reply")
        script = _Script(replies, keep_requests)
        super().__init__(
            "scripted", engine=script, async_engine=_AsyncScript(script), cache=False, num_retries=0
        )

    @property
    def calls(self) -> int:
        return int(self.engine.calls)

    @property
    def requests(self) -> list[Request]:
        """The first `keep_requests` requests."""
        return list(self.engine.requests)

    @property
    def prompts(self) -> list[str]:
        """Each request's system text and turns, as one text."""
        return [
            "\n".join([request.system or "", *(message.text or "" for message in request.messages)])
            for request in self.requests
        ]


class _Script:
    supported_params = frozenset({"response_format"})
    supports_response_schema = True

    def __init__(self, replies: tuple[Any, ...], keep_requests: int) -> None:
        self._replies, self._keep, self._lock = replies, keep_requests, threading.Lock()
        self.requests: list[Request] = []
        self.calls = 0

    def __deepcopy__(self, memo: dict[int, Any]) -> _Script:
        return self

    def next_reply(self, request: Request) -> Reply:
        with self._lock:
            reply = self._replies[min(self.calls, len(self._replies) - 1)]
            self.calls += 1
            if len(self.requests) < self._keep:
                self.requests.append(request)
        if callable(reply):
            reply = reply(request)
        return reply if isinstance(reply, Reply) else Reply(reply)

    def complete(self, request: Request) -> Response:
        reply = self.next_reply(request)
        if reply.delay:
            time.sleep(reply.delay)
        return _response(request, reply)


class _AsyncScript:
    def __init__(self, script: _Script) -> None:
        self._script = script

    async def complete(self, request: Request) -> Response:
        reply = self._script.next_reply(request)
        await asyncio.sleep(reply.delay)
        return _response(request, reply)


def _response(request: Request, reply: Reply) -> Response:
    if isinstance(reply.content, BaseException):
        raise reply.content
    text = reply.content if isinstance(reply.content, str) else json.dumps(reply.content)
    return Response(
        id=None,
        model=request.model,
        message=Message.assistant(text),
        finish_reason=reply.finish_reason,
        usage=Usage(),
    )
