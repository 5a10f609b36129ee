"""The one path that every decision takes: rule, learned, model, fallback."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any, TypeVar

from adjudge.deadline import Deadline
from adjudge.models import model_name
from adjudge.modules.case import NO_ANSWER
from adjudge.modules.checks import Rejected
from adjudge.modules.model_stage import GaveUp, ModelStage
from adjudge.modules.opinion import Opinion
from adjudge.modules.result import Result
from adjudge.modules.steps import Step, Steps

if TYPE_CHECKING:
    from adjudge.modules.decision import Decision

T = TypeVar("T")
_QUICK_CHARACTERS = 1000  # A longer text is read in a thread, so that the deadline can end the wait.
_QUICK_SECONDS = 0.05  # And so is any text, with less time left than this.


def decide(
    decision: Decision[T], inputs: dict[str, Any], *, ask_model: bool = True
) -> Steps[Result[T] | None]:
    """Without `ask_model`, a decision that reaches the model gives None instead."""
    stage = ModelStage(decision.model.current, decision.deadline, decision.max_calls)
    case = decision.case_of(inputs)
    opinion = Opinion()
    result: Result[T]
    if (value := decision.by_rule(case)) is not NO_ANSWER:
        result = Result(value=value, source="rule")
    else:
        opinion = yield from _consult(decision, case, stage)
        if opinion.certified or opinion.is_sure or _beats_the_model(decision, opinion):
            result = Result(
                value=opinion.value,
                source="learned",
                certified=opinion.certified,
                confidence=opinion.confidence,
            )
        elif ask_model or decision.current_lm() is None:
            case = opinion.case or case
            case.ranking = opinion.ranking
            result = yield from _by_model(decision, case, stage, opinion)
        else:
            return None
    if result.source is not None:
        result._plain_value = decision.to_plain(case, result.value)
    result["failed_checks"] = [*opinion.failed_checks, *(rejection.name for rejection in stage.rejections)]
    result["lm_calls"] = stage.calls
    for name, amount in stage.spent.items():
        result[name] = amount
    result["seconds"] = time.monotonic() - stage.started
    return result


def _consult(decision: Decision[T], case: Any, stage: ModelStage) -> Steps[Opinion]:
    if (learned := decision.heavy_part()) is None and len(case.text) <= _QUICK_CHARACTERS:
        return decision.opinion(case)
    if learned and not learned.loaded:
        yield from stage.off_the_clock(learned.load)
    is_quick = len(case.text) <= _QUICK_CHARACTERS and (decision.deadline or 1) > _QUICK_SECONDS
    limit = None if is_quick else decision.deadline
    try:
        opinion: Opinion = yield Step(lambda: decision.opinion(case), deadline=Deadline(limit, stage.started))
    except TimeoutError:
        return Opinion()
    return opinion


def _beats_the_model(decision: Decision[T], opinion: Opinion) -> bool:
    if opinion.value is NO_ANSWER or opinion.beats_model is None:
        return False
    lm = decision.current_lm()
    return lm is not None and model_name(lm) == opinion.beats_model


def _by_model(decision: Decision[T], case: Any, stage: ModelStage, opinion: Opinion) -> Steps[Result[T]]:
    try:
        value = yield from stage.answer(
            lambda: decision.ask(case), lambda answer: decision.check(case, answer)
        )
    except GaveUp as failure:
        result = _by_fallback(decision, case, stage, opinion, failure.reason)
        result._model_failed = failure.model_failed
        return result
    result = Result(value=value, source="model" if stage.calls else "rule")
    result._probabilities = stage.probabilities
    if result._probabilities:
        result["confidence"] = decision.compiled.confidence(decision.current_lm(), result._probabilities)
    return result


def _by_fallback(
    decision: Decision[T], case: Any, stage: ModelStage, opinion: Opinion, error: str | None
) -> Result[T]:
    if opinion.value is not NO_ANSWER and (opinion.covers_failure or error is None):
        return Result(value=opinion.value, source="fallback", confidence=opinion.confidence, error=error)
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
