"""Fields that refer into a collection that the host passes in: cards, people, rooms, orders."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from adjudge.modules.instructions.board import MOST_CARDS, Board, Cards, read_board
from adjudge.runtime.errors import InputError
from adjudge.runtime.json_schema import Schema
from adjudge.runtime.text import plain, quoted, shorten

REFERENCE, DESTRUCTIVE = "x-reference", "x-destructive"
_NAME_KEYS = ("name", "title", "label")


@dataclass(frozen=True)
class Collection:
    name: str
    index: Board
    """Each item as a card, since those can be found by ID, name or a near spelling."""
    items: list[Any] | None = None
    """As the host gave them. The board's own cards are shown with the board."""

    def id_at(self, position: int) -> Any:
        item = self.items[position] if self.items else self.index.cards[position].id
        return item["id"] if isinstance(item, dict) else item

    def exactly(self, written: str) -> Cards:
        named = (n for n, card in enumerate(self.index.cards) if card.title.casefold() == written.casefold())
        return self.index.with_id(written) or frozenset(named)


def references_in(schema: Schema) -> Iterator[tuple[str, str]]:
    """Each field that is a reference or a list of them, with its collection's name."""
    for key, field in schema.get("properties", {}).items():
        places = [field, field.get("items"), *field.get("anyOf", ())] if isinstance(field, dict) else []
        if name := next(
            (each[REFERENCE] for each in places if isinstance(each, dict) and REFERENCE in each), None
        ):
            yield key, str(name)


def read_collections(given: Any, board: Board) -> dict[str, Collection]:
    """The board's `cards` and `columns` are there unless the host gives its own."""
    given = {} if given is None else plain(given)
    if not isinstance(given, Mapping):
        raise InputError(f"collections must map each name to a list of items, not {shorten(quoted(given))}")
    columns = replace(_collection("columns", list(dict.fromkeys(filter(None, board.columns)))), items=None)
    found = {"cards": Collection("cards", board), "columns": columns}
    return found | {name: _collection(name, items) for name, items in given.items()}


def _collection(name: str, items: Any) -> Collection:
    if isinstance(items, Mapping):
        items = [
            {**each, "id": key} if isinstance(each, dict) else {"id": key, "name": each}
            for key, each in items.items()
        ]
    if not isinstance(items, list) or len(items) > MOST_CARDS:
        raise InputError(f"collections.{name} must be a list of at most {MOST_CARDS:,} items")
    cards: dict[str, dict[str, str]] = {}
    for number, item in enumerate(items):
        fields = item if isinstance(item, dict) else {"id": item}
        if type(key := fields.get("id")) not in (str, int) or key == "":
            raise InputError(f"collections.{name}[{number}] must be a name, or an object with an `id`")
        if str(key) in cards:
            raise InputError(f"collections.{name}: two items have the ID {shorten(quoted(key))}")
        texts = " ".join(each for field, each in fields.items() if isinstance(each, str) and field != "id")
        title = next((fields[each] for each in _NAME_KEYS if fields.get(each)), texts or key)
        cards[str(key)] = {"id": str(key), "title": str(title)}
    return Collection(name, read_board({"cards": list(cards.values())}), items)
