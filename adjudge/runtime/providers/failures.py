"""What a provider's error means. DSPy sorts errors mostly by status, and providers share statuses freely."""

from __future__ import annotations

import contextlib
import math
import re
import time
import traceback
from collections.abc import Iterator
from email.utils import parsedate_to_datetime
from typing import Any

import dspy

_NO_CREDIT = re.compile(
    r"credit balance|insufficient[_ ](quota|credit|balance)|exceeded_current_quota|billing_(error|hard_limit)"
    r"|specified (workspace )?API usage limits|organization has been disabled",
    re.IGNORECASE,
)
_NO_MODEL = re.compile(
    r"model_not_found|(unknown|invalid|unsupported|not a valid) model|model \S+ (not found|does not exist)",
    re.IGNORECASE,
)
_TOO_LONG = re.compile(
    r"context[_ ](length|window|size|limit)|(prompt|input) is too long|maximum model length"
    r"|input token count.*exceeds|string_above_max_length",
    re.IGNORECASE,
)
_FILTERED = re.compile(
    r"content[_ ]?(filter|policy|management)|usage policy|invalid_prompt|requires moderation"
    r"|(prompt|candidate|output) blocked",
    re.IGNORECASE,
)
_GEMINI_FILTERS = frozenset("SAFETY RECITATION LANGUAGE BLOCKLIST PROHIBITED_CONTENT SPII".split())
_GEMINI_PAUSE = re.compile(r"""retryDelay\W+([\d.]+)s|Please retry in ([\d.]+)s""")


class Filtered(dspy.LMInvalidRequestError):
    """A content filter turned this prompt, or its reply, away."""


ABOUT_THE_ROW = (dspy.ContextWindowExceededError, Filtered)
"""The model is up, and will not take this one prompt."""


def understood(error: Exception) -> Exception:
    """The error under the class that says what is to be done about it."""
    if not isinstance(error, dspy.LMProviderError):
        return error
    kind, pause = _kind(error), retry_after(error)
    if kind is type(error) and pause == error.retry_after:
        return error  # type: ignore[no-any-return]
    kept = {name: getattr(error, name) for name in ("message", "model", "status", "provider_code")}
    return kind(**kept, retry_after=pause)  # type: ignore[no-any-return]


def _kind(error: dspy.LMProviderError) -> type[Any]:
    said = f"{error.provider_code} {error.message}"
    if error.status == 402 or _NO_CREDIT.search(said):
        return dspy.LMBillingError  # type: ignore[no-any-return]
    if error.status == 429 and not isinstance(error, dspy.LMBillingError):
        # DSPy takes a limit on tokens a minute for a prompt that is too long.
        return dspy.LMRateLimitError  # type: ignore[no-any-return]
    if error.provider_code in _GEMINI_FILTERS or _FILTERED.search(said):
        return Filtered
    if error.status == 413 or _TOO_LONG.search(said):
        return dspy.ContextWindowExceededError  # type: ignore[no-any-return]
    if error.status == 404 or _NO_MODEL.search(said):
        return dspy.LMUnsupportedModelError  # type: ignore[no-any-return]
    return type(error)


def retry_after(error: BaseException) -> float | None:
    """The pause that the provider asked for, in seconds."""
    return next((seconds for seconds in _pauses(error) if 0 < seconds < math.inf), None)


def _pauses(error: BaseException) -> Iterator[float]:
    for headers, body in _replies(error):
        named = {name.lower(): value for name, value in dict(headers or ()).items()}
        with contextlib.suppress(KeyError, ValueError):
            yield float(named["retry-after-ms"]) / 1000
        with contextlib.suppress(KeyError, ValueError):
            yield float(named["retry-after"])
        with contextlib.suppress(KeyError, ValueError):
            yield parsedate_to_datetime(named["retry-after"]).timestamp() - time.time()
        if found := _GEMINI_PAUSE.search(body):
            with contextlib.suppress(ValueError):
                yield float(found[1] or found[2])
    yield getattr(error, "retry_after", None) or 0


def _replies(error: BaseException | None) -> Iterator[tuple[Any, str]]:
    """The headers and the body behind an error, wherever its client left them."""
    while error is not None:
        response = getattr(error, "response", None)
        yield (
            getattr(error, "litellm_response_headers", None) or getattr(response, "headers", None),
            str(error),
        )
        # DSPy's own client keeps only the body's message. The reply is still in the frame that raised.
        for frame, _ in traceback.walk_tb(error.__traceback__):
            if type(reply := frame.f_locals.get("resp")).__name__ == "HttpResponse":
                yield reply.headers, reply.text()  # type: ignore[union-attr]
        error = error.__cause__
