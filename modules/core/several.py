"""What differs in a choice of any number of types: its values, its question, and its shape."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import dspy

from adjudge.modules.core.question import Question
from adjudge.modules.learned.heads.shape import Shape
from adjudge.modules.schema.names import match_name
from adjudge.modules.schema.spellings import list_readings, written_structure
from adjudge.modules.schema.types import TypeSet, TypeSpec
from adjudge.modules.schema.validation import Rejected
from adjudge.runtime.text import quoted, shorten
from adjudge.signatures.choose import SEVERAL_DEMOS

FIELD = "choices"
_NOTHING = ("", "(none)")


def listed(label: Any) -> list[Any]:
    """A list, or a cell that spells one."""
    if isinstance(label, str) and isinstance(found := written_structure(label.strip()), list):
        label = found
    if isinstance(label, list | tuple | set | frozenset):
        return [quoted(each) if type(each) in (int, float) else each for each in label]
    if not isinstance(label, str):
        return [] if label is None else [label]
    return [] if label.strip() in _NOTHING else next(iter(list_readings(label, False).values()))


def members(types: TypeSet, value: Any) -> list[TypeSpec]:
    """Each once, in the types' order."""
    items = [value] if isinstance(value, str) and value in types else listed(value)
    names = {types.find(each, loosely=True).name for each in items}
    return [spec for name, spec in types.items() if name in names]


def _schema(types: TypeSet) -> dict[str, Any]:
    choices = {"type": "array", "items": {"type": "string", "enum": list(types)}}
    return {
        "type": "object",
        "properties": {FIELD: choices},
        "required": [FIELD],
        "additionalProperties": False,
    }


def shape_of(types: TypeSet, content: Any) -> Shape:
    return Shape(
        {"": _schema(types)},
        "",
        content=content,
        named={name: spec.description for name, spec in types.items()},
    )


def question(predictor: dspy.Predict, case: Any, demos: Sequence[tuple[Any, list[str]]]) -> Question:
    types, options = case.types, case.options(list(case.types), with_none=False)

    def read(reply: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        if FIELD not in reply:
            raise Rejected("parses", f'the reply needs the key "{FIELD}"')
        written, names = reply[FIELD], []
        for each in [written] if isinstance(written, str) and written in types else listed(written):
            if not isinstance(each, str) or (name := match_name(each, list(types.aliases))) is None:
                raise Rejected(
                    "known_type", f"{shorten(quoted(each), 80)} is not the name of exactly one option"
                )
            names.append(types.aliases[name])
        chosen = members(types, names)
        return [spec.given for spec in chosen], {FIELD: [spec.name for spec in chosen]}

    shown = [
        {"options": options, "context": context, FIELD: names}
        for context, names in demos
        if set(names) <= types.keys()
    ]
    inputs = {"options": options, "context": case.inputs["context"]}
    return Question(
        predictor,
        inputs,
        _schema(types),
        read,
        shown or SEVERAL_DEMOS,
        ("options",),
        not shown,
        described=(FIELD,),
    )
