"""Cut a message at every place where one request could end and another begin."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from adjudge.modules.instructions.parser.lexicon import VERB_KINDS
from adjudge.modules.instructions.parser.message import Message, Span

_SENTENCE_ENDS = frozenset(".!?\n…")
_PAUSES = frozenset(
    [*",;:/&+|—–-*•", "while", "and", "n", "then", "also", "but", "so", "plus", "symbol", "because"]
)
_MOST_JOINED = 5
_BULLET = re.compile(r"^[ \t]*(?:[-*•–·][ \t]*(?:\[ ?\][ \t]+)?|\d{1,3}[.)][ \t]+)(?=\S)", re.MULTILINE)
_NOT_NEGATING = {"forget", "mind", "why", "hesitate", "if", "only"}
_BEFORE_A_NOUN = ("the", "a")
_NOT_IN_A_HEADER = frozenset("archive clear move description not if maybe was ago said ill wh tool".split())


@dataclass(frozen=True)
class Piece(Span):
    pause: str
    """What parts it from the piece before."""
    sentence: Span
    verb: str | None
    """The kind of its first verb, or "negated"."""
    is_listed: bool
    """A line of a list of new cards: its words are a title, whatever they say."""


def cut(message: Message) -> list[Piece]:
    pieces: list[Piece] = []
    bullets = {match.end() for match in _BULLET.finditer(message.text)}
    marks = {place for match in _BULLET.finditer(message.text) for place in range(*match.span())}
    listing = False
    for line in _split(message, Span(0, len(message)), frozenset("\n")):
        start = next((i for i in range(line.start, line.end) if message.places[i][0] not in marks), line.end)
        if start == line.end:
            continue
        line, is_bullet = Span(start, line.end), message.places[start][0] in bullets
        if listing and (is_bullet or (pieces[-1].pause != "bullet" and message.kinds[start] != "please")):
            pieces.append(Piece(line.start, line.end, "bullet" if is_bullet else "\n", line, None, True))
            continue
        for sentence in _split(message, line, _SENTENCE_ENDS):
            items = _items(message, sentence)
            for span in _split(
                message, Span(sentence.start, items[0].start if items else sentence.end), _PAUSES
            ):
                before = message.kinds[pieces[-1].end if pieces else 0 : span.start]
                pause = "bullet" if is_bullet and span.start == start else " ".join(before[-2:])
                pieces.append(Piece(span.start, span.end, pause, sentence, _verb(message, span), False))
            pieces += [Piece(item.start, item.end, ",", item, None, True) for item in items]
        opens = message.words[line.end - 1] == ":" or _BULLET.match(
            message.text, message.places[line.end - 1][1] + 1
        )
        announces = "following" in message.words[line.start : line.end]
        listing = bool((opens or announces) and pieces and not is_bullet and not pieces[-1].is_listed)
        listing = listing and _heads_a_list(message, Span(pieces[-1].sentence.start, line.end))
    return pieces


def _heads_a_list(message: Message, header: Span) -> bool:
    kinds = set(message.kinds[header.start : header.end])
    asks_for_cards = "create" in kinds or any(
        _asks_for_a_card(message, i) for i in range(header.start, header.end)
    )
    asks_for_cards = asks_for_cards or (
        "cards" in kinds and bool(kinds & {"want", "should", "can", "put", "more"})
    )
    return asks_for_cards and not kinds & _NOT_IN_A_HEADER


def _items(message: Message, sentence: Span) -> list[Span]:
    """The items of "add these: a, b and c"."""
    colon = next((i for i in range(sentence.start, sentence.end) if message.kinds[i] == ":"), None)
    if (
        colon is None
        or colon in message.sealed
        or not _heads_a_list(message, header := Span(sentence.start, colon))
    ):
        return []
    if not {"these", "following", "cards", "tasks", "tickets", "items"} & set(
        message.words[header.start : colon]
    ):
        return []
    rest = Span(colon + 1, sentence.end)
    items = list(
        _split(message, rest, frozenset(";" if ";" in message.kinds[rest.start : rest.end] else ","))
    )
    if items and message.kinds[items[-1].start] == "please":
        items.pop()
    if len(items) < 2 or any(_is_a_new_request(message, item) for item in items[1:]):
        return []
    last = items.pop()
    if message.kinds[last.start] == "and" or ";" in message.kinds[rest.start : rest.end]:
        return [
            *items,
            Span(last.start + (message.kinds[last.start] == "and" and last.end - last.start > 1), last.end),
        ]
    return [*items, *(list(_split(message, last, frozenset(["and"]))) or [last])]


def _is_a_new_request(message: Message, item: Span) -> bool:
    kinds = message.kinds[item.start : item.end]
    is_placed = "COL" in kinds and bool({"in", "to"} & set(kinds))
    return (
        is_placed
        or bool({"then", "also"} & set(kinds[:2]))
        or (kinds[0] == "and" and "CARD" in kinds and bool(VERB_KINDS & set(kinds[:2])))
    )


def _split(message: Message, whole: Span, pauses: frozenset[str]) -> Iterator[Span]:
    start = whole.start
    for index in range(whole.start, whole.end):
        if index in message.sealed and message.words[index] != "\n":
            continue
        if message.kinds[index] in pauses or (message.words[index] == "\n" and "\n" in pauses):
            if index > start:
                yield Span(start, index)
            start = index + 1
        elif pauses is _PAUSES and _is_number_mark(message, index):
            if index - 1 > start:
                yield Span(start, index - 1)
            start = index + 1
        elif pauses is _PAUSES and index > start and _runs_on(message, index):
            yield Span(start, index)
            start = index
    if start < whole.end:
        yield Span(start, whole.end)


def _is_number_mark(message: Message, index: int) -> bool:
    """The bracket of "2)"."""
    is_numbered = message.words[index] == ")" and index > 0 and message.words[index - 1].isdigit()
    return is_numbered and "(" not in message.words[max(0, index - 12) : index]


def _asks_for_a_card(message: Message, index: int) -> bool:
    """ "New card" and "a ticket for" do the work of a verb."""
    before, after = message.kind(index - 1), message.kind(index + 1)
    if message.kinds[index] not in ("card", "cards"):
        return False
    is_counted = before in ("a", "number", "digits", "more", "one") and after in (
        "for",
        "called",
        ":",
        "|",
        ".",
        "to",
        "in",
    )
    return is_counted or before == "fresh" or (message.words[index - 1] == "new" and index > 0)


def _runs_on(message: Message, index: int) -> bool:
    """Without punctuation, a new request can still start after a card or a column."""
    before, kind = message.kinds[index - 1], message.kinds[index]
    starts = kind in VERB_KINDS or kind in ("not", "just") or (before == "COL" and kind == "CARD")
    return starts and (
        before in ("COL", "CARD", "QUOTE", "card", "one", "it") or (kind == "not" and before == "word")
    )


def _verb(message: Message, span: Span) -> str | None:
    for index in range(span.start, span.end):
        kind = message.kinds[index]
        kind = "create-noun" if _asks_for_a_card(message, index) else kind
        is_noun = message.kind(index - 1) in _BEFORE_A_NOUN
        if kind == "create-noun" or (kind.partition("-")[0] in VERB_KINDS and not is_noun):
            near = range(max(span.start, index - 5), index)
            words = {message.words[i] for i in range(max(0, index - 6), index)}
            is_negated = any(
                message.kinds[i] == "not" or message.cues[i : i + 2] == ["no", "need"] for i in near
            ) and not (words & _NOT_NEGATING or "anymore" in words or message.kind(index - 1) == "it")
            is_negated = is_negated or (
                message.cue(index - 1) in ("no", "stop", "quit") and kind.endswith("-ing")
            )
            return "negated" if is_negated else kind
    return None


def runs(pieces: list[Piece]) -> Iterator[tuple[int, int]]:
    """Each run of pieces that could be one request: a few in a row, or the rest of a sentence."""
    for first, piece in enumerate(pieces):
        for last in range(first, len(pieces)):
            if pieces[last].sentence != piece.sentence:
                break
            ends_sentence = last + 1 == len(pieces) or pieces[last + 1].sentence != piece.sentence
            if last - first < _MOST_JOINED or (
                ends_sentence and piece.verb and last - first < 4 * _MOST_JOINED
            ):
                yield first, last + 1
