"""The time left to the running decision, visible to whichever engine serves it."""

from __future__ import annotations

import math
import time
from contextvars import ContextVar


class Deadline:
    def __init__(self, seconds: float | None = None, started: float | None = None) -> None:
        self.seconds = math.inf if seconds is None else seconds
        self._ends = (time.monotonic() if started is None else started) + self.seconds

    @property
    def remaining(self) -> float:
        return max(0.0, self._ends - time.monotonic())

    def expire(self) -> None:
        """Tell work that is still running that nobody waits for it any more."""
        self._ends = -math.inf

    def check(self) -> None:
        if not self.remaining:
            raise TimeoutError(f"the deadline of {self.seconds:g} s passed")


current_deadline: ContextVar[Deadline | None] = ContextVar("adjudge_deadline", default=None)
