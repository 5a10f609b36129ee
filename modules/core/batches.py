"""Decide many rows in order, with the learned stage's work spread over the cores."""

from __future__ import annotations

import contextvars
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from adjudge.modules.core import path
from adjudge.modules.core.result import Result
from adjudge.runtime.cores import cpu_threads
from adjudge.runtime.steps import drive

R = TypeVar("R")
_BATCH_ROWS = 256
_ahead: ContextVar[tuple[Any, Any]] = ContextVar("adjudge_ahead", default=(None, None))


def announce(decision: Any, inputs: Mapping[str, Any], result: Result[R]) -> Result[R]:
    """Show callbacks and the log a result that was worked out ahead of its call."""
    token = _ahead.set((decision, result))
    try:
        return decision(**inputs)  # type: ignore[no-any-return]
    finally:
        _ahead.reset(token)


def already_decided(decision: Any) -> Any:
    owner, result = _ahead.get()
    return result if owner is decision else None


def in_batches(
    decision: Any,
    rows: Iterable[R],
    inputs_of: Callable[[R], Mapping[str, Any]],
    *,
    ahead: bool = True,
) -> Iterator[tuple[R, Callable[[], Result[Any]]]]:
    """Each row, and a function that gives its result or raises its error.

    Rows that need the model wait for that function, so they reach it one at a time, and their
    deadlines are not spent queueing.
    """

    def early(row: R) -> Result[Any] | None:
        try:
            return drive(path.decide(decision, dict(inputs_of(row)), ask_model=False))
        except Exception:
            return None  # It is raised again in the row's own turn.

    def in_turn(row: R, result: Result[Any] | None) -> Result[Any]:
        return decision(**inputs_of(row)) if result is None else announce(decision, inputs_of(row), result)

    if not ahead or decision.heavy_part() is None:
        yield from ((row, partial(in_turn, row, None)) for row in rows)
        return
    remaining = iter(rows)
    with ThreadPoolExecutor(cpu_threads()) as pool:
        while batch := list(islice(remaining, _BATCH_ROWS)):
            futures = [pool.submit(contextvars.copy_context().run, early, row) for row in batch]
            # All of them first, or the model would fight the encoder for the cores.
            results = [future.result() for future in futures]
            yield from (
                (row, partial(in_turn, row, result)) for row, result in zip(batch, results, strict=True)
            )
