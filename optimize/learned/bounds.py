"""Turn trials into a stage's thresholds, one for each budget, and into the record of what they give."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from adjudge.modules.learned.stage import Terms
from adjudge.optimize.learned.certify import (
    RISK,
    Scored,
    certified_threshold,
    growth_needed,
    least_rows,
    plan_thresholds,
)
from adjudge.optimize.learned.trials import Trial

CALIBRATION_SHARE = 0.3


def certify(
    terms: Terms,
    planning: Sequence[Trial],
    calibration: Sequence[Trial],
    max_error: float,
    max_error_for: Mapping[str, float],
    rows: int,
) -> tuple[Terms, list[Trial], dict[str, Any]]:
    """The terms with their thresholds, the trials that are passed on, and the record.

    Outcomes with budgets of their own, and all the others together, are certified apart and share the
    5%. No budget is above `max_error`, so it also bounds the mixture.
    """
    budgets: dict[str | None, float] = dict([(None, max_error), *max_error_for.items()])
    risk, scale = RISK / len(budgets), len(calibration) / len(planning)

    def group_of(trial: Trial) -> str | None:
        return trial.outcome if trial.outcome in max_error_for else None

    def confidence(trial: Trial) -> float | None:
        item = trial.item
        eligible = (
            trial.outcome is not None
            and terms.covers(item.shape)
            and terms.is_familiar(item.case.text, trial.guess)
        )
        return terms.confidence(trial.guess) if eligible else None

    def scored(trials: Sequence[Trial], group: str | None) -> Scored:
        return [(c, t.right) for t in trials if group_of(t) == group and (c := confidence(t)) is not None]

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

    def is_answered(trial: Trial) -> bool:
        threshold, own = thresholds[group_of(trial)], confidence(trial)
        return threshold is not None and own is not None and own >= threshold

    passed_on = [trial for trial in calibration if not is_answered(trial)]
    wrong, passed_wrong = (sum(not trial.right for trial in trials) for trials in (calibration, passed_on))
    record = {
        "encoder": terms.encoder,
        "encoder_sha256": terms.encoder_sha256,
        "budgets": [
            {
                "outcome": group,
                "max_error": budget,
                "certified": group not in more_rows,
                "more_rows": more_rows.get(group),
            }
            for group, budget in budgets.items()
        ],
        "held_out_rows": len(calibration),
        "answered": len(calibration) - len(passed_on),
        "answered_wrong": wrong - passed_wrong,
        "guessed_wrong": passed_wrong,
    }
    by_outcome = {outcome: thresholds[outcome] for outcome in max_error_for}
    return replace(terms, threshold=thresholds[None], outcome_thresholds=by_outcome), passed_on, record
