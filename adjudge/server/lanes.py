"""Two bounded lanes: rules and the learned stage in one, so that they never queue behind the model."""

from __future__ import annotations

import asyncio
import contextvars
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from adjudge.modules.catalog.cells import columns_for
from adjudge.modules.core import path
from adjudge.modules.core.batches import announce
from adjudge.modules.core.decision import Decision
from adjudge.modules.core.hooks import lm_of
from adjudge.modules.core.result import Result, error_result
from adjudge.modules.core.values import inputs_of
from adjudge.modules.schema.case import Row
from adjudge.runtime.cores import cpu_threads
from adjudge.runtime.errors import InputError
from adjudge.runtime.models import is_local
from adjudge.runtime.rows import PlacedRow
from adjudge.runtime.steps import drive

T = TypeVar("T")
QUICK_REQUESTS, HOSTED_REQUESTS, LOCAL_REQUESTS = 256, 64, 8
_ROWS_A_TURN = 8  # A long list then takes turns with other requests.


class Overloaded(Exception):
    pass


class Lanes:
    """Used from the event loop alone, so its counts need no lock."""

    def __init__(self, queue: int | None) -> None:
        self._queue, self.busy = queue, {"quick": 0, "model": 0}
        self._threads = max(2, cpu_threads())
        self._pool = ThreadPoolExecutor(self._threads, "adjudge")

    @contextmanager
    def _place_in(self, lane: str, places: int) -> Iterator[None]:
        if self.busy[lane] >= places:
            raise Overloaded
        self.busy[lane] += 1
        try:
            yield
        finally:
            self.busy[lane] -= 1

    def with_the_model(self, decision: Decision[Any]) -> Any:
        lm = lm_of(decision)
        return self._place_in(
            "model", self._queue or (LOCAL_REQUESTS if lm and is_local(lm) else HOSTED_REQUESTS)
        )

    async def quickly(self, *works: Callable[[], T]) -> list[T]:
        loop = asyncio.get_running_loop()
        with self._place_in("quick", QUICK_REQUESTS):
            return [
                await loop.run_in_executor(self._pool, contextvars.copy_context().run, work) for work in works
            ]

    def at_once(self, decision: Decision[Any], row: Any) -> Result[Any] | None:
        """A thread would take longer than the fast tier does. But in a rush, those behind it would starve."""
        if self.busy["quick"] > self._threads:
            return None
        try:
            result = (
                path.at_once(decision, inputs := _inputs(decision, row)) if isinstance(row, dict) else None
            )
        except InputError:
            return None
        return None if result is None else announce(decision, inputs, result)

    async def decide(
        self,
        decision: Decision[Any],
        rows: Sequence[Row],
        places: Sequence[str],
        watched: Callable[[Any], Awaitable[Any]] = lambda work: work,
    ) -> list[Result[Any]]:
        """A request is taken whole, or refused before any of it is logged.

        `watched` may cancel what is given to it. For one quick row, that costs more than it saves.
        """
        inputs = [_inputs(decision, row) if isinstance(row, dict) else row for row in rows]
        turns = (
            partial(_without_model, decision, inputs[n : n + _ROWS_A_TURN])
            for n in range(0, len(rows), _ROWS_A_TURN)
        )
        work = self.quickly(*turns)
        early = [each for turn in await (work if len(rows) == 1 else watched(work)) for each in turn]
        if all(each is not None for each in early):
            return [_finished(decision, *each) for each in zip(inputs, early, places, strict=True)]

        async def in_turn() -> list[Result[Any]]:
            with self.with_the_model(decision):
                return [
                    await _by_model(decision, row, place)
                    if each is None
                    else _finished(decision, row, each, place)
                    for row, each, place in zip(inputs, early, places, strict=True)
                ]

        return list(await watched(in_turn()))


def _inputs(decision: Decision[Any], row: Row) -> Row:
    """As in `adjudge run`, the main input may go by a usual name such as `text`."""
    if decision.input_names[0] not in row:
        row = columns_for(decision).renamed(PlacedRow("", row)).data
    return inputs_of(decision, row)


def _without_model(decision: Decision[Any], rows: Sequence[Row]) -> list[Result[Any] | Exception | None]:
    outcomes: list[Result[Any] | Exception | None] = []
    for row in rows:
        try:
            if not isinstance(row, dict):
                raise InputError("a row must be an object")
            outcomes.append(drive(path.decide(decision, dict(row), ask_model=False)))
        except Exception as error:
            outcomes.append(error)
    return outcomes


def _finished(decision: Decision[Any], row: Row, outcome: Any, place: str) -> Result[Any]:
    return (
        error_result(outcome, place) if isinstance(outcome, Exception) else announce(decision, row, outcome)
    )


async def _by_model(decision: Decision[Any], row: Row, place: str) -> Result[Any]:
    try:
        return await decision.acall(**row)
    except Exception as error:
        return error_result(error, place)
