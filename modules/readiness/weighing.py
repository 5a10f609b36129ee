"""Settle a doubt with weights that were fitted to labelled rows."""

from __future__ import annotations

from collections.abc import Mapping

from adjudge.modules.readiness.cues import Mention
from adjudge.modules.text import words

_WORD_WEIGHT = 0.7  # Words are many and noisy, so they are held closer to zero than cues are.
_BLOCKS_ABOVE = 0.4  # In log odds: a false block costs more than a missed one.


def mention_features(mention: Mention) -> dict[str, float]:
    kind = "file" if mention.is_file else "name"
    before, after = words(mention.before), words(mention.after)
    nearby = [*(f"before {word}" for word in before[-5:]), *(f"after {word}" for word in after[:5])]
    nearby += [f"first {' '.join(before[:1])}", f"next {' '.join(after[:1])}"]
    nearby += [f"last {' '.join(before[-count:])}" for count in (1, 2)]
    nearby += [] if mention.is_file else [f"part {word}" for word in words(mention.subject)]
    features = {"": 1.0, "score": max(-4.0, min(4.0, mention.score)) / 2}
    features |= dict.fromkeys(sorted(mention.cues), 1.0) | dict.fromkeys(nearby, _WORD_WEIGHT)
    return {f"{kind} {name}": value for name, value in features.items()}


def blocks(weights: Mapping[str, float], mention: Mention) -> bool:
    return (
        sum(weights.get(name, 0.0) * value for name, value in mention_features(mention).items())
        > _BLOCKS_ABOVE
    )
