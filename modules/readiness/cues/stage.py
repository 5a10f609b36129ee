"""The learned stage for readiness: a linear model of the evidence on each name and claimed file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from adjudge.modules.core.hooks import lm_of
from adjudge.modules.learned.protocol import Guess, Stage
from adjudge.modules.readiness.cues.findings import Judge, ReadinessCase
from adjudge.modules.readiness.cues.wording import Mention
from adjudge.modules.storage.checking import Number, json_file
from adjudge.runtime.deadline import check_deadline
from adjudge.runtime.text import as_bytes, words

_WORD_WEIGHT = 0.7  # Words are many and noisy, so they are held closer to zero than cues are.
_SURE_BEYOND = 1.0  # From that threshold.
_KINDS_OF_USE = ("as_type", "constructed", "called", "as_value", "imported", "ticked", "bare")


def place_features(mention: Mention) -> dict[str, float]:
    """Of its most telling place."""
    kind = "file" if mention.is_file else "name"
    before, after = words(mention.before), words(mention.after)
    nearby = [*(f"before {word}" for word in before[-5:]), *(f"after {word}" for word in after[:5])]
    nearby += [f"first {' '.join(before[:1])}", f"next {' '.join(after[:1])}"]
    nearby += [f"last {' '.join(before[-count:])}" for count in (1, 2)]
    nearby += [] if mention.is_file else [f"part {word}" for word in words(mention.subject)]
    features = {"": 1.0, "score": max(-4.0, min(4.0, mention.score)) / 2}
    features |= dict.fromkeys(sorted(mention.cues), 1.0) | dict.fromkeys(nearby, _WORD_WEIGHT)
    return {f"{kind} {name}": value for name, value in features.items()}


def mention_features(mention: Mention) -> dict[str, float]:
    """What a library, the board or the language says of a name depends on how the name is used."""
    known = mention.evidence | mention.cues
    use = next((each for each in _KINDS_OF_USE if each in known), "other")
    facts = sorted(each for each in known if not each.startswith(("before:", "after:", "sentence")))
    features = place_features(mention)
    if mention.is_file:
        return features
    features |= {f"any {each}": _WORD_WEIGHT for each in sorted(mention.evidence)}
    features |= {f"{use} with {each}": _WORD_WEIGHT for each in facts}
    parts = words(mention.subject) or [""]
    features |= {f"leads {parts[0]}": 1.0, f"ends {parts[-1]}": 1.0, f"suffix {parts[-1][-3:]}": _WORD_WEIGHT}
    features |= {f"in package {each}": _WORD_WEIGHT for each in mention.qualifier[-1:]}
    features[f"length {min(len(parts), 4)} {use}"] = 1.0
    features[" ".join([use, *(each for each in facts if each.startswith(("language:", "origin:")))])] = 1.5
    if "members_listed" in known:
        features |= {f"listed {each}": _WORD_WEIGHT for each in facts}
    if "long_task" in known:  # Pages name many things in passing, and a few lines seldom do.
        features |= {f"long {each}": _WORD_WEIGHT for each in sorted(known)}
    return features


def _threshold(mention: Mention) -> float:
    """In log odds. A page's prose has dozens of names, each a chance of a false block."""
    if "long_task" not in mention.evidence:
        return -0.2
    if "as_type" not in mention.evidence:
        return 1.8
    return 0.0 if "origin:unknown" in mention.evidence else 0.9


def judged(decision: Any, case: ReadinessCase, surely: Judge, likely: Judge) -> Guess:
    sure = case.findings.judged_by(surely)
    narrowed = replace(case, findings=sure)
    if sure.doubts and decision.fail_closed and lm_of(decision) is None:
        return Guess(case=narrowed)
    verdict = case.findings.judged_by(likely).verdict()
    # An outage fails open, or closed, and never to a guess.
    return Guess(verdict, is_sure=not sure.doubts, covers_failure=False, case=narrowed)


class Cues(Stage):
    kind = "cues"

    def __init__(self, weights: Mapping[str, float]) -> None:
        self.weights = weights

    def log_odds(self, mention: Mention) -> float:
        return sum(self.weights.get(name, 0.0) * value for name, value in mention_features(mention).items())

    def guess(self, decision: Any, case: ReadinessCase) -> Guess:
        for each in (*case.findings.files, *case.findings.names):
            check_deadline()
            each.margin = self.log_odds(each) - _threshold(each)
        return judged(
            decision,
            case,
            lambda each: None if abs(each.rank) < _SURE_BEYOND else each.rank > 0,
            lambda each: each.rank > 0,
        )

    def save(self) -> dict[str, Any]:
        return {"weights.json": as_bytes(self.weights)}

    @classmethod
    def load(cls, state: dict[str, Any]) -> Cues:
        return cls(json_file(state, "weights.json", dict[str, Number]))
