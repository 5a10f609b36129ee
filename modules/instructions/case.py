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
from adjudge.modules.schema.case import Case
from adjudge.signatures.instructions import Proposal


@dataclass
class InstructionsCase(Case):
    board: Board
    history: list[Turn]
    own: OwnOperations | None
    """None for the board's operations."""
    parsed: Any = None
    """The parser keeps its work here, since several steps of the path use it."""

    @property
    def stated(self) -> str:
        return "\n".join([*(turn.content for turn in self.history), self.text])

    def proposal(self, drafts: Sequence[Draft], words: str = "") -> Proposal:
        if self.own is None:
            return assemble(drafts, self.board, render_instruction, words)
        proposal = assemble(drafts, None, render_call, words)
        proposal.operations = [self.own.typed(operation) for operation in proposal.operations]
        return proposal
