"""Who is behind a DSPy LM: its kind of API, its address, and what a call to it cost."""

from __future__ import annotations

import functools
import hashlib
import os
import re
from typing import Any, Literal
from urllib.parse import urlsplit

import dspy
from dspy.clients.backend_selection import select_backend
from dspy.clients.requests import build_request
from dspy.lm15 import Response

Dialect = Literal["openai", "anthropic", "gemini", "systemone", "compatible", "litellm", "engine"]
_DIALECTS: dict[str, Dialect] = {
    "OpenAILM": "openai",
    "AnthropicLM": "anthropic",
    "GeminiLM": "gemini",
    "TypeSafeLM": "systemone",
}
_VERSIONS = {"ollama": "v1", "anthropic": "v1", "gemini": "v1beta"}
_SELF_HOSTED = re.compile(r"(ollama(_chat)?|(hosted_)?vllm|sglang|lm_?studio|llamafile)[/:]")
_OPENAI_STYLE = re.compile(r"(openai(-chat)?|adjudge-compatible)[/:]")
_BEHIND_A_PROXY = re.compile(r"\b(gpt-\d|o\d\b|claude|gemini)")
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
        *(map(os.getenv, ("OLLAMA_API_BASE", "OLLAMA_BASE_URL")) if prefix == "OLLAMA_CHAT" else ()),
    )
    return str(next(filter(None, places), getattr(lm.engine, "address", "")))


def addressed(lm: dspy.BaseLM, **options: Any) -> dspy.BaseLM:
    """A copy with `options`. Providers' own clients add the API's version to an address; DSPy does not."""
    if isinstance(lm.engine, str) and (address := address_of(lm).rstrip("/")):
        route = select_backend(lm).resolution
        version = route and _VERSIONS.get(route.provider)
        # An option such as `num_ctx` hands the call to litellm, which adds its own path.
        if version and select_backend(lm, request=build_request(lm, ".")).native:
            address = address if "://" in address else f"http://{address}"
            has_version = re.search(r"/v\d\w*$|/v1beta|/publishers/", urlsplit(address).path)
            options["api_base"] = address if has_version else f"{address}/{version}"
    return lm.copy(**options)


def needs_a_temperature(lm: dspy.BaseLM) -> bool:
    """Servers of one's own sample at about 0.8 unless told not to. Hosted reasoning models refuse any."""
    if lm.kwargs.get("temperature") is not None or not isinstance((lm := behind(lm)).engine, str):
        return False
    return bool(
        _SELF_HOSTED.match(lm.model)
        or (_OPENAI_STYLE.match(lm.model) and address_of(lm) and not _BEHIND_A_PROXY.search(lm.model))
    )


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
    usage = details.get("usage")
    if isinstance(usage, dict) and isinstance(usage.get("cost"), int | float):  # OpenRouter's bill.
        # With a provider's key of one's own, that is only OpenRouter's fee.
        upstream = usage.get("is_byok") and (usage.get("cost_details") or {}).get("upstream_inference_cost")
        return float(usage["cost"] + (upstream or 0))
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
