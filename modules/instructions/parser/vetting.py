"""Hold a model's operations against the words of the message."""

from __future__ import annotations

from dataclasses import replace

from adjudge.modules.instructions.board import Cards
from adjudge.modules.instructions.case import InstructionsCase
from adjudge.modules.instructions.drafts import Draft, no_such_card, no_such_column
from adjudge.modules.instructions.parser.bulk import bulk_drafts
from adjudge.modules.instructions.parser.conversation import conversation_of
from adjudge.modules.instructions.parser.features import Scene
from adjudge.modules.instructions.parser.message import Span
from adjudge.modules.instructions.spelling import folded_words, stem

_NEEDS_A_WORD = {
    "archive_board": {"board"},
    "unarchive_board": {"board", "restore"},
    "rename_board": {"board"},
    "describe_board": {"board"},
    "archive_matching": {"all", "cards", "matching"},
}
_IN_ENGLISH_NEEDS = {
    "archive_card": {"archive", "clear", "not", "away", "go", "off", "out", "put", "finish", "symbol", "no"},
    "create_card": {
        "create",
        "suggest",
        "card",
        "cards",
        "put",
        "should",
        "want",
        "new",
        "can",
        "please",
        ":",
    },
    "move_column": {"column", "order", "reorder"},
}
_UNASKED = "the message does not ask for it"


class Vetting:
    """A model's operation must rest on the user's own words, and on none that they negated."""

    def __init__(self, case: InstructionsCase) -> None:
        conversation = conversation_of(case)
        self._board, self._scenes = conversation.board, [conversation.scene]
        self._scenes += [Scene(turn.content[:2000], self._board) for turn in conversation.history[-4:]]
        self._stems = {stem(word) for scene in self._scenes for word in scene.message.words}

    def vet(self, drafts: list[Draft]) -> list[Draft]:
        chosen = frozenset().union(*(draft.among for draft in drafts if "card_id" in draft.fields))
        return [draft if draft.refusal else self._vetted(draft, chosen) for draft in drafts]

    def _vetted(self, draft: Draft, chosen: Cards) -> Draft:
        scene = self._scenes[0]
        kinds = {kind.partition("-")[0] for each in self._scenes for kind in each.kinds}
        verbs = {piece.verb for piece in scene.pieces} - {None}
        if verbs == {"negated"} and all(
            piece.verb or not self._names_a_column(piece) for piece in scene.pieces
        ):
            return replace(draft, refusal="the message says not to")
        if not kinds & _NEEDS_A_WORD.get(draft.type, kinds) or not self._text_is_stated(draft):
            return replace(draft, refusal=_UNASKED)
        is_english = bool(scene.kinds & {"the", "is", "i", "it", "you", "was", "wh"})
        if is_english and not kinds & _IN_ENGLISH_NEEDS.get(draft.type, kinds):
            return replace(draft, refusal=_UNASKED)
        if draft.type == "create_card" and verbs == {"move"}:
            return replace(draft, refusal=no_such_card())
        if "column" in draft.fields and not any(
            c.name == draft.fields["column"] for s in self._scenes for c in s.columns
        ):
            fields = {name: value for name, value in draft.fields.items() if name != "column"}
            if draft.type != "create_card" and kinds & {"word", "QUOTE"} and kinds & {"to", "in"}:
                return replace(draft, refusal=no_such_column(self._board))
            draft = replace(
                draft, fields=fields, missing=draft.missing + ("column",) * (draft.type != "create_card")
            )
        return self._with_its_card(draft, chosen) if "card_id" in draft.fields else draft

    def _names_a_column(self, piece: Span) -> bool:
        return any(map(piece.holds, self._scenes[0].columns))

    def _text_is_stated(self, draft: Draft) -> bool:
        if draft.type == "create_card":  # A model may think titles up, but not lift them from other cards.
            title = " ".join(folded_words(str(draft.fields.get("title", ""))))
            is_lifted = any(f" {title} " in f" {' '.join(words)} " for words in self._board.title_words)
            return not is_lifted or self._is_stated(title)
        may_write = any(
            each.kinds & {"rename", "change", "create", "suggest", "can"} for each in self._scenes
        )
        copied = ("pattern", "name", *(() if may_write else ("title", "description")))
        return all(self._is_stated(draft.fields.get(name, "")) for name in copied)

    def _is_stated(self, text: str) -> bool:
        return all(stem(word) in self._stems for word in folded_words(text))

    def _with_its_card(self, draft: Draft, chosen: Cards) -> Draft:
        (card,) = draft.among
        if any(each.fields == draft.fields for each in bulk_drafts(self._scenes[0]) or ()):
            return draft
        found = [
            (scene, mention)
            for scene in self._scenes
            for mention in scene.mentions.found
            if card in mention.cards and not scene.mentions.is_another_thing(mention)
        ]
        if not found:
            return replace(draft, refusal="the message does not name that card")
        scene, mention = max(found, key=lambda pair: (len(pair[1].cards) == 1, pair[1].strength))
        own = self._scenes[0]
        is_negated = all(
            s is own and any(p.verb == "negated" and p.holds(m) for p in own.pieces) for s, m in found
        )
        is_spared = all(
            s is own
            and {"not", "keep", "except"}
            & {
                *own.message.kinds[max(0, m.start - 3) : m.start],
                own.message.cue(m.start - 1),
                own.message.cue(m.start - 2),
            }
            for s, m in found
        )
        if (is_negated or is_spared) and not any(
            "it" in own.message.kinds[p.start : p.end] for p in own.pieces if p.verb != "negated"
        ):
            return replace(draft, refusal="the message says not to")
        columns = [
            c.name for each in self._scenes for c in each.columns if c.name != draft.fields.get("column")
        ]
        rivals = scene.mentions.narrowed(mention.cards, Span(0, len(scene.message)), columns)
        if rivals - chosen and len(self._scenes) == 1:
            fields = {name: value for name, value in draft.fields.items() if name != "card_id"}
            return replace(draft, fields=fields, missing=("card_id", *draft.missing), among=rivals | {card})
        return draft
