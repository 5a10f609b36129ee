"""Find the cards, columns and operations that words refer to."""

from __future__ import annotations

from adjudge.modules.instructions.board import Board, Cards
from adjudge.modules.instructions.case import InstructionsCase
from adjudge.modules.instructions.own import OwnOperations
from adjudge.modules.instructions.parser.clauses import cut
from adjudge.modules.instructions.parser.conversation import conversation_of
from adjudge.modules.instructions.parser.features import Scene
from adjudge.modules.instructions.parser.lexicon import KINDS, LEAD_INS
from adjudge.modules.instructions.parser.message import Message
from adjudge.modules.instructions.spelling import FILLERS, folded_words, stem
from adjudge.runtime.text import words
from adjudge.signatures.instructions import Operation

_MOST_ALIKE, _EXAMPLES = 200, 6


def cards_called(written: str, board: Board) -> Cards:
    if cards := board.with_id(written) or board.with_id(written.strip("# ")):
        return cards
    scene = Scene(written[:300], board)
    wanted = [
        word for word in folded_words(written) if word not in FILLERS and word not in ("card", "one", "task")
    ]
    fitting = [mention for mention in scene.mentions.found if mention.matched * 3 >= len(wanted) * 2]
    return max(fitting, key=lambda mention: mention.strength).cards if fitting else frozenset()


def name_in(text: str, index: Board) -> str:
    """The words of a message that best name an item, if any do."""
    scene = Scene(text, index)
    best = max(scene.mentions.found, key=lambda mention: mention.strength, default=None)
    return scene.message.written(best) if best else ""


def relevant_cards(case: InstructionsCase, index: Board) -> list[int]:
    """The positions of the items that the conversation could be about, the likeliest first."""
    own = conversation_of(case).scene if index is case.board else Scene(case.text, index)
    scenes = [own, *(Scene(turn.content[:2000], index) for turn in case.history[-4:])]
    mentions = sorted((m for scene in scenes for m in scene.mentions.found), key=lambda m: -m.strength)
    columns = {column.name for scene in scenes for column in scene.columns}
    groups = [sorted(each.cards) for each in mentions]
    groups += [[n for n, card in enumerate(index.cards) if card.column == each] for each in sorted(columns)]
    # A word or a column that fits hundreds of cards says little of any one.
    return [card for group in groups for card in (group if len(group) <= _MOST_ALIKE else group[:_EXAMPLES])]


def column_for_new_cards(case: InstructionsCase) -> str | None:
    scene = conversation_of(case).scene
    placed = [
        c for c in scene.columns if c.how == "exact" and scene.message.kind(c.start - 1) in ("in", "to")
    ]
    return placed[-1].name if placed else None


def operations_named(operations: OwnOperations, text: str) -> list[Operation]:
    """With no model and no examples: operations whose whole name opens a clause."""
    message, found = Message(text, Board((), ())), []
    for piece in cut(message):
        said = [word for word in words(message.written(piece)) if word not in FILLERS]
        said = [stem(word) for word in said if word not in LEAD_INS and KINDS.get(word) not in LEAD_INS]
        named = [
            (len(own), name)
            for name in operations.types
            if (own := [stem(word) for word in words(name)]) and set(own) <= set(said) and said[0] in own
        ]
        if named and not message.kind(piece.start).endswith(("-ed", "-ing")):
            found.append(Operation(type=max(named)[1]))
    return found
