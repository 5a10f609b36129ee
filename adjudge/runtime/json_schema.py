"""Walk JSON Schemas: visit subschemas, follow references, and list a union's members."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any

from adjudge.runtime.errors import InputError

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


def without_keys(schema: Schema, keys: Collection[str]) -> Schema:
    if not keys:
        return schema
    properties = {key: each for key, each in schema["properties"].items() if key not in keys}
    return {
        **schema,
        "properties": properties,
        "required": [key for key in schema.get("required", ()) if key not in keys],
    }
