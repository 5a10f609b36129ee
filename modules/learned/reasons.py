"""Show what a guess rests on: each label's probability, and the words that counted."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

_SHARPNESSES = (1e-3, 1e3)
_MOST_PIECES, _SHOWN = 24, 5
_LEAST_WEIGHT = 0.01


def softmax(scores: Mapping[str, float], sharpness: float) -> dict[str, float]:
    top = max(scores.values())
    weights = {label: math.exp(sharpness * (score - top)) for label, score in scores.items()}
    total = sum(weights.values())
    return {label: weight / total for label, weight in weights.items()}


def softmax_to(scores: Mapping[str, float], best_chance: float) -> dict[str, float]:
    """Just so sharp that the best label has this chance."""
    low, high = _SHARPNESSES
    for _ in range(30):
        chances = softmax(scores, sharpness := (low * high) ** 0.5)
        low, high = (sharpness, high) if max(chances.values()) < best_chance else (low, sharpness)
    return chances


def alternatives(chances: Mapping[str, float]) -> list[dict[str, Any]]:
    ranked = sorted(chances, key=lambda label: -chances[label])[:_SHOWN]
    return [{"label": label, "probability": round(chances[label], 4)} for label in ranked]


def words_that_count(text: str, scores_of: Callable[[str], Mapping[str, float]]) -> list[dict[str, Any]]:
    """By how much the best label's lead shrinks without each word. A long text is taken in runs of words."""
    scores = scores_of(text)
    best = max(scores, key=lambda label: scores[label])

    def lead(scores: Mapping[str, float]) -> float:
        return scores.get(best, 0.0) - max(
            (each for label, each in scores.items() if label != best), default=0
        )

    found = list(re.finditer(r"\S+", text))
    size, weights = max(1, math.ceil(len(found) / _MOST_PIECES)), {}
    for first in range(0, len(found), size):
        start, end = found[first].start(), found[min(first + size, len(found)) - 1].end()
        weights[text[start:end]] = lead(scores) - lead(scores_of(text[:start] + text[end:]))
    ranked = sorted((word for word in weights if weights[word] >= _LEAST_WEIGHT), key=lambda w: -weights[w])
    return [{"text": word, "weight": round(weights[word], 3)} for word in ranked[:_SHOWN]]
