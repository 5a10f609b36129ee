"""HTTP failures as the DSPy errors that the model stage knows how to treat."""

from __future__ import annotations

import dspy


def error_for(status: int | None, message: str, retry_after: str | None = None) -> Exception:
    if status in (401, 403):
        return dspy.LMAuthError(message)  # type: ignore[no-any-return]
    if status == 429:
        seconds = float(retry_after) if retry_after and retry_after.replace(".", "", 1).isdecimal() else None
        return dspy.LMRateLimitError(message, retry_after=seconds)  # type: ignore[no-any-return]
    kind = (
        dspy.LMTransportError
        if status is None
        else dspy.LMServerError
        if status >= 500 or status == 408
        else dspy.LMInvalidRequestError
    )
    return kind(message)  # type: ignore[no-any-return]
