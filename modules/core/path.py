"""The one path that every decision takes: rule, learned, model, fallback."""

from __future__ import annotations

import time
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from adjudge.modules.core.clock import Clock, Late, is_ours
from adjudge.modules.core.explaining import explained
from adjudge.modules.core.hooks import Hooks, lm_of
from adjudge.modules.core.model_stage import GaveUp, ModelStage
from adjudge.modules.core.question import Asking
from adjudge.modules.core.result import Result
from adjudge.modules.core.values import Values, case_of
from adjudge.modules.learned.protocol import Guess, Stage
from adjudge.modules.schema.case import NO_ANSWER, NoAnswer, Settled
from adjudge.modules.schema.validation import Rejected
from adjudge.runtime.models import is_built_in, is_local, model_name
from adjudge.runtime.steps import Steps

T = TypeVar("T")
_QUICK_CHARACTERS = 1000  # A longer text is read in a thread, so that the deadline can end the wait.
_LOCAL_ROOM, _HOSTED_ROOM = 8000, 200_000  # Characters. The local model reads 8,000 in about a minute.
_QUICK_SECONDS = 0.05  # And so is any text, with less time left than this.


def decide(decision: Hooks[T], inputs: dict[str, Any], *, ask_model: bool = True) -> Steps[Result[T] | None]:
    """Without `ask_model`, a decision that reaches the model gives None instead."""
    stage = ModelStage(decision.model.current, decision.deadline, decision.max_calls)
    clock, case, guess = Clock(decision.deadline, stage), case_of(decision, inputs), Guess()
    result: Result[T]
    seen = None
    try:
        if (value := (yield from _by_rule_in_time(decision, case, clock))) is not NO_ANSWER:
            result = Result(value=value, source="rule")
        elif _answers_alone(
            decision,
            guess := _unless_suspended(decision, seen := (yield from _consult(decision, case, stage, clock))),
        ):
            result = Result(
                value=guess.value,
                source="fallback" if guess.is_flagged and not _is_confident(decision, guess) else "learned",
                certified=guess.certified and decision.compiled.claims_bound,
                confidence=guess.confidence,
            )
        elif ask_model or lm_of(decision) is None:
            case = guess.case or case
            case.ranking = guess.ranking
            if guess.part and (guess.is_settled or _is_confident(decision, guess.part)):
                case.settled = guess.part
            result = yield from _by_model(decision, case, stage, clock, guess)
        else:
            return None
    except Late as late:
        result = yield from _by_fallback(decision, case, stage, clock, guess, str(late))
    as_result(decision, case, result, stage.outputs.get("reasoning") if result.source == "model" else None)
    result["failed_checks"] = [*guess.failed_checks, *(rejection.name for rejection in stage.rejections)]
    is_guessed = result.source in ("learned", "fallback") or case.settled is not None
    result["left_out"] = list(dict.fromkeys([*case.left_out, *(guess.left_out if is_guessed else ())]))
    if case.settled and result.source == "model":
        sources = dict.fromkeys(case.settled.fields, "learned") | dict.fromkeys(case.settled.left, "model")
        result["field_sources"] = sources
    result["lm_calls"], result._guess = stage.calls, seen
    for name, amount in stage.spent.items():
        result[name] = amount
    result["seconds"] = time.monotonic() - stage.started
    if decision.explain:
        result["why"] = yield from explained(decision, case, guess, result, clock)
    return result


def by_rule(decision: Hooks[T], case: Any) -> T | NoAnswer:
    for rule in decision.callables.rules:
        if (value := rule(case.inputs)) is not None:
            return decision.from_caller(case, value)
    return decision.rule(case)


def _by_rule_in_time(decision: Hooks[T], case: Any, clock: Clock) -> Steps[T | NoAnswer]:
    has_rule = type(decision).rule is not Hooks.rule
    if decision.deadline is None or not (has_rule or decision.callables.rules):
        return by_rule(decision, case)
    work = partial(by_rule, decision, case)
    ours = not decision.callables.rules and is_ours(decision.rule) and _has_only_our_checks(decision)
    if ours and len(case.text) <= _QUICK_CHARACTERS:
        return clock.run(work)
    return (yield from clock.step(work, ours=ours))


def _has_only_our_checks(decision: Hooks[T]) -> bool:
    return not decision.callables.checks and is_ours(decision.check)


