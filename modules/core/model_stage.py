"""The model stage: ask, check, feed failures back, all under one deadline and one cap on calls."""

from __future__ import annotations

import asyncio
import contextvars
import logging
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import dspy
from dspy.lm15 import Response

from adjudge.modules.core.adapter import Feedback, LeanAdapter
from adjudge.modules.core.question import Asking, Question
from adjudge.modules.schema.validation import Rejected
from adjudge.runtime.deadline import Deadline, current_deadline
from adjudge.runtime.errors import ModelError
from adjudge.runtime.models import default_deadline, is_local, model_name
from adjudge.runtime.providers.breaker import Breaker, breaker_for
from adjudge.runtime.providers.failures import ABOUT_THE_ROW, Filtered, retry_after, understood
from adjudge.runtime.providers.routes import (
    addressed,
    cost_of,
    is_cold,
    needs_a_temperature,
    probabilities_in,
    warm_up,
)
from adjudge.runtime.providers.secrets import redact
from adjudge.runtime.providers.systemone import under_our_adapter
from adjudge.runtime.steps import Step, Steps
from adjudge.runtime.text import counted, one_line, quoted, shorten

T = TypeVar("T")
logger = logging.getLogger("adjudge")
_FIRST_BACKOFF_SECONDS = 0.25
_NEVER_SENT = (dspy.LMConfigurationError, dspy.LMUnsupportedFeatureError, ImportError)
_NEEDS_A_PERSON = (
    dspy.LMAuthError,
    dspy.LMBillingError,
    dspy.LMUnsupportedModelError,
    dspy.LMConfigurationError,
    ImportError,
)

# DSPy warns on the terminal of a truncated reply. Within a decision, that is in the result instead.
logging.getLogger("dspy.clients.lm").addFilter(lambda record: current_deadline.get() is None)


class GaveUp(Exception):
    """The model stage has no answer. `reason` is None when there is no model to ask."""

    def __init__(self, reason: str | None, *, model_failed: bool = False, overflowed: int = 0) -> None:
        super().__init__(reason)
        self.reason, self.model_failed = reason, model_failed
        self.overflowed = overflowed
        """The characters of an input that was too long for the model's window."""


