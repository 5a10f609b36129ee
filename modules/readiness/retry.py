"""What to do after a poll: start, poll again later, or ask a person."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from adjudge.runtime.errors import InputError
from adjudge.signatures.readiness import Verdict

Action = Literal["start", "retry", "escalate"]


@dataclass(frozen=True, kw_only=True)
class RetryPolicy:
    """The most retries for each kind of block. None is no cap."""

    need_info: int | None = 3
    need_info_with_producer: int | None = 6
    claim: int | None = None
    contradiction: int | None = 0

    def __post_init__(self) -> None:
        for name, cap in vars(self).items():
            if cap is not None and (not isinstance(cap, int) or cap < 0):
                raise InputError(f"{name} must be a whole number from 0, or None, not {cap!r}")

    def action(self, verdict: Verdict, retries: int, *, producer_running: bool = False) -> Action:
        """`retries` is how many times this block was polled again already: 0 on its first poll."""
        kind = block_kind(verdict)
        if kind is None:
            return "start"
        cap = (
            self.need_info_with_producer if kind == "need_info" and producer_running else getattr(self, kind)
        )
        return "retry" if cap is None or retries < cap else "escalate"


def block_kind(verdict: Verdict) -> str | None:
    if verdict.decision == "CONFLICT":
        return "claim" if verdict.conflict_file else "contradiction"
    return "need_info" if verdict.decision == "NEED_INFO" else None