def _quick_stage(decision: Hooks[T]) -> Stage | None:
    """The stage, if nothing of the caller's could be slow in its fast tier, which then needs no thread."""
    is_plain = type(decision).opinion is Hooks.opinion and not decision.compiled.advises_only
    return decision.compiled.stage if is_plain and _has_only_our_checks(decision) else None


def at_once(decision: Hooks[T], inputs: dict[str, Any]) -> Result[T] | None:
    """The fast tier's answer, if no code of the caller's is in the way. An event loop can afford it."""
    stage, callables = _quick_stage(decision), decision.callables
    is_ready = (
        stage
        and (part := stage.quick_part())
        and part.loaded
        and is_ours(decision)
        and not (decision.explain or decision.is_suspended)
    )
    if (
        not (stage and is_ready)
        or callables.rules
        or callables.preprocess
        or any(len(str(each)) > _QUICK_CHARACTERS for each in inputs.values())
    ):
        return None
    started, case = time.monotonic(), case_of(decision, inputs)
    if decision.rule(case) is not NO_ANSWER or not (guess := stage.quick_guess(decision, case)):
        return None
    result: Result[T] = Result(
        value=guess.value,
        source="learned",
        certified=decision.compiled.claims_bound,
        confidence=guess.confidence,
    )
    as_result(decision, case, result)["seconds"] = time.monotonic() - started
    result._guess = guess
    return result


def _guess(decision: Hooks[T], case: Any) -> Guess:
    guess = decision.opinion(case)
    return Guess(ranking=guess.ranking) if decision.compiled.advises_only else guess.checked(decision, case)


def _consult(decision: Hooks[T], case: Any, stage: ModelStage, clock: Clock) -> Steps[Guess]:
    if decision.compiled.stage is None and type(decision).opinion is Hooks.opinion:
        return Guess()
    if (quick := _quick_stage(decision)) and (part := quick.quick_part()):
        if not part.loaded:
            yield from stage.off_the_clock(part.load)
        if guess := quick.quick_guess(decision, case):
            return guess
        case.is_past_quick = True
    work, is_short = partial(_guess, decision, case), len(case.text) <= _QUICK_CHARACTERS
    ours = is_ours(decision.opinion, decision.compiled.stage) and _has_only_our_checks(decision)
    if (learned := decision.heavy_part()) is None and is_short and (ours or decision.deadline is None):
        return clock.run(work)
    if learned and not learned.loaded:
        yield from stage.off_the_clock(learned.load)
    is_quick = is_short and (decision.deadline or 1) > _QUICK_SECONDS
    return (yield from clock.step(work, ours=ours, has_grace=is_quick))


def _unless_suspended(decision: Hooks[T], guess: Guess) -> Guess:
    """While traffic has drifted, nothing that was measured on the rows holds."""
    if not decision.is_suspended:
        return guess
    unbounded = replace(guess, certified=False, is_expected=False, is_settled=False, is_familiar=False)
    return replace(unbounded, confidence=None, part=None, reason="traffic has drifted from the rows")


def _is_confident(decision: Hooks[T], guess: Guess | Settled) -> bool:
    least = decision.min_confidence
    return least is not None and guess.confidence is not None and guess.confidence >= least


def _answers_alone(decision: Hooks[T], guess: Guess) -> bool:
    """A guess goes ahead of the caller's model only on evidence, or if they ask for fewer calls."""
    compiled = decision.compiled
    if guess.value is NO_ANSWER:
        return False
    if (guess.certified and compiled.claims_bound) or guess.is_expected or _is_confident(decision, guess):
        return True
    is_sure = guess.certified or guess.is_sure
    if (lm := lm_of(decision)) is None:
        return is_sure
    # An `opinion` of the caller's own was promised that its sure guesses answer.
    is_trusted = is_built_in(lm) or type(decision).opinion is not Hooks.opinion
    only_unsure = decision.escalate == "unsure" if decision.escalate else is_trusted
    was_measured = model_name(lm) == (guess.beats_model or (guess.is_familiar and compiled.beats_model))
    return (is_sure or was_measured) if only_unsure else (was_measured and compiled.claims_bound)


