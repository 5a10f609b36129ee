"""Pick a confidence threshold whose error, among the answers above it, is provably within a budget.

This is Learn then Test (Angelopoulos et al., 2021) with fixed-sequence testing. For any one
threshold, the errors among accepted rows are binomial, which gives an exact p-value. Thresholds are
tested in an order fixed before the calibration rows are seen, and testing stops at the first
failure, so the whole search spends the 5% only once.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr, betainc

Scored = Sequence[tuple[float, bool]]  # each row's confidence, and whether its answer is right
Tiered = Sequence[
    tuple[float, bool, float, bool]
]  # the same from two tiers, of which the first sure one answers
RISK = 0.05
_THRESHOLDS, _LUCK = 100, 0.5


def least_rows(max_error: float, risk: float = RISK) -> int:
    """How many accepted rows a bound needs if every one is right."""
    return math.ceil(math.log(risk) / math.log1p(-max_error))


def _counts(scored: Scored | Tiered, thresholds: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    accepted, wrong = np.zeros((2, len(thresholds), len(scored)), bool)
    columns = np.array(scored, float).T
    for confidence, right in zip(columns[::2], columns[1::2], strict=True):
        taken = (confidence >= np.array(thresholds)[:, None]) & ~accepted
        accepted, wrong = accepted | taken, wrong | (taken & (right == 0))
    return accepted.sum(1), wrong.sum(1)


def plan_thresholds(planning: Scored | Tiered, scale: float, max_error: float) -> list[float]:
    """Falling thresholds, from the one likeliest to pass. `scale` is calibration rows per planning row."""
    if not planning:
        return []
    quantiles = np.quantile([max(0, *row[::2]) for row in planning], np.linspace(1, 0, _THRESHOLDS + 1)[1:])
    thresholds = [*dict.fromkeys(quantiles.tolist()), 0.0]
    accepted, wrong = (counts * scale for counts in _counts(planning, thresholds))
    # The p-value that the calibration rows would give if they were just like the planning rows.
    expected = betainc(np.maximum(accepted - wrong, 1e-9), wrong + 1, 1 - max_error)
    return thresholds[int(expected.argmin()) :]


def certified_threshold(
    thresholds: Sequence[float], calibration: Scored | Tiered, max_error: float, risk: float = RISK
) -> float | None:
    passed = None
    for threshold, accepted, wrong in zip(thresholds, *_counts(calibration, thresholds), strict=True):
        if not accepted or bdtr(wrong, accepted, max_error) > risk:
            break
        passed = threshold
    return passed


def expected_threshold(scored: Scored, max_error: float) -> float | None:
    """The lowest threshold at which the errors, with one more, are within the budget.

    This is the linear expectation constraint (LEC; Wang et al., 2025). It holds on average over sets of
    rows, and not for each.
    """
    thresholds = sorted({confidence for confidence, _ in scored})
    if len(thresholds) > 10 * _THRESHOLDS:
        thresholds = np.quantile(thresholds, np.linspace(0, 1, 10 * _THRESHOLDS)).tolist()
    accepted, wrong = _counts(scored, thresholds)
    # The lowest of many thresholds tends to be a lucky one, so a part of the count's spread is added.
    is_within = wrong + 1 + _LUCK * np.sqrt(wrong) <= max_error * accepted
    return next((thresholds[place] for place in np.flatnonzero(is_within)), None)
