"""Answer a question about the board with the facts on the column or card that it names."""

from __future__ import annotations

from collections import Counter

from adjudge.modules.instructions.parser.features import Scene
from adjudge.runtime.text import counted, quoted, shorten

_MOST_LISTED = 10


def facts_asked_for(scene: Scene) -> str:
    board, words = scene.board, scene.message.words
    is_question = (
        "?" in scene.kinds or "wh" in scene.message.kinds[:3] or not {"show", "list"}.isdisjoint(words[:4])
    )
    if not is_question:
        return ""
    cards = max(scene.mentions.found, key=lambda each: each.strength, default=None)
    columns = list(dict.fromkeys(each.name for each in scene.columns if each.how in ("exact", "near")))
    if cards and (cards.matched > 1 or cards.coverage >= 0.5 or cards.is_id or "where" in words):
        found = [board.cards[each] for each in sorted(cards.cards)[:_MOST_LISTED]]
        return " ".join(f"{_named(card.title)} is in {_named(card.column)}." for card in found if card.column)
    if columns:
        return " ".join(
            _contents(column, [c.title for c in board.cards if c.column == column]) for column in columns
        )
    if scene.kinds & {"cards", "board", "column"} and board.columns:
        counts = Counter(card.column for card in board.cards)
        each = ", ".join(f"{counts[column]:,} in {_named(column)}" for column in board.columns)
        return f"The board has {counted(len(board.cards), 'card')}: {each}."
    return ""


def _contents(column: str, titles: list[str]) -> str:
    listed = ", ".join(map(_named, titles[:_MOST_LISTED]))
    more = f", and {len(titles) - _MOST_LISTED:,} more" if len(titles) > _MOST_LISTED else ""
    return f"{_named(column)} has {counted(len(titles), 'card')}{listed and ': '}{listed}{more}."


def _named(text: str) -> str:
    return quoted(shorten(text, 120))
