"""A Signature's inputs and outputs as pydantic models, so that their types and constraints hold."""

from __future__ import annotations

import functools
import json
import warnings
from collections.abc import Callable
from typing import Annotated, Any

import dspy
import pydantic

from adjudge.modules.schema.tidying import reply_schema, scored_form, tidy
from adjudge.modules.schema.types import schema_of_class, with_enum_names
from adjudge.modules.schema.validation import Rejected, explain, fields_of_model, fits_schema, is_only_strict
from adjudge.runtime.errors import InputError
from adjudge.runtime.json_schema import Schema, closed_values
from adjudge.runtime.text import plain, quoted

_TAKEN_BY_DSPY = {"config", "demos", "lm", "signature", "new_signature", "expected"}


def _model(name: str, fields: dict[str, Any]) -> type[pydantic.BaseModel]:
    definitions: dict[str, Any] = {
        key: (Annotated[field.annotation, *field.metadata, pydantic.Field()], _default(field))
        for key, field in fields.items()
    }
    config = pydantic.ConfigDict(protected_namespaces=(), arbitrary_types_allowed=True)
    with warnings.catch_warnings(action="ignore"):  # Of names such as `json`, whose methods we never call.
        return pydantic.create_model(name, __config__=config, **definitions)


def _default(field: Any) -> Any:
    return ... if field.is_required() else field.get_default(call_default_factory=True)


def with_reasoning(signature: type[dspy.Signature]) -> Any:
    """Mark a chain of thought's first output, which a model writes and which is no part of the value."""
    return signature.with_updated_fields("reasoning", type_=str, is_reasoning=True)


class SignatureForm:
    def __init__(self, signature: type[dspy.Signature]) -> None:
        self.input_names = tuple(signature.input_fields)
        outputs = {
            n: f for n, f in signature.output_fields.items() if not f.json_schema_extra.get("is_reasoning")
        }
        self.output_names, self.reasons = tuple(outputs), len(outputs) < len(signature.output_fields)
        if taken := _TAKEN_BY_DSPY.intersection(self.input_names):
            raise InputError(f"{signature.__name__}: an input cannot be named {min(taken)!r}; rename it")
        self.inputs = _model("Inputs", signature.input_fields)
        self.outputs = _model("Outputs", outputs)
        self.descriptions = [field.json_schema_extra.get("desc", "") for field in outputs.values()]
        self._lone = self.output_names[0] if len(self.output_names) == 1 else None
        self.schema = reply_schema(self.outputs.model_json_schema())
        self.named_schema = with_enum_names(self.schema, self.outputs)
        self.asked_schema = dict(self.named_schema)
        if self.reasons:
            self.asked_schema["properties"] = {"reasoning": {"type": "string"}, **self.schema["properties"]}
            self.asked_schema["required"] = ["reasoning", *self.schema.get("required", ())]
        self.choices = {
            name: values
            for name, field in self.schema["properties"].items()
            if (values := closed_values(field, self.schema))
        }
        """The possible values of each output that has only a few."""

    def field_schemas(self) -> Schema:
        inputs, outputs = (schema_of_class(model) for model in (self.inputs, self.outputs))
        return {key: {**inputs.get(key, {}), **outputs.get(key, {})} for key in ("properties", "$defs")}

    def check_inputs(self, inputs: dict[str, Any]) -> dict[str, Any]:
        try:
            return fields_of_model(self.inputs.model_validate(inputs))
        except pydantic.ValidationError as error:
            raise InputError(explain(error)) from None

    def _validated(self, written: dict[str, Any]) -> pydantic.BaseModel:
        try:
            return self.outputs.model_validate_json(json.dumps(written))
        except pydantic.ValidationError as error:
            if not (is_only_strict(error) and fits_schema(written, self.schema)):
                raise
            return self.outputs.model_validate(written, strict=False)

    def without(self, left: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in self.output_names if name not in left)

    def scored(self, value: Any) -> dict[str, Any]:
        """A JSON value's outputs, as they are compared."""
        return scored_form(self.outputs_of(value), self.schema, self.schema)  # type: ignore[no-any-return]

    def read(self, reply: dict[str, Any], stated: str | None = None) -> tuple[Any, dict[str, Any]]:
        try:
            outputs = fields_of_model(self._validated(tidy(reply, self.named_schema, stated=stated)))
        except pydantic.ValidationError as error:
            raise Rejected("valid", explain(error)) from None
        reasoning = {"reasoning": reply.get("reasoning")} if self.reasons else {}
        return outputs[self._lone] if self._lone else outputs, {**reasoning, **outputs}

    def outputs_of(self, value: Any) -> dict[str, Any]:
        if self._lone:
            return {self._lone: value}
        if not isinstance(value, dict):
            raise InputError(f"expected an object with {', '.join(self.output_names)}, not {quoted(value)}")
        return value

    def value_of(self, value: Any) -> Any:
        try:
            return self.read(plain(self.outputs_of(value)))[0]
        except Rejected as rejection:
            raise InputError(f"{quoted(value)} does not fit the Signature: {rejection.message}") from None

    def read_expected(self, expected: Any) -> Any:
        if self._lone:
            wrapped = isinstance(expected, dict) and list(expected) == [self._lone]
            return plain(self.value_of(expected[self._lone] if wrapped else expected))
        outputs = plain(self.outputs_of(expected))
        if not outputs or set(outputs) - set(self.output_names):
            raise InputError(f"expected must hold some of {', '.join(self.output_names)}, and nothing else")
        checked = self.outputs.model_construct()
        try:
            for name, item in tidy(outputs, self.named_schema).items():
                self.outputs.__pydantic_validator__.validate_assignment(checked, name, item)
        except pydantic.ValidationError as error:
            raise InputError(f"expected does not fit the Signature: {explain(error)}") from None
        return {name: plain(getattr(checked, name)) for name in outputs}

    def label_of(self, value: Any) -> str | None:
        outputs = self.outputs_of(value)
        first = next(iter(self.choices), None)
        if first not in outputs:
            return None
        return outputs[first] if isinstance(outputs[first], str) else quoted(outputs[first])


form_of: Callable[[Any], SignatureForm] = functools.lru_cache(maxsize=256)(SignatureForm)
