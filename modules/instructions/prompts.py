"""What the model is shown of the operations, the board, the host's collections and the history."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, takewhile

from adjudge.modules.instructions import parser
from adjudge.modules.instructions.board import Board
from adjudge.modules.instructions.case import InstructionsCase
from adjudge.modules.instructions.references import Collection
from adjudge.modules.schema.case import Row
from adjudge.runtime.text import counted, quoted, shorten
from adjudge.signatures.instructions import BOARD_OPERATIONS

SMALL_ROOM = 1500
"""Characters of cards, or of history, for a demo or for the local model."""
BOARD_OUTLINE = "\n".join(
    (
        f"{name}({', '.join(f + '?' * (f not in schema['required']) for f in schema['properties'])}): "
        f"{schema['description']}"
    )
    for name, schema in BOARD_OPERATIONS.items()
)


def shown(case: InstructionsCase, names: Sequence[str], room: int, cards: Sequence[str] = ()) -> Row:
    """The Signature's inputs, with these operations of the caller's. `cards` are IDs that must be shown."""
    outlines = [BOARD_OUTLINE] if case.has_board_operations else []
    referred: dict[str, Collection] = {}
    if own := case.own:
        for name in names:
            references = own.references(name)
            notes = [
                f"{key} is one of the {each}: its ID, or the user's words for it."
                for key, each in references.items()
            ]
            outlines.append("\n".join([own.form(name).outline, *notes]))
            referred |= {
                each: case.collections[each] for each in references.values() if case.collections[each].items
            }
    share = room // (1 + len(referred))
    parts = [_board(case, share, cards), *(_collection(case, each, share) for each in referred.values())]
    return {
        "available": "\n\n".join(outlines),
        "board": "\n".join(filter(None, parts)) or None,
        "history": _history(case, max(SMALL_ROOM, room // 4)),
        "message": case.text,
    }


def _board(case: InstructionsCase, room: int, also: Sequence[str]) -> str:
    board = case.board
    counts = Counter(card.column for card in board.cards)
    lines = [f"Name: {quoted(shorten(board.name))}"] if board.name else []
    if board.columns:
        lines.append(
            f"Columns, with their numbers of cards: {quoted({each: counts[each] for each in board.columns})}"
        )
    cards = [
        f"{quoted(card.id)}: {quoted(shorten(card.title))}"
        + (f" in {quoted(card.column)}" if card.column else "")
        for card in board.cards
    ]
    return "\n".join(
        [*lines, *_fitted(case, "card", board, cards, room, [board.by_id[each] for each in also])]
    )


def _collection(case: InstructionsCase, collection: Collection, room: int) -> str:
    items = [shorten(quoted(each), 500) for each in collection.items or ()]
    kept = _fitted(case, f"{collection.name} item", collection.index, items, room, [])
    return "\n".join([f"{collection.name} ({len(items):,} in all):", *kept])


def _fitted(
    case: InstructionsCase, noun: str, index: Board, lines: list[str], room: int, first: list[int]
) -> list[str]:
    """Every line if there is room, else those that the conversation could be about."""
    if sum(map(len, lines)) <= room:
        return lines
    likely = list(dict.fromkeys([*first, *parser.relevant_cards(case, index)]))
    kept = sorted(likely[: _how_many((lines[each] for each in likely), room)])
    case.left_out.append(
        f"the model was shown {len(kept):,} of {counted(len(lines), noun)}, those likeliest to be meant"
    )
    return [*(lines[each] for each in kept), f"and {len(lines) - len(kept):,} more"]


def _history(case: InstructionsCase, room: int) -> list[dict[str, str]] | None:
    latest = [(turn.role, shorten(turn.content, room // 2)) for turn in reversed(case.every_turn)]
    kept = latest[: _how_many((text for _, text in latest), room)][::-1]
    if kept != case.every_turn:
        case.left_out.append(f"the model was shown only the last {room:,} characters of the history")
    return [{role: text} for role, text in kept] or None


def _how_many(texts: Iterable[str], room: int) -> int:
    return len(list(takewhile(lambda size: size <= room, accumulate(map(len, texts)))))
