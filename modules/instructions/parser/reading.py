"""The parser's best reading of a message, and the evidence on whether it accounts for all of it."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import pairwise

from adjudge.modules.instructions.case import InstructionsCase
from adjudge.modules.instructions.drafts import UNSUPPORTED, Draft
from adjudge.modules.instructions.parser.answers import fields_asked_for
from adjudge.modules.instructions.parser.bulk import bulk_drafts, has_exception
from adjudge.modules.instructions.parser.clauses import Piece
from adjudge.modules.instructions.parser.conversation import Conversation, conversation_of
from adjudge.modules.instructions.parser.mentions import Mention
from adjudge.modules.instructions.parser.pointing import pointed_at
from adjudge.modules.instructions.parser.scoring import Weights
from adjudge.modules.learned.odds import log_odds
from adjudge.runtime.lazy import cached_property

_TEXTS = ("title", "description", "name", "pattern")
_MOST_WORDS = 80
_HARMLESS = {
    *"create move put mark archive rename card cards board column called name description".split(),
    *"all matching please can you the a one to in as and then also it now ok okay just hi hey ? COL".split(),
}


class Reading:
    def __init__(self, case: InstructionsCase, weights: Weights) -> None:
        conversation = conversation_of(case)
        scene, is_asked = (
            conversation.scene,
            bool(case.history and fields_asked_for(case.history[-1].content)),
        )
        self._is_bulk = bulk_drafts(scene) is not None
        is_an_answer = is_asked and not any(piece.verb for piece in scene.pieces)
        pointed = (
            None if is_an_answer or has_exception(scene) or self._is_bulk else pointed_at(scene, case.history)
        )
        self._context = pointed.at if pointed else "an answer" if is_an_answer else str(bool(case.history))
        if pointed:
            conversation = Conversation(pointed.text, (), case.board)
        drafts, self.chance = conversation.read(weights)
        self.is_cut_short = conversation.is_cut_short
        self.scene, self.drafts = conversation.scene, list(drafts)
        self._proposed = [each for each in drafts if not each.refusal and not each.missing]
        if self._proposed and not any(each.refusal for each in drafts):
            others = [self.scene.message.written(each) for each in self._unused if each.verb == "other"]
            self.drafts += [Draft("unsupported", refusal=UNSUPPORTED, said=each) for each in others]
        if pointed and (ids := [case.board.cards[each].id for each in pointed.cards]):
            self.drafts = [copy for draft in self.drafts for copy in _for_each(draft, ids)]

    @property
    def is_open_ended(self) -> bool:
        return any(each.open_ended for each in self.drafts)

    @property
    def unexplained(self) -> list[str]:
        """The parts of the message that a proposal makes no use of, unless they are only courtesy."""
        message = self.scene.message
        return [
            message.written(piece)
            for piece in (self._unused if self._proposed else ())
            if piece.verb != "other"
            and any(
                kind.startswith(("word", "CARD", "extra")) for kind in message.kinds[piece.start : piece.end]
            )
        ]

    @property
    def is_whole(self) -> bool:
        """Every word is a field, a plain verb, or one that changes nothing."""
        harmless = _HARMLESS | ({"order", "keep", "CARD"} if self._context == "an answer" else set())
        return self._is_bulk or all(self.scene.message.kinds[each] in harmless for each in self._spare)

    @property
    def is_corrected(self) -> bool:
        """The parser caps its chance for these, so that a low trust says little."""
        return self.scene.retracted_at >= 0 and self.chance <= 0.5

    def foreign_share(self, english: Container[str]) -> float:
        kinds, words = self.scene.message.kinds, self.scene.message.words
        own = [
            words[each]
            for each in self._spare
            if kinds[each] not in ("CARD", "COL", "QUOTE") and words[each].isalpha()
        ]
        return sum(word not in english for word in own) / max(len(own), 2)

    def features(self, outcome: str, english: Container[str]) -> dict[str, float]:
        message, spare = self.scene.message, self._spare[:_MOST_WORDS]
        kinds = [message.kinds[each] for each in spare]
        acts = sorted({each.type for each in self._proposed}) if outcome == "proposal" else [outcome]
        unused = set(self._unused)
        near = {
            i for piece in self.scene.pieces if piece not in unused for i in range(piece.start, piece.end)
        }
        unknown = [each for each in spare if message.kinds[each].startswith("word")]
        found = [
            f"context {self._context}",
            f"foreign {round(self.foreign_share(english) * 4)}",
            f"unknown {min(len(unknown), 6)}",
            f"unknown nearby {min(len(near.intersection(unknown)), 4)}",
            f"drafts {min(len(self._proposed), 3)} {min(len(self.drafts) - len(self._proposed), 1)}",
            *(f"unused {piece.verb}" for piece in self._unused),
            *(f"kind {kind}" for kind in kinds),
            *(f"word {message.cues[each]}" for each in spare),
            *(f"near {message.cues[each]}" for each in spare if each in near),
            *(
                f"two {a} {b}"
                for a, b in pairwise(
                    ["^", *(k if i in spare else "_" for i, k in enumerate(message.kinds[:_MOST_WORDS])), "$"]
                )
                if a != "_" or b != "_"
            ),
            *self._field_features(),
        ]
        features = {f"{outcome}|{each}": 1.0 for each in ["", *found]}
        features |= {f"{act}|{each}": 0.6 for act in acts for each in ["", *found] if outcome == "proposal"}
        odds = max(-4.0, min(8.0, log_odds(self.chance)))
        return features | {
            f"{outcome}|whole {self.is_whole}": 2.0,
            "": 1.0,
            "odds": odds / 2,
            f"{outcome}|odds": odds / 4,
        }

    def _field_features(self) -> Iterator[str]:
        for mention in self._mentions:
            fit = f"{min(mention.matched, 3)} {round(mention.coverage * 3)}"
            yield f"card {fit} {bool(mention.near)} {bool(mention.strays)}"
            yield f"beside {self.scene.mentions.strays_beside(mention)} {len(mention.cards) > 1}"
        for other in self.scene.mentions.found[:_MOST_WORDS]:
            if self._used.isdisjoint(range(other.start, other.end)):
                yield f"other card {min(other.matched, 3)} {other.coverage >= 0.5}"
        yield from (f"column {each.how} {each.start in self._used}" for each in self.scene.columns)
        message = self.scene.message
        for text in self._texts:
            inside = [message.kinds[each] for each in text]
            yield f"text {min(len(text) // 2, 5)} {'QUOTE' in inside}"
            yield from (f"inside {kind}" for kind in inside)
            yield from (
                f"text opens {message.kind(text[0] - 1)} {inside[0]}",
                f"text closes {inside[-1]} {message.kind(text[-1] + 1)}",
            )

    @cached_property
    def _mentions(self) -> list[Mention]:
        """The strongest of each card that is acted on."""
        cards = {
            self.scene.board.by_id[each.fields["card_id"]] for each in self.drafts if "card_id" in each.fields
        }
        found = sorted(self.scene.mentions.found, key=lambda each: -each.strength)
        return list(
            dict.fromkeys(filter(None, (next((m for m in found if card in m.cards), None) for card in cards)))
        )

    @cached_property
    def _texts(self) -> list[list[int]]:
        message, found, taken = self.scene.message, [], 0
        for text in (
            str(each.fields[name])
            for each in self.drafts[:_MOST_WORDS]
            for name in _TEXTS
            if name in each.fields
        ):
            start = (
                message.text.find(text, taken) if text in message.text[taken:] else message.text.rfind(text)
            )
            taken = start + len(text)
            found.append(
                [i for i, (at, _) in enumerate(message.places) if 0 <= start <= at < start + len(text)]
            )
        return list(filter(None, found))

    @cached_property
    def _used(self) -> set[int]:
        goals = {each.fields.get("column") for each in self.drafts}
        spans = [*self._mentions, *(each for each in self.scene.columns if each.name in goals)]
        return {
            *(i for span in spans for i in range(span.start, span.end)),
            *(i for text in self._texts for i in text),
        }

    @cached_property
    def _spare(self) -> list[int]:
        message = self.scene.message
        return [
            i
            for i in range(len(message))
            if i not in self._used and (message.is_word(i) or message.kinds[i] == "?")
        ]

    @cached_property
    def _unused(self) -> list[Piece]:
        """Pieces that give no field, or that open with a verb which no operation has."""
        message, fieldless = self.scene.message, {each.said for each in self.drafts if not each.fields}

        def is_unused(piece: Piece) -> bool:
            if piece.start > 0 and message.kinds[piece.start] == "other":
                return piece.start not in self._used
            is_a_request = any(message.written(piece) in each for each in fieldless)
            return not is_a_request and self._used.isdisjoint(range(piece.start, piece.end))

        return list(filter(is_unused, self.scene.pieces))


def _for_each(draft: Draft, ids: list[str]) -> list[Draft]:
    if draft.fields.get("card_id") != ids[0]:
        return [draft]
    return [replace(draft, fields={**draft.fields, "card_id": each}) for each in ids]
