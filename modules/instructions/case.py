"""One call to instructions, once its inputs are known to be sound."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from adjudge.modules.case import Case
from adjudge.modules.instructions.conversation import Conversation
from adjudge.modules.instructions.drafts import Draft, assemble
from adjudge.modules.instructions.grammar import render_call, render_instruction
from adjudge.modules.instructions.own import OwnOperations
from adjudge.signatures.instructions import Proposal


@dataclass
class InstructionsCase(Case):
    conversation: Conversation
    own: OwnOperations | None
    """None for the board's operations."""

    @property
    def stated(self) -> str:
        return "\n".join([*(turn.content for turn in self.conversation.history), self.conversation.message])

    def proposal(self, drafts: Sequence[Draft], words: str = "") -> Proposal:
        if self.own is None:
            return assemble(drafts, self.conversation.board, render_instruction, words)
        proposal = assemble(drafts, None, render_call, words)
        proposal.operations = [self.own.typed(operation) for operation in proposal.operations]
        return proposal
