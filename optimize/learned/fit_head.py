"""Fit a whole head: the choice of type, and each type's closed and copied fields."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from adjudge.modules.learned.features import Classifier, FeatureSpace
from adjudge.modules.learned.head import Filler, Head, Reading
from adjudge.modules.learned.numbers import read_number
from adjudge.modules.learned.tagger import Span, Words
from adjudge.modules.schemas import Schema, branches, closed_values
from adjudge.optimize.learned.fit_classifier import Design, fit_space
from adjudge.optimize.learned.fit_tagger import fit_tagger

_FEW_VALUES = 12


@dataclass(frozen=True)
class Lesson:
    reading: Reading
    name: str | None
    fields: dict[str, Any]


def fit_head(
    lessons: Sequence[Lesson],
    headings: Sequence[Lesson],
    schemas: Mapping[str, Schema],
    seed: int,
    *,
    hinge: bool,
) -> Head:
    """With `headings`, each type's own name and description as a row, the head chooses the type."""
    everything = [*lessons, *headings]
    groups = [lesson.name or json.dumps(lesson.fields) for lesson in everything]
    space = fit_space(*_texts_and_vectors(everything), groups, seed)
    chooser = None
    if headings:
        names = list(dict.fromkeys(lesson.name for lesson in [*headings, *lessons]))
        position = {name: index for index, name in enumerate(names)}
        chooser = Design(space, *_texts_and_vectors(everything)).fit(
            names, [position[x.name] for x in everything], hinge=hinge
        )
    fillers = {
        name: _fit_filler(space, own, schema)
        for name, schema in schemas.items()
        if (own := [lesson for lesson in lessons if lesson.name == name]) and any(each.fields for each in own)
    }
    return Head(space, chooser, fillers)


def _texts_and_vectors(lessons: Sequence[Lesson]) -> tuple[list[str], Any]:
    encoded = [lesson.reading.encoded for lesson in lessons]
    return [each.text for each in encoded], np.array([each.vector for each in encoded])


def _fit_filler(space: FeatureSpace, lessons: list[Lesson], schema: Schema) -> Filler:
    kinds = {
        name: _kind(name, field, schema, lessons)
        for name, field in schema.get("properties", {}).items()
        if any(name in lesson.fields for lesson in lessons)
    }
    closed: dict[str, Classifier] = {}
    if "closed" in kinds.values():
        design = Design(space, *_texts_and_vectors(lessons))
        for name in (name for name, kind in kinds.items() if kind == "closed"):
            answers = [json.dumps([each.fields[name]] if name in each.fields else []) for each in lessons]
            labels = {answer: index for index, answer in enumerate(dict.fromkeys(answers))}
            closed[name] = design.fit(list(map(json.loads, labels)), [labels[answer] for answer in answers])
    copied = [[name, kind] for name, kind in kinds.items() if kind and kind != "closed"]
    worded = [lesson for lesson in lessons if copied and lesson.reading.words.spans]
    if not worded:
        return Filler(closed, [], None)
    spans = [_locate(lesson, copied) for lesson in worded]
    repeats = [kind.endswith("s") for _, kind in copied]
    return Filler(closed, copied, fit_tagger([lesson.reading.words for lesson in worded], spans, repeats))


def _kind(name: str, field: Schema, root: Schema, lessons: list[Lesson]) -> str | None:
    """How a field is learnt, or None if it is neither copied from the text nor one of a few values."""
    if closed_values(field, root):
        return "closed"
    having = [lesson for lesson in lessons if name in lesson.fields]
    values = [lesson.fields[name] for lesson in having]
    is_list = any(branch.get("type") == "array" for branch in branches(field, root))
    items = [item for value in values for item in (value if is_list and isinstance(value, list) else [value])]
    kind = "text" if all(isinstance(item, str) for item in items) else None
    kind = kind or ("number" if all(type(item) in (int, float) for item in items) else None)
    kind = kind and kind + "s" * is_list
    located = sum(bool(_locate(lesson, [[name, kind]])) for lesson in having) / len(having) if kind else 0
    distinct = len(set(map(json.dumps, values)))
    if located < 0.8 and distinct <= min(_FEW_VALUES, len(values) / 3):
        return "closed"
    return kind if located >= 0.5 else None


def _locate(lesson: Lesson, copied: list[list[str]]) -> list[Span]:
    """Where each value stands in the text. Longer values go first, and no two overlap."""
    words, wanted = lesson.reading.words, []
    for field, (name, kind) in enumerate(copied):
        value = lesson.fields.get(name)
        wanted += [
            (field, item) for item in (value if kind.endswith("s") and value else [value]) if item is not None
        ]
    spans: list[Span] = []
    for field, value in sorted(wanted, key=lambda pair: -len(str(pair[1]))):
        for start, end in _places(words, value):
            if all(end <= first or last <= start for _, first, last in spans):
                spans.append((field, start, end))
                break
    return spans


def _places(words: Words, value: Any) -> list[tuple[int, int]]:
    count = len(words.spans)
    if not isinstance(value, str):
        stretches = [(start, start + size) for size in (3, 2, 1) for start in range(count - size + 1)]
        return [place for place in stretches if read_number(words.stretch(*place)) == value]
    ending_at = {end: index + 1 for index, (_, end) in enumerate(words.spans)}
    return [
        (index, ending_at[start + len(value)])
        for index, (start, _) in enumerate(words.spans)
        if value and words.text.startswith(value, start) and start + len(value) in ending_at
    ]
