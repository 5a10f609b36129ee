"""Which columns a message names, and where it wants one to stand."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass

from adjudge.modules.instructions.board import Board
from adjudge.modules.instructions.parser.lexicon import COLUMN_SYNONYMS, KINDS
from adjudge.modules.instructions.parser.message import Message, Span, Spans
from adjudge.modules.instructions.spelling import FILLERS, folded_words, is_slip, stem
from adjudge.runtime.deadline import check_deadline

_LONGEST_NAME = 8
_ORDINALS = {
    word: position
    for words in ("first second third fourth fifth sixth seventh eighth", "1st 2nd 3rd 4th 5th 6th 7th 8th")
    for position, word in enumerate(words.split())
}
_NUMBERS = {word: n for n, word in enumerate("zero one two three four five six seven eight nine".split())}


@dataclass(frozen=True)
class NamedColumn(Span):
    name: str
    how: str
    """exact, near, part or synonym."""


@functools.lru_cache(256)
def _ways_to_name(columns: tuple[str, ...]) -> dict[str, tuple[str, str]]:
    """Words run together, and the one column that they mean."""
    words = {column: folded_words(column) for column in columns}
    ways: dict[str, dict[str, str]] = {}

    def offer(key: str, column: str, how: str) -> None:
        ways.setdefault(key, {}).setdefault(column, how)

    for column, own in words.items():
        offer("".join(own), column, "exact")
        offer(
            "".join(own).replace("to", "2", 1) if own[:1] == ["to"] else "".join(map(stem, own)),
            column,
            "near",
        )
        for start in range(len(own)):
            for end in range(start + 1, len(own) + 1):
                if own[start] not in FILLERS and own[end - 1] not in FILLERS and "not" not in own[:start]:
                    offer("".join(own[start:end]), column, "part")
    for said, names in COLUMN_SYNONYMS:
        for column in (column for column, own in words.items() if " ".join(own) in names.split("|")):
            for way in said.split("|"):
                offer(way.replace(" ", ""), column, "synonym")
    best = {
        key: [pair for pair in found.items() if pair[1] == "exact"] or [*found.items()]
        for key, found in ways.items()
    }
    return {key: found[0] for key, found in best.items() if len(found) == 1 and key}


def find_columns(message: Message) -> list[NamedColumn]:
    ways, found = _ways_to_name(message.board.columns), []
    exact = [(key, column) for key, (column, how) in ways.items() if how == "exact"]
    longest = min(_LONGEST_NAME, 1 + max((len(folded_words(c)) for c in message.board.columns), default=0))
    worded = [index for index in range(len(message)) if message.is_word(index)]
    for first, start in enumerate(worded):
        check_deadline()
        for last in range(first, min(first + longest, len(worded))):
            words = [message.words[index] for index in worded[first : last + 1]]
            key = "".join(words)
            way = ways.get(key)
            if way is None and words[-1] not in FILLERS and (len(words) > 1 or key not in KINDS):
                alike = {column for name, column in exact if is_slip(key, name) and len(words[-1]) > 1}
                if stemmed := ways.get("".join(map(stem, words))):
                    way = stemmed[0], "part" if stemmed[1] == "part" else "near"
                elif len(alike) == 1:
                    way = alike.pop(), "near"
            if way and (message.cue(start - 1), message.cue(start - 2)) != ("not", "to"):
                found.append(NamedColumn(start, worded[last] + 1, *way))
    found = [_with_quotes(message, each) for each in found]
    sealing, rivals = Spans([*message.quotes, *message.titles, *message.ids]), Spans(found)

    def size(span: Span) -> int:
        return span.end - span.start

    return [
        each
        for each in found
        if not any(span.holds(each) and size(span) > size(each) for span in sealing.overlapping(each))
        and not any(
            (other.how == "exact", size(other)) > (each.how == "exact", size(each))
            for other in rivals.overlapping(each)
        )
    ]


def _with_quotes(message: Message, column: NamedColumn) -> NamedColumn:
    for quote in message.in_quotes.overlapping(column):
        around = [*range(quote.start, column.start), *range(column.end, quote.end)]
        if quote.holds(column) and not any(map(message.is_word, around)):
            return NamedColumn(quote.start, quote.end, column.name, column.how)
    return column


def column_called(text: str, board: Board) -> str | None:
    """The column that the whole of `text` names."""
    columns = board.columns
    if text in columns:
        return text
    if alike := [column for column in columns if column.casefold() == text.strip().casefold()]:
        return alike[0]
    said = Message(re.sub(r"(?i)^the\s+|\s+column$", "", text.strip()), Board(columns, ()))
    whole = [
        each for each in find_columns(said) if folded_words(said.written(each)) == folded_words(said.text)
    ]
    return whole[0].name if whole else None


def position_for(column: str, message: Message, within: Span, named: list[NamedColumn]) -> int | None:
    """Positions count from 0, as in the grammar; "first" is 0."""
    columns = message.board.columns
    others = [name for name in columns if name != column]
    words = list(message.words)
    for each in named:
        mark = "itself" if each.name == column else f"@{others.index(each.name)}"
        words[each.start : each.end] = [mark] + [""] * (each.end - each.start - 1)
    text = " ".join(word for word in words[within.start : within.end] if word not in ("", "the", "column"))
    found = re.search(r"\b(?:position|index|slot|spot|pos|place|number) (?:# )?(- )?(\w+)", text)
    if (
        found
        and (number := int(found[2][:9]) if found[2].isdecimal() else _NUMBERS.get(found[2])) is not None
    ):
        return -number if found[1] else number
    if found := re.search(r"\b(before|ahead of|front of|left of|above) @(\d+)", text):
        return int(found[2])
    if found := re.search(r"\b(after|behind|right of|between|past|follows?|below|next to) @(\d+)", text):
        return int(found[2]) + 1
    if found := re.search(r"\b(?:swap|switch)\w* .*@(\d+)", text):
        return columns.index(others[int(found[1])])
    if re.search(
        r"\b(second|2nd|next) (- )?(to |from )?(- )?(last|end|right)|penultimate|last but one", text
    ):
        return len(columns) - 2
    steps = (
        r"\b(one|1|two|2|a) (?:(?:place|spot|step|slot|position|notch|over)s? )?(?:to |further "
        r")?(left|right|earlier|later)"
    )
    if found := re.search(steps, text) or re.search(
        r"itself ()(?:over )?(left|right)(?: by)?(?: one| 1|$)", text
    ):
        size = 2 if found[1] in ("two", "2") else 1
        return columns.index(column) + (size if found[2] in ("right", "later") else -size)
    for word in re.findall(
        r"(?:far|to|on|very|way) (?:left|right)\b|\w+", text.partition("itself")[2] + " " + text
    ):
        if word in _ORDINALS:
            return _ORDINALS[word]
        if word in ("front", "start", "beginning", "leftmost", "top", "lead") or word.endswith(" left"):
            return 0
        if word in ("last", "end", "rightmost", "final", "back", "bottom") or word.endswith(" right"):
            return len(columns) - 1
    return int(found[1]) if (found := re.search(r"(?:^|\bto )([0-9]{1,9})$", text)) else None
