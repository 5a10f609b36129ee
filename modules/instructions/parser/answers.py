"""Read a message as the answer to a question that an earlier turn asked."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from adjudge.modules.instructions.board import Board, Cards
from adjudge.modules.instructions.drafts import (
    Draft,
    aimed_at,
    no_such_card,
    no_such_column,
    no_such_position,
)
from adjudge.modules.instructions.history import Turn
from adjudge.modules.instructions.parser.columns import NamedColumn, position_for
from adjudge.modules.instructions.parser.features import Scene
from adjudge.modules.instructions.parser.message import Span

_DECLINES = re.compile(
    r"^\W*(?:(?:oh|ah|actually|no|nah|um|hmm|sorry|ok|okay)\W+)*(?:never ?mind|nvm|neither|none"
    r"|nothing|no thanks"
    r"|(?:forget|cancel|skip|leave|drop|scratch) (?:it|that|this|about)|don['’]?t|do not|not now|not "
    r"sure|dunno|let me (?:think|see|check)|hold on|hang on"
    r"|i don['’]?t know|idk|(?:no|nope|nah|cancel|stop|thanks|thank you|hi|hello)\W*$)",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(
    r"^(?:(?:oh|ah|ok|okay|um+|uh+|hmm+|just|maybe|sorry|please|pls|yeah|yes|right|well|sure|erm?)\b[\s,.!]+)*"
    r"(?:(?:let['’]?s |could you |can you |you can |please |just )*(?:call it|name it|title it|make "
    r"it(?: say)?|go with|put|say|use|write)"
    r"|(?:it|that|the \w+|title|name|description) (?:should|could|can|needs to) (?:be(?: called)?|say|read)"
    r"|it['’]?s(?: called)?|it is|how about|something like|(?:the )?(?:title|name|description|word)(?: is|:)"
    r"|(?:any(?:thing)?|every(?:thing)?|all|the ones?)(?: \w+){0,2}? (?:with|matching|containing"
    r"|saying|that says?))?"
    r"(?:\b|(?<=:)|^)[\s:,]*(?:the words? )?",
    re.IGNORECASE,
)
_TASK_VERB = re.compile(r"write \w", re.IGNORECASE)  # It opens a title more often than it leads in to one.
_TAIL = re.compile(
    r"(?:[\s,]+(?:please|pls|plz|thanks|thank you|thx|ty|cheers|will do|would be \w+|is fine|i guess|i think"
    r"|in (?:it|them|the (?:title|name))|if (?:that|you).*|(?<=, )that.*))*[\s,.!?\U0001f300-\U0001faff]*$",
    re.IGNORECASE,
)
_PLACING = re.compile(
    r"[\s,]+(?:and )?(?:(?:put|stick|pop) it |it (?:goes|can go) )?(?:in|into|under|to)(?: the)?\s*$", re.I
)
_ASKED = {
    r"\b(column|where|position)\b": ("column", "position"),
    r"\b(which (?!column|position|words)|do you mean)|\bor\b": ("card_id",),
    r"\b(call(ed)?|title|name)\b": ("title", "name"),
    r"\b(description|say|read)\b": ("description",),
    r"\b(words?|match\w*)\b": ("pattern",),
}
ORDINALS = {
    "first": 0,
    "1st": 0,
    "former": 0,
    "second": 1,
    "2nd": 1,
    "third": 2,
    "3rd": 2,
    "last": -1,
    "latter": -1,
}


def recent_cards(turns: Sequence[Turn], board: Board) -> Cards:
    """What "it" could mean: the card named last."""
    for turn in reversed(turns[-2:]):
        found = [
            m for m in Scene(turn.content[:2000], board).mentions.found if m.matched > 1 or m.coverage >= 0.5
        ]
        if found:
            return max(found, key=lambda mention: mention.strength).cards
    return frozenset()


def fields_asked_for(question: str) -> set[str]:
    """Hosts may word the question themselves, so it is read loosely. Quoted titles say nothing of that."""
    asked = re.sub(r'"[^"]*"', "", question[-1000:])
    if "the board has no" in asked:  # Our own refusal, which lists the columns.
        return {"column"}
    return {
        field
        for cue, fields in _ASKED.items()
        if "?" in asked and re.search(cue, asked, re.I)
        for field in fields
    }


def with_answer(pending: list[Draft], scene: Scene, question: str, own: list[Draft]) -> list[Draft] | None:
    """The pending request, filled in, or None if the message is no answer. `own` is what it asks alone."""
    place = next((n for n, draft in enumerate(pending) if draft.missing and not draft.refusal), None)
    if place is None or not scene.pieces:
        return None
    draft = pending[place]
    if _DECLINES.match(scene.message.text) and not any(m.matched > 1 for m in scene.mentions.found):
        return None if own else []
    if scene.message.kinds[scene.pieces[0].start] == "wh" and "?" in scene.kinds:
        return None
    is_request = scene.pieces[0].verb in ("create", "create-noun", "archive", "move", "rename") and any(
        not each.missing and not each.refusal for each in own
    )
    names_a_card = any(each.coverage > 0.5 for each in scene.mentions.found)
    is_title = (
        draft.missing[0] in ("title", "description", "name")
        and not {"card", "COL"} & scene.kinds
        and not names_a_card
    )
    if is_request and not is_title:
        return None
    fill = _FILLERS.get(draft.missing[0], _text)
    filled = fill(draft, scene, question)
    if filled is None:
        return None
    is_placed = any(scene.message.kind(column.start - 1) == "to" for column in scene.columns)
    if len(filled) == 1 and filled[0].missing[:1] == ("column",) and is_placed:
        filled = [
            each for each in _column(filled[0], scene, question) or filled if not each.refusal
        ] or filled
    return [*pending[:place], *filled, *pending[place + 1 :]]


def _given(draft: Draft, **fields: Any) -> Draft:
    missing = tuple(name for name in draft.missing if name not in fields)
    return replace(draft, fields={**draft.fields, **fields}, missing=missing)


def _is_short(scene: Scene) -> bool:
    return (
        len(scene.message) <= 6
        and "?" not in scene.kinds
        and bool({"word", "word-ing", "word-ed", "QUOTE"} & scene.kinds)
    )


def _card(draft: Draft, scene: Scene, question: str) -> list[Draft] | None:
    board, message, mentions = scene.board, scene.message, scene.mentions
    among = draft.among
    if among and ("both" in message.words or ("all" in message.words and len(among) <= 5)):
        return [_given(draft, card_id=board.cards[card].id) for card in sorted(among)]
    for piece in scene.pieces:
        named = [
            m
            for m in mentions.found
            if piece.holds(m) and (m.cards & among or m.matched > 1 or m.is_id or not among)
        ]
        best = max(named, key=lambda mention: mention.strength, default=None)
        cards = (best.cards & among or best.cards) if best else among
        if best and {"not", "keep"} & set(message.kinds[piece.start : best.start]):
            cards = among - cards
        cards = mentions.narrowed(
            cards, piece, [column.name for column in scene.columns if piece.holds(column)]
        )
        if len(cards) == 1:
            return [_given(draft, **aimed_at(cards, board))]
        if cards and not among:
            return [replace(draft, among=cards)]
    order = sorted(
        among, key=lambda card: (question.casefold().find(board.cards[card].title.casefold()), card)
    )
    for word in (word for word in message.words if order and ORDINALS.get(word, len(order)) < len(order)):
        return [_given(draft, card_id=board.cards[order[ORDINALS[word]]].id)]
    if any(mention.cards & among for mention in mentions.found):
        return [draft]
    return [replace(draft, refusal=no_such_card())] if _is_short(scene) else None


def _column(draft: Draft, scene: Scene, question: str) -> list[Draft] | None:
    kinds = scene.message.kinds
    named = [each for each in scene.columns if "not" not in kinds[max(0, each.start - 1) : each.start]]
    if named:
        return [_given(draft, column=min(named, key=lambda each: each.how != "exact").name)]
    return [replace(draft, refusal=no_such_column(scene.board))] if _is_short(scene) else None


def _position(draft: Draft, scene: Scene, question: str) -> list[Draft] | None:
    position = position_for(
        draft.fields["column"], scene.message, Span(0, scene.pieces[-1].end), scene.columns
    )
    if position is None:
        return None
    count = len(scene.board.columns)
    return [
        replace(
            _given(draft, position=position),
            refusal=None if 0 <= position < count else no_such_position(count),
        )
    ]


def _text(draft: Draft, scene: Scene, question: str) -> list[Draft] | None:
    message, name = scene.message, draft.missing[0]
    sentences = list(dict.fromkeys(piece.sentence for piece in scene.pieces))
    sentence = next((each for each in sentences if _stripped(message.written(each))), None)
    if sentence is None or (message.kinds[sentence.start] == "wh" and "?" in scene.kinds):
        return None
    text, fields = message.written(sentence), {}
    if draft.type == "create_card" and (placed := _placed(scene, sentence)):
        text, fields = placed[0], {"column": placed[1].name}
    is_a_task = name == "title" and _TASK_VERB.match(text)
    text = (
        message.value(next(iter(message.quotes)))
        if message.quotes
        else _TAIL.sub("", text[:2000], count=1)
        if is_a_task
        else _stripped(text)
    )
    return [_given(draft, **{name: text}, **fields)] if text else None


def _stripped(text: str) -> str:
    return _TAIL.sub("", _LEAD_IN.sub("", text[:2000], count=1), count=1)


def _placed(scene: Scene, sentence: Span) -> tuple[str, NamedColumn] | None:
    for column in reversed(scene.columns):
        if sentence.holds(column) and column.start > sentence.start:
            before = scene.message.written(Span(sentence.start, column.start))
            if placing := _PLACING.search(before):
                return before[: placing.start()], column
    return None


_FILLERS: dict[str, Callable[[Draft, Scene, str], list[Draft] | None]] = {
    "card_id": _card,
    "column": _column,
    "position": _position,
}
