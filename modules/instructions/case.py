"""One call to instructions, once its inputs are known to be sound."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from adjudge.modules.instructions.board import Board
from adjudge.modules.instructions.drafts import Draft, assemble
from adjudge.modules.instructions.grammar import render_call, render_instruction
from adjudge.modules.instructions.history import Turn
from adjudge.modules.instructions.own import OwnOperations
from adjudge.modules.instructions.references import DESTRUCTIVE, Collection
from adjudge.modules.schema.case import Case
from adjudge.modules.schema.names import match_name
from adjudge.runtime.text import shorten
from adjudge.signatures.instructions import BOARD_OPERATIONS, Operation, Proposal

UNSURE = "I am not sure that I understood all of that, so I propose nothing yet. Should I"
_RECENT_TURNS, _MOST_SPELT_OUT = 6, 4


@dataclass
class InstructionsCase(Case):
    board: Board
    every_turn: list[Turn]
    own: OwnOperations | None
    has_board_operations: bool
    collections: dict[str, Collection]
    parsed: Any = None
    """The parser keeps its work here, since several steps of the path use it."""
    is_confirmed: bool = False
    """The user has said yes to the question that `wary_proposal` asked about it."""

    @property
    def history(self) -> list[Turn]:
        return self.every_turn[-_RECENT_TURNS:]

    @property
    def stated(self) -> str:
        return "\n".join([*(turn.content for turn in self.history), self.text])

    def own_name(self, written: str) -> str | None:
        if self.own is None or written in self.own.types:
            return written if self.own else None
        is_the_boards = self.has_board_operations and written in BOARD_OPERATIONS
        return None if is_the_boards else match_name(written, list(self.own.types))

    def is_destructive(self, name: str) -> bool:
        schema = (
            self.own.types[name].schema if self.own and name in self.own.types else BOARD_OPERATIONS[name]
        )
        return schema.get(DESTRUCTIVE) is True

    def destroys(self, drafts: Sequence[Draft]) -> bool:
        return any(
            not each.refusal and not each.missing and self.is_destructive(each.type) for each in drafts
        )

    def render(self, operation: Operation) -> str:
        return render_call(operation) if self.own_name(operation.type) else render_instruction(operation)

    def proposal(self, drafts: Sequence[Draft], words: str = "") -> Proposal:
        proposal = assemble(drafts, self.board if self.has_board_operations else None, self.render, words)
        proposal.destructive = [self.is_destructive(each.type) for each in proposal.operations]
        if self.own:
            proposal.operations = [self.own.typed(each) for each in proposal.operations]
        return proposal

    def wary_proposal(self, drafts: Sequence[Draft]) -> Proposal:
        """For an unsure reading: it asks rather than destroys."""
        meant = [each for each in drafts if not each.refusal]
        if self.is_confirmed or not self.destroys(drafts) or any(each.missing for each in meant):
            return self.proposal(drafts)
        listed = [self._spelt_out(each) for each in meant[:_MOST_SPELT_OUT]]
        listed += [f"do {len(meant) - len(listed)} more"] * (len(meant) > len(listed))
        asking = Draft(
            "unclear",
            missing=("the request",),
            said=self.text,
            question=f"{UNSURE} {' and '.join(listed)} now?",
        )
        return self.proposal([asking, *(each for each in drafts if each.refusal)])

    def _spelt_out(self, draft: Draft) -> str:
        card = self.board.by_id.get(str(draft.fields.get("card_id")))
        title = {} if card is None else {"card_id": self.board.cards[card].title}
        return shorten(self.render(Operation(type=draft.type, fields=draft.fields | title)))
