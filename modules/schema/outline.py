"""Describe a JSON Schema to a model in far fewer tokens than the schema itself takes."""

from __future__ import annotations

from typing import Any

from adjudge.modules.schema.types import ENUM_NAMES
from adjudge.runtime.json_schema import Schema, resolve
from adjudge.runtime.text import one_line, quoted

_CONSTRAINTS = {
    "format": "",
    "pattern": "matching ",
    "minimum": ">= ",
    "exclusiveMinimum": "> ",
    "maximum": "<= ",
    "exclusiveMaximum": "< ",
    "multipleOf": "multiple of ",
    "minLength": "min length ",
    "maxLength": "max length ",
    "minItems": "min items ",
    "maxItems": "max items ",
}


def outline_object(heading: str, schema: Schema) -> str:
    """The heading, then a line for each field. A field with no stated type is text."""
    required = schema.get("required", ())
    lines = [heading]
    for name, field in schema.get("properties", {}).items():
        kind = outline_value(field, schema, optional=name not in required)
        note = _description(resolve(field, schema))
        marks = ", ".join(
            [*([] if kind == "string" else [kind]), *([] if name in required else ["optional"])]
        )
        lines.append(f"{name}{marks and f' ({marks})'}{note and ': ' + note}")
    if len(lines) == 1:
        lines.append(outline_value(schema, schema))
    return "\n".join(lines)


def outline_value(schema: Any, root: Schema, *, optional: bool = False) -> str:
    return _outline(schema, root, set(), optional)


def _description(schema: Schema) -> str:
    return one_line(str(schema.get("description", "")))


def _outline(schema: Any, root: Schema, seen: set[str], optional: bool = False) -> str:
    reference = schema.get("$ref") if isinstance(schema, dict) else None
    schema = resolve(schema, root)
    name = reference.rpartition("/")[2] if reference and "properties" in schema else ""
    if reference and not {"enum", "const"} & schema.keys():
        if reference in seen or reference == "#":
            return "the same kind of object" if reference == "#" else reference.rpartition("/")[2]
        seen.add(reference)
    if "const" in schema:
        return quoted(schema["const"])
    if ENUM_NAMES in schema:
        return " | ".join(f"{quoted(value)} for {name}" for name, value in schema[ENUM_NAMES].items())
    if "enum" in schema:
        return " | ".join(map(quoted, schema["enum"]))
    if "properties" in schema:
        return f"{name} {_members(schema, root, seen)}".strip()
    if members := schema.get("anyOf") or schema.get("oneOf"):
        kinds = [_outline(member, root, seen) for member in members]
        return " or ".join(kind for kind in kinds if not (optional and kind == "null"))
    if members := schema.get("allOf"):
        return " and ".join(_outline(member, root, seen) for member in members)
    kind = schema.get("type", "any")
    if "prefixItems" in schema:
        return f"[{', '.join(_outline(item, root, seen) for item in schema['prefixItems'])}]"
    if "items" in schema:
        kind = f"list of {_outline(schema['items'], root, seen)}"
    elif isinstance(schema.get("additionalProperties"), dict):
        kind = f"object of {_outline(schema['additionalProperties'], root, seen)}"
    limits = [f"{words}{schema[keyword]}" for keyword, words in _CONSTRAINTS.items() if keyword in schema]
    return ", ".join([" or ".join(kind) if isinstance(kind, list) else kind, *limits])


def _members(schema: Schema, root: Schema, seen: set[str]) -> str:
    members = []
    for key, field in schema["properties"].items():
        optional = key not in schema.get("required", ())
        note = _description(field) if isinstance(field, dict) else ""
        members.append(
            f"{key}{'?' * optional}: {_outline(field, root, seen, optional)}{note and f' ({note})'}"
        )
    return "{" + "; ".join(members) + "}"
