"""Map a raw probability to the chance that the answer is right (Platt scaling)."""

from __future__ import annotations

from collections.abc import Sequence

from adjudge.modules.compiled import logistic

LEAST_ROWS = 20
_RIDGE = 1e-3


def fit_platt(scores: Sequence[float], right: Sequence[bool]) -> tuple[float, float]:
    """The slope and intercept of a logistic curve, by damped Newton steps."""
    hits = sum(right)
    # Softened targets keep the curve short of certainty when every row is right.
    high, low = (hits + 1) / (hits + 2), 1 / (len(right) - hits + 2)
    slope = intercept = 0.0
    for _ in range(60):
        g_slope = g_intercept = h_cross = 0.0
        h_slope = h_intercept = _RIDGE
        for score, hit in zip(scores, right, strict=True):
            predicted = logistic(slope * score + intercept)
            miss, weight = predicted - (high if hit else low), predicted * (1 - predicted)
            g_slope, g_intercept = g_slope + miss * score, g_intercept + miss
            h_slope, h_cross = h_slope + weight * score**2, h_cross + weight * score
            h_intercept += weight
        determinant = h_slope * h_intercept - h_cross**2
        slope -= 0.5 * (h_intercept * g_slope - h_cross * g_intercept) / determinant
        intercept -= 0.5 * (h_slope * g_intercept - h_cross * g_slope) / determinant
    return (
        (slope, intercept)
        if slope > 0
        else fit_platt([0.0] * len(right), right)
        if any(scores)
        else (0.0, intercept)
    )