def _by_model(
    decision: Hooks[T], case: Any, stage: ModelStage, clock: Clock, guess: Guess
) -> Steps[Result[T]]:
    if lm_of(decision) and (part := decision.part_for(case, to_ask=True)) and not part.loaded:
        yield from stage.off_the_clock(part.load)
    try:
        value = yield from _ask_within_the_window(decision, case, stage, clock)
    except GaveUp as failure:
        result = yield from _by_fallback(decision, case, stage, clock, guess, failure.reason)
        result._model_failed = failure.model_failed
        return result
    result = Result(value=value, source="model" if stage.calls else "rule")
    result._probabilities = stage.probabilities
    if result._probabilities:
        result["confidence"] = decision.compiled.confidence(lm_of(decision), result._probabilities)
    return result


def _ask_within_the_window(decision: Hooks[T], case: Any, stage: ModelStage, clock: Clock) -> Steps[T]:
    """A server does not say how wide its window is, so a prompt that overflows is cut and asked again."""
    lm, unread = lm_of(decision), list(case.left_out)
    case.room = _HOSTED_ROOM if lm is not None and not is_local(lm) else _LOCAL_ROOM

    def ask() -> Asking[T]:
        asking, reply = decision.ask(case), None
        try:
            while True:
                reply = yield clock.run(partial(asking.send, reply))
        except StopIteration as finished:
            return finished.value  # type: ignore[no-any-return]

    def check(value: T) -> None:
        clock.run(partial(decision.check, case, value), ours=_has_only_our_checks(decision))

    while True:
        try:
            return (yield from stage.answer(ask, check))
        except GaveUp as failure:
            if not (failure.overflowed and decision.fits_the_room and case.room > _LOCAL_ROOM):
                raise
            case.room, case.left_out[:] = max(_LOCAL_ROOM, min(case.room, failure.overflowed) // 4), unread


def _by_fallback(
    decision: Hooks[T], case: Any, stage: ModelStage, clock: Clock, guess: Guess, error: str | None
) -> Steps[Result[T]]:
    has_guess = guess.value is not NO_ANSWER and (guess.covers_failure or error is None)
    if (guess.is_thin or not has_guess) and (value := _callers_fallback(decision, case)) is not NO_ANSWER:
        return Result(value=value, source="fallback", error=error)
    if has_guess:
        return Result(value=guess.value, source="fallback", confidence=guess.confidence, error=error)
    ours, value = _has_only_our_checks(decision), NO_ANSWER
    try:
        may_guess = error is None and not guess.failed_checks and not decision.compiled.advises_only
        if may_guess and (part := decision.part_for(case, to_ask=False)) and not part.loaded:
            yield from stage.off_the_clock(part.load)
        work = partial(_static_answer, decision, case, may_guess)
        is_quick = decision.deadline is None or (ours and len(case.text) <= _QUICK_CHARACTERS)
        value = clock.run(work) if is_quick else (yield from clock.step(work, ours=ours))
    except Rejected as rejection:
        stage.rejections.append(rejection)
    except Late as late:  # No time is left for the caller's checks, and no answer may skip them.
        value, error = decision.late_answer(case) if ours else NO_ANSWER, error or str(late)
    if value is not NO_ANSWER:
        return Result(value=value, source="fallback", error=error)
    if guess.part and not error:
        error = f"only a model can write {', '.join(guess.part.left)}, and there is none (lm is none)"
    return Result(error=error or "no rule answers this, there is no model (lm is none), and no fallback")


def _static_answer(decision: Hooks[T], case: Any, may_guess: bool) -> T | NoAnswer:
    if (value := decision.static_answer(case)) is NO_ANSWER and may_guess:
        value = decision.first_guess(case)
    if value is not NO_ANSWER:
        decision.check(case, value)
    return value


def _callers_fallback(decision: Hooks[T], case: Any) -> T | NoAnswer:
    fallback = decision.callables.fallback
    if callable(fallback) and not isinstance(fallback, type):
        fallback = fallback(case.inputs)
    return NO_ANSWER if fallback is NO_ANSWER else decision.from_caller(case, fallback)


def as_result(decision: Hooks[T], case: Any, result: Result[T], reasoning: str | None = None) -> Result[T]:
    """Give a result its value as JSON data and, if it is the Signature's outputs, under their names."""
    if result.source is not None:
        result._plain_value = decision.to_plain(case, result.value)
    if type(decision).from_caller is Values.from_caller:
        form, value = decision.form, result.value
        named = value if len(form.output_names) > 1 and isinstance(value, dict) else None
        result._outputs = {name: value if named is None else named.get(name) for name in form.output_names}
        if form.reasons:
            result._outputs["reasoning"] = reasoning
    return result
