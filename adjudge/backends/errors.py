"""HTTP failures as the DSPy errors that the model stage knows how to treat."""

from __future__ import annotations

import dspy

from adjudge.runtime.providers.failures import understood


def error_for(status: int | None, message: str, retry_after: str | None = None) -> Exception:
    if status is None:
        return dspy.LMTransportError(message)  # type: ignore[no-any-return]
    kind = (
        dspy.LMAuthError
        if status in (401, 403)
        else dspy.LMServerError
        if status >= 500 or status == 408
        else dspy.LMInvalidRequestError
    )
    seconds = float(retry_after) if retry_after and retry_after.replace(".", "", 1).isdecimal() else None
    return understood(kind(message, status=status, retry_after=seconds))
