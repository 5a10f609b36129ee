"""Which cards a message names: by ID, title, part of a title or a near spelling."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from adjudge.modules.instructions.board import Cards
from adjudge.modules.instructions.parser.lexicon import KINDS, VERB_KINDS
from adjudge.modules.instructions.parser.message import Message, Span
from adjudge.modules.instructions.spelling import FILLERS, has_digit, stem
from adjudge.runtime.deadline import check_deadline
from adjudge.runtime.errors import InputError

_LONGEST_RUN, _LONGEST_GAP = 24, 3
_MOST_COMPARED, _MOST_MENTIONS, _MOST_WORK = 500, 3000, 3_000_000
_NOT_NAMES = frozenset("card cards one please can you i we should so me thing not".split())
_CONTENT = ("word", "word-ed", "word-ing", "digits", "QUOTE", "tool")
_MORE_OF_A_NAME = re.compile(r"(?:(?:word\S*|CARD) ){2,3}(?:card|one) ")


@dataclass(frozen=True)
class Mention(Span):
    cards: Cards
    """More than one if they fit equally."""
    matched: int
    near: int = 0
    """How many of the matched words are only nearly the title's."""
    strays: int = 0
    """Words inside it that the title lacks."""
    coverage: float = 1.0
    is_id: bool = False

    @property
    def strength(self) -> float:
        return self.matched - 0.3 * self.near - 0.7 * self.strays + self.coverage + 2 * self.is_id


