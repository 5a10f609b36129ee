"""A probability for every label of a learned stage's closed outputs."""

from __future__ import annotations

import math
from typing import Any

from adjudge.modules.core.checks import run_checks
from adjudge.modules.core.decision import Decision
from adjudge.modules.core.path import by_rule
from adjudge.modules.core.values import case_of
from adjudge.modules.learned.heads.stage import MOST_CHARACTERS, Heads
from adjudge.modules.schema.case import NO_ANSWER
from adjudge.modules.schema.validation import Rejected
from adjudge.runtime.errors import InputError
from adjudge.runtime.text import text_of

_SHARPNESSES = (1e-3, 1e3)


def chances_by_head(decision: Decision[Any], inputs: dict[str, Any]) -> dict[str, dict[str, float]]:
    """A softmax of each output's scores, just so sharp that the best label has its calibrated chance."""
    from adjudge.modules.learned.heads.head import Text

    case, stage = case_of(decision, inputs), decision.compiled.stage
    shape = decision.shape_of(case)
    if not isinstance(stage, Heads) or shape is None or not 0 < len(case.text.strip()) <= MOST_CHARACTERS:
        raise InputError(f"the state must hold from 1 to {MOST_CHARACTERS:,} characters")
    encoder, _, head = stage.heavy_part().load()
    text = Text(encoder.encode(case.text))
    guess, features = head.predict(text, shape.given, shape.allow_none), head.space.of(text.encoded)
    outputs: dict[str, dict[str, float]] = {}
    if head.chooser:
        scores = zip(head.chooser.labels, head.chooser.scores(features).tolist(), strict=True)
        outputs["choice"] = {
            label or "none": score + head.none_below * (label is None) for label, score in scores
        }
    elif guess.name in head.fillers:
        for name, classifier in head.fillers[guess.name].closed.items():
            scores = zip(classifier.labels, classifier.scores(features).tolist(), strict=True)
            outputs[name] = {text_of(label[0]): score for label, score in scores if label}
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
    return {name: _softmax(scores, each_right) for name, scores in outputs.items()}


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


def _softmax(scores: dict[str, float], best_chance: float) -> dict[str, float]:
    top, (low, high) = max(scores.values()), _SHARPNESSES
    for _ in range(30):
        sharpness = (low * high) ** 0.5
        weights = {label: math.exp(sharpness * (score - top)) for label, score in scores.items()}
        low, high = (sharpness, high) if 1 / sum(weights.values()) < best_chance else (low, sharpness)
    return {label: weight / sum(weights.values()) for label, weight in weights.items()}
