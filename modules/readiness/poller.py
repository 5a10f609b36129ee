"""Poll known phases by ID, remembering which are blocked and for how many polls."""

from __future__ import annotations

import asyncio
import contextlib
import copy
import threading
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from adjudge.modules.core.decision import Decision
from adjudge.modules.core.hooks import lm_of
from adjudge.modules.core.path import decide
from adjudge.modules.core.result import Result
from adjudge.modules.readiness.board import Board, respelt, short_name
from adjudge.modules.readiness.cues.findings import Findings
from adjudge.modules.readiness.decision import Readiness
from adjudge.modules.readiness.retry import Action, RetryPolicy, block_kind
from adjudge.modules.readiness.tasks import read_task
from adjudge.runtime.errors import InputError, ModelError
from adjudge.runtime.models import default_deadline
from adjudge.runtime.steps import drive, in_thread
from adjudge.runtime.text import did_you_mean, plain, words
from adjudge.signatures.readiness import Task, Verdict

_AT_ONCE = 32
_NO_TIME, _SECONDS_WITH_NO_MODEL = 1e-9, 120


@dataclass
class _History:
    verdict: Verdict
    running: tuple[str, ...]
    polls: Counter[str | None] = field(default_factory=Counter)


class Poller:
    """`phases` are tasks or phase files' texts: a list where each has an `id`, or a mapping from ID.

    Other keywords make the `Readiness` decision, unless one is given, such as a loaded program.
    """

    def __init__(
        self,
        phases: Mapping[str, Any] | Iterable[Any],
        readiness: Decision[Verdict] | None = None,
        *,
        policy: RetryPolicy | None = None,
        **options: Any,
    ) -> None:
        if readiness is not None and options:
            raise InputError(f"set {', '.join(options)} on the readiness decision that you pass")
        self._readiness = Readiness(**options) if readiness is None else readiness
        self._policy = policy or RetryPolicy()
        self._phases: dict[str, Task] = {}
        self._histories: dict[str, _History] = {}
        self._lock = threading.Lock()
        for name, phase in (
            phases.items() if isinstance(phases, Mapping) else ((None, each) for each in phases)
        ):
            task = read_task(phase)
            phase_id = name or task.id
            if not phase_id or phase_id in self._phases:
                raise InputError(f"every phase needs an `id` of its own, and {phase_id!r} is not one")
            self._phases[phase_id] = task.model_copy(update={"id": phase_id})

    def poll(self, phase_id: str, snapshot: Mapping[str, Any]) -> Result[Verdict]:
        return self._note(phase_id, snapshot, self._readiness(task=self._task(phase_id), board=snapshot))

    async def apoll(self, phase_id: str, snapshot: Mapping[str, Any]) -> Result[Verdict]:
        return self._note(
            phase_id, snapshot, await self._readiness.acall(task=self._task(phase_id), board=snapshot)
        )

    def poll_many(
        self, phase_ids: Iterable[str], snapshot: Mapping[str, Any], *, deadline: float | None = None
    ) -> dict[str, Result[Verdict]]:
        """Poll phases together. Those that the model has not answered by `deadline` get the fallback."""
        tasks = {phase_id: self._task(phase_id) for phase_id in phase_ids}
        ends = self._load_model_then_start_clock(tasks.values(), snapshot, deadline)
        waiting, results = list(tasks)[::-1], {}

        def work() -> None:
            while True:
                with self._lock:
                    if not waiting:
                        return
                    phase_id = waiting.pop()
                results[phase_id] = self._until(ends)(task=tasks[phase_id], board=snapshot)

        for worker in [in_thread(work) for _ in range(min(len(tasks), _AT_ONCE))]:
            worker.result()
        return {phase_id: self._note(phase_id, snapshot, results[phase_id]) for phase_id in tasks}

    async def apoll_many(
        self, phase_ids: Iterable[str], snapshot: Mapping[str, Any], *, deadline: float | None = None
    ) -> dict[str, Result[Verdict]]:
        tasks = {phase_id: self._task(phase_id) for phase_id in phase_ids}
        ends = await asyncio.to_thread(self._load_model_then_start_clock, tasks.values(), snapshot, deadline)
        slots = asyncio.Semaphore(_AT_ONCE)

        async def work(task: Task) -> Result[Verdict]:
            async with slots:
                return await self._until(ends).acall(task=task, board=snapshot)

        results = await asyncio.gather(*map(work, tasks.values()))
        return {
            phase_id: self._note(phase_id, snapshot, each)
            for phase_id, each in zip(tasks, results, strict=True)
        }

    def next_action(self, phase_id: str) -> Action:
        """`start`, `retry` or `escalate`, by the retry policy and this phase's polls so far."""
        task, history = self._task(phase_id), self._histories.get(phase_id)
        if history is None:
            raise InputError(f"the phase {phase_id!r} has not been polled yet")
        retries = history.polls[block_kind(history.verdict)] - 1
        return self._policy.action(
            history.verdict, retries, producer_running=self._has_producer(task, history)
        )

    def _task(self, phase_id: str) -> Task:
        if phase_id not in self._phases:
            raise InputError(f"there is no phase {phase_id!r}. {did_you_mean(phase_id, self._phases)}")
        return self._phases[phase_id]

    def _load_model_then_start_clock(
        self, tasks: Iterable[Task], snapshot: Any, seconds: float | None
    ) -> float:
        readiness = copy.copy(self._readiness)
        readiness.configure(deadline=seconds)
        lm = lm_of(readiness)
        if part := readiness.heavy_part():
            part.load()
        if lm is None:
            return time.monotonic() + (readiness.deadline or _SECONDS_WITH_NO_MODEL)
        early = (
            drive(decide(readiness, {"task": task, "board": snapshot}, ask_model=False)) for task in tasks
        )
        if not getattr(lm.engine, "loaded", True) and any(result is None for result in early):
            with contextlib.suppress(ModelError):  # Each poll reports it.
                lm.engine.load()
        return time.monotonic() + (readiness.deadline or default_deadline(lm))

    def _until(self, ends: float) -> Decision[Verdict]:
        hurried = copy.copy(self._readiness)
        hurried.callbacks = self._readiness.callbacks
        hurried.deadline = max(round(ends - time.monotonic(), 2), _NO_TIME)
        return hurried

    def _note(self, phase_id: str, snapshot: Mapping[str, Any], result: Result[Verdict]) -> Result[Verdict]:
        with self._lock:
            earlier = self._histories.get(phase_id)
            is_guess = result.value is None or (
                result.source == "fallback" and result.value.decision == "PROCEED"
            )
            if (
                earlier
                and result.error
                and is_guess
                and _may_stand(earlier.verdict, Board(snapshot, phase_id))
            ):
                reason = f"Still taken as blocked, since the model failed. Before: {earlier.verdict.reason}"
                result["value"], result["source"] = (
                    earlier.verdict.model_copy(update={"reason": reason}),
                    "fallback",
                )
                result._plain_value = plain(result.value)
                verdict = earlier.verdict
            elif result.value is None:
                return result
            else:
                verdict = result.value
            polls = earlier.polls if earlier and block_kind(verdict) else Counter()
            polls[block_kind(verdict)] += 1
            self._histories[phase_id] = _History(
                verdict, tuple(respelt(snapshot)[0].get("running") or ()), polls
            )
        return result

    def _has_producer(self, task: Task, history: _History) -> bool:
        """A running phase that this one depends on, or that is named after, or names, what is missing."""
        missing = history.verdict.missing_info
        stems = {word[:5] for name in missing for word in words(name) if len(word) > 2}
        for phase_id in set(history.running) - {task.id}:
            other = self._phases.get(phase_id)
            if phase_id in task.depends_on or stems & {word[:5] for word in words(phase_id)}:
                return True
            if other and set(map(short_name, missing)) & _defined_by(other):
                return True
        return False


def _may_stand(verdict: Verdict, board: Board) -> bool:
    """What blocked a phase has not been published or released since."""
    if verdict.decision == "NEED_INFO":
        return not all(map(board.defines, verdict.missing_info))
    return verdict.conflict_file in board.claims


def _defined_by(task: Task) -> set[str]:
    """Names that a phase speaks of without needing them."""
    findings = Findings(task, Board({}, task.id))
    return findings.referred_to - set(map(short_name, findings.missing))
