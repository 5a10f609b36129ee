"""A wait's bounds, and the refusal of any that are unsound."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from adjudge.runtime.errors import InputError

Duration = float | str | timedelta
LEAST_INTERVAL, MOST_TOTAL = 60, 12 * 3600
_NUMBER = r"[0-9]{1,12}(?:\.[0-9]{1,6})?"
_DURATION = re.compile(rf"(?:({_NUMBER})h\s*)?(?:({_NUMBER})m\s*)?(?:({_NUMBER})s)?")


class WaitRefused(InputError):
    def __init__(self, cause: str, message: str, suggested_action: str) -> None:
        super().__init__(f"{message}. {suggested_action}.")
        error = {"code": f"validation.{cause}", "message": message, "recoverable": True}
        self.envelope = {
            "success": False,
            "data": None,
            "error": {**error, "suggested_action": suggested_action},
        }


def seconds_in(duration: Any, cause: str) -> float:
    seconds = math.nan
    if isinstance(duration, timedelta):
        seconds = duration.total_seconds()
    elif isinstance(duration, int | float) and not isinstance(duration, bool):
        seconds = min(duration, 1e15)
    elif isinstance(duration, str):
        text = duration.strip().lower()
        if parts := _DURATION.fullmatch(f"{text}s" if re.fullmatch(_NUMBER, text) else text):
            seconds = sum(
                float(part or 0) * unit for part, unit in zip(parts.groups(), (3600, 60, 1), strict=True)
            )
    if not seconds > 0:
        raise WaitRefused(
            cause,
            f"{str(duration)[:40]!r} is not a length of time above zero",
            "Write it as 90, 90s, 2m or 1h30m",
        )
    return int(seconds) if seconds == int(seconds) else seconds


@dataclass(frozen=True)
class Plan:
    interval: float
    total: float


def make_plan(every: Any, duration: Any, attempts: Any) -> Plan:
    if every is None:
        raise WaitRefused("interval", "the interval is missing", "Add --every 1m, or longer")
    interval = seconds_in(every, "interval")
    if interval < LEAST_INTERVAL:
        raise WaitRefused(
            "interval", f"the interval of {interval:g} s is under 60 s", "Use --every 1m, or longer"
        )
    if (duration is None) == (attempts is None):
        raise WaitRefused("bound", "a wait needs exactly one bound", "Give either --for or --attempts")
    if duration is not None:
        total = seconds_in(duration, "duration")
    elif re.fullmatch(r"[0-9]{1,15}", str(attempts)) and int(attempts) > 0:
        total = int(attempts) * interval
    else:
        raise WaitRefused(
            "attempts", f"{str(attempts)[:40]!r} is not a number of attempts", "Give a whole number from 1"
        )
    if max(total, interval) > MOST_TOTAL:
        hours = max(total, interval) / 3600
        raise WaitRefused(
            "total", f"the wait would last {hours:.6g} h, over the limit of 12 h", "Wait 12 h or less"
        )
    if total < interval:
        raise WaitRefused(
            "duration", "the wait is shorter than one interval", "Lengthen --for, or shorten --every"
        )
    return Plan(interval, total)
