"""Keep keys out of messages. Providers and HTTP clients echo them in their errors."""

from __future__ import annotations

import os
import re
from typing import Any

import dspy

from adjudge.runtime.providers.routes import behind

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_SECRET_SHAPE = re.compile(
    r"(?<=://)[^/\s@]+(?=@)|(?<=[?&]key=)[^&\s]+|(?<=api_key=)[^&\s]+|(?<=Bearer )\S+|\b(?:sk-|AIza)[\w-]{8,}"
)
_SHORTEST = 6


def redact(text: str, lm: dspy.BaseLM | None) -> str:
    secrets: list[Any] = [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    if lm is not None:
        lm = behind(lm)
        headers = {**(lm.kwargs.get("headers") or {}), **(lm.kwargs.get("extra_headers") or {})}
        secrets += [lm.kwargs.get("api_key"), getattr(lm.engine, "secret", None)]
        secrets += [str(value).rpartition(" ")[2] for value in headers.values()]
    for secret in secrets:
        if isinstance(secret, str) and len(secret) >= _SHORTEST:
            text = text.replace(secret, "[redacted]")
    return _SECRET_SHAPE.sub("[redacted]", text)
