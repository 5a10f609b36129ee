"""Requests about all the cards in a column, or all but some, as an operation for each card."""

from __future__ import annotations

import re

from adjudge.modules.instructions.drafts import Draft
from adjudge.modules.instructions.parser.features import Scene
from adjudge.modules.instructions.parser.lexicon import LEAD_INS
from adjudge.modules.instructions.parser.message import Span

_EXCEPTION = re.compile(
    r"\b(except|excluding|besides|apart from|other than|but not|not matching|but(?= the | \w+ \w+$))\b"
)
_NAMED = r"(?:CARD |word )*"
_SHAPES = (
    rf"(?P<verb>archive|clear|move|put) all (?:of )?(?:the )?(?P<words>{_NAMED})(?:cards |card )?(?:it |is )*"
    r"(?:in|from) (?:the )?(?P<source>(?:COL )+)(?:column )?(?:(?:over )?to (?:the )?(?P<goal>(?:COL "
    r")+)(?:column )?)?",
    r"(?P<verb>clear) (?:out )?(?:the )?(?P<words>)(?P<source>(?:COL )+)(?:column )?(?P<goal>)",
    rf"(?P<verb>archive|clear) all (?:of )?(?:the )?(?P<words>{_NAMED})(?:cards "
    r")?(?P<source>)(?P<goal>)(?=$)",
)


def has_exception(scene: Scene) -> bool:
    """Read without it, "all but Q4" would act on the one card that is to be spared."""
    message = scene.message
    return bool({"all", "cards"} & scene.kinds) and _EXCEPTION.search(" ".join(message.cues)) is not None


def bulk_drafts(scene: Scene) -> list[Draft] | None:
    """None unless the whole message is one such request."""
    message, board = scene.message, scene.board
    kept = [
        i
        for i, kind in enumerate(message.kinds)
        if message.is_word(i) and not {kind, message.cues[i]} & LEAD_INS
    ]
    marker = next(
        (n for n, i in enumerate(kept) if message.words[i] in ("except", "excluding", "besides", "but")), None
    )
    spared: frozenset[int] = frozenset()
    if marker is not None:
        named = [m for m in scene.mentions.found if m.start > kept[marker]]
        spared = frozenset().union(*(m.cards for m in named if not any(o.holds(m) and o != m for o in named)))
        if not spared or any(
            message.kinds[i] not in ("CARD", "the", "card", "one", "for") for i in kept[marker + 1 :]
        ):
            return None
    kept = kept[:marker]
    shape = "".join(f"{message.kinds[index]} " for index in kept)
    found = next(filter(None, (re.fullmatch(each, shape) for each in _SHAPES)), None)
    if (
        found is None
        or bool(found["goal"]) != (found["verb"] in ("move", "put"))
        or not (found["source"] or spared)
    ):
        return None

    def tokens(group: str) -> list[int]:
        return kept[shape.count(" ", 0, found.start(group)) :][: (found[group] or "").count(" ")]

    def column(group: str) -> str | None:
        return next(
            (
                each.name
                for each in scene.columns
                for index in tokens(group)[:1]
                if each.holds(Span(index, index + 1))
            ),
            None,
        )

    source, goal = column("source"), column("goal")
    cards = {n for n, card in enumerate(board.cards) if source in (None, card.column)} - spared
    for index in tokens("words"):
        cards &= scene.mentions.hits.get(index, (frozenset(), False))[0]
    kind, fields = ("move_card", {"column": goal}) if goal else ("archive_card", {})
    drafts = [Draft(kind, {"card_id": board.cards[card].id, **fields}) for card in sorted(cards)]
    return drafts or [Draft(kind, refusal="no card fits that", said=message.text)]
