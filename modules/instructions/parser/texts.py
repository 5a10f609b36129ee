"""The stretches of a clause that could be a title, a description, a name or a pattern."""

from __future__ import annotations

import re
from itertools import takewhile

from adjudge.modules.instructions.parser.clauses import Piece
from adjudge.modules.instructions.parser.features import Clause, Features
from adjudge.modules.instructions.parser.message import Span
from adjudge.runtime.lazy import cached_property
from adjudge.runtime.text import shorten

_MOST_STARTS, _MOST_ENDS, _MOST_QUOTES = 14, 7, 30
_INSIDE_PHRASES = ("word", "word-ed", "word-ing", "CARD", "digits", "tool")
_NEVER_AN_END = {"a", "the", "to", "of", "for", "with", "and", "called"}
_BEFORE_DESCRIPTION = {
    ":",
    "-",
    "=",
    "of",
    "as",
    "is",
    "should",
    "be",
    "says",
    "to",
    "it",
    "called",
    ",",
    "put",
}
_CARD_TO_DO = re.compile(
    r"((?:please |can you )*create a (?:new )?card to )(?:move|archive|rename|change|clear|create|restore) "
)
_ENDS_IN_A_COLUMN = re.compile(r" (?:in|to) the (?:\S+ ){1,2}column(?: \S+)?$")
_TOPIC = re.compile(
    r"^.*?\b(?:create|add|make|draft|suggest|generate|brainstorm|write|need|give|up with|think up|set up)"
    r"(?: (?:me|us|up|out|some|a few|a set of|a list of|several|\d+))* ",
    re.IGNORECASE,
)


