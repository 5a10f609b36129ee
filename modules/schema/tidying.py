"""Shape a JSON Schema for a model's reply, and tidy the reply against it."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from decimal import MAX_PREC, Context, Decimal
from itertools import chain, product, repeat
from typing import Any

from pydantic import TypeAdapter

from adjudge.modules.schema import spellings
from adjudge.modules.schema.types import ENUM_NAMES, label_key
from adjudge.runtime.json_schema import Schema, branches, closed_values, transform
from adjudge.runtime.text import plain, words_and_signs

_NULLS = {"null", "none", "nil", "n/a", "nan"}
_DURATION = TypeAdapter(timedelta)
_NUMBERS = {"number", "integer"}
_DECORATION = " \t\n*`\"'“”‘’."


def reply_schema(schema: Schema) -> Schema:
    """What decoding is held to: no keys but the listed ones. Dict fields stay open."""

    def close(node: Schema) -> Schema:
        for keyword in ("title", "default", "examples", "discriminator", "$id", "$schema"):
            node.pop(keyword, None)
        if node.get("properties") and "patternProperties" not in node and "allOf" not in schema:
            node.setdefault("additionalProperties", False)
        return node

    return transform(schema, close)  # type: ignore[no-any-return]


def is_amount(options: list[Schema]) -> bool:
    """A number or a text is how pydantic describes a Decimal."""
    kinds = {option.get("type") for option in options if not {"enum", "const"} & option.keys()}
    return kinds - {"null"} == {"number", "string"}


def items_of(options: list[Schema]) -> Any:
    return next((option["items"] for option in options if "items" in option), None)


def _shape_for(value: dict[str, Any], options: list[Schema]) -> Schema:
    objects = [option for option in options if "properties" in option or option.get("type") == "object"]
    return max(
        objects, key=lambda option: len(value.keys() & option.get("properties", {}).keys()), default={}
    )


def tidy(value: Any, schema: Any, root: Schema | None = None, stated: str | None = None) -> Any:
    """Undo the slips that cannot change meaning, and leave everything else to validation.

    A null or empty optional field is unset, a value sent as a string is read, and a listed value may
    differ in case or decoration. For a model's reply, `stated` is what the model was shown.
    """
    root = schema if root is None else root
    options = branches(schema, root)
    if isinstance(value, list) and len(value) == 1 and closed_values(schema, root) and stated is not None:
        value = value if value in closed_values(schema, root) else value[0]
    if isinstance(value, str):
        may_be_null = any(option.get("type") == "null" for option in options)
        value = None if may_be_null and _spells_null(value, options, stated) else _read(value, options, root)
    if isinstance(value, list) and (items := items_of(options)):
        return [tidy(item, items, root, stated) for item in value]
    if not isinstance(value, dict) or not (shape := _shape_for(value, options)):
        return value
    properties, required, tidied = shape.get("properties", {}), shape.get("required", ()), {}
    for key, item in value.items():
        field = properties.get(key, shape.get("additionalProperties"))
        is_optional = key in properties and key not in required
        if is_optional and (item in (None, "") or _spells_null(item, branches(field, root), stated)):
            continue
        tidied[key] = tidy(item, field, root, stated)
    return tidied


def scored_form(value: Any, schema: Any, root: Schema) -> Any:
    """The same JSON for equal values: sets in order, and one spelling of an amount or an instant."""
    options = branches(schema, root)
    if isinstance(value, dict):
        shape = _shape_for(value, options)
        fields, others = shape.get("properties", {}), shape.get("additionalProperties")
        return {key: scored_form(item, fields.get(key, others), root) for key, item in value.items()}
    if isinstance(value, list):
        places: list[Any] = next((option["prefixItems"] for option in options if "prefixItems" in option), [])
        fields = chain(places, repeat(items_of(options)))
        items = [scored_form(item, field, root) for item, field in zip(value, fields, strict=False)]
        # A list of labels is a set too, unless it repeats one.
        is_labels = closed_values(items_of(options), root) and len(set(map(str, items))) == len(items)
        is_set = is_labels or any(option.get("uniqueItems") for option in options)
        return sorted(items, key=lambda item: json.dumps(item, sort_keys=True)) if is_set else items
    with contextlib.suppress(ArithmeticError, ValueError, TypeError):
        if is_amount(options):
            return str(Decimal(str(value)).normalize(Context(prec=MAX_PREC)))
        if any(option.get("format") == "duration" for option in options):
            return plain(_DURATION.validate_python(value))
        if any(option.get("format") == "time" for option in options):
            return time.fromisoformat(value).isoformat()
        if any(option.get("format") == "date-time" for option in options):
            moment = datetime.fromisoformat(value)
            return (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat()
    return value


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


def _is_free_text(option: Schema) -> bool:
    return option.get("type", "string") == "string" and not {"enum", "const", "format"} & option.keys()


def _spells_null(text: Any, options: list[Schema], stated: str | None) -> bool:
    """Where any text is valid, only in a reply, and only if the word was nowhere to be copied from."""
    if not isinstance(text, str) or (folded := _bare(text)) not in _NULLS:
        return False
    if any(
        folded == _bare(str(value)) for option in options for value in _listed(option) if value is not None
    ):
        return False
    if not any(map(_is_free_text, options)) or is_amount(options):
        return True
    shown = " ".join([stated or "", *(str(option.get("description", "")) for option in options)])
    return stated is not None and not re.search(rf"(?<!\w){re.escape(folded)}(?!\w)", shown, re.IGNORECASE)


def _listed(option: Schema) -> list[Any]:
    return [option["const"]] if "const" in option else list(option.get("enum", ()))


def _bare(text: str) -> str:
    return label_key(text).strip(_DECORATION)


def _read(text: str, options: list[Schema], root: Schema) -> Any:
    kinds = {option.get("type") for option in options}
    if any(map(_is_free_text, options)) or any(text in _listed(option) for option in options):
        return text
    named = [(str(value), value) for option in options for value in _listed(option)]
    members = [pair for option in options for pair in option.get(ENUM_NAMES, {}).items()]
    for fold, names in product((label_key, _bare, words_and_signs), (named, members)):
        if fold(text) and len(alike := [value for name, value in names if fold(name) == fold(text)]) == 1:
            return alike[0]
    if named or "string" in kinds:
        return text
    if kinds & {"array", "object"}:
        return _structure(text.strip(), options, root)
    if _bare(text) == "nan":  # pydantic would take it for a number.
        return None
    numbers = set(spellings.number_readings(text.strip(_DECORATION)).values()) if kinds & _NUMBERS else set()
    if len(numbers) == 1 and not text.lstrip(_DECORATION.replace(".", "")).startswith("."):
        return spellings.json_number(numbers.pop(), "number" not in kinds)
    found = spellings.truth(_bare(text)) if "boolean" in kinds else None
    return text if found is None else found


def _structure(text: str, options: list[Schema], root: Schema) -> Any:
    if (found := spellings.written_structure(text)) is not None:
        return found
    items = items_of(options)
    if items is None or not text or text[0] in "[{" or _spells_null(text, [], None):
        return text
    if listed := closed_values(items, root):
        return [text] if text in listed else next(iter(spellings.list_readings(text, False).values()))
    return text if re.search(r"[,;|\n]", text) else [text]  # Only the writer knows where such items end.
