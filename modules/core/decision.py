"""A decision: a Signature, with rules, checks, a fallback and a metric."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

import dspy

from adjudge.modules.core import path
from adjudge.modules.core.batches import already_decided, in_batches
from adjudge.modules.core.checks import Callables, Check, Rule
from adjudge.modules.core.compiled import Compiled
from adjudge.modules.core.hooks import Escalate, Hooks, stages_of
from adjudge.modules.core.restoring import restore
from adjudge.modules.core.result import Result
from adjudge.modules.core.saving import described
from adjudge.modules.core.spans import add_span
from adjudge.modules.core.upgrades import check_upgrade
from adjudge.modules.core.values import inputs_of, labelled, loggable
from adjudge.modules.schema.case import NO_ANSWER, Row
from adjudge.modules.schema.signature_form import with_reasoning
from adjudge.modules.storage.folder import is_program, version_of, write_program
from adjudge.modules.storage.log import DecisionLog, Entry, name_for
from adjudge.runtime.errors import InputError
from adjudge.runtime.models import ModelSetting
from adjudge.runtime.steps import adrive, drive

T = TypeVar("T")
_MOST_SECONDS = 7 * 24 * 3600


class Decision(dspy.Module, Hooks[T]):
    """Answers a Signature by the shared path. Call it with the Signature's inputs as keywords.

    The value is the Signature's output, or a dict of them if it has several. A rule is
    `rule(inputs)`, and returns a value or None. `fallback` is a value, or `fallback(inputs)`.
    `preprocess(value)` rewrites the main input for every stage, and for compiling.
    `log` is a `DecisionLog`, or its path. A subclass overrides what is in `Hooks`.
    """

    def __init__(
        self,
        signature: type[dspy.Signature] | str | dspy.Module,
        *,
        rules: Sequence[Rule] = (),
        checks: Sequence[Check] = (),
        fallback: Any = NO_ANSWER,
        preprocess: Callable[[Any], Any] | None = None,
        lm: Any = None,
        api_base: str | None = None,
        deadline: float | None = None,
        max_calls: int | None = None,
        log: DecisionLog | str | os.PathLike[str] | None = None,
        escalate: Escalate | None = None,
        min_confidence: float | None = None,
        explain: bool | None = None,
    ) -> None:
        super().__init__()
        self.log: DecisionLog | None = None
        self.loaded_as: str | None = None
        self.callables = Callables(tuple(rules), tuple(checks), fallback, preprocess)
        self.compiled = Compiled(stages_of(self))
        self.declared = {}
        self.predict = self.declare("predict", signature)
        self.model = ModelSetting()
        self.deadline = self.escalate = None
        self.max_calls = self.calls_per_answer + 2
        self.configure(
            lm=lm,
            api_base=api_base,
            deadline=deadline,
            max_calls=max_calls,
            log=log,
            escalate=escalate,
            min_confidence=min_confidence,
            explain=explain,
        )

    def declare(self, attribute: str, signature: type[dspy.Signature] | str | dspy.Module) -> dspy.Predict:
        """Make a predictor, and remember its Signature as written, before optimizers rewrite it."""
        predictor = _predictor_for(signature)
        self.declared[attribute] = predictor.signature
        return predictor

    def configure(
        self,
        *,
        lm: Any = None,
        api_base: str | None = None,
        deadline: float | None = None,
        max_calls: int | None = None,
        log: DecisionLog | str | os.PathLike[str] | None = None,
        escalate: Escalate | None = None,
        min_confidence: float | None = None,
        explain: bool | None = None,
    ) -> None:
        """Change who answers, how the model is reached, or the log. What is not given stays as it is."""
        limits = getattr(lm, "limits", {}) if hasattr(lm, "model_setting") else {}
        deadline = limits.get("deadline") if deadline is None else deadline
        max_calls = limits.get("max_calls") if max_calls is None else max_calls
        if log is not None:
            self.log = log if isinstance(log, DecisionLog) else DecisionLog(log)
        if deadline is not None:
            if not isinstance(deadline, int | float) or not 0 < deadline <= _MOST_SECONDS:
                raise InputError(f"deadline must be above 0 seconds and at most a week, not {deadline!r}")
            self.deadline = deadline
        if max_calls is not None:
            if not isinstance(max_calls, int) or max_calls < 1:
                raise InputError(f"max_calls must be a whole number above 0, not {max_calls!r}")
            self.max_calls = max_calls
        if escalate is not None:
            if escalate not in get_args(Escalate):
                raise InputError(f'escalate must be "unsure" or "uncertified", not {escalate!r}')
            self.escalate = escalate
        if min_confidence is not None:
            if not isinstance(min_confidence, int | float) or not 0 <= min_confidence <= 1:
                raise InputError(f"min_confidence must be from 0 to 1, such as 0.9, not {min_confidence!r}")
            self.min_confidence = min_confidence
        if explain is not None:
            self.explain = bool(explain)
        if lm is not None or api_base is not None:
            self.model = ModelSetting(lm, api_base)

    version: str | None = None
    """Of the saved program that it was loaded from, or last saved as."""
    watcher: Callable[[Row, Result[T]], None] | None = None

    # DSPy's own runs in Python for every attribute, only to warn of a direct call to `forward`.
    __getattribute__ = object.__getattribute__

    def __call__(self, *args: Any, **inputs: Any) -> Result[T]:
        if not (args or self.callbacks or dspy.settings.callbacks or dspy.settings.track_usage):
            return self.forward(**inputs)  # With nobody watching, DSPy's wrapper only costs time.
        return super().__call__(*args, **inputs)  # type: ignore[no-any-return]

    async def acall(self, *args: Any, **inputs: Any) -> Result[T]:
        return await super().acall(*args, **inputs)  # type: ignore[no-any-return]

    def forward(self, /, **inputs: Any) -> Result[T]:
        return _logged(self, inputs, already_decided(self) or drive(path.decide(self, inputs)))

    async def aforward(self, /, **inputs: Any) -> Result[T]:
        return _logged(self, inputs, await adrive(path.decide(self, inputs)))

    def run_many(self, rows: Iterable[Mapping[str, Any]]) -> list[Result[T]]:
        """A result for each row, in order. With a learned stage, faster than a call for each."""
        return [result() for _, result in in_batches(self, rows, partial(inputs_of, self))]

    def save(
        self,
        path: str | os.PathLike[str],
        save_program: bool = False,
        *,
        refuse_worse: bool = False,
        **options: Any,
    ) -> None:
        """Write the program for `adjudge.load`: as a folder, or as one file if `path` ends in .json.

        The program that it replaces is kept, for `rollback`. If that was clearly better, this warns, or with
        `refuse_worse` raises. With `save_program`, it is DSPy's pickle instead, with the code and the model.
        """
        if save_program:
            super().save(path, save_program=True, **options)
        else:
            check_upgrade(self, Path(path), refuse_worse)
            write_program(Path(path), described(self))
            self.version = version_of(Path(path))

    def load(self, path: str | os.PathLike[str], *args: Any, **options: Any) -> None:
        """Take a saved program's state in place. A file of DSPy's own state is left to DSPy."""
        if Path(path).is_file() and not is_program(Path(path)):
            super().load(path, *args, **options)
        else:
            for each in (self.deepcopy(), self):  # A program that is refused leaves this one as it was.
                restore(each, Path(path))
            self.loaded_as, self.version = name_for(path), version_of(Path(path))

    def metric(self, example: Any, result: Any, trace: Any = None, *_: Any, **__: Any) -> float:
        """1.0 for the `expected` value from a real answer, else 0.0. Fits any DSPy optimizer."""
        if getattr(result, "source", None) in (None, "fallback"):
            return 0.0
        case, expected = labelled(self, dict(example))
        return float(self.is_right(case, expected, result.to_dict()["value"]))

    @property
    def record(self) -> dict[str, Any]:
        """What compiling used and measured: data, model and scores. Empty until compiled."""
        return self.compiled.record


def _predictor_for(given: Any) -> dspy.Predict:
    if not isinstance(given, dspy.Module):
        return dspy.Predict(given)
    reasons = isinstance(given, dspy.ChainOfThought)
    inner = given.predict if reasons else given
    if not isinstance(inner, dspy.Predict):
        raise InputError(
            f"a decision takes a Signature, a Predict or a ChainOfThought, not a {type(given).__name__}"
        )
    predictor = dspy.Predict(with_reasoning(inner.signature) if reasons else inner.signature, **inner.config)
    predictor.lm, predictor.demos = inner.lm, list(inner.demos)
    return predictor


def _logged(decision: Decision[T], inputs: Row, result: Any) -> Result[T]:
    def describe() -> Entry:
        return {
            "decision": decision.name,
            "inputs": loggable(decision, inputs),
            "result": result.to_dict(),
            "id": result.id,
            "version": result.version,
        }

    result["id"], result["version"] = os.urandom(12).hex(), decision.version
    if decision.watcher is not None:
        decision.watcher(inputs, result)
    if "opentelemetry.trace" in sys.modules:  # Whoever wants spans has set it up.
        add_span(decision.loaded_as or decision.name, inputs, result)
    if decision.log is not None:
        decision.log.append(decision.loaded_as or decision.name, describe)
    return cast("Result[T]", result)
