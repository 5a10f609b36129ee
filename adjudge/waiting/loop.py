"""Sleep, check, and stop within the bounds."""

from __future__ import annotations

import asyncio
import inspect
import json
import logging
import math
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypedDict, Unpack

from adjudge.runtime.steps import Step, Steps, adrive, drive
from adjudge.signatures.finished import Status
from adjudge.waiting.checker import Check, Checker, awaited
from adjudge.waiting.plan import Duration, WaitRefused, make_plan, seconds_in
from adjudge.waiting.prompts import read_prompt, write_prompt

if TYPE_CHECKING:
    from adjudge.modules.core.decision import Decision

INTERRUPTED = "Interrupted."
_CHECK_SECONDS = 30


class Clock(Protocol):
    """The `time` module is one. With `wait_async`, `sleep` may be a coroutine function."""

    def monotonic(self) -> float: ...
    def sleep(self, seconds: float, /) -> Any: ...


class WaitOptions(TypedDict, total=False):
    duration: Duration | None
    attempts: int | str | None
    stop_on_success: bool
    check: Check | None
    check_timeout: Duration | None
    prompt: str | None
    prompt_text: str | None
    judge: Decision[Status] | None
    action: str | None
    on_heartbeat: Callable[[dict[str, Any]], Any] | None
    clock: Clock | None


def wait(every: Duration, **options: Unpack[WaitOptions]) -> dict[str, Any]:
    """Wait for `duration` or `attempts` intervals, and return the envelope that `adjudge wait` prints.

    Unsound bounds raise an `InputError` whose `envelope` is the refusal. Ctrl-C gives a result.
    """
    loop = _Loop(every, options)
    try:
        return drive(loop.run())
    except KeyboardInterrupt:
        return loop.envelope("canceled", INTERRUPTED)


async def wait_async(every: Duration, **options: Unpack[WaitOptions]) -> dict[str, Any]:
    """As `wait`. Cancelling the task stops a running check."""
    return await adrive(_Loop(every, options).run())


def _checker(options: WaitOptions, interval: float) -> Checker | None:
    check, name, text = options.get("check"), options.get("prompt"), options.get("prompt_text")
    has_prompt = name is not None or text is not None
    if name is not None and text is not None:
        raise WaitRefused("prompt", "there are two prompts", "Give either --prompt or --prompt-text")
    if has_prompt and check is None:
        raise WaitRefused(
            "observation", "a prompt has nothing to observe", "Add --check with a command to judge"
        )
    if bool(options.get("stop_on_success")) != (check is not None):
        raise WaitRefused("check", "--stop-on-success and a check need each other", "Give both, or neither")
    if check is None:
        return None
    if not (check.strip() if isinstance(check, str) else callable(check)):
        raise WaitRefused("check", "the check is neither a command nor a function", "Give a command to run")
    given = options.get("check_timeout")
    timeout = _CHECK_SECONDS if given is None else seconds_in(given, "check_timeout")
    if timeout > interval:
        raise WaitRefused(
            "check_timeout", "a check may not last longer than the interval", "Lengthen --every"
        )
    if not has_prompt:
        return Checker(check, timeout, None, None)
    from adjudge.modules.finished.decision import Finished

    question = read_prompt(name) if name is not None else write_prompt(text or "")
    return Checker(check, timeout, question, options.get("judge") or Finished())


def _to_stderr(heartbeat: dict[str, Any]) -> None:
    print(json.dumps(heartbeat), file=sys.stderr, flush=True)


class _Loop:
    def __init__(self, every: Duration, options: WaitOptions) -> None:
        if unknown := options.keys() - WaitOptions.__annotations__.keys():
            raise TypeError(f"wait() got an unexpected keyword argument {min(unknown)!r}")
        self._plan = make_plan(every, options.get("duration"), options.get("attempts"))
        self._checker = _checker(options, self._plan.interval)
        self._options, self._clock = options, options.get("clock") or time
        self._started, self._attempts = self._clock.monotonic(), 0

    @property
    def _elapsed(self) -> float:
        return self._clock.monotonic() - self._started

    def run(self) -> Steps[dict[str, Any]]:
        interval, total = self._plan.interval, self._plan.total
        status, error, due = Status(), None, 0.0
        while due < total and (not self._attempts or self._elapsed < total):
            # Attempts keep to a fixed grid, so the time spent checking comes out of the next sleep.
            due = min(total, interval * max(round(due / interval) + 1, math.ceil(self._elapsed / interval)))
            yield self._sleep(max(0.0, due - self._elapsed))
            self._attempts += 1
            if self._checker:
                status, error = yield from self._checker.status(total - self._elapsed)
            yield from self._beat(status, error)
            if status.canceled or status.success:
                outcome = "canceled" if status.canceled else "succeeded"
                message = status.message or f"The check says: {'failed' if status.failed else outcome}."
                return self.envelope(outcome, message, due < total, status.failed)
        if not self._checker:
            return self.envelope("elapsed", "The time has passed.", False)
        last = f" Last check: {error or status.message}" if error or status.message else ""
        return self.envelope("timed_out", f"The time ran out.{last}", False)

    def _sleep(self, seconds: float) -> Step:
        async def asleep() -> None:
            slept = asyncio.sleep(seconds) if self._clock is time else self._clock.sleep(seconds)
            if asyncio.iscoroutine(slept):
                await slept

        return Step(lambda: self._clock.sleep(seconds), asleep)

    def _beat(self, status: Status, error: str | None) -> Steps[None]:
        heartbeat = {
            "event": "heartbeat",
            "attempt": self._attempts,
            "elapsed_seconds": round(self._elapsed, 1),
            "remaining_seconds": round(max(0.0, self._plan.total - self._elapsed), 1),
            "message": status.message,
            "error": error,
        }
        listener = self._options.get("on_heartbeat") or _to_stderr
        try:
            if inspect.isawaitable(pending := listener(heartbeat)):
                yield Step(lambda: asyncio.run(awaited(pending)), lambda: pending)
        except Exception:  # Hours of waiting are not thrown away for a broken listener.
            logging.getLogger("adjudge").exception("the heartbeat callback failed")

    def envelope(
        self, outcome: str, message: str, stopped_early: bool = True, failed: bool = False
    ) -> dict[str, Any]:
        data = {
            "mode": "poll",
            "interval_seconds": self._plan.interval,
            "total_duration_seconds": round(self._elapsed),
            "attempts": self._attempts,
            "stopped_early": stopped_early,
            "action": self._options.get("action"),
            "message": message,
            "outcome": outcome,
            "failed": failed,
        }
        return {"success": True, "data": data, "error": None}
