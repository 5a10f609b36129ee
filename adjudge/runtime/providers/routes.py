"""Who is behind a DSPy LM: its kind of API, its address, and what a call to it cost."""

from __future__ import annotations

import functools
import hashlib
import math
import os
from typing import Any, Literal

import dspy
from dspy.clients.backend_selection import select_backend
from dspy.lm15 import Response

Dialect = Literal["openai", "anthropic", "gemini", "systemone", "compatible", "litellm", "engine"]
_DIALECTS: dict[str, Dialect] = {
    "OpenAILM": "openai",
    "AnthropicLM": "anthropic",
    "GeminiLM": "gemini",
    "TypeSafeLM": "systemone",
}
_warmed: set[str] = set()


def behind(lm: dspy.BaseLM) -> dspy.BaseLM:
    """The LM that a journal or a relay stands in front of, or the LM itself."""
    return getattr(lm.engine, "inner", lm)


def dialect_of(lm: dspy.BaseLM) -> Dialect:
    lm = behind(lm)
    if not isinstance(lm.engine, str):
        return "engine"
    chosen = select_backend(lm)
    route = chosen.resolution
    if route is None:
        return "litellm"
    if route.provider in ("openai-chat", "azure-chat") and not address_of(lm):
        return "openai"
    return _DIALECTS.get(route.adapter, "compatible" if chosen.native else "litellm")


def address_of(lm: dspy.BaseLM) -> str:
    prefix = lm.model.replace(":", "/").partition("/")[0].upper()
    places = (
        *map(lm.kwargs.get, ("api_base", "base_url")),
        *map(os.getenv, (f"{prefix}_API_BASE", f"{prefix}_BASE_URL")),
    )
    return str(next(filter(None, places), getattr(lm.engine, "address", "")))


def endpoint_of(lm: dspy.BaseLM) -> str:
    """Differs for another model, address or key, and gives none of them away."""
    return hashlib.sha256(repr((lm.model, address_of(lm), lm.kwargs.get("api_key"))).encode()).hexdigest()


def is_cold(lm: dspy.BaseLM) -> bool:
    return isinstance(behind(lm).engine, str) and lm.model not in _warmed


def warm_up(lm: dspy.BaseLM) -> None:
    """The first look at a model reads DSPy's catalogue, or imports litellm: too slow for an event loop."""
    lm.supports_response_schema  # noqa: B018
    _warmed.add(lm.model)


def cost_of(lm: dspy.BaseLM, response: Response) -> float | None:
    """In US dollars: as reported, or else from DSPy's bundled price list."""
    details: Any = response.provider_data or {}
    if lm.model.startswith("local:"):
        return 0.0
    if not isinstance(lm.engine, str):
        return details.get("cost") if isinstance(details.get("cost"), int | float) else None
    from dspy.clients.costs import estimate_cost

    route = select_backend(lm).resolution
    provider, model = (route.provider, route.model) if route else (None, lm.model)
    if route and (route.declared or not _is_listed(route.provider, model)):
        return None
    return estimate_cost(response, provider=provider, requested_model=model)[0]  # type: ignore[no-any-return]


@functools.lru_cache(maxsize=256)
def _is_listed(provider: str, model: str) -> bool:
    from dspy.clients.model_metadata import model_info

    return bool(model_info(provider, model))


def probabilities_in(response: Response) -> dict[str, float] | None:
    for part in response.message.parts:
        if part.type == "data" and len(part.probabilities or ()) == 1:
            return dict(*part.probabilities.values())
    return (response.provider_data or {}).get("choice_probabilities")


def retry_after(error: BaseException) -> float | None:
    """The pause that the provider asked for. litellm keeps the header on the error that it raised."""
    asked, cause = getattr(error, "retry_after", None), error.__cause__
    while not asked and cause is not None:
        asked = (getattr(cause, "litellm_response_headers", None) or {}).get("retry-after")
        cause = cause.__cause__
    try:
        return float(asked) if asked and 0 < float(asked) < math.inf else None
    except ValueError:
        return None
