"""A pydantic-ai model as a model of ours."""

from __future__ import annotations

import asyncio
import copy
import functools
import json
import math
import threading
from concurrent.futures import Future
from typing import Any, Literal

import dspy
from dspy.lm15 import Message, Request, Response, Usage

from adjudge.backends.errors import error_for
from adjudge.backends.protocol import DSPyBackend
from adjudge.runtime.deadline import current_deadline
from adjudge.runtime.errors import InputError, ModelError, require_extra
from adjudge.runtime.providers.failures import Filtered

Mode = Literal["auto", "native", "tool", "prompted"]
_FINISHES = {"length": "length", "content_filter": "content_filter", "error": "length"}


class PydanticAIBackend(DSPyBackend):
    """The `LM` protocol on a pydantic-ai model or its name.

    `output_mode` is how its structured output is asked for; "auto" is the model's own default.
    """

    def __init__(self, model: Any, *, output_mode: Mode = "auto", **options: Any) -> None:
        require_extra("pydantic-ai", "PydanticAIBackend", "pydantic_ai")
        from pydantic_ai.exceptions import UserError
        from pydantic_ai.models import infer_model

        if output_mode not in ("auto", "native", "tool", "prompted"):
            raise InputError(f"output_mode must be auto, native, tool or prompted, not {output_mode!r}")
        try:
            engine = _Engine(_with_thinking_left_in(_without_retries(infer_model(model))), output_mode)
        except UserError as error:
            raise ModelError(str(error)) from None
        name = f"pydantic-ai:{engine.model.model_name}"
        lm = dspy.BaseLM(name, engine=engine, async_engine=_AsyncEngine(engine), cache=False, num_retries=0)
        super().__init__(lm, **options)


def _without_retries(model: Any) -> Any:
    """A copy whose SDK client does not retry unseen. The caller's model is left as it is."""
    provider = getattr(model, "_provider", None)
    client = getattr(provider, "_client", None)
    if client is None or not getattr(client, "max_retries", 0):
        return model
    model = copy.copy(model)
    model._provider = copy.copy(provider)
    model._provider._client = client.with_options(max_retries=0)
    return model


def _with_thinking_left_in(model: Any) -> Any:
    """pydantic-ai drops a `<think>` that is never closed, so its draft would pass for the answer."""
    is_replaceable = isinstance(getattr(type(model), "profile", None), functools.cached_property)
    if not is_replaceable or model.profile.get("thinking_tags") != ("<think>", "</think>"):
        return model
    model = copy.copy(model)
    model.profile = {**model.profile, "thinking_tags": ("<\0>", "</\0>")}
    return model


@functools.cache
def _loop() -> asyncio.AbstractEventLoop:
    """An async HTTP client belongs to one event loop, and callers come from many threads and loops."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


class _Engine:
    supported_params = frozenset({"response_format"})
    supports_response_schema = True

    def __init__(self, model: Any, mode: Mode) -> None:
        self.model, self._mode, self._loop = model, mode, _loop()
        self.address = getattr(model, "base_url", None) or ""
        self.secret = getattr(getattr(model, "client", None), "api_key", None)

    def __deepcopy__(self, memo: dict[int, Any]) -> _Engine:
        return self

    def start(self, request: Request) -> Future[Response]:
        deadline = current_deadline.get()
        seconds = deadline.remaining if deadline and not math.isinf(deadline.remaining) else 600
        return asyncio.run_coroutine_threadsafe(asyncio.wait_for(self._ask(request), seconds), self._loop)

    def complete(self, request: Request) -> Response:
        return self.start(request).result()

    async def _ask(self, request: Request) -> Response:
        from pydantic_ai import direct, exceptions

        try:
            reply = await direct.model_request(
                self.model, _messages(request), model_request_parameters=self._wanted(request)
            )
        except exceptions.ModelHTTPError as error:
            raise error_for(error.status_code, str(error)) from error  # Its cause holds the headers.
        except exceptions.ContentFilterError as error:
            raise Filtered(str(error)) from None
        except (exceptions.ModelAPIError, exceptions.UnexpectedModelBehavior) as error:
            raise error_for(None, str(error)) from None
        calls = [part.args for part in reply.parts if part.part_kind == "tool-call"]
        texts = [each if isinstance(each, str) else json.dumps(each or {}) for each in calls]
        return Response(
            id=None,
            model=request.model,
            message=Message.assistant("\n".join(texts) or reply.text or ""),
            finish_reason=_FINISHES.get(reply.finish_reason or "", "stop"),
            usage=Usage(input_tokens=reply.usage.input_tokens, output_tokens=reply.usage.output_tokens),
            provider_data={"cost": _cost(reply), "system_fingerprint": f"fp_{reply.provider_name}"},
        )

    def _wanted(self, request: Request) -> Any:
        from pydantic_ai.models import ModelRequestParameters
        from pydantic_ai.output import OutputObjectDefinition
        from pydantic_ai.tools import ToolDefinition

        schema = (request.config.response_format or {}).get("schema")
        if schema is None:
            return ModelRequestParameters()
        schema = copy.deepcopy(schema)
        tool = ToolDefinition(
            name="final_result", description="The answer.", parameters_json_schema=schema, kind="output"
        )
        return ModelRequestParameters(
            output_mode=self._mode,
            output_object=OutputObjectDefinition(json_schema=schema, name="answer"),
            output_tools=[tool] if self._mode in ("auto", "tool") else [],
            allow_text_output=self._mode != "tool",
        )


class _AsyncEngine:
    def __init__(self, engine: _Engine) -> None:
        self._engine = engine

    async def complete(self, request: Request) -> Response:
        return await asyncio.wrap_future(self._engine.start(request))


def _messages(request: Request) -> list[Any]:
    from pydantic_ai import messages

    turns: list[Any] = []
    for turn in request.messages:
        if turn.role == "assistant":
            turns.append(messages.ModelResponse([messages.TextPart(turn.text)]))
        else:
            system = [messages.SystemPromptPart(request.system)] if request.system and not turns else []
            turns.append(messages.ModelRequest([*system, messages.UserPromptPart(turn.text)]))
    return turns


def _cost(reply: Any) -> float | None:
    if isinstance(billed := (reply.provider_details or {}).get("cost"), int | float):  # By OpenRouter.
        return float(billed)
    try:
        return float(reply.cost().total_price)
    except (LookupError, AssertionError, ValueError):  # A model that is not in its price list.
        return None
