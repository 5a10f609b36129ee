"""Settle a doubt with weights that were fitted to labelled rows."""

from __future__ import annotations

from collections.abc import Mapping

from adjudge.modules.readiness.cues import Mention
from adjudge.modules.text import words

_WORD_WEIGHT = 0.5  # Words are many and noisy, so they are held closer to zero than cues are.


def mention_features(mention: Mention) -> dict[str, float]:
    kind = "file" if mention.is_file else "name"
    nearby = [f"before {word}" for word in words(mention.before)[-4:]]
    nearby += [f"after {word}" for word in words(mention.after)[:4]]
    nearby += [] if mention.is_file else [f"part {word}" for word in words(mention.subject)]
    features = {"": 1.0, "score": max(-4.0, min(4.0, mention.score)) / 2}
    features |= dict.fromkeys(sorted(mention.cues), 1.0) | dict.fromkeys(nearby, _WORD_WEIGHT)
    return {f"{kind} {name}": value for name, value in features.items()}


def blocks(weights: Mapping[str, float], mention: Mention) -> bool:
    return sum(weights.get(name, 0.0) * value for name, value in mention_features(mention).items()) > 0
