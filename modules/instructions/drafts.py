"""One request as far as it is known, and the proposal that a message's requests add up to."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from adjudge.modules.instructions.board import Board, Cards
from adjudge.modules.instructions.claims import claims_a_change
from adjudge.runtime.text import one_line, quoted, shorten
from adjudge.signatures.instructions import BOARD_OPERATIONS, Dropped, Operation, Proposal

MOST_OPERATIONS = 30
UNSUPPORTED = "no available operation does that"
_MOST_OFFERED = 5
_QUESTIONS = {
    "card_id": "Which card do you mean?",
    "title": "What should the card be called?",
    "description": "What should the description say?",
    "pattern": "Which words should the cards to archive have in their title?",
    "name": "What should the board be called?",
    "position": "Which position should the column have?",
}


@dataclass(frozen=True)
class Draft:
    type: str
    fields: dict[str, Any] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    """Fields to ask for."""
    among: Cards = frozenset()
    """The cards that a missing `card_id` could mean."""
    refusal: str | None = None
    said: str = ""
    """The words that asked for it."""
    open_ended: bool = False
    """Cards are to be thought up, and this one only stands in for them."""
    question: str = ""
    """What to ask, if the missing field's own question will not do."""

    @property
    def operation(self) -> Operation:
        return Operation(type=self.type, fields=self.fields)


def aimed_at(cards: Cards, board: Board) -> dict[str, Any]:
    return {"card_id": board.cards[next(iter(cards))].id} if len(cards) == 1 else {}


def no_such_card(written: str | None = None) -> str:
    return f"there is no card {_named(written)} on the board" if written else "that card is not on the board"


def no_such_column(board: Board, written: str | None = None) -> str:
    known = f" (it has {', '.join(map(_named, board.columns[:12]))})" if board.columns else ""
    return f"the board has no {f'column {_named(written)}' if written else 'such column'}{known}"


def not_among(collection: str, written: str) -> str:
    return f"{_named(written)} is not among the {collection}"


def no_such_position(columns: int) -> str:
    return f"positions on this board run from 0 to {columns - 1}"


def _named(text: str) -> str:
    return quoted(shorten(one_line(text), 80))


def _question(draft: Draft, board: Board | None, asked: str) -> str:
    wanted = draft.missing[0]
    if draft.question or draft.type == "unclear":
        return draft.question or asked or "What would you like to change?"
    if board is None or draft.type not in BOARD_OPERATIONS:
        return f"What should {' and '.join(draft.missing)} be for {draft.type}?"
    if wanted == "column":
        return f"Which column: {_either([_named(column) for column in board.columns[:12]])}?"
    if wanted != "card_id" or not draft.among:
        return _QUESTIONS[wanted]
    return which_of(draft.among, board, "Which card")


def which_of(among: Cards, board: Board, opening: str = "Which") -> str:
    cards = [board.cards[position] for position in sorted(among)[:_MOST_OFFERED]]
    titles, places = [card.title for card in cards], [card[1:] for card in cards]
    options = [
        _named(card.title)
        + (f" in {_named(card.column)}" if card.column and titles.count(card.title) > 1 else "")
        + (f" ({card.id})" if places.count(card[1:]) > 1 else "")
        for card in cards
    ]
    more = len(among) - len(cards)
    return f"{opening} do you mean: {_either([*options, *[f'one of {more:,} more'] * bool(more)])}?"


def _either(options: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(options[:-1]), *options[-1:]]))


def assemble(
    drafts: Sequence[Draft], board: Board | None, render: Callable[[Operation], str], chat: str = ""
) -> Proposal:
    """Code decides the outcome and words the reply. `chat` is a model's, used if it claims nothing."""

    def dropped(draft: Draft, reason: str) -> Dropped:
        return Dropped(instruction=shorten(draft.said or render(draft.operation), 500), reason=reason)

    chat = "" if claims_a_change(chat, board) else chat.strip()
    rejected = [dropped(draft, draft.refusal) for draft in drafts if draft.refusal]
    open_drafts = [draft for draft in drafts if not draft.refusal]
    reasons = "; ".join(list(dict.fromkeys(each.reason for each in rejected))[:3])
    if unclear := next((draft for draft in open_drafts if draft.missing), None):
        rejected += [
            dropped(draft, f"{draft.missing[0]} is unclear" if draft.missing else "it waits for the answer")
            for draft in open_drafts
        ]
        return Proposal(
            outcome="clarification", reply=_question(unclear, board, chat), actionable=True, rejected=rejected
        )
    if not open_drafts and rejected:
        return Proposal(
            outcome="refusal", reply=chat or f"I can't propose that: {reasons}.", rejected=rejected
        )
    if not open_drafts:
        return Proposal(outcome="chat", reply=chat or "I see nothing to propose in that.")
    # Saying a thing twice is one request. The caller's own operations may well be meant twice.
    by_text = {
        render(draft.operation) if board and draft.type in BOARD_OPERATIONS else str(n): draft
        for n, draft in enumerate(open_drafts)
    }
    kept, over = list(by_text.values())[:MOST_OPERATIONS], list(by_text.values())[MOST_OPERATIONS:]
    reply = f"Here {'is 1 change' if len(kept) == 1 else f'are {len(kept)} changes'} for you to review."
    if reasons:
        reply += f" Left out: {reasons}."
    if over:
        reply += f" A proposal holds at most {MOST_OPERATIONS}, so please send the other {len(over)} again."
        rejected += [
            dropped(draft, f"a proposal holds at most {MOST_OPERATIONS} operations") for draft in over
        ]
    operations = [draft.operation for draft in kept]
    return Proposal(
        outcome="proposal",
        reply=reply,
        actionable=True,
        operations=operations,
        instructions=list(map(render, operations)),
        rejected=rejected,
    )
