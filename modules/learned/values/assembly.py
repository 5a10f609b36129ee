"""Put the values that were found in a text together as one object."""

from __future__ import annotations

import bisect
import math
from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from adjudge.modules.learned.values.slots import Slot

_WRONG_SIDE, _UNPLACED = 2.0, 1000.0  # In words of distance.
_KEPT_WAYS = 4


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
    placed = 0
    for slot in slots:
        for each, number in _matched([each for each in others if each.slot is slot], anchors):
            put(items[number], slot.path, each.value)
            placed += 1
    for item in items:
        for slot in (slot for slot in slots if slot.default):
            put(item, slot.path, slot.default[0])
    return items, placed == len(others)


def _matched(values: list[Found], anchors: list[Found]) -> list[tuple[Found, int]]:
    """Each of a slot's values with the item just before or after it, one to an item, at the least cost."""
    starts = [anchor.start for anchor in anchors]
    ways: dict[int, tuple[float, list[tuple[Found, int]]]] = {-1: (0.0, [])}  # By the last item taken.
    for value in values:
        following = bisect.bisect(starts, value.start)
        further = {last: (cost + _UNPLACED, pairs) for last, (cost, pairs) in ways.items()}
        for number in range(max(0, following - 1), min(following + 1, len(anchors))):
            if free := [way for last, way in ways.items() if last < number]:
                cost, pairs = min(free, key=itemgetter(0))
                way = cost + _cost(value, anchors[number]), [*pairs, (value, number)]
                further[number] = min(way, further.get(number, way), key=itemgetter(0))
        ways = dict(sorted(further.items(), key=lambda each: each[1][0])[:_KEPT_WAYS])
    return min(ways.values(), key=itemgetter(0))[1]


def _cost(value: Found, anchor: Found) -> float:
    """The words between them, and more for a side that the rows seldom show."""
    before = value.slot.side or 0.5
    if value.end <= anchor.start:
        return anchor.start - value.end - _WRONG_SIDE * math.log(before)
    return value.start - anchor.end - _WRONG_SIDE * math.log1p(-before)
