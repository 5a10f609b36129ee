"""Slow steps, and the two drivers that take them, so that the path is written once for sync and async."""

from __future__ import annotations

import asyncio
import contextvars
import math
import threading
from collections.abc import Awaitable, Callable, Generator
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

from adjudge.runtime.deadline import Deadline

T = TypeVar("T")


@dataclass(frozen=True)
class Step:
    run: Callable[[], Any]
    arun: Callable[[], Awaitable[Any]] | None = None
    """Without it, the async driver runs `run` in a thread."""
    deadline: Deadline = field(default_factory=Deadline)


Steps = Generator[Step, Any, T]


def drive(steps: Steps[T]) -> T:
    try:
        step = next(steps)
        while True:
            try:
                outcome = take(step)
            except Exception as error:
                step = steps.throw(error)
            else:
                step = steps.send(outcome)
    except StopIteration as finished:
        return finished.value  # type: ignore[no-any-return]
    finally:
        steps.close()


async def adrive(steps: Steps[T]) -> T:
    try:
        step = next(steps)
        while True:
            try:
                outcome = await _atake(step)
            except Exception as error:
                step = steps.throw(error)
            else:
                step = steps.send(outcome)
    except StopIteration as finished:
        return finished.value  # type: ignore[no-any-return]
    finally:
        steps.close()


def in_thread(work: Callable[[], T]) -> Future[T]:
    """A daemon thread of its own: a hung call then holds up neither other calls nor the process's exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return future


def take(step: Step) -> Any:
    if math.isinf(step.deadline.remaining):
        return step.run()
    future = in_thread(step.run)
    try:
        return future.result(step.deadline.remaining)
    except TimeoutError:
        step.deadline.check()
        raise
    finally:
        if not future.done():
            step.deadline.expire()


async def _atake(step: Step) -> Any:
    remaining = step.deadline.remaining
    try:
        async with asyncio.timeout(None if math.isinf(remaining) else remaining) as limit:
            return await (step.arun() if step.arun else asyncio.wrap_future(in_thread(step.run)))
    except asyncio.CancelledError:
        step.deadline.expire()
        raise
    except TimeoutError:
        if limit.expired():
            step.deadline.expire()
        step.deadline.check()
        raise
