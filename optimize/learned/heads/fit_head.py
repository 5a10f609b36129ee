"""Fit a whole head: the choice of type, and each type's closed and copied fields."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from adjudge.modules.learned.heads.features import Classifier, FeatureSpace
from adjudge.modules.learned.heads.head import Filler, Head, Text
from adjudge.modules.learned.heads.numbers import read_number
from adjudge.modules.learned.heads.tagger import Span, Words
from adjudge.optimize.learned.heads.fit_classifier import Design, fit_space
from adjudge.optimize.learned.heads.fit_tagger import fit_tagger
from adjudge.optimize.learned.heads.pool import Pool
from adjudge.runtime.json_schema import Schema, branches, closed_values

_FEW_VALUES = 12


@dataclass(frozen=True)
class Example:
    text: Text
    name: str | None
    fields: dict[str, Any]
    is_drawn: bool = False
    """It came from traffic as it is."""


def fit_head(
    examples: Sequence[Example],
    headings: Sequence[Example],
    schemas: Mapping[str, Schema],
    seed: int,
    *,
    hinge: bool,
    pool: Pool | None = None,
) -> Head:
    """With `headings`, each type's own name and description as a row, the head chooses the type."""
    everything = [*examples, *headings]
    groups = [example.name or json.dumps(example.fields) for example in everything]
    space = fit_space(*_texts_and_vectors(everything), groups, seed, pool.vectors if pool else None)
    chooser = None
    if headings:
        names = list(dict.fromkeys(example.name for example in [*headings, *examples]))
        position = {name: index for index, name in enumerate(names)}
        answers = [position[each.name] for each in everything]
        guessed = pool and guess_pool(pool, everything, answers, len(headings))
        design = Design(space, *_texts_and_vectors(everything), pool.vectors if pool else None)
        chooser = design.fit(names, answers, hinge=hinge, guessed=guessed)
    fillers = {
        name: _fit_filler(space, own, schema, None if headings else pool)
        for name, schema in schemas.items()
        if (own := [example for example in examples if example.name == name])
        and any(each.fields for each in own)
    }
    return Head(space, chooser, fillers)


def guess_pool(pool: Pool, examples: Sequence[Example], answers: list[int], named: int = 0) -> Any:
    drawn = [answer for answer, example in zip(answers, examples, strict=True) if example.is_drawn]
    return pool.guessed(_texts_and_vectors(examples)[1], answers, drawn, named=named)


def _texts_and_vectors(examples: Sequence[Example]) -> tuple[list[str], Any]:
    encoded = [example.text.encoded for example in examples]
    return [each.text for each in encoded], np.array([each.vector for each in encoded])


def _fit_filler(space: FeatureSpace, examples: list[Example], schema: Schema, pool: Pool | None) -> Filler:
    kinds = {
        name: _kind(name, field, schema, examples)
        for name, field in schema.get("properties", {}).items()
        if any(name in example.fields for example in examples)
    }
    closed: dict[str, Classifier] = {}
    if "closed" in kinds.values():
        design = Design(space, *_texts_and_vectors(examples), pool.vectors if pool else None)
        for name in (name for name, kind in kinds.items() if kind == "closed"):
            answers = [json.dumps([each.fields[name]] if name in each.fields else []) for each in examples]
            labels = {answer: index for index, answer in enumerate(dict.fromkeys(answers))}
            numbered = [labels[answer] for answer in answers]
            guessed = pool and guess_pool(pool, examples, numbered)
            closed[name] = design.fit(list(map(json.loads, labels)), numbered, guessed=guessed)
    copied = [[name, kind] for name, kind in kinds.items() if kind and kind != "closed"]
    worded = [example for example in examples if copied and example.text.words.spans]
    if not worded:
        return Filler(closed, [], None)
    spans = [_locate(example, copied) for example in worded]
    repeats = [kind.endswith("s") for _, kind in copied]
    return Filler(closed, copied, fit_tagger([example.text.words for example in worded], spans, repeats))


def _kind(name: str, field: Schema, root: Schema, examples: list[Example]) -> str | None:
    """How a field is learnt, or None if it is neither copied from the text nor one of a few values."""
    if closed_values(field, root):
        return "closed"
    having = [example for example in examples if name in example.fields]
    values = [example.fields[name] for example in having]
    is_list = any(branch.get("type") == "array" for branch in branches(field, root))
    items = [item for value in values for item in (value if is_list and isinstance(value, list) else [value])]
    kind = "text" if all(isinstance(item, str) for item in items) else None
    kind = kind or ("number" if all(type(item) in (int, float) for item in items) else None)
    kind = kind and kind + "s" * is_list
    located = sum(bool(_locate(example, [[name, kind]])) for example in having) / len(having) if kind else 0
    distinct = len(set(map(json.dumps, values)))
    if located < 0.8 and distinct <= min(_FEW_VALUES, len(values) / 3):
        return "closed"
    return kind if located >= 0.5 else None


def _locate(example: Example, copied: list[list[str]]) -> list[Span]:
    """Where each value stands in the text. Longer values go first, and no two overlap."""
    words, wanted = example.text.words, []
    for field, (name, kind) in enumerate(copied):
        value = example.fields.get(name)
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
