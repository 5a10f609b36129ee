"""A task board, checked, with its titles indexed by word."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from adjudge.modules.instructions.spelling import (
    FILLERS,
    folded_words,
    has_digit,
    is_slip,
    stem,
    with_a_letter_less,
)
from adjudge.modules.schema.limits import MOST_CHARACTERS
from adjudge.modules.schema.listed import listed
from adjudge.runtime.errors import InputError
from adjudge.runtime.lazy import cached_property
from adjudge.runtime.text import plain, quoted, shorten

MOST_CARDS, MOST_COLUMNS = 100_000, 200
ID_PREFIX = 8
_LONGEST_WORD = 30
Cards = frozenset[int]  # positions on the board


class Card(NamedTuple):
    id: str
    title: str
    column: str | None


class Board:
    """Never changed, and shared between calls: indexing a large board takes longer than deciding."""

    def __init__(self, columns: tuple[str, ...], cards: tuple[Card, ...], name: str = "") -> None:
        self.name, self.cards = name, cards
        self.columns = columns or tuple(dict.fromkeys(card.column for card in cards if card.column))
        self.by_id = {card.id: position for position, card in enumerate(cards)}
        if len(self.by_id) < len(cards):
            twice = next(card.id for place, card in enumerate(cards) if self.by_id[card.id] != place)
            raise InputError(f"board: two cards have the ID {shorten(quoted(twice))}")
        if sum(len(card.title) for card in cards) > MOST_CHARACTERS or len(self.columns) > MOST_COLUMNS:
            raise InputError(
                f"board: over {MOST_CHARACTERS:,} characters of titles, or {MOST_COLUMNS} columns"
            )
        self.title_words = [folded_words(card.title) for card in cards]
        self._by_stem: dict[str, set[int]] = defaultdict(set)
        self._by_opening: dict[str, list[int]] = defaultdict(list)
        self.by_pair: dict[tuple[str, str], set[int]] = defaultdict(set)
        self.spellings: set[str] = set()
        self.by_title: dict[tuple[str, ...], set[int]] = defaultdict(set)
        self.with_word = functools.lru_cache(maxsize=512)(self._with_word)
        for position, words in enumerate(self.title_words):
            self._by_opening[cards[position].id.casefold()[:ID_PREFIX]].append(position)
            self.spellings.update(words)
            self.by_title[tuple(words)].add(position)
            for word in words:
                self._by_stem[stem(word)].add(position)
            for pair in pairwise(words):
                self.by_pair[pair].add(position)

    def with_id(self, written: str) -> Cards:
        if written in self.by_id:
            return frozenset([self.by_id[written]])
        key = written.casefold()
        alike = [
            p
            for p in self._by_opening.get(key[:ID_PREFIX], ())
            if self.cards[p].id.casefold().startswith(key)
        ]
        return frozenset([p for p in alike if self.cards[p].id.casefold() == key] or alike)

    def _with_word(self, word: str) -> tuple[Cards, bool]:
        """The cards whose title has this word or, failing that, a near one; and whether it is the word."""
        if exact := self._by_stem.get(stem(word)):
            return frozenset(exact), True
        if not 3 <= len(word) <= _LONGEST_WORD or not word.isalpha():
            return frozenset(), False
        keys = [word, *with_a_letter_less(word), word[:4] + "…"]
        near = {
            other
            for key in keys
            for other in self._near_index.get(key, ())
            if is_slip(word, other) or (len(word) > 3 and other.startswith(word)) or _share_root(word, other)
        }
        joined = self._joined.get(stem(word), ())
        return frozenset(joined).union(*(self._by_stem[stem(other)] for other in near)), False

    def key_words(self, position: int) -> list[str]:
        return [word for word in self.title_words[position] if word not in FILLERS]

    @cached_property
    def without_numbers(self) -> Cards:
        return frozenset(n for n, words in enumerate(self.title_words) if not any(map(has_digit, words)))

    @cached_property
    def _joined(self) -> dict[str, set[int]]:
        return {stem(first + second): cards for (first, second), cards in self.by_pair.items()}

    @cached_property
    def _near_index(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for word in self.spellings:
            if word.isalpha() and 3 <= len(word) <= _LONGEST_WORD:
                for key in (word, *with_a_letter_less(word), word[:4] + "…"):
                    index[key].append(word)
        return index


def _share_root(first: str, second: str) -> bool:
    shorter, longer = sorted((stem(first), stem(second)), key=len)
    return len(shorter) >= 5 and longer.startswith(shorter) and len(longer) - len(shorter) <= 4


@functools.lru_cache(maxsize=16)
def _board(columns: tuple[str, ...], cards: tuple[tuple[Any, ...], ...], name: str) -> Board:
    for number, (card_id, title, column) in enumerate(cards):
        if type(card_id) not in (str, int) or card_id == "" or not isinstance(title, str):
            raise InputError(f"board.cards[{number}] needs an `id` and a `title` that are text")
        if not isinstance(column, str | None):
            raise InputError(f"board.cards[{number}].column must be text")
    return Board(columns, tuple(Card(str(card_id), *rest) for card_id, *rest in cards), name)


def read_board(given: Any) -> Board:
    board = {} if given is None else given if isinstance(given, Mapping) else plain(given)
    if not isinstance(board, Mapping) or (board and not {"name", "columns", "cards"} & board.keys()):
        raise InputError(f"board must be an object with `columns` and `cards`, not {shorten(quoted(given))}")
    columns = listed("board.columns", board.get("columns") or (), with_spaces=True)
    cards = listed("board.cards", board.get("cards") or (), of_objects=True)
    if not isinstance(columns, list | tuple) or not all(isinstance(column, str) for column in columns):
        raise InputError("board.columns must be a list of names")
    if not isinstance(cards, list | tuple) or len(cards) > MOST_CARDS:
        raise InputError(f"board.cards must be a list of at most {MOST_CARDS:,} cards")
    try:
        rows = (card if isinstance(card, dict) else plain(card) for card in cards)
        key = tuple([(row.get("id"), row.get("title"), row.get("column")) for row in rows])
        return _board(tuple(columns), key, str(board.get("name") or ""))
    except (AttributeError, TypeError):
        raise InputError(
            "each of board.cards must be an object whose `id`, `title` and `column` are text"
        ) from None
