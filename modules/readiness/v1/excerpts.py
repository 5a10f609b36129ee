"""The stretches of a task that the reader is shown, and where each mention stands in them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from adjudge.modules.readiness.cues.wording import Mention

Places = dict[str, list[tuple[int, int]]]  # an excerpt, and the mention's spans in it
_EXCERPT_CHARACTERS, _EXCERPTS_A_MENTION, _MOST_EXCERPTS = 700, 3, 20
_STRETCH = re.compile(
    rf"[\s\S]{{1,{_EXCERPT_CHARACTERS}}}?(?:\n|(?<=[.!?]) |\Z)|[\s\S]{{{_EXCERPT_CHARACTERS}}}"
)


def _excerpts(body: str) -> list[str]:
    """Whole lines and sentences, as many as fit."""
    found = [""]
    for stretch in _STRETCH.findall(body):
        if len(found[-1]) + len(stretch) > _EXCERPT_CHARACTERS:
            found.append("")
        found[-1] += stretch
    return list(dict.fromkeys(found))


def places_of(body: str, mentions: Sequence[Mention]) -> list[Places]:
    """For each mention. Once enough excerpts are taken, later mentions may get none."""
    excerpts, taken, found = _excerpts(body), set[str](), []
    for mention in mentions:
        written = mention.written or mention.subject
        pattern = re.compile(rf"(?<!\w){re.escape(written)}(?!\w)")
        holding = [each for each in excerpts if written in each and pattern.search(each)]
        holding.sort(key=lambda each: mention.passage[:40] not in each)  # Its most telling place first.
        places: Places = {}
        for excerpt in holding[:_EXCERPTS_A_MENTION]:
            if excerpt in taken or len(taken) < _MOST_EXCERPTS:
                taken.add(excerpt)
                places[excerpt] = [match.span() for match in pattern.finditer(excerpt)]
        found.append(places)
    return found


def tokens_within(spans: Sequence[tuple[int, int]], tokens: Sequence[tuple[int, int]]) -> list[int]:
    return [n for n, (first, last) in enumerate(tokens) if any(first < b and last > a for a, b in spans)]
