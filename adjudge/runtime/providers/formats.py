"""Ask each provider for structured output in the part of JSON Schema that it takes.

Whatever is left out is still enforced: every reply is validated against the whole schema.
"""

from __future__ import annotations

import json
from collections.abc import Collection
from typing import Any

import dspy

from adjudge.runtime.json_schema import Schema, definitions, resolve, transform
from adjudge.runtime.providers.routes import Dialect

_SHAPE = frozenset(
    "type properties required additionalProperties items anyOf enum description $ref $defs".split()
)
_BOUNDS = frozenset("minimum maximum minItems maxItems".split())
_FORMATS = frozenset("date-time time date duration email hostname ipv4 ipv6 uuid".split())
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
_OPENAI_LIMITS = {"properties": 5000, "enum": 1000, "depth": 10, "characters": 120_000, "long enum": 15_000}
_LONG_ENUM = 250
_ANTHROPIC_LIMITS = {"optional": 24, "unions": 16}


def response_format(lm: dspy.BaseLM, dialect: Dialect, schema: Schema) -> dict[str, Any] | None:
    """None leaves it to the prompt, which describes the reply as well."""
    is_known = dialect in ("openai", "anthropic", "gemini", "compatible") or lm.supports_response_schema
    if not is_known:
        return {"type": "json_object"} if "response_format" in lm.supported_params else None
    strict = False
    if dialect == "openai":
        loose = _subset(schema, _SHAPE | _BOUNDS | {"format"})
        strict = _is_closed(loose) and _fits_openai(loose)
        schema = transform(loose, _all_required) if strict else loose
    elif dialect == "anthropic":
        schema = _subset(schema, _SHAPE | {"format"})
        if not _is_closed(schema) or _is_recursive(schema) or not _fits_anthropic(schema):
            return None
    elif dialect == "gemini":
        schema = transform(_subset(schema, _SHAPE | _BOUNDS | {"prefixItems"}), _for_gemini)
        if _is_recursive(schema):
            return {"type": "json_object"}
    elif dialect != "engine":
        schema = _subset(schema, _SHAPE | _BOUNDS | {"prefixItems"})
    return {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema, "strict": strict}}


def _subset(schema: Schema, keywords: Collection[str]) -> Schema:
    def reduced(node: Schema) -> Schema:
        if "definitions" in node:
            node["$defs"] = {**node.pop("definitions"), **node.get("$defs", {})}
        if len(node.get("allOf", ())) == 1 and "properties" not in node:
            node.update(node.pop("allOf")[0])
        if "$ref" in node:
            node = {"$ref": node["$ref"].replace("#/definitions/", "#/$defs/"), **definitions(node)}
        if "oneOf" in node:
            node["anyOf"] = node.pop("oneOf")
        if "const" in node:
            node["enum"] = [node.pop("const")]
        kinds = list(dict.fromkeys(_TYPES.get(type(value)) for value in node.get("enum", ())))
        if None in kinds:
            del node["enum"]
        elif len(kinds) == 1:
            node.setdefault("type", kinds[0])
        if "prefixItems" in node and "prefixItems" not in keywords:
            node["items"] = {"anyOf": node["prefixItems"]}
        if node.get("format") not in _FORMATS:
            node.pop("format", None)
        if "properties" in node:
            node.setdefault("type", "object")
        if "patternProperties" in node:
            node["additionalProperties"] = True
        if node.get("type") == "object":  # Some providers take silence to mean that no keys are allowed.
            node.setdefault("additionalProperties", True)
        return {key: value for key, value in node.items() if key in keywords}

    return transform(schema, reduced)  # type: ignore[no-any-return]


def _nodes(schema: Schema) -> list[Schema]:
    found: list[Schema] = []

    def note(node: Schema) -> Schema:
        found.append(node)
        return node

    transform(schema, note)
    return found


def _is_closed(schema: Schema) -> bool:
    """Every value has a type, and every object its keys. Closing a dict field would leave it empty."""
    for node in _nodes(schema):
        kinds = node.get("type", ())
        if not {"type", "anyOf", "$ref"} & node.keys() or any(
            p is True for p in node.get("properties", {}).values()
        ):
            return False
        if "object" in kinds and node.get("additionalProperties") is not False:
            return False
        if "array" in kinds and not isinstance(node.get("items"), dict):
            return False
    return True


def _is_recursive(schema: Schema) -> bool:
    def references(node: Schema) -> set[str]:
        return {each["$ref"] for each in _nodes({**node, "$defs": {}}) if "$ref" in each}

    edges = {
        ref: references(resolve({"$ref": ref}, schema))
        for ref in {n["$ref"] for n in _nodes(schema) if "$ref" in n}
    }
    while leaves := {ref for ref, targets in edges.items() if not targets}:
        edges = {ref: targets - leaves for ref, targets in edges.items() if ref not in leaves}
    return bool(edges)


def _depth(node: Any, root: Schema, known: dict[str, int]) -> int:
    if not isinstance(node, dict):
        return 0
    if ref := node.get("$ref"):
        if ref not in known:
            known[ref] = 0  # Recursion is allowed, and adds no levels.
            known[ref] = _depth(resolve({"$ref": ref}, root), root, known)
        return known[ref]
    inner = [*node.get("properties", {}).values(), *node.get("anyOf", ()), node.get("items")]
    return ("properties" in node or "items" in node) + max(_depth(each, root, known) for each in inner)


def _fits_openai(schema: Schema) -> bool:
    nodes = _nodes(schema)

    def characters(node: Schema, *keys: str) -> int:
        return sum(len(str(name)) for key in keys for name in node.get(key, ()))

    counts = {
        **{key: sum(len(node.get(key, ())) for node in nodes) for key in ("properties", "enum")},
        "depth": _depth(schema, schema, {}),
        "characters": sum(characters(node, "properties", "$defs", "enum") for node in nodes),
        "long enum": max(
            characters(node, "enum") * (len(node.get("enum", ())) > _LONG_ENUM) for node in nodes
        ),
    }
    return all(count <= _OPENAI_LIMITS[key] for key, count in counts.items())


def _fits_anthropic(schema: Schema) -> bool:
    nodes = _nodes(schema)
    counts = {
        "optional": sum(
            len(node.get("properties", {}).keys() - set(node.get("required", ()))) for node in nodes
        ),
        "unions": sum("anyOf" in node or isinstance(node.get("type"), list) for node in nodes),
    }
    return all(count <= _ANTHROPIC_LIMITS[key] for key, count in counts.items())


def _all_required(node: Schema) -> Schema:
    """Strict mode has no optional fields, so they may be null instead, which is read as unset."""
    if node.get("type") == "object":
        required = node.get("required", ())
        node["properties"] = {
            name: field
            if name in required
            or '"null"'
            in json.dumps([field.get("type"), [each.get("type") for each in field.get("anyOf", ())]])
            else {"anyOf": [field, {"type": "null"}]}
            for name, field in node.get("properties", {}).items()
        }
        node["required"] = list(node["properties"])
    return node


def _for_gemini(node: Schema) -> Schema:
    if any(type(value) not in (str, int, float) for value in node.get("enum", ())):
        del node["enum"]
    return node
