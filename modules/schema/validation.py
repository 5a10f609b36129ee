"""Validate a value, and say what is wrong with it briefly enough to feed back to a model."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

import pydantic

from adjudge.runtime.errors import InputError
from adjudge.runtime.json_schema import Schema, resolve, transform
from adjudge.runtime.text import shorten

_MOST_PROBLEMS = 4


def explain(error: pydantic.ValidationError) -> str:
    return list_problems((each["loc"], each["msg"]) for each in error.errors(include_url=False))


def list_problems(problems: Iterable[tuple[Iterable[Any], str]]) -> str:
    lines = []
    for place, message in problems:
        where = ".".join(map(str, place))
        lines.append(shorten(f"{where}: {message}" if where else message))
        if len(lines) == _MOST_PROBLEMS:
            break
    return "; ".join(lines)


class Rejected(Exception):
    """An answer failed the check called `name`. The message is fed back to the model."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(f"{name}: {message}")
        self.name, self.message = name, message


def _multiple_of(validator: Any, step: Any, value: Any, schema: Any) -> Iterator[Any]:
    """In exact arithmetic: as floats, 19.99 is no multiple of 0.01."""
    from jsonschema import ValidationError

    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value} is not a multiple of {step}")


@functools.lru_cache(maxsize=1024)
def validator_of(schema_text: str) -> Any:
    import jsonschema
    import referencing

    schema = json.loads(schema_text)
    kind = jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)
    try:
        kind.check_schema(schema)
    except jsonschema.SchemaError as error:
        raise InputError(f"not a valid JSON Schema: {list_problems([(error.path, error.message)])}") from None
    transform(schema, lambda node: resolve(node, schema) and node)
    kind = jsonschema.validators.extend(kind, {"multipleOf": _multiple_of})  # type: ignore[no-untyped-call]
    # With an empty registry, no $ref is ever fetched.
    return kind(schema, format_checker=kind.FORMAT_CHECKER, registry=referencing.Registry())


def fits_schema(value: Any, schema: Schema) -> bool:
    return bool(validator_of(json.dumps(schema)).is_valid(value))


def is_only_strict(error: pydantic.ValidationError) -> bool:
    """A strict class takes dates and enums as text only straight from JSON: not after a before-validator."""
    return any(each["type"].endswith("_type") or each["type"] == "is_instance_of" for each in error.errors())


def fields_of_model(instance: pydantic.BaseModel) -> dict[str, Any]:
    """`dict(instance)` would call a field that is named `keys`."""
    return dict(iter(instance))
