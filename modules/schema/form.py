"""One type to fill for one context: what is known, what is left to write, and how it is built."""

from __future__ import annotations

import copy
import functools
import json
from collections.abc import Collection, Mapping
from typing import Any

import pydantic

from adjudge.modules.schema.outline import outline_object
from adjudge.modules.schema.tidying import reply_schema, scored_form, tidy, unknown_keys
from adjudge.modules.schema.types import UNWRITABLE, TypeSpec, with_enum_names
from adjudge.modules.schema.validation import (
    Rejected,
    explain,
    fields_of_model,
    fits_schema,
    is_only_strict,
    list_problems,
    validator_of,
)
from adjudge.runtime.errors import InputError
from adjudge.runtime.json_schema import Schema, definitions, resolve
from adjudge.runtime.text import plain, quoted, shorten


class Form:
    def __init__(self, spec: TypeSpec, context: Any) -> None:
        self.spec = spec
        self._whole: Form | None = None
        self.settled: dict[str, Any] = {}
        self._closed: Collection[str] = ()
        self._model = spec.cls if spec.cls and issubclass(spec.cls, pydantic.BaseModel) else None
        if not self._model:
            try:
                if spec.cls:
                    raise InputError("only a pydantic model or a JSON Schema can be filled")
                self._validator = validator_of(json.dumps(spec.schema))
            except (InputError, TypeError) as error:
                raise InputError(f"type {spec.name}: {error}") from None
        self._properties: Schema = _properties(spec.schema)
        self._required = [*spec.schema.get("required", ())]
        self._required += [
            k for part in spec.schema.get("allOf", ()) for k in resolve(part, spec.schema).get("required", ())
        ]
        self._attributes = _attributes(self._model, self._properties) if self._model else {}
        self.known = self._known_in(context)
        self.open = {
            key: field
            for key, field in self._properties.items()
            if key not in self.known and UNWRITABLE not in json.dumps(field)
        }
        if stuck := [
            k for k in self._required if k in self._properties and k not in {**self.known, **self.open}
        ]:
            raise InputError(f"{spec.name}.{stuck[0]} has no JSON form, so the context must hold it")
        self._check_known()

    def narrowed(self, left: Collection[str], settled: Mapping[str, Any]) -> Form:
        """With only the fields `left` to write. The others are `settled`, or unset."""
        form = copy.copy(self)
        vars(form).pop("schema", None)
        form.open = {key: field for key, field in self.open.items() if key in left}
        form.settled = {key: settled[key] for key in self.open if key in settled and key not in left}
        form._closed, form._whole = self.open.keys() - form.open.keys(), self
        return form

    @property
    def _is_free_form(self) -> bool:
        schema = self.spec.schema
        shaped_otherwise = {"anyOf", "oneOf", "patternProperties"} & schema.keys() or schema.get(
            "additionalProperties"
        )
        return not self._properties and (bool(shaped_otherwise) or schema.get("type", "object") != "object")

    @property
    def _is_wrapped(self) -> bool:
        """A reply is always an object, so a root list or scalar is written as its one field."""
        return self._is_free_form and self.spec.schema.get("type") != "object"

    @property
    def needs_writing(self) -> bool:
        return bool(self.open) or self._is_free_form

    @functools.cached_property
    def schema(self) -> Schema:
        """The schema of what is left to write."""
        whole = with_enum_names(self.spec.schema, self._model)
        shared = definitions(whole)
        if self._is_wrapped:
            root = {key: value for key, value in whole.items() if key not in shared}
            return reply_schema(
                {"type": "object", "properties": {"root": root}, "required": ["root"], **shared}
            )
        if self._is_free_form:
            return reply_schema(whole)
        required = [key for key in self.open if key in self._required]
        extras = (
            {"additionalProperties": whole["additionalProperties"]} if "additionalProperties" in whole else {}
        )
        return reply_schema(
            {"type": "object", "properties": self.open, "required": required, **extras, **shared}
        )

    @property
    def outline(self) -> str:
        return outline_object(self.spec.heading, self.schema)

    def written_part(self, fields: Any) -> dict[str, Any]:
        """What a model would have to write to produce these fields."""
        if self._is_wrapped:
            return {"root": fields}
        return {key: value for key, value in fields.items() if key not in self.known}

    def clean(self, reply: Mapping[str, Any], stated: str | None = None) -> dict[str, Any]:
        if self._is_wrapped and list(reply) != ["root"]:
            reply = {"root": reply}
        by_attribute = {name: key for key, name in self._attributes.items() if name not in self._properties}
        renamed = {by_attribute.get(key, key): value for key, value in reply.items()}
        tidied = tidy(renamed, self.schema, stated=stated)
        written = {
            key: value for key, value in tidied.items() if key not in self.known and key not in self._closed
        }
        # Ignoring a misspelt key would quietly lose an optional field.
        if unknown := next(unknown_keys(written, self.schema, self.schema), None):
            raise Rejected("valid", f"{shorten(quoted(unknown), 80)} is not a field of {self.spec.name}")
        return written

    def build(self, written: Mapping[str, Any]) -> Any:
        """An instance, or a dict for a JSON Schema. Raises `Rejected` unless the type accepts it."""
        if self._whole:
            return self._whole.build({**written, **self.settled})
        if self._is_wrapped and "root" not in written:
            raise Rejected("valid", "root: Field required")
        data = written["root"] if self._is_wrapped else {**written, **self.known}
        if not self._model:
            if problems := list_problems(
                (e.path, e.message) for e in self._validator.iter_errors(plain(data))
            ):
                raise Rejected("valid", problems)
            return data
        try:
            instance = self._validate(self._model, data)
        except pydantic.ValidationError as error:
            raise Rejected("valid", explain(error)) from None
        for key, original in self.known.items():
            # pydantic copies containers, but the caller is promised the very same objects.
            if _was_not_converted(original, instance.__dict__.get(self._attributes[key])):
                instance.__dict__[self._attributes[key]] = original
        return instance

    def to_plain(self, value: Any) -> Any:
        return _as_written(value)

    def comparable(self, fields: Any) -> dict[str, Any]:
        """Fields as they are scored: a null, or a default spelt out, is the same as leaving it out."""
        root = self.spec.schema
        if not isinstance(fields, dict):
            return {"root": scored_form(fields, root, root)}

        def default(key: str) -> Any:
            field = resolve(self._properties.get(key), root)
            return scored_form(field.get("default"), field, root)

        scored = scored_form(tidy(fields, root), root, root)
        return {key: value for key, value in scored.items() if key in self._required or value != default(key)}

    def _validate(self, model: type[pydantic.BaseModel], data: Any) -> pydantic.BaseModel:
        try:
            if not self.known:
                return model.model_validate_json(json.dumps(data), by_alias=True, by_name=True)
            return model.model_validate(data, by_alias=True, by_name=True)
        except pydantic.ValidationError as error:
            if not (is_only_strict(error) and fits_schema(self.written_part(data), self.schema)):
                raise
            return model.model_validate(data, strict=False, by_alias=True, by_name=True)

    def _known_in(self, context: Any) -> dict[str, Any]:
        if isinstance(context, pydantic.BaseModel) and not isinstance(context, pydantic.RootModel):
            context = fields_of_model(context)
        if not isinstance(context, Mapping):
            return {}
        known = {}
        for key in self._properties:
            for name in (self._attributes.get(key), key):
                if name is not None and name in context:
                    known[key] = context[name]
        return known

    def _check_known(self) -> None:
        """No model can mend a context value that the field refuses, so say so before any call."""
        if not self.known:
            return
        problems: list[tuple[Any, str]] = []
        if not self._model:
            problems = [(e.path, e.message) for e in self._validator.iter_errors(plain(self.known)) if e.path]
        else:
            try:
                self._model.model_validate(self.known, strict=False, by_alias=True, by_name=True)
            except pydantic.ValidationError as error:
                # The class's own validators may need the fields that are not written yet.
                problems = [
                    (each["loc"], each["msg"])
                    for each in error.errors()
                    if each["loc"] and each["loc"][0] in self.known and each["type"] not in _FROM_VALIDATORS
                ]
            except (LookupError, AttributeError, TypeError):
                return
        if problems:
            raise InputError(f"the context does not fit {self.spec.name}: {list_problems(problems)}")


