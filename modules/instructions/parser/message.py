"""A message as tokens, with its quotes and card titles set apart: their words are data, never requests."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

from adjudge.modules.instructions.board import Board, Cards
from adjudge.modules.instructions.parser.lexicon import KINDS, VERB_KINDS, corrected, kind_of
from adjudge.modules.instructions.spelling import FILLERS, WORD, fold
from adjudge.runtime.deadline import check_deadline

_TOKEN = re.compile(rf"{WORD.pattern}|-+>|=>|\n|[^\s\ufe0f]")
_QUOTED = re.compile(
    r'["“„][^"“”\n]+["”]|«[^«»\n]+»|`[^`\n]+`'
    r"|(?<!\w)['‘](?=\S)(?:[^'‘’\n]|(?<=\w)['’](?=\w)|(?<=s)['’](?= [^'‘’\n]{0,60}\w['’](?!\w)))++['’](?!\w)"
)
_CHUNK = re.compile(r"#?\w(?:[\w.:/-]*\w)?")
_BEFORE_PLAIN_ID = {"card", "task", "ticket", "issue", "item", "id", "number", "no"}


@dataclass(frozen=True)
class Span:
    start: int
    end: int

    def overlaps(self, other: Span) -> bool:
        return self.start < other.end and other.start < self.end

    def holds(self, other: Span) -> bool:
        return self.start <= other.start and other.end <= self.end


S = TypeVar("S", bound=Span)


class Spans(Generic[S]):
    """Finds the spans that overlap another without a search through them all."""

    def __init__(self, spans: Iterable[S]) -> None:
        self._at: dict[int, list[S]] = {}
        for span in spans:
            for index in range(span.start, span.end):
                self._at.setdefault(index, []).append(span)

    def overlapping(self, span: Span) -> Iterator[S]:
        """Some may come more than once."""
        return (each for index in range(span.start, span.end) for each in self._at.get(index, ()))


class Message:
    def __init__(self, text: str, board: Board) -> None:
        self.text, self.board = text, board
        matches = list(_TOKEN.finditer(text))
        self.places = [match.span() for match in matches]
        self.words = [fold(match[0]) or match[0] for match in matches]
        self.cues = [word if word in board.spellings else corrected(word) for word in self.words]
        """Each word with its slips corrected, or a mark for what it is part of."""
        self.kinds = list(map(kind_of, self.cues))
        self._starting = {start: index for index, (start, _) in enumerate(self.places)}
        self._ending = {end: index + 1 for index, (_, end) in enumerate(self.places)}
        self.sealed: set[int] = set()
        """Tokens that no clause or title begins at: they are inside a quote, an ID or a compound."""
        self.quotes = {span: None for match in _QUOTED.finditer(text) if (span := self._span(*match.span()))}
        self.ids = self._ids()
        self.titles = self._titles()
        self.in_titles, self.in_quotes = Spans(self.titles), Spans(self.quotes)
        for mark, spans in (("CARD", self.titles), ("QUOTE", list(self.quotes)), ("CARD", list(self.ids))):
            for span in spans:
                self.mark(span, mark)
        for span in [*self.quotes, *self.ids]:
            self.sealed.update(range(span.start + 1, span.end))
        for index in range(1, len(matches) - 1):
            if self._is_glued(index) and self._is_glued(index + 1) and self._joins(index):
                self.sealed.update((index, index + 1))

    def __len__(self) -> int:
        return len(self.words)

    def mark(self, span: Span, mark: str) -> None:
        self.cues[span.start : span.end] = self.kinds[span.start : span.end] = [mark] * (
            span.end - span.start
        )

    def cue(self, index: int) -> str:
        return self.cues[index] if 0 <= index < len(self.cues) else "|"

    def kind(self, index: int) -> str:
        return self.kinds[index] if 0 <= index < len(self.kinds) else "|"

    def is_word(self, index: int) -> bool:
        return 0 <= index < len(self.words) and self.words[index][0].isalnum()

    def written(self, span: Span) -> str:
        return self.text[self.places[span.start][0] : self.places[span.end - 1][1]]

    def value(self, span: Span) -> str:
        """The text of a span, without the quotes around it."""
        return (self.written(span)[1:-1] if span in self.quotes else self.written(span)).strip()

    def case_at(self, index: int) -> str:
        if not self.is_word(index):
            return "-"
        return "X" if self.text[self.places[index][0]].isupper() else "x"

    def _span(self, start: int, end: int) -> Span | None:
        found = start in self._starting and end in self._ending
        return Span(self._starting[start], self._ending[end]) if found else None

    def _is_glued(self, index: int) -> bool:
        return self.places[index - 1][1] == self.places[index][0]

    def _joins(self, index: int) -> bool:
        word = self.words[index]
        if word in ",:;":
            return (self.words[index - 1].isdigit() and self.words[index + 1].isdigit()) or self.words[
                index + 1
            ] == "/"
        return word in "-./_&+@" and self.words[index + 1] != "\n" and self.is_word(index + 1)

    def _ids(self) -> dict[Span, Cards]:
        found: dict[Span, Cards] = {}
        for chunk in _CHUNK.finditer(self.text):
            check_deadline()
            cards = self.board.with_id(chunk[0]) or self.board.with_id(chunk[0].lstrip("#"))
            if cards and (span := self._span(*chunk.span()) or self._span(chunk.start(), chunk.end() + 2)):
                # An ID such as "7" or "a" is an everyday word too, unless something says that it is an ID.
                before = self.cue(span.start - 1)
                is_plain = chunk[0].isdigit() or chunk[0].isalpha()
                after_verb = KINDS.get(before) in VERB_KINDS - {"create"} and fold(chunk[0]) not in KINDS
                latest = islice(reversed(found), 3)
                in_a_row = before in (",", "and") and any(0 < span.start - s.end <= 2 for s in latest)
                if not is_plain or len(chunk[0]) > 5 or before in _BEFORE_PLAIN_ID or after_verb or in_a_row:
                    found[span] = cards
        return found

    def _titles(self) -> list[Span]:
        """Runs of words that stand in that order in one title."""
        worded = [index for index in range(len(self)) if self.is_word(index)]
        words, spans, first = [self.words[index] for index in worded], [], 0
        while first < len(words) - 1:
            check_deadline()
            last, cards = first, None
            while last + 1 < len(words):
                holders = self.board.by_pair.get((words[last], words[last + 1]), set())
                if not (holders := holders if cards is None else cards & holders):
                    break
                last, cards = last + 1, holders
            run = words[first : last + 1]
            is_whole = last > first and tuple(run) in self.board.by_title
            while not is_whole and last > first and words[last] in FILLERS:
                last -= 1
            key_words = [word for word in words[first : last + 1] if word not in FILLERS]
            # In "archive old invoices", a lone "archive old" is the user's verb and not the title's.
            is_part = words[first] not in FILLERS and len(key_words) > 1 + (
                KINDS.get(words[first]) in VERB_KINDS
            )
            if is_whole or is_part:
                spans.append(Span(worded[first], worded[last] + 1))
                first = last
            first += 1
        return spans