class ModelStage:
    """The state of one decision's dealings with the model."""

    def __init__(self, lm: Callable[[], dspy.BaseLM | None], seconds: float | None, max_calls: int) -> None:
        self._lm, self._seconds, self._max_calls = lm, seconds, max_calls
        self._deadline: Deadline | None = None
        self._feedback: dict[tuple[int, str], Feedback] = defaultdict(list)
        self._accepted: list[tuple[LeanAdapter, list[Any]]] = []
        self.started = time.monotonic()
        self.calls = 0
        self.rejections: list[Rejected] = []
        self.spent: dict[str, Any] = {"input_tokens": 0, "output_tokens": 0, "cost": 0.0}

    @property
    def probabilities(self) -> dict[str, float]:
        """Token probabilities of the last choice, from an engine that has them."""
        found = [probabilities_in(adapter.response) for adapter, _ in self._accepted if adapter.response]
        return next((dict(each) for each in reversed(found) if each), {})

    @property
    def outputs(self) -> dict[str, Any]:
        """The last accepted reply, under its Signature's names."""
        return self._accepted[-1][0].outputs if self._accepted else {}

    def answer(self, ask: Callable[[], Asking[T]], check: Callable[[T], None]) -> Steps[T]:
        while True:
            self._accepted = []
            asking = ask()
            try:
                question = next(asking)
                while True:
                    question = asking.send((yield from self._settle(question)))
            except StopIteration as finished:
                value: T = finished.value
            try:
                check(value)
            except Rejected as rejection:
                self.rejections.append(rejection)
                if not self._accepted:
                    raise GaveUp(f"the only possible answer fails a check ({rejection})") from None
                for adapter, _ in self._accepted:
                    adapter.feedback.append((adapter.reply, rejection.message))
            else:
                self._trace_accepted()
                return value

    def _settle(self, question: Question) -> Steps[Any]:
        lm = question.predictor.lm or self._lm()
        if lm is None:
            raise GaveUp(None)
        deadline, breaker = (yield from self._start(lm)), breaker_for(lm)
        if refusal := breaker.refusal(deadline.seconds):
            raise GaveUp(refusal, model_failed=True)
        feedback = self._feedback[id(question.predictor), quoted(question.inputs)]
        began = time.monotonic()
        while True:
            if self.calls >= self._max_calls:
                last = f"; the last failed check was {self.rejections[-1]}" if self.rejections else ""
                raise GaveUp(
                    shorten(
                        redact(f"no accepted answer in {counted(self.calls, 'model call')}{last}", lm), 600
                    )
                )
            with_schema = breaker.refusals.takes_schema(question.schema)
            greedy = needs_a_temperature(lm) and breaker.refusals.takes_temperature()
            adapter = LeanAdapter(question, feedback, local=is_local(lm), with_schema=with_schema)
            trace: list[Any] = []
            try:
                if is_cold(lm):
                    yield Step(lambda: warm_up(lm), deadline=deadline)
                deadline.check()
                self.calls += 1
                yield _call(lm, adapter, trace, deadline, greedy=greedy)
            except Rejected as rejection:
                self.rejections.append(rejection)
                if rejection.name == "complete" and is_local(lm):  # It would only run on again, for minutes.
                    raise GaveUp("the local model's reply ran on, and was cut off") from None
                feedback.append((adapter.reply, rejection.message))
            except (dspy.LMError, TimeoutError, OSError, ImportError) as raised:
                if isinstance(error := understood(raised), ABOUT_THE_ROW):
                    breaker.succeeded()
                    raise self._turned_away(lm, error, question) from None
                schema = question.schema if with_schema else None
                if not breaker.refusals.learn(error, schema, with_temperature=greedy):
                    yield self._wait_to_retry(lm, error, deadline, breaker, began)
                elif self.calls >= self._max_calls:
                    breaker.succeeded()
                    raise GaveUp(_said(error, lm), model_failed=True) from None
            else:
                if question.is_aside:
                    return (adapter.response and probabilities_in(adapter.response)) or {}
                self._accepted.append((adapter, trace))
                return adapter.answer
            finally:
                if adapter.response:
                    self._count(lm, adapter.response)
                    breaker.succeeded()

    def _turned_away(self, lm: dspy.BaseLM, error: Exception, question: Question) -> GaveUp:
        reason, is_filtered = _said(error, lm), isinstance(error, Filtered)
        self.rejections.append(Rejected("not_refused" if is_filtered else "fits_window", reason))
        if is_filtered:
            self.spent = dict.fromkeys(self.spent)  # Gemini bills what it blocks, and DSPy drops the count.
        return GaveUp(reason, overflowed=0 if is_filtered else len(quoted(question.inputs)))

    def _count(self, lm: dspy.BaseLM, response: Response) -> None:
        amounts = response.usage.input_tokens, response.usage.output_tokens, cost_of(lm, response)
        if amounts[:2] == (None, None) and (tracker := dspy.settings.usage_tracker):
            # DSPy leaves out a reply with no counts, as if no model had been asked.
            tracker.add_usage(lm.model, dict.fromkeys(("prompt_tokens", "completion_tokens", "total_tokens")))
        for (name, before), amount in zip(self.spent.items(), amounts, strict=True):
            self.spent[name] = None if before is None or amount is None else before + amount

    def off_the_clock(self, load: Callable[[], Any]) -> Steps[None]:
        """Downloading and loading a model are not deciding."""
        began = time.monotonic()
        try:
            yield Step(load)
        finally:
            self.started += time.monotonic() - began

    def _start(self, lm: dspy.BaseLM) -> Steps[Deadline]:
        if not getattr(lm.engine, "loaded", True):
            try:
                yield from self.off_the_clock(lm.engine.load)
            except ModelError as error:
                raise GaveUp(str(error), model_failed=True) from None
        if self._deadline is None:
            self._deadline = Deadline(self._seconds or default_deadline(lm), self.started)
        return self._deadline

    def _wait_to_retry(
        self, lm: dspy.BaseLM, error: Exception, deadline: Deadline, breaker: Breaker, began: float
    ) -> Step:
        if isinstance(error, _NEVER_SENT):
            self.calls = max(0, self.calls - 1)
        elif self.calls and isinstance(error, TimeoutError | dspy.LMTransportError | dspy.LMTimeoutError):
            self.spent = dict.fromkeys(self.spent)  # It may have been answered, and billed.
        asked = retry_after(error)
        pause = asked or _FIRST_BACKOFF_SECONDS * 2 ** (self.calls - 1)
        is_passing = dspy.is_retryable_lm_error(error)
        if is_passing and self.calls < self._max_calls and pause < deadline.remaining:
            return Step(lambda: time.sleep(pause), lambda: asyncio.sleep(pause))
        if not deadline.remaining:
            breaker.failed(
                reason := f"the deadline of {deadline.seconds:g} s passed", began, deadline.seconds, None
            )
            raise GaveUp(reason, model_failed=True)
        reason = _said(error, lm) + (f" (it asks for a pause of {asked:g} s)" if asked else "")
        if isinstance(error, _NEEDS_A_PERSON):
            logger.error(
                "adjudge cannot use %s, and falls back until this is fixed. %s", model_name(lm), reason
            )
        if is_passing or isinstance(error, _NEEDS_A_PERSON):
            breaker.failed(reason, began, None, asked)
        else:
            breaker.succeeded()  # It is up, and turned down this one request.
        raise GaveUp(reason, model_failed=True)

    def _trace_accepted(self) -> None:
        """Optimizers make demos from the trace, so it gets no rejected attempt.

        DSPy's process-wide trace is left alone: nobody asked for it, and it would hold 10,000 prompts.
        """
        trace = dspy.settings.trace
        if trace is not None and trace is not contextvars.Context().run(lambda: dspy.settings.trace):
            trace.extend(step for _, steps in self._accepted for step in steps)


