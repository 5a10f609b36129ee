"""Run one check of a wait. Whatever goes wrong, the answer is "not yet", with the reason."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
import json
from collections.abc import Callable, Mapping
from typing import Any

from adjudge.modules.core.decision import Decision
from adjudge.modules.core.hooks import lm_of
from adjudge.modules.finished.observation import observation_of
from adjudge.runtime.deadline import Deadline
from adjudge.runtime.models import default_deadline
from adjudge.runtime.process import Process
from adjudge.runtime.steps import Step, Steps, in_thread
from adjudge.runtime.text import one_line, shorten
from adjudge.signatures.finished import Status
from adjudge.waiting.answers import last_json

Check = Callable[[], Any] | str
_LEAST_JUDGING_SECONDS = 30
_DID_NOT_RUN = (126, 127)  # The shell's own statuses.
_NO_ANSWER = (
    'the check gave no {"success": ...} object on a line of its own; to judge other output, add a prompt'
)
_UNREAD = (
    "the output cannot be judged without a model, and lm is none. "
    "Name one with --lm, or print a tool's own state"
)


class CheckFailed(Exception):
    pass


def read_status(given: Any) -> Status:
    if isinstance(given, Status | bool):
        return Status(success=given) if isinstance(given, bool) else given
    if isinstance(given, str):
        try:
            given = last_json(given)
        except ValueError as error:
            raise CheckFailed(f"the check's output is not valid JSON ({error})") from None
    fields = (
        {str(key).strip().lower(): value for key, value in given.items()}
        if isinstance(given, Mapping)
        else {}
    )
    has_failed = str(fields.get("failed")).strip().lower() == "true"  # A number there is a count of tests.
    if not has_failed and not fields.keys() & {"success", "canceled", "cancelled"}:
        raise CheckFailed(_NO_ANSWER)
    message = fields.get("message") or ""
    return Status(
        success=_flag(fields, "success"),
        canceled=_flag(fields, "canceled") or _flag(fields, "cancelled"),
        failed=has_failed,
        message=shorten(message if isinstance(message, str) else json.dumps(message, default=str), 2000),
    )


def _flag(fields: dict[str, Any], name: str) -> bool:
    text = str(fields.get(name)).strip().lower()
    if text not in ("true", "false", "none"):
        raise CheckFailed(
            f"the check's `{name}` must be true or false, not {shorten(repr(fields[name]), 60)}"
        )
    return text == "true"


class Checker:
    def __init__(
        self, check: Check, timeout: float, question: str | None, judge: Decision[Status] | None
    ) -> None:
        self._check, self._timeout, self._question, self._judge = check, timeout, question, judge
        self._process: Process | None = None

    def status(self, seconds_left: float) -> Steps[tuple[Status, str | None]]:
        """The status, and what went wrong if anything did."""
        deadline = Deadline(self._timeout)
        try:
            observed = yield self._observation(deadline)
            if self._judge is None:
                return read_status(observed), None
            judge, inputs = self._judge, {"question": self._question, "observation": observed or ""}
            lm = lm_of(judge) if isinstance(judge, Decision) else None
            # The judge's own deadline leaves out loading its model, but the wait's does not.
            deadline = Deadline(
                max(seconds_left, _LEAST_JUDGING_SECONDS if lm is None else default_deadline(lm))
            )
            result = yield Step(lambda: judge(**inputs), lambda: judge.acall(**inputs), deadline)
            is_unread = result.source in ("fallback", None)
            return result.value or Status(), result.error or (_UNREAD if is_unread else None)
        except CheckFailed as failure:
            return Status(), str(failure)
        except Exception as error:
            if not deadline.remaining:
                return Status(), f"the check was stopped after {deadline.seconds:g} s"
            return Status(), shorten(one_line(f"the check raised {type(error).__name__}: {error}"), 400)
        finally:
            if self._process:
                self._process.end()

    def _observation(self, deadline: Deadline) -> Step:
        check = self._check
        if isinstance(check, str):
            process = self._process = Process(check)
            return Step(lambda: self._output(process, deadline), deadline=deadline)

        def guarded() -> Any:
            try:
                return check()
            except SystemExit as error:
                raise CheckFailed(f"the check called sys.exit({error.code!r})") from None

        def call() -> Any:
            given = guarded()
            return asyncio.run(awaited(given)) if inspect.isawaitable(given) else given

        async def acall() -> Any:
            return await awaited(await asyncio.wrap_future(in_thread(guarded)))

        return Step(call, acall, deadline)

    def _output(self, process: Process, deadline: Deadline) -> str:
        ended = process.finish(deadline)
        if self._judge is not None and ended.code not in _DID_NOT_RUN:
            return observation_of(ended.output, ended.errors, ended.code)
        with contextlib.suppress(CheckFailed):
            if not ended.code or read_status(ended.output).failed:
                return ended.output
        detail = one_line(ended.errors or ended.output)[-300:]
        raise CheckFailed(f"the check exited with status {ended.code}{detail and ': ' + detail}")


async def awaited(given: Any) -> Any:
    return await given if inspect.isawaitable(given) else given
