"""Find the cards, columns and operations that words refer to."""

from __future__ import annotations

from collections.abc import Iterable

from adjudge.modules.instructions.board import Board, Cards
from adjudge.modules.instructions.case import InstructionsCase
from adjudge.modules.instructions.drafts import Draft
from adjudge.modules.instructions.own import OwnOperations
from adjudge.modules.instructions.parser.clauses import cut
from adjudge.modules.instructions.parser.conversation import conversation_of
from adjudge.modules.instructions.parser.features import Scene
from adjudge.modules.instructions.parser.lexicon import KINDS, LEAD_INS
from adjudge.modules.instructions.parser.message import Message
from adjudge.modules.instructions.spelling import FILLERS, folded_words, stem
from adjudge.runtime.text import words
from adjudge.signatures.instructions import Operation

_MOST_CARDS = 12


def cards_called(written: str, board: Board) -> Cards:
    if cards := board.with_id(written) or board.with_id(written.strip("# ")):
        return cards
    scene = Scene(written[:300], board)
    wanted = [
        word for word in folded_words(written) if word not in FILLERS and word not in ("card", "one", "task")
    ]
    fitting = [mention for mention in scene.mentions.found if mention.matched * 3 >= len(wanted) * 2]
    return max(fitting, key=lambda mention: mention.strength).cards if fitting else frozenset()


def relevant_cards(case: InstructionsCase, also: Iterable[str]) -> list[int]:
    """The positions of the cards that the conversation could be about, and of those with these IDs."""
    board = case.board
    scenes = [conversation_of(case).scene, *(Scene(turn.content[:2000], board) for turn in case.history[-4:])]
    mentions = sorted((m for scene in scenes for m in scene.mentions.found), key=lambda m: -m.strength)
    whole = [m for m in mentions if m.is_id or m.coverage == 1]
    named = [*(board.by_id[each] for each in also), *(card for m in mentions for card in sorted(m.cards)[:6])]
    return sorted(list(dict.fromkeys(named))[: min(max(_MOST_CARDS, len(whole)), 3 * _MOST_CARDS)])


def column_for_new_cards(case: InstructionsCase) -> str | None:
    scene = conversation_of(case).scene
    placed = [
        c for c in scene.columns if c.how == "exact" and scene.message.kind(c.start - 1) in ("in", "to")
    ]
    return placed[-1].name if placed else None


def operations_named(operations: OwnOperations, text: str) -> list[Draft]:
    """With no model and no examples: operations whose whole name opens a clause."""
    message, drafts = Message(text, Board((), ())), []
    for piece in cut(message):
        said = [word for word in words(message.written(piece)) if word not in FILLERS]
        said = [stem(word) for word in said if word not in LEAD_INS and KINDS.get(word) not in LEAD_INS]
        named = [
            (len(own), name)
            for name in operations.types
            if (own := [stem(word) for word in words(name)]) and set(own) <= set(said) and said[0] in own
        ]
        if named and not message.kind(piece.start).endswith(("-ed", "-ing")):
            drafts.append(operations.stated(Operation(type=max(named)[1])))
    return drafts
