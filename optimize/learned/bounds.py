"""Turn trials into a stage's thresholds, one for each budget, and into the record of what they give."""

from __future__ import annotations

import math
import random
import statistics
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from adjudge.modules.core.decision import Decision
from adjudge.modules.learned.drift import Seen, band_of, tally
from adjudge.modules.learned.protocol import Bound, Fitted, Settings
from adjudge.modules.schema.case import Row
from adjudge.optimize.dataset import input_key, may_certify, teachers_of
from adjudge.optimize.learned.advice import USUAL_FALL, rows_needed
from adjudge.optimize.learned.certify import (
    RISK,
    Scored,
    certified_threshold,
    expected_threshold,
    plan_thresholds,
)

QUICK = 1.0
"""The confidence that stands for an answer of the fast tier, which passes every threshold."""
CALIBRATION_SHARE = 0.3
_MOST_CALIBRATION_ROWS = 20_000


class Graded(NamedTuple):
    row: Row
    confidence: float | None
    """None if the guess could never be given as certified."""
    outcome: str | None
    right: bool


def shuffled_groups(program: Decision[Any], rows: Sequence[Row], chance: random.Random) -> list[list[int]]:
    """The rows' positions, grouped by input."""
    groups: dict[str, list[int]] = {}
    for number, row in enumerate(rows):
        groups.setdefault(input_key(program, row), []).append(number)
    chance.shuffle(shuffled := list(groups.values()))
    return shuffled


def split_for_calibration(
    program: Decision[Any], rows: Sequence[Row], first_dev: int, seed: int
) -> tuple[list[list[int]], list[int]]:
    """Positions of the rows to fit, grouped by input, and of those to calibrate on.

    Calibration gets one row of each of its inputs, dev rows first, and no copy of them is fitted.
    """
    shuffled = shuffled_groups(program, rows, chance := random.Random(seed))

    def eligible(group: list[int]) -> list[int]:
        return [number for number in group if may_certify(rows[number])]

    shuffled.sort(key=lambda group: (not eligible(group), group[-1] < first_dev))
    available = sum(bool(eligible(group)) for group in shuffled)
    count = min(math.ceil(len(shuffled) * CALIBRATION_SHARE), _MOST_CALIBRATION_ROWS, available)
    return shuffled[count:], [chance.choice(eligible(group)) for group in shuffled[:count]]


Budgets = Mapping[str | None, float]
"""Under None, the one for all outcomes that have none of their own."""
Thresholds = dict[str | None, float | None]


def budgets_of(settings: Settings) -> Budgets:
    return dict([(None, settings.max_error), *settings.max_error_for.items()])


def _scored(trials: Sequence[Graded], budgets: Budgets, group: str | None) -> Scored:
    own = (t for t in trials if (t.outcome if t.outcome in budgets else None) == group)
    return [(t.confidence, t.right) for t in own if t.confidence is not None]


def certified_thresholds(
    planning: Sequence[Graded], calibration: Sequence[Graded], budgets: Budgets
) -> Thresholds:
    """Outcomes with budgets of their own, and all the others together, are certified apart and share the
    5%. No budget is above the general one, so that also bounds the mixture.
    """
    scale = max(1, len(calibration)) / max(1, len(planning))
    return {
        group: certified_threshold(
            plan_thresholds(_scored(planning, budgets, group), scale, budget),
            _scored(calibration, budgets, group),
            budget,
            RISK / len(budgets),
        )
        for group, budget in budgets.items()
    }


def expected_thresholds(trials: Sequence[Graded], budgets: Budgets) -> Thresholds:
    return {
        group: expected_threshold(_scored(trials, budgets, group), budget)
        for group, budget in budgets.items()
    }


def is_answered(trial: Graded, thresholds: Thresholds) -> bool:
    threshold = thresholds.get(trial.outcome, thresholds[None])
    return threshold is not None and trial.confidence is not None and trial.confidence >= threshold


def for_the_stage(thresholds: Thresholds) -> dict[str, Any]:
    by_outcome = {outcome: each for outcome, each in thresholds.items() if outcome is not None}
    return {"threshold": thresholds[None], "outcome_thresholds": by_outcome}


def _reference(trials: Sequence[Graded], thresholds: Thresholds) -> dict[str, Any]:
    """What steady traffic looks like, for a monitor."""
    answered = [t.confidence or 0.0 for t in trials if is_answered(t, thresholds) and t.confidence != QUICK]
    sure_from = statistics.median(answered or [1.0])
    seen = (
        Seen(band_of(t.confidence == QUICK, is_answered(t, thresholds), t.confidence, sure_from), t.outcome)
        for t in trials
    )
    return {"sure_from": sure_from, **{name: dict(counts) for name, counts in tally(seen).items()}}


def recorded(
    trials: Sequence[Graded], thresholds: Thresholds, budgets: Budgets, bound: Bound = "certified"
) -> Fitted:
    """What the thresholds do to these trials, with the rows that are passed on."""
    passed_on = [trial for trial in trials if not is_answered(trial, thresholds)]
    wrong, passed_wrong = (sum(not trial.right for trial in each) for each in (trials, passed_on))
    record = {
        "bound": bound,
        "budgets": [
            {
                "outcome": group,
                "max_error": budget,
                "certified": bound == "certified" and thresholds[group] is not None,
                "met": thresholds[group] is not None,
                "more_rows": None,
            }
            for group, budget in budgets.items()
        ],
        "agreement_with": teachers_of(trial.row for trial in trials),
        "held_out_rows": len(trials),
        "answered": len(trials) - len(passed_on),
        "answered_wrong": wrong - passed_wrong,
        "guessed_wrong": passed_wrong,
        "reference": _reference(trials, thresholds),
    }
    return Fitted(record, [trial.row for trial in passed_on], [trial.right for trial in passed_on])


def advise(
    fitted: Fitted, trials: Sequence[Graded], rows: int, fitted_on: int, fall: float = USUAL_FALL
) -> None:
    """Add to each budget that is not certified how many more rows it would take."""
    entries = fitted.record["budgets"]
    budgets = {each["outcome"]: each["max_error"] for each in entries}
    for entry in (each for each in entries if not each["met"] and trials):
        scored = _scored(trials, budgets, entry["outcome"])
        totals = rows_needed(
            scored,
            rows=rows,
            fitted_on=fitted_on,
            # With too few rows for any confidence, nearly all would still be tested one day.
            tested_share=CALIBRATION_SHARE * (len(scored) / len(trials) if scored or entry["outcome"] else 1),
            max_error=entry["max_error"],
            risk=RISK / len(budgets),
            fall=fall,
        )
        entry["more_rows"], entry["more_rows_at_most"] = (total and total - rows for total in totals)


def certify(
    planning: Sequence[Graded], calibration: Sequence[Graded], settings: Settings, rows: int
) -> tuple[dict[str, Any], Fitted]:
    """The thresholds, and the record with the rows that are passed on."""
    thresholds = certified_thresholds(planning, calibration, budgets := budgets_of(settings))
    fitted = recorded(calibration, thresholds, budgets)
    advise(fitted, [*planning, *calibration], rows, rows - len(calibration))
    return for_the_stage(thresholds), fitted
