"""Settle a doubt with weights that were fitted to labelled rows, and with the reader."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from adjudge.modules.readiness.cues import Mention
from adjudge.modules.readiness.findings import Findings
from adjudge.modules.readiness.reader import shared_reader
from adjudge.modules.text import words

_WORD_WEIGHT = 0.7  # Words are many and noisy, so they are held closer to zero than cues are.
_BLOCKS_ABOVE = 0.4  # In log odds: a false block costs more than a missed one.
_SURE_BEYOND = 1.0  # From that threshold, where the reader has had its say.
_WORTH_READING = (-6.0, 8.0)  # Beyond these scores, the cues are seldom wrong.
_MOST_READ = 40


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


def _by_cues(weights: Mapping[str, float], mention: Mention) -> float:
    return sum(weights.get(name, 0.0) * value for name, value in mention_features(mention).items())


def blocks_unread(mention: Mention) -> bool | None:
    """With a reader to ask, the rules settle only the plainest mentions."""
    low, high = _WORTH_READING
    return None if low < (score := mention.score) < high else score > 0


def weigh(weighing: Mapping[str, Any], findings: Findings) -> tuple[Findings, Findings]:
    """The findings with what is sure settled, and with every doubt guessed."""
    read: dict[int, float] = {}
    if (saved := weighing.get("reader")) and not (reader := shared_reader(saved)).has_failed:
        reader.load()
        mentions = [each for each in (*findings.files, *findings.names) if blocks_unread(each) is None]
        mentions = sorted(mentions, key=lambda each: -each.score)[:_MOST_READ]
        for each, odds in zip(
            mentions, reader.log_odds(saved["heads"], findings.task.body, mentions), strict=True
        ):
            if odds is not None:
                read[id(each)] = (odds + _by_cues(weighing["weights"], each)) / 2 - _BLOCKS_ABOVE

    def surely(mention: Mention) -> bool | None:
        if (margin := read.get(id(mention))) is None:
            return mention.blocks
        return None if abs(margin) < _SURE_BEYOND else margin > 0

    def likely(mention: Mention) -> bool:
        if (margin := read.get(id(mention))) is not None:
            return margin > 0
        return (
            _by_cues(weighing["weights"], mention) > _BLOCKS_ABOVE
            if mention.blocks is None
            else mention.blocks
        )

    return findings.judged_by(surely), findings.judged_by(likely)
