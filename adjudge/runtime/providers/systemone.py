"""Put a closed question to a decision model, which takes one state and gives probabilities."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import dspy
from dspy.lm15 import Config, DataPart, Message, Request

from adjudge.runtime.json_schema import Schema, closed_values

_MOST_CHOICES = 255


def closed_request(
    lm: dspy.BaseLM, instructions: str, state: dict[str, Any], schema: Schema, meanings: Mapping[str, str]
) -> Request:
    questions: dict[str, Any] = {}
    for name, field in schema.get("properties", {}).items() or [("the answer", {})]:
        values = closed_values(field, schema)
        asked = (
            instructions if len(schema.get("properties", ())) == 1 else f"{instructions}\nAnswer for: {name}"
        )
        if not 0 < len(values) <= _MOST_CHOICES:
            raise dspy.LMUnsupportedFeatureError(
                f"a decision model answers only closed choices of up to {_MOST_CHOICES} values, and "
                f"{name} is not one",
                model=lm.model,
            )
        options = [
            {"const": str(v), **({"description": meanings[v]} if meanings.get(v) else {})} for v in values
        ]
        kind = (
            {"type": "boolean"}
            if all(isinstance(v, bool) for v in values)
            else {"type": "string", "anyOf": options}
        )
        questions[name] = {**kind, "description": asked}
    wanted = {
        "type": "object",
        "properties": questions,
        "required": list(questions),
        "additionalProperties": False,
    }
    config = Config(response_format={"type": "json_schema", "name": "answer", "schema": wanted})
    return Request(model=lm.model, messages=(Message.user(DataPart(value=state)),), config=config)


class _Relay:
    def __init__(self, inner: dspy.BaseLM) -> None:
        self.inner = inner

    def complete(self, request: Request) -> Any:
        return self.inner(request, cache=False)


class _AsyncRelay(_Relay):
    async def complete(self, request: Request) -> Any:
        return await self.inner.acall(request, cache=False)


def under_our_adapter(lm: dspy.BaseLM) -> dspy.BaseLM:
    """DSPy gives a decision model an adapter of its own, which takes no options chosen at run time."""
    if not getattr(lm, "supports_decision_requests", False) or not isinstance(lm.engine, str):
        return lm
    return dspy.BaseLM(lm.model, engine=_Relay(lm), async_engine=_AsyncRelay(lm), cache=False, num_retries=0)
