"""Compare recent guesses with those on the held-out rows: their confidence, novelty and classes."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

WINDOW, LEAST_WINDOW = 500, 100
# The share of inputs that must have moved, in a full window. A part of one needs more.
_LEAST_SHIFT = {"confidence": 0.1, "novelty": 0.04, "classes": 0.15}
_LEAST_SURPRISE = 4.5  # In standard deviations. It is high because the test is made again and again.


class Seen(NamedTuple):
    band: str
    """quick, sure or bounded if it was answered, and else unsure or novel."""
    label: str | None


def band_of(is_quick: bool, is_answered: bool, confidence: float | None, sure_from: float) -> str:
    if is_quick or confidence is None:
        return "quick" if is_quick else "novel"
    return "unsure" if not is_answered else "sure" if confidence >= sure_from else "bounded"


def tally(seen: Iterable[Seen]) -> dict[str, dict[str, int]]:
    every = list(seen)
    return {
        "confidence": Counter(each.band for each in every),
        "novelty": Counter("novel" if each.band == "novel" else "familiar" for each in every),
        "classes": Counter(
            each.label for each in every if each.label and each.band not in ("unsure", "novel")
        ),
    }


def compare(reference: Mapping[str, Any], seen: Iterable[Seen]) -> dict[str, Any]:
    recent = tally(seen)
    inputs, shifts, alarms = sum(recent["confidence"].values()), {}, []
    for name, least in _LEAST_SHIFT.items():
        shifts[name], surprise = _difference(reference[name], recent[name])
        is_large = inputs >= LEAST_WINDOW and shifts[name] >= least * (WINDOW / inputs) ** 0.25
        if is_large and surprise >= _LEAST_SURPRISE:
            alarms.append(name)
    status = "drifted" if alarms else "steady" if inputs >= LEAST_WINDOW else "too few"
    return {"status": status, "inputs": inputs, "alarms": alarms, "shifts": shifts}


def _difference(first: Mapping[str, int], second: Mapping[str, int]) -> tuple[float, float]:
    """The share that moved beyond chance, and a chi-square as a normal deviate (Wilson and Hilferty)."""
    m, n, keys = sum(first.values()), sum(second.values()), first.keys() | second.keys()
    if not (m and n and len(keys) > 1):
        return 0.0, 0.0
    pairs = [(first.get(key, 0), second.get(key, 0)) for key in keys]
    chi_square = sum((a * n - b * m) ** 2 / (m * n * (a + b)) for a, b in pairs)
    spread = 2 / (9 * (len(keys) - 1))
    deviate = ((chi_square / (len(keys) - 1)) ** (1 / 3) - 1 + spread) / math.sqrt(spread)
    # With many classes, two samples of the same traffic differ by a lot, so that part is taken off.
    by_chance = sum(math.sqrt(2 / math.pi * (a + b) * (1 - (a + b) / (m + n)) / (m * n)) for a, b in pairs)
    return round(max(0.0, sum(abs(a / m - b / n) for a, b in pairs) - by_chance) / 2, 3), deviate
