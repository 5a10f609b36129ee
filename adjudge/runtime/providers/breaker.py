"""A circuit breaker for each endpoint, so that an outage is not waited out by every decision."""

from __future__ import annotations

import functools
import math
import threading
import time
import weakref
from typing import Any

import dspy

from adjudge.runtime.providers.refusals import Refusals
from adjudge.runtime.providers.routes import endpoint_of

FAILURES_TO_OPEN = 3
_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 30.0


class Breaker:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._failures, self._pause, self._open_until = 0, 0.0, 0.0
        self._reason, self._patience = "", 0.0
        self._opened = -math.inf
        self.refusals = Refusals()

    def refusal(self, seconds: float) -> str | None:
        """Why a decision with this deadline must not call now. After each pause, one is let through."""
        with self._lock:
            # That a hasty caller timed out says nothing about a patient one.
            if self._failures < FAILURES_TO_OPEN or seconds > 2 * self._patience:
                return None
            if (left := self._open_until - time.monotonic()) > 0:
                return (
                    f"the model is not asked for {left:.1f} s more, as its last calls failed ({self._reason})"
                )
            self._open_until = time.monotonic() + seconds
            return None

    def succeeded(self) -> None:
        with self._lock:
            self._failures, self._pause, self._patience = 0, 0.0, 0.0

    def failed(
        self, reason: str, began: float, timed_out_after: float | None, retry_after: float | None
    ) -> None:
        with self._lock:
            self._failures, self._reason = self._failures + 1, reason
            self._patience = max(self._patience, math.inf if timed_out_after is None else timed_out_after)
            if self._failures < FAILURES_TO_OPEN:
                return
            now = time.monotonic()
            # Calls that were already under way when the circuit opened met the same outage.
            if not self._pause or began >= self._opened:
                self._pause = min(self._pause * 2 or _FIRST_PAUSE, _LONGEST_PAUSE)
                self._opened, self._open_until = now, now + self._pause
            self._open_until = max(self._open_until, now + min(retry_after or 0, 10 * _LONGEST_PAUSE))


_by_endpoint = functools.lru_cache(maxsize=1024)(lambda endpoint: Breaker())
_by_engine: weakref.WeakKeyDictionary[Any, Breaker] = weakref.WeakKeyDictionary()
_registry_lock = threading.Lock()


def breaker_for(lm: dspy.BaseLM) -> Breaker:
    if lm.model.startswith("local:"):  # It is slow when busy, and never down.
        return Breaker()
    with _registry_lock:
        if isinstance(lm.engine, str):
            return _by_endpoint(endpoint_of(lm))
        try:
            return _by_engine.setdefault(lm.engine, Breaker())
        except TypeError:  # An engine that cannot be hashed.
            return _by_endpoint(id(lm.engine))