class Mentions:
    def __init__(self, message: Message) -> None:
        self._message, board = message, message.board
        self.hits: dict[int, tuple[Cards, bool]] = {}
        in_ids = {index for span in message.ids for index in range(span.start, span.end)}
        for index, word in enumerate(message.words):
            check_deadline()
            is_quoted = message.kinds[index] in ("CARD", "QUOTE")
            if not message.is_word(index) or index in in_ids:
                continue
            if is_quoted or (word not in FILLERS and word not in _NOT_NAMES) or self._is_label(index):
                cards, exact = board.with_word(word)
                if (
                    not cards
                    and index + 1 < len(message)
                    and word + message.words[index + 1] in board.spellings
                ):
                    cards, exact = board.with_word(word + message.words[index + 1])
                if cards and (exact or word not in KINDS):
                    self.hits[index] = cards, exact
        found = [Mention(span.start, span.end, cards, 1, is_id=True) for span, cards in message.ids.items()]
        work = 0
        for mention in (mention for start in self.hits for mention in self._starting_at(start)):
            found.append(mention)
            work += len(mention.cards) + _MOST_WORK // _MOST_MENTIONS
            if work > _MOST_WORK:
                raise InputError(
                    "the message matches too many cards, too often, to be read. Send it in parts."
                )
        self.found = sorted(found, key=lambda mention: (mention.start, mention.end))
        self._altered = [each for each in found if self._is_altered(each)][:50]

    def _is_altered(self, mention: Mention) -> bool:
        """As "Write meeting notes" is of "Write release notes". "The notes card to Write..." is not."""
        runs_on = {"card", "one", "to", "as"} & set(self._message.kinds[mention.start : mention.end])
        return bool(mention.strays) and mention.matched <= 2 and mention.coverage < 1 and not runs_on

    def _is_label(self, index: int) -> bool:
        """The "A" of "Plan A"."""
        return self._message.words[index] == "a" and self._message.case_at(index) == "X" and index > 0

    def _starting_at(self, start: int) -> Iterable[Mention]:
        message = self._message
        if message.words[start] in FILLERS and not self._opens_title(start):
            return
        cards, last, near, strays = self.hits[start][0], start, 0, 0
        matched: set[str] = set()
        for index in range(start, min(start + _LONGEST_RUN, len(message))):
            if index - last > _LONGEST_GAP + 1 or message.words[index] in ("\n", ";"):
                return
            if index in self.hits and (shared := cards & self.hits[index][0]):
                cards, last, near = shared, index, near + (not self.hits[index][1])
                matched.add(stem(message.words[index]))
                if mention := self._mention(Span(start, index + 1), cards, matched, near, strays):
                    yield mention
            elif message.is_word(index) and message.words[index] not in FILLERS | {"card", "one", "n"}:
                if strays or index in self.hits or message.kinds[index] not in _CONTENT:
                    return
                strays = 1

    def _opens_title(self, index: int) -> bool:
        return any(
            span.start == index for span in self._message.in_titles.overlapping(Span(index, index + 1))
        )

    def _mention(self, span: Span, cards: Cards, matched: set[str], near: int, strays: int) -> Mention | None:
        check_deadline()
        message, board = self._message, self._message.board
        if any(not span.holds(title) and _is_long(title) for title in message.in_titles.overlapping(span)):
            return None
        # "Invoice 42" is not "Invoice 41", however alike they are.
        beside = [
            i for i in range(span.start, span.end + 2) if i < len(message) and has_digit(message.words[i])
        ]
        for index in beside:
            is_next = index <= span.end or not message.is_word(span.end)
            if is_next and message.kinds[index] != "CARD" and message.words[index] not in ("2", "4"):
                cards = cards & board.with_word(message.words[index])[0] | cards & board.without_numbers
        if not cards:
            return None
        said = [word for word in message.words[span.start : span.end] if word[0].isalnum()]
        whole: Iterable[int] = cards & board.by_title.get(tuple(said), set())
        if not whole and len(matched) > 1 and len(cards) <= _MOST_COMPARED:
            whole = [card for card in cards if len(set(board.key_words(card))) <= len(matched - FILLERS)]
        cards = frozenset(whole) or cards
        size = len(set(board.key_words(min(cards)))) or 1
        coverage = min(1.0, len(matched - FILLERS) / size)
        quote = next((quote for quote in message.in_quotes.overlapping(span) if quote.holds(span)), None)
        if quote:
            strays = sum(
                message.is_word(i)
                and message.words[i] not in FILLERS
                and not cards & self.hits.get(i, (set(),))[0]
                for i in range(quote.start, quote.end)
            )
            if strays >= len(matched) or any(
                i in self.hits and cards & self.hits[i][0] for i in _outside(quote, span)
            ):
                return None
            span = quote
        return Mention(span.start, span.end, cards, len(matched - FILLERS) or 1, near, strays, coverage)

    def strays_beside(self, mention: Mention) -> tuple[bool, bool]:
        """Whether a word that is not the card's stands just before it, and just after."""
        kind = self._message.kind
        return kind(mention.start - 1) in _CONTENT, kind(mention.end) in _CONTENT

    def is_another_thing(self, mention: Mention) -> bool:
        """ "The payment bug" shares a word with "Fix login bug", and is not it."""
        if any(each.holds(mention) for each in self._altered):
            return True
        if mention.is_id or mention.matched > 1 or mention.coverage == 1 or mention in self._message.titles:
            return False
        kind, (_, right) = self._message.kind, self.strays_beside(mention)
        opening = mention.start - 1 - (kind(mention.start - 2) in ("word", "put"))
        is_qualified = kind(opening - 1) in ("the", "archive", "move", "rename") and kind(
            mention.start - 1
        ) in ("word", "word-ing")
        is_the_verb = kind(mention.start) in VERB_KINDS and kind(mention.start - 1) not in (
            "the",
            "it",
            *VERB_KINDS,
        )
        is_furniture = kind(mention.start) in ("board", "column") and kind(mention.end) not in ("card", "one")
        after = " ".join(kind(mention.end + n) for n in range(5))
        return (
            is_qualified
            or (_MORE_OF_A_NAME.match(after) is not None and not self._goes_on(mention))
            or (right and self._has_another_object(mention))
            or is_the_verb
            or is_furniture
            or ((right or kind(mention.end) == "COL") and kind(mention.end + 1) in ("card", "one"))
        )

    def _has_another_object(self, mention: Mention) -> bool:
        """The one shared word opens the title, as in "delete sell car" beside "Sell sofa"."""
        message = self._message
        openings = {stem(w) for card in islice(mention.cards, 20) for w in message.board.key_words(card)[:1]}
        is_opening = openings == {stem(message.words[mention.start])}
        return is_opening and message.kind(mention.start - 1) in ("archive", "clear")

    def _goes_on(self, mention: Mention) -> bool:
        """Whether one of the next words is the same card's."""
        following = (self.hits.get(mention.end + n) for n in range(3))
        return any(hit and hit[0] & mention.cards for hit in following)

    def narrowed(self, cards: Cards, within: Span, columns: Iterable[str]) -> Cards:
        """Tell cards apart by the columns that are named, and by any other word of their titles."""
        if len(cards) > 1:
            named = set(columns)
            cards = frozenset(c for c in cards if self._message.board.cards[c].column in named) or cards
        telling = [
            (shared, "not" in self._message.kinds[max(0, index - 3) : index])
            for index, (holders, _) in self.hits.items()
            if len(cards) > 1
            and within.start <= index < within.end
            and self._message.kinds[index] in ("CARD", "order", "new", "QUOTE")
            and (shared := cards & holders)
            and shared != cards
        ]
        left = cards
        for shared, is_negated in telling:
            left = left - shared if is_negated else left & shared
        return left or cards


def _outside(quote: Span, span: Span) -> list[int]:
    return [*range(quote.start, span.start), *range(span.end, quote.end)]


def _is_long(title: Span) -> bool:
    return title.end - title.start > 3
