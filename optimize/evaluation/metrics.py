"""Judge one result against its row, and sum many judgements up."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from adjudge.modules.core.decision import Decision
from adjudge.modules.core.result import Result
from adjudge.modules.core.values import inputs_of, labelled
from adjudge.modules.schema.case import Row
from adjudge.optimize.evaluation.accepted import calls_match

NO_ANSWER_LABEL = "(no answer)"
_Z_95 = 1.959964


@dataclass
class Judgement:
    place: str
    inputs: Row
    expected: Any
    result: Result[Any]
    right: bool
    expected_label: str | None = None
    label: str | None = None
    fields_right: list[str] = field(default_factory=list)
    fields_missed: list[str] = field(default_factory=list)
    fields_extra: list[str] = field(default_factory=list)
    """A field with a wrong value is both missed and extra."""


def judge(decision: Decision[Any], row: Row, result: Result[Any], place: str = "") -> Judgement:
    value, answered = result.to_dict()["value"], result.source is not None and not result._model_failed
    inputs = inputs_of(decision, row)
    if "accepted" in row and "expected" not in row:
        calls = [] if value is None else value.get("operations", [value])
        return Judgement(
            place, inputs, row["accepted"], result, answered and calls_match(row["accepted"], calls)
        )
    case, expected = labelled(decision, row)
    judgement = Judgement(
        place, inputs, expected, result, answered and decision.is_right(case, expected, value)
    )
    judgement.expected_label = decision.label_of(case, expected)
    if judgement.expected_label is not None:
        judgement.label = decision.label_of(case, value) if answered else NO_ANSWER_LABEL
    if (wanted := decision.fields_of(case, expected)) is not None:
        given = (decision.fields_of(case, value) if answered else None) or {}
        judgement.fields_right = [name for name in wanted if name in given and given[name] == wanted[name]]
        judgement.fields_missed = [name for name in wanted if name not in judgement.fields_right]
        judgement.fields_extra = [name for name in given if name not in judgement.fields_right]
    return judgement


def accuracy(judgements: Sequence[Judgement]) -> float:
    return sum(each.right for each in judgements) / len(judgements)


def field_f1(judgements: Sequence[Judgement]) -> float | None:
    """Micro-averaged over all fields of all rows; None where values have no fields."""
    right = sum(len(each.fields_right) for each in judgements)
    wrong = sum(len(each.fields_missed) + len(each.fields_extra) for each in judgements)
    return 2 * right / (2 * right + wrong) if right + wrong else None


def wilson_interval(hits: int, total: int, z: float = _Z_95) -> tuple[float, float]:
    """The 95% interval of a proportion."""
    if not total:
        return 0.0, 1.0
    centre = (hits + z**2 / 2) / (total + z**2)
    spread = z * math.sqrt(hits * (total - hits) / total + z**2 / 4) / (total + z**2)
    return max(0.0, centre - spread), min(1.0, centre + spread)


def paired_test(first: Sequence[Judgement], second: Sequence[Judgement]) -> dict[str, Any]:
    """McNemar's exact test on the rows that only one of two programs gets right."""
    wins = sum(a.right and not b.right for a, b in zip(first, second, strict=True))
    losses = sum(b.right and not a.right for a, b in zip(first, second, strict=True))
    tail = sum(math.comb(wins + losses, count) for count in range(min(wins, losses) + 1))
    return {"wins": wins, "losses": losses, "p_value": min(1.0, 2 * tail / 2 ** (wins + losses))}
