"""Test an error budget on a growing list of answers. It may be run after every one, and its risk stays 5%."""

from __future__ import annotations

import math
from collections.abc import Sequence

RISK = 0.05
_BETS = {1.5: 0.1, 2: 0.15, 3: 0.35, 5: 0.3, 10: 0.1}  # On the error being so many times its budget.
_FROM_THE_START, _RESTART_EVERY = 0.85, 100


def alarm_at(wrong: Sequence[bool], budget: float, risk: float = RISK) -> int | None:
    """After how many answers the budget was shown to be broken, if it was.

    A gambler bets that errors are commoner than the budget. If they are not, no strategy multiplies the
    stake by 1 / risk more often than `risk` (Ville's inequality). Some stake is saved for later, so that a
    long good run does not hide a change.
    """
    rates = [min(times * budget, (1 + budget) / 2) for times in _BETS]
    wealth, saved = [_FROM_THE_START * share for share in _BETS.values()], 1 - _FROM_THE_START
    for count, is_wrong in enumerate(wrong, 1):
        gains = (rate / budget if is_wrong else (1 - rate) / (1 - budget) for rate in rates)
        wealth = [each * gain for each, gain in zip(wealth, gains, strict=True)]
        if sum(wealth) + saved >= 1 / risk:
            return count
        if count % _RESTART_EVERY == 0:
            stake = saved / (count // _RESTART_EVERY + 1)
            wealth, saved = (
                [each + stake * share for each, share in zip(wealth, _BETS.values(), strict=True)],
                saved - stake,
            )
    return None


def running_interval(wrong: int, count: int) -> tuple[float, float]:
    """A 95% interval for the error that holds at every count at once, from a beta-binomial mixture."""

    def log_beta(a: float, b: float) -> float:
        return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)

    least = log_beta(wrong + 0.5, count - wrong + 5) - log_beta(0.5, 5) + math.log(RISK)

    def edge(outside: float) -> float:
        inside = min(max(wrong / count, 1e-12), 1 - 1e-12)
        for _ in range(50):
            rate = (inside + outside) / 2
            is_in = wrong * math.log(rate) + (count - wrong) * math.log1p(-min(rate, 1 - 1e-15)) > least
            inside, outside = (rate, outside) if is_in else (inside, rate)
        return round(inside, 6)

    return (edge(0.0), edge(1.0)) if count else (0.0, 1.0)
