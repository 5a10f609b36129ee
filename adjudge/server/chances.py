"""A probability for every label of a learned stage's closed outputs."""

from __future__ import annotations

from typing import Any

from adjudge.modules.core.checks import run_checks
from adjudge.modules.core.decision import Decision
from adjudge.modules.core.path import by_rule
from adjudge.modules.core.values import case_of
from adjudge.modules.learned.heads.stage import Heads
from adjudge.modules.learned.reasons import softmax_to
from adjudge.modules.schema.case import NO_ANSWER
from adjudge.modules.schema.validation import Rejected
from adjudge.runtime.errors import InputError
from adjudge.runtime.text import text_of


def chances_by_head(decision: Decision[Any], inputs: dict[str, Any]) -> dict[str, dict[str, float]]:
    """A softmax of each output's scores, just so sharp that the best label has its calibrated chance."""
    case, stage = case_of(decision, inputs), decision.compiled.stage
    shape = decision.shape_of(case)
    if not isinstance(stage, Heads) or shape is None or not case.text.strip():
        raise InputError("the state must not be empty")
    parts, outputs = stage.heavy_part().load(), stage.scores(shape, case.text)
    head = parts.refitted
    guess = head.predict(parts.read(shape, case.text), shape.given, shape.allow_none)
    if (ruled := by_rule(decision, case)) is not NO_ANSWER:
        chosen, fields = decision.to_parts(case, decision.to_plain(case, ruled)) or (None, {})
        given = {"choice": chosen or "none"} if head.chooser else {k: text_of(v) for k, v in fields.items()}
        return {
            output: {**dict.fromkeys(scores, 0.0), given[output]: 1.0}
            for output, scores in outputs.items()
            if output in given
        }
    try:
        run_checks(
            decision.callables.checks, decision.from_parts(case, guess.name, guess.fields), case.inputs
        )
    except Rejected as rejection:
        if rejection.name != "valid":  # A field that was not found says nothing of the type.
            raise InputError(f"the program's likeliest answer fails a check ({rejection})") from None
    each_right = (stage.calibration.confidence(guess) or 0.0) ** (1 / max(1, len(outputs)))
    return {name: softmax_to(scores, each_right) for name, scores in outputs.items()}


def confidence_of(chances: list[float], *, ordered: bool) -> float:
    """As the protocol defines it: 0 for an even spread, and 1 for certainty."""
    count, top = len(chances), max(chances)
    if count == 1:
        return 1.0
    if not ordered:
        return max(0.0, (top - 1 / count) / (1 - 1 / count))
    # On a scale, doubt about a neighbouring level counts for less than doubt about a far one.
    spread = sum(chance * abs(level - chances.index(top)) for level, chance in enumerate(chances))
    even_spread = sum(abs(level - (count - 1) / 2) for level in range(count)) / count
    return max(0.0, 1 - spread / even_spread)