def _said(error: Exception, lm: dspy.BaseLM) -> str:
    # What follows a blank line is DSPy's advice to callers who do not retry.
    said = one_line(f"{type(error).__name__}: {error}".partition("\n\n")[0])
    return shorten(redact(said, lm), 600).replace(lm.model, model_name(lm))


def _call(
    lm: dspy.BaseLM, adapter: LeanAdapter, trace: list[Any], deadline: Deadline, *, greedy: bool
) -> Step:
    question = adapter.question
    has_async_engine = isinstance(lm.engine, str) or lm.async_engine is not None
    # Retries are ours to count, and an abandoned connection must end by itself.
    limits: dict[str, Any] = {"num_retries": 0, **({"temperature": 0.0} if greedy else {})}
    if isinstance(lm.engine, str) and not lm.kwargs.get("timeout"):
        limits["timeout"] = math.ceil(deadline.seconds) + 1
    arguments = {**question.inputs, "demos": question.demos, "lm": under_our_adapter(addressed(lm, **limits))}

    def run() -> None:
        with _scope(adapter, trace, deadline):
            question.predictor(**arguments)

    async def arun() -> None:
        with _scope(adapter, trace, deadline):
            await question.predictor.acall(**arguments)

    return Step(run, arun if has_async_engine else None, deadline)


@contextmanager
def _scope(adapter: LeanAdapter, trace: list[Any], deadline: Deadline) -> Iterator[None]:
    token = current_deadline.set(deadline)
    try:
        with dspy.context(
            adapter=adapter, trace=trace, max_trace_size=1, disable_history=True, warn_on_type_mismatch=False
        ):
            yield
    finally:
        current_deadline.reset(token)