_FROM_VALIDATORS = ("value_error", "assertion_error")


def _properties(schema: Schema) -> Schema:
    parts = [resolve(part, schema) for part in schema.get("allOf", ())]
    return {
        key: field if isinstance(field, dict) else {}
        for part in [*parts, schema]
        for key, field in part.get("properties", {}).items()
    }


def _attributes(model: type[pydantic.BaseModel], properties: Schema) -> dict[str, str]:
    """Each schema key's attribute name; they differ for aliased fields."""
    attributes = {}
    for name, field in model.model_fields.items():
        aliases = getattr(field.validation_alias, "choices", [field.validation_alias])
        attributes[
            next((alias for alias in aliases if isinstance(alias, str) and alias in properties), name)
        ] = name
    return attributes


def _as_written(value: Any) -> Any:
    """JSON data that would build the value again. `model_dump` masks, excludes and renames fields."""
    if isinstance(value, pydantic.RootModel):
        return _as_written(value.root)
    if isinstance(value, pydantic.BaseModel):
        aliases = {name: field.validation_alias for name, field in type(value).model_fields.items()}
        return {
            alias if isinstance(alias := aliases.get(name), str) else name: _as_written(item)
            for name, item in value
            if name in value.model_fields_set
        }
    if isinstance(value, list | tuple):
        return [_as_written(item) for item in value]
    if isinstance(value, dict):
        return plain({key: _as_written(item) for key, item in value.items()})
    return plain(value.get_secret_value() if hasattr(value, "get_secret_value") else value)


def _was_not_converted(original: Any, validated: Any) -> bool:
    if isinstance(original, list | tuple) and isinstance(validated, list | tuple):
        return isinstance(original, type(validated)) and all(map(_was_not_converted, original, validated))
    if isinstance(original, dict) and isinstance(validated, dict):
        pairs = zip(original.items(), validated.items(), strict=False)
        return all(_was_not_converted(before, after) for before, after in pairs)
    return isinstance(original, type(validated)) or (type(original) is int and type(validated) is float)
