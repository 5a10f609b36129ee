"""Put the values that were found in a text together as one object."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from adjudge.modules.learned.values.slots import Slot

_WRONG_SIDE = 4.0  # As far away as this many words.


class Found(NamedTuple):
    slot: Slot
    value: Any
    start: int
    end: int


def put(target: dict[str, Any], path: Sequence[str], value: Any) -> None:
    for key in path[:-1]:
        target = target.setdefault(key, {})
    target.setdefault(path[-1], value)


def assemble(found: Sequence[Found], slots: Sequence[Slot]) -> tuple[dict[str, Any], bool]:
    """The fields, and whether every value found its place."""
    fields: dict[str, Any] = {}
    lists: dict[tuple[str, ...], list[Found]] = defaultdict(list)
    for each in found:
        if each.slot.within is None:
            put(fields, each.slot.path, each.value)
        else:
            lists[tuple(each.slot.within)].append(each)
    is_whole = True
    for path, members in lists.items():
        items, all_placed = _items(members, [slot for slot in slots if slot.within == list(path)])
        is_whole &= all_placed
        if items:
            put(fields, path, items)
    return fields, is_whole


def _items(members: list[Found], slots: list[Slot]) -> tuple[list[Any], bool]:
    anchors, others = (
        [each for each in members if (each.slot.side is None) == is_anchor] for is_anchor in (True, False)
    )
    if anchors and not anchors[0].slot.path:
        return [each.value for each in anchors], True
    items: list[dict[str, Any]] = [{} for _ in anchors]
    for item, anchor in zip(items, anchors, strict=True):
        put(item, anchor.slot.path, anchor.value)
    pairs = [
        (_distance(each, anchor), n, m) for n, each in enumerate(others) for m, anchor in enumerate(anchors)
    ]
    placed, filled = set(), set()
    for _, n, m in sorted(pairs):
        if n not in placed and (m, *others[n].slot.path) not in filled:
            put(items[m], others[n].slot.path, others[n].value)
            placed.add(n)
            filled.add((m, *others[n].slot.path))
    for item in items:
        for slot in (slot for slot in slots if slot.default):
            put(item, slot.path, slot.default[0])
    return items, len(placed) == len(others)


def _distance(value: Found, anchor: Found) -> float:
    before = value.slot.side or 0.0
    if value.end <= anchor.start:
        return anchor.start - value.end + _WRONG_SIDE * (1 - before)
    return value.start - anchor.end + _WRONG_SIDE * before
