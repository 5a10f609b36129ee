"""Before anything is fitted: choose how inputs are read, and how each field is learnt."""

from __future__ import annotations

import datetime
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from adjudge.modules.core.decision import Decision
from adjudge.modules.learned.heads.cleaning import new_and_quoted, with_emoji_named
from adjudge.modules.learned.heads.reader import MOST_WORDING, PASSAGES, Part, Reader, leaves
from adjudge.modules.learned.heads.shape import Shape
from adjudge.modules.learned.heads.words import AnyWords
from adjudge.modules.learned.protocol import LEAST_ROWS
from adjudge.modules.learned.values.dates import languages_of
from adjudge.modules.learned.values.slots import Slot
from adjudge.modules.schema.case import Row
from adjudge.optimize.learned.heads.planning import (
    Leaf,
    Located,
    Studied,
    TypePlan,
    plan_of,
    settle,
    suffixes_of,
)
from adjudge.optimize.learned.heads.weighing import MOST_WEIGHED, parts_of, weigh
from adjudge.runtime.json_schema import Schema
from adjudge.runtime.text import plain, text_of, words

_LONG, _LONG_SHARE, _LEAST_READ, _LEAST_WEIGHED = 400, 0.2, 2000, 30
_MOST_WORDED_ROWS = 2000


class Given(NamedTuple):
    row: Row
    case: Any
    shape: Shape
    name: str | None
    fields: dict[str, Any]
    may_teach: bool
    """It is not among the rows that a certificate is tested on."""


@dataclass(frozen=True)
class Study:
    """It needs no encoder, and so serves for any."""

    given: Sequence[Given]
    schemas: Mapping[str, Schema]
    reader: Reader
    plans: dict[str, TypePlan]
    slots: dict[str, Slot]
    located: list[Located]
    now: datetime.datetime
    worded: dict[Leaf, list[Any]] = field(default_factory=dict)
    """The values of the closed fields that are also learnt by their words."""

    @classmethod
    def of(cls, given: Sequence[Given], schemas: Mapping[str, Schema], unlabelled: list[str]) -> Study:
        plans, now = {name: plan_of(schema) for name, schema in schemas.items()}, datetime.datetime.now()
        longest = max((len(each.case.text) for each in given), default=0)
        reader = Reader({}, [], min(max(2 * longest, _LEAST_READ), MOST_WORDING))
        if not any(each.fields for each in given):
            return cls(
                given,
                schemas,
                reader,
                {name: TypePlan(lists=plan.lists, nulls=plan.nulls) for name, plan in plans.items()},
                {},
                [[] for _ in given],
                now,
            )
        reader.keeps_quotes = _needs_quotes(given)
        texts = [reader.main_text(each.case.text)[0] for each in given]
        reader.suffixes = suffixes_of(
            plans,
            [
                (each.name, each.fields, text)
                for each, text in zip(given, texts, strict=True)
                if each.may_teach
            ],
        )
        reader.languages = languages_of(word for text in texts[:2000] for word in AnyWords(text).lower)
        rows = [
            Studied(
                each.name,
                each.fields,
                AnyWords(text, reader.suffixes, reader.languages),
                each.shape.now or now,
                each.may_teach,
            )
            for each, text in zip(given, texts, strict=True)
        ]
        slots, located = settle(plans, rows, unlabelled)
        if all(slot.kind == "text" and "currency" not in slot.ways for slot in slots.values()):
            reader.languages = []
        worded = _worded(plans, given)
        takes_several = any(leaf.kind == "several" for plan in plans.values() for leaf in plan.leaves)
        reader.has_words, reader.copies = bool(slots or worded) or takes_several, bool(slots)
        return cls(given, schemas, reader, plans, slots, located, now, worded)

    @property
    def left(self) -> list[str]:
        return sorted(
            {f"{name}.{each}".lstrip(".") for name, plan in self.plans.items() for each in plan.left}
        )

    def weighed_reader(self, encode: Callable[[list[str]], Any]) -> Reader:
        """Where a tagger has to find words, the input stays one text."""
        given = [each for each in self.given if each.may_teach]
        objects = [data for each in given if isinstance(data := plain(each.shape.content), dict)]
        are_objects = bool(given) and len(objects) == len(given)
        are_long = sum(
            "\n" in each.case.text.strip() or len(each.case.text) > _LONG for each in given
        ) > _LONG_SHARE * len(given)
        if self.slots or not (are_objects or are_long):
            return self.reader
        rows = (
            [dict(leaves(each)) for each in objects]
            if are_objects
            else [{"": each.case.text} for each in given]
        )
        if not (parts := parts_of(rows)):
            return self.reader
        fields = sorted({path for row in rows for path in row}) if are_objects else []
        if len(rows) >= _LEAST_WEIGHED and len(parts) > 1:
            step = -(-len(rows) // MOST_WEIGHED)
            weigh(
                parts,
                rows[::step],
                self._targets(given[::step]),
                lambda texts: encode([with_emoji_named(each) for each in texts]),
            )
        # The first is encoded whatever its weight. Short passages give terms even with none.
        parts.sort(key=lambda part: not (part.kind in PASSAGES and part.weight))
        kept: list[Part] = [part for part in parts if part.weight or part.kind in ("start", "opening")]
        return replace(self.reader, parts={f"{part.path} {part.kind}": part for part in kept}, fields=fields)

    def _targets(self, given: Sequence[Given]) -> Any:
        def labels(each: Given) -> set[str]:
            own = self.plans[each.name].leaves if each.name in self.plans else []
            values = [(leaf.key, value) for leaf in own for _, value in leaf.values(each.fields)]
            listed = (
                [key, item]
                for key, value in values
                for item in (value if isinstance(value, list) else [value])
            )
            return {str(each.name), *map(json.dumps, listed)}

        every = list(map(labels, given))
        return np.array(
            [[label in own for label in sorted(set[str]().union(*every))] for own in every], float
        )


def unlabelled_outputs(program: Decision[Any], rows: Sequence[Row]) -> list[str]:
    """Those of a Signature that next to no row gives, such as its reasoning. They are left to the model."""
    if not program.asks_its_signature or len(names := program.form.output_names) == 1:
        return []
    counts = Counter(name for row in rows for name in program.form.outputs_of(row["expected"]))
    rare = [name for name in names if counts[name] < LEAST_ROWS]
    return rare if len(rare) < len(names) else []


def _worded(plans: Mapping[str, TypePlan], given: Sequence[Given]) -> dict[Leaf, list[Any]]:
    """Not a field that is a type's whole answer, since the whole text speaks to that."""
    values: dict[Leaf, list[list[Any]]] = defaultdict(list)
    for each in given:
        for leaf in own if each.name in plans and len(own := plans[str(each.name)].leaves) > 1 else ():
            if leaf.kind == "closed" and each.may_teach:
                values[leaf].append([value for _, value in leaf.values(each.fields)])
    return {
        leaf: list({json.dumps(value): value for row in rows for value in row}.values())
        for leaf, rows in values.items()
        if len(rows) <= _MOST_WORDED_ROWS
    }


def _needs_quotes(given: Sequence[Given]) -> bool:
    """Whether some values stand only in quoted history."""
    needing = 0
    for each in given:
        new, quoted = new_and_quoted(each.case.text)
        texts = [text_of(value) for _, value in leaves(each.fields)] if quoted else []
        needing += any(len(words(text)) and text in quoted and text not in new for text in texts)
    return needing > 0.02 * len(given)
