"""A result's `why`: who answered and for what reason, and what the learned stage's guess rests on."""

from __future__ import annotations

import contextlib
from functools import partial
from typing import Any

from adjudge.modules.core.clock import Clock, Late, is_ours
from adjudge.modules.core.hooks import Hooks
from adjudge.modules.core.result import Result
from adjudge.modules.learned.protocol import Guess
from adjudge.modules.learned.reasons import alternatives
from adjudge.modules.schema.case import NO_ANSWER
from adjudge.runtime.steps import Steps


def explained(
    decision: Hooks[Any], case: Any, guess: Guess, result: Result[Any], clock: Clock
) -> Steps[dict[str, Any]]:
    why: dict[str, Any] = {
        "reason": _reason(decision, guess, result),
        "alternatives": [],
        "nearest": [],
        "words": [],
    }
    if result.source != "rule":
        with contextlib.suppress(Late):  # The answer stands without its grounds.
            why |= yield from clock.step(
                partial(decision.grounds, case), ours=is_ours(decision.compiled.stage)
            )
    if result._probabilities:
        why["alternatives"] = alternatives(result._probabilities)
    return why


def _reason(decision: Hooks[Any], guess: Guess, result: Result[Any]) -> str:
    if result.source == "rule":
        return "A rule answered."
    if result.source != "learned":
        return f"Passed on: {_why_passed_on(decision, guess)}."
    if result.certified or guess.is_expected:
        bound = "certified" if result.certified else "expected"
        return f"The guess's confidence reaches the threshold for the {bound} error."
    if decision.min_confidence is not None and (guess.confidence or 0) >= decision.min_confidence:
        return "The guess's confidence reaches min_confidence."
    if guess.is_sure or guess.certified:
        return "The learned stage is sure, though no bound covers it."
    return "Compiling measured the guess to be as good as this model."


def _why_passed_on(decision: Hooks[Any], guess: Guess) -> str:
    if guess.failed_checks:
        return f"the guess failed the check {guess.failed_checks[-1]}"
    if decision.compiled.stage is None:
        return "there is no learned stage"
    if guess.value is NO_ANSWER and guess.reason is None:
        return "the learned stage has no guess"
    if guess.is_sure or guess.certified:
        return 'no bound covers the guess, and escalate is not "unsure"'
    return guess.reason or "the learned stage is unsure"
