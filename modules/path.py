"""The one path that every decision takes: rule, model, fallback."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any, TypeVar

from adjudge.modules.case import NO_ANSWER
from adjudge.modules.checks import Rejected
from adjudge.modules.model_stage import GaveUp, ModelStage
from adjudge.modules.result import Result
from adjudge.modules.steps import Steps

if TYPE_CHECKING:
    from adjudge.modules.decision import Decision

T = TypeVar("T")


def decide(decision: Decision[T], inputs: dict[str, Any]) -> Steps[Result[T]]:
    stage = ModelStage(decision.model.current, decision.deadline, decision.max_calls)
    case = decision.case_of(inputs)
    result: Result[T]
    if (value := decision.by_rule(case)) is not NO_ANSWER:
        result = Result(value=value, source="rule")
    else:
        result = yield from _by_model(decision, case, stage)
    if result.source is not None:
        result._plain_value = decision.to_plain(case, result.value)
    result["failed_checks"] = [rejection.name for rejection in stage.rejections]
    result["lm_calls"] = stage.calls
    result["seconds"] = time.monotonic() - stage.started
    return result


def _by_model(decision: Decision[T], case: Any, stage: ModelStage) -> Steps[Result[T]]:
    try:
        value = yield from stage.answer(
            lambda: decision.ask(case), lambda answer: decision.check(case, answer)
        )
    except GaveUp as failure:
        result = _by_fallback(decision, case, stage, failure.reason)
        result._model_failed = failure.model_failed
        return result
    result = Result(value=value, source="model" if stage.calls else "rule")
    result._probabilities = stage.probabilities
    result["confidence"] = decision.compiled.confidence(decision.model.current(), result._probabilities)
    return result


def _by_fallback(decision: Decision[T], case: Any, stage: ModelStage, error: str | None) -> Result[T]:
    if (value := decision.callers_fallback(case)) is not NO_ANSWER:
        return Result(value=value, source="fallback", error=error)
    if (value := decision.static_answer(case)) is not NO_ANSWER:
        try:
            decision.check(case, value)
        except Rejected as rejection:
            stage.rejections.append(rejection)
        else:
            return Result(value=value, source="fallback", error=error)
    return Result(error=error or "no rule answers this, there is no model (lm is none), and no fallback")
