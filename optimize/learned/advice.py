"""Estimate how many rows a certificate would take, from how the error falls as rows are added."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy.stats import binom

from adjudge.optimize.evaluation.metrics import wilson_interval
from adjudge.optimize.learned.certify import Scored

USUAL_FALL = 0.35
"""Error tends to fall as the number of rows to the power of minus this."""
_MOST_GROWTH, _MOST_ROWS = 100, 200_000
_COVERAGES = (0.3, 0.45, 0.6, 0.75, 0.9, 1.0)
_LUCKY, _LIKELY = 0.15, 0.9


def fall_of(curve: Sequence[tuple[int, float]]) -> float:
    """A learning curve's power. It is drawn towards the usual one, since a few points are noisy."""
    if len(curve) < 2 or not all(error for _, error in curve):
        return USUAL_FALL
    sizes, errors = np.log(np.array(curve)).T
    slope = np.polyfit(sizes, errors, 1)[0]
    return (USUAL_FALL + min(max(-float(slope), 0.0), 0.7)) / 2


def rows_needed(
    scored: Scored,
    *,
    rows: int,
    fitted_on: int,
    tested_share: float,
    max_error: float,
    risk: float,
    fall: float,
) -> list[int | None]:
    """The total that could certify with luck, and the one that likely will. None is out of reach.

    `scored` are trials of a stage fitted on `fitted_on` rows. `tested_share` of all rows would test it.
    """
    ranked = sorted(scored, reverse=True)
    totals = np.geomspace(rows + 1, max(_MOST_GROWTH * rows, _MOST_ROWS / 10), 120)

    def least(side: int, power: float, chance: float) -> int | None:
        best = np.zeros(len(totals))
        for coverage in _COVERAGES:
            top = ranked[: math.ceil(coverage * len(ranked))]
            error = wilson_interval(sum(not right for _, right in top), len(top), z=1.0)[side]
            errors = error * np.minimum(1, (0.7 * totals / fitted_on) ** -power)
            tested = (totals * tested_share * coverage).astype(int)
            allowed = binom.ppf(risk, tested, max_error) - 1
            best = np.maximum(best, binom.cdf(allowed, tested, errors))
        return next((_rounded(total) for total in totals[(best >= chance) & (totals <= _MOST_ROWS)]), None)

    # The surest answers' error falls faster than that of all.
    return [least(0, 2 * fall, _LUCKY), least(1, fall, _LIKELY)]


def _rounded(total: float) -> int:
    step = 10 ** max(1, int(math.log10(total)) - 1)
    return int(math.ceil(total / step) * step)
