"""The time left to the running decision, visible to whichever stage or engine serves it."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")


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

    def run(self, work: Callable[[], T]) -> T:
        """Do the work with this as its `current_deadline`."""
        token = current_deadline.set(self)
        try:
            return work()
        finally:
            current_deadline.reset(token)


class Allowance(Deadline):
    """A deadline that leaves this thread some CPU time, however late it is or busy the machine."""

    def __init__(self, deadline: Deadline, cpu_seconds: float) -> None:
        self.seconds, self._ends = deadline.seconds, deadline._ends
        self._cpu_ends = time.thread_time() + cpu_seconds

    @property
    def remaining(self) -> float:
        return super().remaining or max(0.0, self._cpu_ends - time.thread_time())


current_deadline: ContextVar[Deadline | None] = ContextVar("adjudge_deadline", default=None)


def check_deadline() -> None:
    """For loops that grow with the input: raise `TimeoutError` once nobody waits for their outcome."""
    if deadline := current_deadline.get():
        deadline.check()
