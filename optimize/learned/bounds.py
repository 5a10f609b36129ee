"""Turn trials into a stage's thresholds, one for each budget, and into the record of what they give."""

from __future__ import annotations

import math
import random
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from adjudge.modules.core.decision import Decision
from adjudge.modules.learned.protocol import Fitted
from adjudge.modules.schema.case import Row
from adjudge.optimize.dataset import input_key, may_certify, teachers_of
from adjudge.optimize.learned.certify import (
    RISK,
    Scored,
    certified_threshold,
    growth_needed,
    least_rows,
    plan_thresholds,
)

CALIBRATION_SHARE = 0.3
_MOST_CALIBRATION_ROWS = 20_000


class Graded(NamedTuple):
    row: Row
    confidence: float | None
    """None if the guess could never be given as certified."""
    outcome: str | None
    right: bool


def split_for_calibration(
    program: Decision[Any], rows: Sequence[Row], first_dev: int, seed: int
) -> tuple[list[list[int]], list[int]]:
    """Positions of the rows to fit, grouped by input, and of those to calibrate on.

    Calibration gets one row of each of its inputs, dev rows first, and no copy of them is fitted.
    """
    groups: dict[str, list[int]] = {}
    for number, row in enumerate(rows):
        groups.setdefault(input_key(program, row), []).append(number)
    shuffled, chance = list(groups.values()), random.Random(seed)
    chance.shuffle(shuffled)

    def eligible(group: list[int]) -> list[int]:
        return [number for number in group if may_certify(rows[number])]

    shuffled.sort(key=lambda group: (not eligible(group), group[-1] < first_dev))
    available = sum(bool(eligible(group)) for group in shuffled)
    count = min(math.ceil(len(shuffled) * CALIBRATION_SHARE), _MOST_CALIBRATION_ROWS, available)
    return shuffled[count:], [chance.choice(eligible(group)) for group in shuffled[:count]]


def certify(
    planning: Sequence[Graded],
    calibration: Sequence[Graded],
    max_error: float,
    max_error_for: Mapping[str, float],
    rows: int,
) -> tuple[dict[str, Any], Fitted]:
    """The thresholds, and the record with the rows that are passed on.

    Outcomes with budgets of their own, and all the others together, are certified apart and share the
    5%. No budget is above `max_error`, so it also bounds the mixture.
    """
    budgets: dict[str | None, float] = dict([(None, max_error), *max_error_for.items()])
    risk, scale = RISK / len(budgets), max(1, len(calibration)) / len(planning)

    def group_of(trial: Graded) -> str | None:
        return trial.outcome if trial.outcome in max_error_for else None

    def scored(trials: Sequence[Graded], group: str | None) -> Scored:
        return [(t.confidence, t.right) for t in trials if group_of(t) == group and t.confidence is not None]

    thresholds, more_rows = {}, {}
    for group, budget in budgets.items():
        planned = scored(planning, group)
        order = plan_thresholds(planned, scale, budget)
        thresholds[group] = certified_threshold(order, scored(calibration, group), budget, risk)
        if thresholds[group] is None:
            at_least = math.ceil(least_rows(budget, risk) / CALIBRATION_SHARE)
            growth = growth_needed(planned, scale, budget, risk)
            # With few rows, a high error says little about what more rows would bring.
            total = (
                max(at_least, math.ceil(rows * growth)) if growth else at_least if at_least > rows else None
            )
            more_rows[group] = total and total - rows

    def is_answered(trial: Graded) -> bool:
        threshold, own = thresholds[group_of(trial)], trial.confidence
        return threshold is not None and own is not None and own >= threshold

    passed_on = [trial for trial in calibration if not is_answered(trial)]
    wrong, passed_wrong = (sum(not trial.right for trial in trials) for trials in (calibration, passed_on))
    record = {
        "budgets": [
            {
                "outcome": group,
                "max_error": budget,
                "certified": group not in more_rows,
                "more_rows": more_rows.get(group),
            }
            for group, budget in budgets.items()
        ],
        "agreement_with": teachers_of(trial.row for trial in calibration),
        "held_out_rows": len(calibration),
        "answered": len(calibration) - len(passed_on),
        "answered_wrong": wrong - passed_wrong,
        "guessed_wrong": passed_wrong,
    }
    by_outcome = {outcome: thresholds[outcome] for outcome in max_error_for}
    fitted = Fitted(record, [trial.row for trial in passed_on], [trial.right for trial in passed_on])
    return {"threshold": thresholds[None], "outcome_thresholds": by_outcome}, fitted
