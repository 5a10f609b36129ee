"""Work out from the rows how each field can be learnt, and where each value stands in its text."""

from __future__ import annotations

import datetime
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from adjudge.modules.learned.heads.words import LEAST_STEM, AnyWords
from adjudge.modules.learned.values.slots import DATED, NUMBERS, Slot
from adjudge.modules.schema.tidying import is_amount, items_of
from adjudge.optimize.learned.heads.locating import (
    Place,
    Wanted,
    learn_phrases,
    learn_ways,
    phrases_in,
    places_of,
)
from adjudge.runtime.json_schema import Schema, branches, closed_values

_FEW_VALUES, _MOST_DEPTH, _MOST_STUDIED = 12, 4, 3000
_USUAL_SHARE = 0.1  # A rarer field that cannot be learnt counts against the stage, and costs no model call.


class Leaf(NamedTuple):
    path: tuple[str, ...]
    within: tuple[str, ...] | None
    kind: str
    """A slot's kind, closed, several, or unknown."""

    @property
    def top(self) -> str:
        return (self.within or self.path)[0]

    @property
    def key(self) -> str:
        return json.dumps(self)

    def values(self, fields: Any) -> list[tuple[int, Any]]:
        """Each with the number of its item."""
        items = [fields] if self.within is None else _at(fields, self.within) or []
        return [(n, value) for n, item in enumerate(items) if (value := _at(item, self.path)) is not None]


def _at(data: Any, path: Sequence[str]) -> Any:
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


@dataclass
class TypePlan:
    leaves: list[Leaf] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    needs: list[list[Any]] = field(default_factory=list)
    lists: list[str] = field(default_factory=list)
    nulls: list[str] = field(default_factory=list)
    labels: dict[Leaf, list[Any]] = field(default_factory=dict)


def plan_of(schema: Schema) -> TypePlan:
    plan = TypePlan()

    def visit(node: Any, path: tuple[str, ...], within: tuple[str, ...] | None) -> Iterator[Leaf]:
        options = [each for each in branches(node, schema) if each.get("type") != "null"]
        only = options[0] if len(options) == 1 else {}
        if closed_values(node, schema):
            yield Leaf(path, within, "closed" if within is None else "text")
        elif only.get("properties") and len(path) < _MOST_DEPTH:
            if only.get("required") and (within is None or not path):
                plan.needs.insert(0, [list(within or path), only["required"]])
            for name, each in only["properties"].items():
                yield from visit(each, (*path, name), within)
        elif only.get("type") == "array" and within is None:
            if len(path) == 1 and path[0] in schema.get("required", ()):
                plan.lists.append(path[0])
            if labels := closed_values(items_of(options), schema):
                plan.labels[leaf := Leaf(path, None, "several")] = labels
                yield leaf
            else:
                yield from visit(items_of(options), (), path)
        elif only.get("format") in (*DATED, "duration"):
            yield Leaf(path, within, only["format"])
        else:
            kinds = {"string": "text", "integer": "integer", "number": "number"}
            yield Leaf(
                path,
                within,
                "amount" if is_amount(options) else kinds.get(only.get("type", "string"), "unknown"),
            )

    plan.leaves = [
        leaf for name, each in schema.get("properties", {}).items() for leaf in visit(each, (name,), None)
    ]
    plan.nulls = [
        name
        for name in schema.get("required", ())
        if any(
            each.get("type") == "null" for each in branches(schema.get("properties", {}).get(name), schema)
        )
    ]
    plan.lists = [name for name in plan.lists if name not in plan.nulls]
    return plan


class Studied(NamedTuple):
    name: str | None
    fields: dict[str, Any]
    words: AnyWords
    now: datetime.datetime
    may_teach: bool
    """Rows that will test the stage say only what kind a field is."""


Located = list[tuple[str, Place, Any]]  # a slot's key, its words, and its value


def suffixes_of(
    plans: Mapping[str, TypePlan], rows: Sequence[tuple[str | None, dict[str, Any], str]]
) -> list[str]:
    """Endings that the texts join to a value, as in Turkish or Finnish. The longest first."""
    counts: Counter[str] = Counter()
    for name, fields, text in rows:
        for leaf in (
            (leaf for leaf in plans[str(name)].leaves if leaf.kind == "text") if name in plans else ()
        ):
            for _, value in leaf.values(fields):
                if isinstance(value, str) and len(value) >= LEAST_STEM and (start := text.find(value)) >= 0:
                    words, end = AnyWords(text[start : start + len(value) + 12]), len(value)
                    counts.update(words.text[end:last] for first, last in words.spans if first < end < last)
    is_common = counts.total() >= 0.05 * len(rows)
    return sorted(
        (each for each in counts if is_common and each.isalpha()), key=lambda each: (-len(each), each)
    )