class Texts:
    def __init__(self, clause: Clause) -> None:
        self._clause, self._message = clause, clause.message

    @cached_property
    def options(self) -> list[tuple[Span, str, tuple[Features, Features, Features]]]:
        clause, message = self._clause, self._message
        starts = [i for i in range(clause.start, clause.end) if self._may_start(i)][:_MOST_STARTS]
        starts = [self.task_start] if self.task_start else starts
        ends = [i for i in range(clause.start + 1, clause.end + 1) if self._may_end(i)]
        ends = ends if len(ends) <= _MOST_ENDS else sorted(sorted(ends, key=self._end_rank)[:_MOST_ENDS])
        start_features = {start: clause.start_features(start) for start in starts}
        end_features = {end: clause.end_features(end) for end in ends}
        spans = [Span(start, end) for start in starts for end in ends if start < end]
        placing = next(
            (p.start for p in clause.pieces[1:] if p.verb and message.kind(p.start + 1) == "it"), None
        )
        spans = [
            s for s in spans if placing is None or not s.start < placing < s.end or "COL" not in clause.kinds
        ]
        spans = [
            s for s in spans if not _ENDS_IN_A_COLUMN.search(" ".join(message.kinds[s.start : s.end + 1]))
        ]
        # A quote is taken whole, or is a minor part of the text.
        quotes = {quote.start: quote for quote in message.in_quotes.overlapping(clause)}
        spans = [s for s in spans if quotes.get(s.start, s) == s]
        others = [quote for quote in quotes.values() if clause.holds(quote) and quote not in spans]
        for quote in others[:_MOST_QUOTES]:
            spans.append(quote)
            start_features[quote.start], end_features[quote.end] = (
                clause.start_features(quote.start),
                clause.end_features(quote.end),
            )
        return [
            (span, value, (start_features[span.start], end_features[span.end], clause.text_features(span)))
            for span in spans
            if (value := message.value(span))
            and (span in message.quotes or value.count("(") == value.count(")"))
        ]

    @cached_property
    def task_start(self) -> int | None:
        """Where the title begins in "add a card to delete the logs", whose second verb is no request."""
        clause = self._clause
        found = _CARD_TO_DO.match(" ".join(clause.kinds)) if len(clause.scene.pieces) == 1 else None
        return clause.start + found[1].count(" ") if found else None

    def _may_start(self, index: int) -> bool:
        message = self._message
        before, kind = message.kind(index - 1), message.kinds[index]
        if index in message.sealed or not (message.is_word(index) or kind == "QUOTE" or kind in "#$@/[."):
            return False
        if kind in ("card", "cards") and message.kind(index + 1) in ("for", "called"):
            return False
        follows_unknown_verb = index - self._clause.start == 1 or message.case_at(index) == "X"
        return before not in _INSIDE_PHRASES or follows_unknown_verb or index == self._clause.start

    def _may_end(self, index: int) -> bool:
        message = self._message
        last = message.kinds[index - 1]
        if index == self._clause.end:
            return message.cues[index - 1] not in ("a", "the", "called")
        if index in message.sealed or message.cues[index - 1] in _NEVER_AN_END:
            return False
        closes = message.is_word(index - 1) or last in ("QUOTE", "COL", ")", "%", "]")
        return closes and message.kinds[index] not in _INSIDE_PHRASES

    def _end_rank(self, index: int) -> tuple[bool, int]:
        ahead = self._message.kinds[index : index + 3]
        is_likely = index == self._clause.end or bool({"COL", "description", "please", ","} & set(ahead))
        return not is_likely, -index

    def description(self) -> tuple[int, str] | None:
        """Where "with description" stands, in the clause or just after it, and the text that follows."""
        clause, message = self._clause, self._message
        for index in range(clause.start + 1, min(len(message), clause.end + 5)):
            is_label = message.words[index].startswith("des") or message.kind(index + 1) in (
                ":",
                "says",
                "QUOTE",
            )
            if message.kinds[index] != "description" or not (
                is_label or message.kind(index - 1) in ("with", "w")
            ):
                continue
            if "board" in message.kinds[index - 2 : index] or message.kind(index - 1) in ("CARD", "card"):
                continue
            start = index + 1
            while message.kind(start) in _BEFORE_DESCRIPTION and message.case_at(start) != "X":
                start += 1
            piece = next((each for each in clause.scene.pieces if each.start <= start < each.end), None)
            if piece:
                end = self._end_of_description(piece)
                quote = next((quote for quote in message.quotes if quote.start == start), None)
                while end - 1 > start and message.kinds[end - 1] in ("please", ","):
                    end -= 1
                return index, message.value(quote or Span(start, end))
        return None

    def _end_of_description(self, first: Piece) -> int:
        rest = [
            each
            for each in self._clause.scene.pieces
            if each.sentence == first.sentence and each.start > first.start
        ]
        taken = takewhile(
            lambda each: not each.verb and "COL" not in self._message.kinds[each.start : each.end], rest
        )
        return max(each.end for each in (first, *taken))

    def tail_features(self, title: Span | None) -> Features:
        end = title.end if title else self._clause.end
        return (f"tail {' '.join(self._message.kinds[end : min(end + 2, self._clause.end)])}",)

    def unknown_column(self, title: Span) -> Features:
        """Features that the card is meant for a column, though none on the board is named."""
        clause, message = self._clause, self._message
        for part in (Span(title.end, clause.end), Span(clause.start, title.start)):
            if self.names_unknown_column(part):
                return ("unknown with column",)
        after = message.kinds[title.end : clause.end]
        is_placed = len(after) > 1 and after[0] in ("in", "to") and "COL" not in after
        return (
            (f"unknown {after[0]} {message.case_at(title.end + 1)} {min(len(after), 4)}",)
            if is_placed
            else ()
        )

    def names_unknown_column(self, within: Span) -> bool:
        kinds = self._message.kinds[within.start : within.end]
        return "column" in kinds and "COL" not in kinds and bool({"in", "to"} & set(kinds))

    @cached_property
    def wants_many(self) -> bool:
        """ "Create tasks for X" is never one card with that title."""
        clause, message = self._clause, self._message
        rest = message.kinds[clause.start : clause.pieces[0].sentence.end]
        noun = next((kind for kind in rest if kind in ("card", "cards", "called", "QUOTE", ":")), None)
        is_needed = rest[:2] in (["i", "should"], ["i", "want"]) and "cards" in rest[2:6]
        if noun != "cards" or not (is_needed or clause.verb in ("create", "create-noun", "suggest")):
            return False
        after = rest[rest.index("cards") + 1 :]
        is_list = any(kind in (",", ";", "+", "/", "&", "and", "n", ":", "QUOTE") for kind in after)
        return after[:1] in (["for"], ["about"]) and not is_list

    def opens_a_list(self) -> bool:
        """As in "add cards for venue, catering and invitations"."""
        clause = self._clause
        rest = [
            piece
            for piece in clause.scene.pieces[clause.first + 1 :]
            if piece.sentence == clause.pieces[0].sentence
        ]
        pauses = [piece.pause for piece in rest if not piece.verb and piece.end - piece.start <= 4]
        return (
            clause.verb == "create"
            and len(pauses) == len(rest) > 1
            and pauses[0] == ","
            and "and" in pauses[-1]
        )

    def topic(self) -> str:
        """What cards are wanted for, as the title of one card."""
        topic = _TOPIC.sub("", self._message.written(self._clause), count=1)
        return shorten(topic[:1].upper() + topic[1:])
