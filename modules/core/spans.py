"""An OpenTelemetry span for each decision. It holds no user's text unless that is asked for."""

from __future__ import annotations

import os
import time
from typing import Any

from adjudge.modules.core.result import Result
from adjudge.runtime.text import quoted, shorten

_SHOWN = (
    "id",
    "version",
    "source",
    "certified",
    "confidence",
    "lm_calls",
    "input_tokens",
    "output_tokens",
    "cost",
)


def add_span(name: str, inputs: dict[str, Any], result: Result[Any]) -> None:
    from opentelemetry import trace

    if isinstance(
        trace.get_tracer_provider(), trace.ProxyTracerProvider
    ):  # A library imported it, and nobody listens.
        return
    facts = {key: result[key] for key in _SHOWN if result[key] is not None}
    if os.environ.get("ADJUDGE_TRACE_TEXT") == "1":  # An error or a value can quote the input too.
        texts = {"inputs": inputs, "value": result.to_dict()["value"], "error": result.error}
        facts |= {key: shorten(quoted(each), 2000) for key, each in texts.items()}
    attributes, started = (
        {f"adjudge.{key}": each for key, each in facts.items()},
        time.time_ns() - int(result.seconds * 1e9),
    )
    span = trace.get_tracer("adjudge").start_span(
        f"adjudge {name}", attributes=attributes, start_time=started
    )
    if result.error:
        span.set_status(trace.StatusCode.ERROR)
    span.end()
