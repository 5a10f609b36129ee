"""Name how a caller's types or Signature differ from those that a program was compiled with."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import dspy

from adjudge.modules.schema.signature_form import form_of
from adjudge.runtime.json_schema import Schema, transform
from adjudge.runtime.text import one_line, quoted, shorten


def describe_signature(signature: type[dspy.Signature]) -> dict[str, Any]:
    schemas = form_of(signature).field_schemas()
    return {
        "instructions": signature.instructions,
        "inputs": _describe_fields(signature.input_fields, schemas),
        "outputs": _describe_fields(signature.output_fields, schemas),
        "definitions": {name: _essence(each) for name, each in schemas.get("$defs", {}).items()},
    }


def _describe_fields(fields: Mapping[str, Any], schemas: Schema) -> dict[str, Any]:
    return {
        name: {**_essence(schemas["properties"][name]), "description": field.json_schema_extra["desc"]}
        for name, field in fields.items()
        if name in schemas["properties"]
    }


def type_differences(saved: Mapping[str, Schema], given: Mapping[str, Schema]) -> Iterator[str]:
    for name, schema in saved.items():
        if name not in given:
            yield f"the type {name} is missing"
        elif schema:  # An empty one was only ever a label, which any class may stand for.
            yield from differences(_essence(schema), _essence(given[name]), name)


def differences(before: Any, after: Any, place: str) -> Iterator[str]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in {**before, **after}:
            inner = f"{place}.{key}"
            if key not in after:
                yield f"{inner} was removed"
            elif key not in before:
                yield f"{inner} was added"
            else:
                yield from differences(before[key], after[key], inner)
    elif before != after:
        yield f"{place} was {shorten(quoted(before), 80)} and is now {shorten(quoted(after), 80)}"


def _essence(schema: Schema) -> Schema:
    """Without what differs between a pydantic class and the same schema written by hand."""

    def reduce(node: Schema) -> Schema:
        node.pop("title", None)
        if "description" in node:
            node["description"] = one_line(str(node["description"]))
        if "default" in node and node["default"] is None:
            del node["default"]
            others = [member for member in node.get("anyOf", ()) if member != {"type": "null"}]
            if len(others) == 1:
                node = {**others[0], **{key: value for key, value in node.items() if key != "anyOf"}}
        if isinstance(node.get("required"), list):
            node["required"] = sorted(node["required"])
        if "enum" in node or "const" in node:
            node.pop("type", None)
        return node

    essence: Schema = transform(schema, reduce)
    return {"type": "object", "properties": {}, "required": [], **essence} if _is_object(essence) else essence


def _is_object(schema: Schema) -> bool:
    return schema.get("type") == "object" or "properties" in schema or not schema.keys() - {"description"}
