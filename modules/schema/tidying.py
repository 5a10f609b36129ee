"""Shape a JSON Schema for a model's reply, and tidy the reply against it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from adjudge.runtime.json_schema import Schema, branches, transform


def reply_schema(schema: Schema) -> Schema:
    """What decoding is held to: no keys but the listed ones. Dict fields stay open."""

    def close(node: Schema) -> Schema:
        for keyword in ("title", "default", "examples", "discriminator", "$id", "$schema"):
            node.pop(keyword, None)
        if node.get("properties") and "patternProperties" not in node and "allOf" not in schema:
            node.setdefault("additionalProperties", False)
        return node

    return transform(schema, close)  # type: ignore[no-any-return]


def tidy(value: Any, schema: Any, root: Schema | None = None) -> Any:
    """Undo the slips that cannot change meaning, and leave everything else to validation.

    A null or empty optional field is unset, a list or object sent as a string is read, and
    an enum value may differ in case.
    """
    root = schema if root is None else root
    options = branches(schema, root)
    if isinstance(value, str):
        value = _tidy_text(value, options)
    if isinstance(value, list) and (array := next((o for o in options if "items" in o), None)):
        return [tidy(item, array["items"], root) for item in value]
    objects = [option for option in options if "properties" in option or option.get("type") == "object"]
    if not isinstance(value, dict) or not objects:
        return value
    shape = max(objects, key=lambda option: len(value.keys() & option.get("properties", {}).keys()))
    properties, required = shape.get("properties", {}), shape.get("required", ())
    return {
        key: tidy(item, properties.get(key, shape.get("additionalProperties")), root)
        for key, item in value.items()
        if key in required or key not in properties or item not in (None, "")
    }


def unknown_keys(value: Any, schema: Any, root: Schema) -> Iterator[str]:
    """Keys, at any depth, that no alternative of the schema has room for."""
    if not isinstance(value, list | dict):
        return
    options = branches(schema, root)
    if isinstance(value, list):
        arrays = [option["items"] for option in options if "items" in option]
        for item in value if len(arrays) == 1 else ():
            yield from unknown_keys(item, arrays[0], root)
        return
    shapes = [option for option in options if option.get("type", "object") == "object"]
    for key, item in value.items():
        holders = [s.get("properties", {}).get(key, s.get("additionalProperties", True)) for s in shapes]
        if holders and all(holder is False for holder in holders):
            yield key
        elif len(holders) == 1:
            yield from unknown_keys(item, holders[0], root)


def _tidy_text(text: str, options: list[Schema]) -> Any:
    kinds = {option.get("type") for option in options}
    if kinds & {"array", "object"} and not kinds & {"string", None}:
        try:
            parsed = json.loads(text)
        except (ValueError, RecursionError):
            return text
        return parsed if isinstance(parsed, list | dict) else text
    if any(option.get("type") == "string" and "enum" not in option for option in options):
        return text
    allowed = [value for option in options for value in option.get("enum", ())]
    alike = [value for value in allowed if str(value).casefold() == text.strip().casefold()]
    return alike[0] if len(alike) == 1 and text not in allowed else text
