"""The learned stage for readiness: a linear model of each mention's cues and nearby words."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from adjudge.modules.core.hooks import lm_of
from adjudge.modules.learned.protocol import Guess, Stage
from adjudge.modules.readiness.cues.findings import Findings, Judge, ReadinessCase
from adjudge.modules.readiness.cues.wording import Mention
from adjudge.runtime.text import as_bytes, words

_WORD_WEIGHT = 0.7  # Words are many and noisy, so they are held closer to zero than cues are.
BLOCKS_ABOVE = 0.4  # In log odds: a false block costs more than a missed one.
SURE_BEYOND = 1.0  # From that threshold.
_WORTH_SCORING = (-6.0, 8.0)  # Beyond these scores, the cues are seldom wrong.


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


def blocks_plainly(mention: Mention) -> bool | None:
    low, high = _WORTH_SCORING
    return None if low < (score := mention.score) < high else score > 0


class Cues(Stage):
    kind = "cues"

    def __init__(self, weights: Mapping[str, float]) -> None:
        self.weights = weights

    @property
    def settled(self) -> Judge:
        """The mentions that are left to the rules."""
        return blocks_plainly

    def log_odds(self, mention: Mention) -> float:
        return sum(self.weights.get(name, 0.0) * value for name, value in mention_features(mention).items())

    def margins(self, findings: Findings) -> dict[int, float]:
        """For each mention that it scores, by `id`: how far it is on the side of blocking."""
        mentions = (each for each in (*findings.files, *findings.names) if blocks_plainly(each) is None)
        return {id(each): self.log_odds(each) - BLOCKS_ABOVE for each in mentions}

    def guess(self, decision: Any, case: ReadinessCase) -> Guess:
        margins = self.margins(case.findings)

        def surely(mention: Mention) -> bool | None:
            if (margin := margins.get(id(mention))) is None:
                return mention.blocks
            return None if abs(margin) < SURE_BEYOND else margin > 0

        def likely(mention: Mention) -> bool:
            if (margin := margins.get(id(mention))) is not None:
                return margin > 0
            return self.log_odds(mention) > BLOCKS_ABOVE if mention.blocks is None else mention.blocks

        sure = case.findings.judged_by(surely)
        narrowed = replace(case, findings=sure)
        if sure.doubts and decision.fail_closed and lm_of(decision) is None:
            return Guess(case=narrowed)
        verdict = case.findings.judged_by(likely).verdict()
        # An outage fails open, or closed, and never to a guess.
        return Guess(verdict, is_sure=not sure.doubts, covers_failure=False, case=narrowed)

    def save(self) -> dict[str, Any]:
        return {"weights.json": as_bytes(self.weights)}

    @classmethod
    def load(cls, state: dict[str, Any]) -> Cues:
        return cls(json.loads(state["weights.json"]))
