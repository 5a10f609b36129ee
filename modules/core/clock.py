"""Hold rules, learned stages and checks to a decision's deadline.

Our own code calls `check_deadline`, so it needs no thread. The caller's code cannot be asked to stop, so it
runs in a thread that the call can leave behind.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from adjudge.modules.core.model_stage import ModelStage
from adjudge.runtime.deadline import Allowance, Deadline
from adjudge.runtime.steps import Step, Steps, take

T = TypeVar("T")
_GRACE_SECONDS = 0.2  # A late call still gets its rules and its fallback, if they are this quick.


class Late(TimeoutError):
    """The deadline passed outside a call to the model."""


def is_ours(*parts: Any) -> bool:
    return all(each is None or getattr(each, "__module__", "").startswith("adjudge.") for each in parts)


class Clock:
    def __init__(self, seconds: float | None, stage: ModelStage) -> None:
        self._seconds, self._stage = seconds, stage

    def run(self, work: Callable[[], T], *, ours: bool = True) -> T:
        if self._seconds is None:
            return work()
        step = self._step(work, ours=ours)
        try:
            return take(step)  # type: ignore[no-any-return]
        except TimeoutError as error:
            raise self._explained(error) from error.__cause__

    def step(self, work: Callable[[], T], *, ours: bool, has_grace: bool = True) -> Steps[T]:
        """Like `run`, but an event loop goes on meanwhile."""
        try:
            outcome: T = yield self._step(work, ours=ours, has_grace=has_grace)
        except TimeoutError as error:
            raise self._explained(error) from error.__cause__
        return outcome

    def _step(self, work: Callable[[], T], *, ours: bool, has_grace: bool = True) -> Step:
        deadline = Deadline(self._seconds, self._stage.started)
        if has_grace and ours and self._seconds is not None:
            return Step(lambda: Allowance(deadline, _GRACE_SECONDS).run(work))
        if has_grace and deadline.remaining < _GRACE_SECONDS:
            deadline = Deadline(_GRACE_SECONDS)
        return Step(partial(deadline.run, work), deadline=deadline)

    def _explained(self, error: TimeoutError) -> TimeoutError:
        """A rule's own timeout stays its own."""
        if Deadline(self._seconds, self._stage.started).remaining:
            return error
        return Late(f"the deadline of {self._seconds:g} s passed")
