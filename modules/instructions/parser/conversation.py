"""Read a message at a board with no language model, in the light of the turns before it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from adjudge.modules.instructions.board import Board
from adjudge.modules.instructions.case import InstructionsCase
from adjudge.modules.instructions.drafts import Draft, aimed_at
from adjudge.modules.instructions.history import MOST_MESSAGE_CHARACTERS, Turn
from adjudge.modules.instructions.parser.answers import fields_asked_for, recent_cards, with_answer
from adjudge.modules.instructions.parser.bulk import bulk_drafts, has_exception
from adjudge.modules.instructions.parser.clauses import runs
from adjudge.modules.instructions.parser.features import Scene
from adjudge.modules.instructions.parser.parses import Parse, lattice
from adjudge.modules.instructions.parser.scoring import Lattice, Weights, best_parse
from adjudge.runtime.lazy import cached_property

_MOST_PIECES = 120
_CORRECTION = re.compile(
    r"\b(?:i meant|no,? wait|wait,? no|scratch that|(?:(?:no|sorry|actually),? ){1,3}make that"
    r"|actually,? no(?=\s*[,.!]|$)"
    r"|(?:never ?mind|nvm|(?:forget|cancel|ignore) that)(?=\s*[,.!]|\s*$))\b",
    re.IGNORECASE,
)
_FAR_FETCHED = 1e-4
_LIKELY = 0.9  # That a message which fits a question is the answer to it.


def _is_only_a_correction(words: str) -> bool:
    """The verb of "scratch that" is no order to archive."""
    return bool(words) and not re.search(r"\b(?!(?:no|wait|oh|actually)\b)\w", _CORRECTION.sub("", words))


class Conversation:
    def __init__(self, message: str, history: Sequence[Turn], board: Board) -> None:
        self.message, self.history, self.board = message, history, board

    @cached_property
    def scene(self) -> Scene:
        return Scene(self.message, self.board)

    @cached_property
    def lattice(self) -> Lattice:
        pieces = self.scene.pieces
        if sum(not piece.is_listed for piece in pieces) > _MOST_PIECES or len(pieces) > 10 * _MOST_PIECES:
            return {}
        return lattice(self.scene, recent_cards(self.history, self.board))

    @property
    def is_cut_short(self) -> bool:
        """Some ways to read it were not tried."""
        return bool(self.lattice) and any(run not in self.lattice for run in runs(self.scene.pieces))

    @cached_property
    def earlier(self) -> Conversation | None:
        last = max((n for n, turn in enumerate(self.history) if turn.role == "user"), default=None)
        if last is None or len(self.history[last].content) > MOST_MESSAGE_CHARACTERS:
            return None
        return Conversation(self.history[last].content, self.history[:last], self.board)

    def read(self, weights: Weights) -> tuple[list[Draft], float]:
        """The drafts, and a score from 0 to 1 for how sure they are."""
        if not self.lattice:
            too_long = Draft(
                "unread", refusal=f"the message has over {_MOST_PIECES} clauses", said=self.message
            )
            return ([too_long], 0.0) if self.scene.pieces else ([], 0.5)
        if (drafts := bulk_drafts(self.scene)) is not None:
            return drafts, _LIKELY
        drafts, chance = best_parse(self.lattice, weights)
        chance = min(chance, 0.5) if self.is_cut_short else chance
        if drafts and has_exception(self.scene):
            return [
                Draft("unread", refusal="no operation takes exceptions, so name the cards", said=self.message)
            ], 0.0
        if (corrected := self._corrected(drafts)) != drafts:
            drafts, chance = corrected, min(chance, 0.5)
        drafts = [each for draft in drafts for each in self._with_its_cards(draft)]
        if self.earlier is None:
            return drafts, chance
        question = self.history[-1].content if self.history[-1].role == "assistant" else ""
        pending, earlier_chance = self.earlier.read(weights)
        asked_for = fields_asked_for(question)
        if asked_for and not any(draft.missing[0] in asked_for for draft in pending if draft.missing):
            # It was asked about, so it lacked that, however it reads now.
            again, chance_of_gap = best_parse(
                self.earlier.lattice or {(0, 1): [Parse((), None)]}, weights, lacking=asked_for
            )
            is_plausible = any(pending) or chance_of_gap > _FAR_FETCHED
            if is_plausible and any(draft.missing for draft in again):
                pending, earlier_chance = again, chance_of_gap
        if (answered := with_answer(pending, self.scene, question, drafts)) is not None:
            return answered, _LIKELY * earlier_chance
        return drafts, chance if drafts or "?" not in question else min(chance, 0.5)

    def _corrected(self, drafts: list[Draft]) -> list[Draft]:
        """After "no wait", what follows replaces the request just before."""
        scene, marks = self.scene, list(_CORRECTION.finditer(self.message))
        drafts = [draft for draft in drafts if not (marks and _is_only_a_correction(draft.said))]
        earlier = [
            draft for draft in drafts if marks and 0 <= self.message.find(draft.said) < marks[-1].start()
        ]
        if not earlier or any(marks[-1][0] in str(value) for value in earlier[-1].fields.values()):
            return drafts
        if later := drafts[len(earlier) :]:
            return [*earlier[:-1], *later]
        last, tail = earlier[-1], Scene(self.message[marks[-1].end() :], scene.board)
        named = max(tail.mentions.found, key=lambda mention: mention.strength, default=None)
        changes = (
            {"column": tail.columns[0].name}
            if tail.columns
            else aimed_at(named.cards, scene.board)
            if named
            else {}
        )
        is_mended = changes and changes.keys() <= last.fields.keys() and tail.pieces[0].verb is None
        return [*earlier[:-1], *([replace(last, fields={**last.fields, **changes})] if is_mended else [])]

    def _with_its_cards(self, draft: Draft) -> list[Draft]:
        """The two cards of "both", or the one of an "it" that points to an earlier turn."""
        if draft.missing == ("card_id",) and not draft.among and "it" in self.scene.message.words:
            card = aimed_at(recent_cards(self.history, self.board), self.board)
            return [replace(draft, fields={**card, **draft.fields}, missing=()) if card else draft]
        if len(draft.among) != 2 or draft.missing != ("card_id",) or "both" not in draft.said.lower().split():
            return [draft]
        cards = (aimed_at(frozenset([card]), self.board) for card in sorted(draft.among))
        return [replace(draft, fields={**card, **draft.fields}, missing=()) for card in cards]


def conversation_of(case: InstructionsCase) -> Conversation:
    conversation: Conversation = case.parsed or Conversation(case.text, case.history, case.board)
    case.parsed = conversation
    return conversation
