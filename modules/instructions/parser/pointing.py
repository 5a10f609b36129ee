"""Words that stand for cards without naming them: those of an earlier turn, or those of a column."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from adjudge.modules.instructions.board import Board
from adjudge.modules.instructions.history import Turn
from adjudge.modules.instructions.parser.answers import ORDINALS
from adjudge.modules.instructions.parser.features import Scene

_POINTER = re.compile(
    r"\b(?:(?P<every>(?:(?:both|all|each)(?: two| three| four)? of |(?<!of ))(?:them|those|these)"
    r"(?: both| all| two| three)?|both|all (?:two|three|four))(?: cards| ones)?"
    rf"|the (?P<place>{'|'.join(ORDINALS)})(?: (?P<two>two)\b| one| card|(?<=er)|(?= to |\W*$))"
    r"|th(?:at|is) (?:one|card)|one of (?:them|those)|it|that(?= to |\W*$))(?![\w'’])",
    re.IGNORECASE,
)
_EVERYTHING_IN = re.compile(
    r"\b(?:everything|anything|whatever|all|every)(?:['’]s| (?:of|the|cards?|tasks?|tickets?|items?"
    r"|things|ones|stuff|that|that['’]?s|is|are|still|left|sitting|currently))* (?:in|under|from) (?:the )?$",
    re.IGNORECASE,
)


class Pointed(NamedTuple):
    text: str
    """The message, with the first of the cards in place of those words."""
    cards: list[int]
    at: str


def pointed_at(scene: Scene, history: Sequence[Turn]) -> Pointed | None:
    text, places, board = scene.message.text, scene.message.places, scene.board

    def standing_in(start: int, end: int, cards: list[int], at: str) -> Pointed:
        return Pointed(
            text[:start] + (f"card {board.cards[cards[0]].id}" if cards else "the card") + text[end:],
            cards,
            at,
        )

    for column in scene.columns:
        start, end = (
            places[column.start][0],
            places[column.end - 1 + (scene.message.kind(column.end) == "column")][1],
        )
        if found := _EVERYTHING_IN.search(text, max(0, start - 60), start):
            cards = [n for n, card in enumerate(board.cards) if card.column == column.name]
            return standing_in(found.start(), end, cards, "a column") if cards else None
    listed = next(filter(None, (_listed(turn, board) for turn in reversed(history[-2:]))), None)
    named = (places[each.start][0] for each in scene.mentions.found if each.matched > 1 or each.is_id)
    if not listed or not (pointer := _POINTER.search(text)) or pointer.end() > min(named, default=len(text)):
        return None
    meant = listed if pointer["every"] or len(listed) == 1 else []
    if pointer["place"]:
        place = ORDINALS[pointer["place"].lower()]
        meant = (listed[-2:] if place < 0 else listed[:2]) if pointer["two"] else listed[place:][:1]
    elif re.search("both|two", pointer[0], re.IGNORECASE) and len(listed) != 2:
        meant = []
    return standing_in(*pointer.span(), meant, "an earlier turn")


def _listed(turn: Turn, board: Board) -> list[int]:
    found = Scene(turn.content[:4000], board).mentions.found[:200]
    whole = [each for each in found if each.is_id or each.coverage == 1]
    named = whole or [each for each in found if each.matched > 1 or each.coverage >= 0.5]
    outer = [each for each in named if not any(o.holds(each) and o.strength > each.strength for o in named)]
    outer.sort(key=lambda each: each.start)
    return list(dict.fromkeys(min(each.cards) for each in outer if len(each.cards) == 1))
