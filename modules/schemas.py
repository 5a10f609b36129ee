"""Walk JSON Schemas: follow references, shape one for a model, and tidy a reply against one."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import Any

from adjudge.errors import InputError

Schema = dict[str, Any]
_HOLDS_MAP = ("properties", "patternProperties", "$defs", "definitions")
_HOLDS_LIST = ("anyOf", "oneOf", "allOf", "prefixItems")
_HOLDS_ONE = ("items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames")
_MOST_HOPS = 32


def transform(schema: Any, change: Callable[[Schema], Schema]) -> Any:
    """Apply `change` to every subschema, innermost first. A field named `items` is not a keyword."""
    if not isinstance(schema, dict):
        return schema
    copy = dict(schema)
    for keyword, inner in schema.items():
        if keyword in _HOLDS_MAP and isinstance(inner, dict):
            copy[keyword] = {name: transform(each, change) for name, each in inner.items()}
        elif keyword in _HOLDS_LIST and isinstance(inner, list):
            copy[keyword] = [transform(each, change) for each in inner]
        elif keyword in _HOLDS_ONE:
            copy[keyword] = transform(inner, change)
    return change(copy)


def resolve(schema: Any, root: Schema) -> Schema:
    for _ in range(_MOST_HOPS):
        if not isinstance(schema, dict):
            return {}
        if "$ref" not in schema:
            return schema
        reference, target = schema["$ref"], root
        try:
            if reference != "#" and not reference.startswith("#/"):
                raise KeyError(reference)
            for step in reference.split("/")[1:]:
                key = step.replace("~1", "/").replace("~0", "~")
                target = target[int(key) if isinstance(target, list) else key]
            schema = {**target, **{key: value for key, value in schema.items() if key != "$ref"}}
        except (LookupError, TypeError, ValueError, AttributeError):
            raise InputError(f"$ref {reference!r} does not point inside the schema") from None
    raise InputError("the schema's $ref entries form a loop")


def definitions(schema: Schema) -> Schema:
    return {key: schema[key] for key in ("$defs", "definitions") if key in schema}


def branches(schema: Any, root: Schema, depth: int = 0) -> list[Schema]:
    """The alternatives of a union, or the schema alone. Each has at most one `type`."""
    schema = resolve(schema, root)
    if depth > _MOST_HOPS:
        raise InputError("the schema's unions form a loop")
    if (members := schema.get("anyOf") or schema.get("oneOf")) and "properties" not in schema:
        return [branch for member in members for branch in branches(member, root, depth + 1)]
    if isinstance(schema.get("type"), list):
        return [{**schema, "type": kind} for kind in schema["type"]]
    return [schema]


def closed_values(schema: Any, root: Schema) -> list[Any]:
    """Every value that the schema allows, or nothing if they cannot be listed."""
    values: list[Any] = []
    for branch in branches(schema, root):
        listed = {"boolean": [True, False], "null": [None]}.get(branch.get("type", ""))
        listed = [branch["const"]] if "const" in branch else branch.get("enum", listed)
        if listed is None:
            return []
        values += listed
    return values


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