def settle(
    plans: Mapping[str, TypePlan], rows: Sequence[Studied], unlabelled: list[str]
) -> tuple[dict[str, Slot], list[Located]]:
    """Keep in each plan only what can be learnt. Return the slots, and where each row states their values."""
    users: dict[Leaf, list[str]] = defaultdict(list)
    for name, plan in plans.items():
        own = [row for row in rows if row.name == name]
        plan.leaves = [leaf for leaf in plan.leaves if any(leaf.values(row.fields) for row in own)]
        for leaf in plan.leaves:
            users[leaf].append(name)
    slots, fates = {}, {}
    for leaf, names in users.items():
        if leaf.kind not in ("closed", "several"):
            fates[leaf], slots[leaf.key] = _study(
                leaf, [row for row in rows if row.name in names][:_MOST_STUDIED]
            )
    for name, plan in plans.items():
        own, lost = (
            [row for row in rows if row.name == name],
            {leaf.top for leaf in plan.leaves if fates.get(leaf) == "lost"},
        )
        usual = (top for top in lost if sum(top in row.fields for row in own) >= _USUAL_SHARE * len(own))
        plan.left = sorted([*usual, *unlabelled])
        kept = (leaf for leaf in plan.leaves if leaf.top not in plan.left and fates.get(leaf) != "lost")
        plan.leaves = [leaf._replace(kind="closed") if fates.get(leaf) == "closed" else leaf for leaf in kept]
        plan.lists, plan.nulls = (
            [each for each in names if each not in plan.left] for names in (plan.lists, plan.nulls)
        )
    slots = {
        leaf.key: slots[leaf.key] for plan in plans.values() for leaf in plan.leaves if leaf.key in slots
    }
    return slots, _locate_all(plans, slots, rows)


def _study(leaf: Leaf, rows: Sequence[Studied]) -> tuple[str, Slot]:
    slot = Slot(list(leaf.path), None if leaf.within is None else list(leaf.within), leaf.kind)
    wanted = [
        (Wanted(row.words, row.now, value), row.may_teach)
        for row in rows
        for _, value in leaf.values(row.fields)
    ]
    every, distinct = [each for each, _ in wanted], {json.dumps(each.value) for each, _ in wanted}
    is_few = (
        leaf.within is None and leaf.kind not in DATED and len(distinct) <= min(_FEW_VALUES, len(every) / 3)
    )
    if leaf.kind == "unknown" or not every:
        return "closed" if is_few else "lost", slot
    missing = [pair for pair in wanted if not places_of(slot, pair[0])]
    learn_ways(slot, every, [each for each, _ in missing])
    missing = [pair for pair in missing if not (slot.ways and places_of(slot, pair[0]))]
    # As a closed set, a number that the rows mostly state would be wrong for every new one.
    most_missing = 0.5 if leaf.kind in NUMBERS else 0.2
    if is_few and len(missing) > most_missing * len(every) and "currency" not in slot.ways:
        return "closed", slot
    values = [each.value for each, _ in missing]
    is_in_item = leaf.within is not None and leaf.path
    if is_in_item and values and values.count(usual := max(values, key=values.count)) > len(values) / 2 > 1:
        slot.default, missing = [usual], [pair for pair in missing if pair[0].value != usual]
    if unexplained := [each for each, may_teach in missing if may_teach]:
        learn_phrases(
            slot,
            unexplained,
            Counter(phrase for row in rows if row.may_teach for phrase in phrases_in(row.words)),
        )
    values = [each.value for each, _ in missing if not (slot.phrases and places_of(slot, each))]
    return "found" if len(values) <= len(every) / 2 else "lost", slot


def _locate_all(
    plans: Mapping[str, TypePlan], slots: dict[str, Slot], rows: Sequence[Studied]
) -> list[Located]:
    anchors: dict[Any, str] = {}  # By list, the slot that its items are known by: a text if there is one.
    for key, slot in sorted(slots.items(), key=lambda each: (bool(each[1].default), each[1].kind != "text")):
        if slot.within is not None:
            anchors.setdefault(tuple(slot.within), key)
    sides: dict[str, list[bool]] = {
        key: [] for key, slot in slots.items() if slot.within is not None and key not in anchors.values()
    }
    located = [_locate(plans[str(row.name)], slots, row, sides) if row.name in plans else [] for row in rows]
    for key, befores in sides.items():
        slots[key].side = (sum(befores) + 0.5) / (len(befores) + 1)
    return located


def _overlaps(first: Place, second: Place) -> bool:
    return first[0] < second[1] and second[0] < first[1]


def _locate(plan: TypePlan, slots: dict[str, Slot], row: Studied, sides: dict[str, list[bool]]) -> Located:
    """Values with the fewest and longest statements go first, and no two overlap."""
    wanted = [
        (leaf, item, value, places)
        for leaf in plan.leaves
        if leaf.key in slots
        for item, value in leaf.values(row.fields)
        if (places := places_of(slots[leaf.key], Wanted(row.words, row.now, value)))
    ]
    located: Located = []
    anchors: dict[Any, Place] = {}
    wanted.sort(key=lambda each: (each[0].key in sides, each[3][0][0] - each[3][0][1]))
    for number, (leaf, item, value, places) in enumerate(wanted):
        free = [place for place in places if not any(_overlaps(place, taken) for _, taken, _ in located)]
        if leaf.kind == "date":
            others = [each[3] for each in wanted[number + 1 :]]
            free.sort(key=lambda place: sum(_overlaps(place, each[0]) for each in others))
        if leaf.key in sides and (anchor := anchors.get((leaf.within, item))):
            free.sort(key=lambda place: max(anchor[0] - place[1], place[0] - anchor[1]))
            sides[leaf.key] += [place[0] < anchor[0] for place in free[:1]]
        if free:
            located.append((leaf.key, free[0], value))
            anchors.setdefault((leaf.within, item), free[0])
    return located
