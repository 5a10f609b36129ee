"""The OpenAPI document. Bodies are read by the decisions themselves, so their schemas are stated here."""

from __future__ import annotations

import importlib.metadata
from collections.abc import Mapping
from typing import Any

from adjudge.modules.catalog import BUILT_IN
from adjudge.modules.decision import Decision
from adjudge.modules.schemas import Schema, transform
from adjudge.modules.types import schema_of_class
from adjudge.server.programs import Served
from adjudge.server.systemone import Asked
from adjudge.signatures.finished import Status
from adjudge.signatures.instructions import Operation, Proposal
from adjudge.signatures.readiness import Verdict

MOST_ROWS = 1000
_TEXT, _NUMBER, _COUNT, _FLAG, _OBJECT = (
    {"type": kind} for kind in ("string", "number", "integer", "boolean", "object")
)
_REFUSALS = {
    "400": "The body is not JSON.",
    "401": "The bearer token is missing or wrong.",
    "403": "There is no token, and the request came from a browser or to another host name.",
    "408": "The body came too slowly.",
    "413": "The body or the list is too large.",
    "429": "The queue is full. Try again after Retry-After.",
}


def _object(optional: Mapping[str, Any] | None = None, **required: Any) -> Schema:
    return {"type": "object", "properties": {**required, **(optional or {})}, "required": list(required)}


def _list(items: Any, **more: Any) -> Schema:
    return {"type": "array", "items": items, **more}


def _map(values: Any) -> Schema:
    return {"type": "object", "additionalProperties": values}


def _any(*options: Any) -> Schema:
    return {"anyOf": list(options)}


def _or_null(schema: Any) -> Schema:
    return _any(schema, {"type": "null"})


_CONTEXT = {"type": ["string", "object", "array", "number", "boolean"]}
_TYPES = {"types": _any(_map(_any(_OBJECT, _TEXT)), _list(_any(_TEXT, _OBJECT)))}
_CARD = _object({"column": _or_null(_TEXT)}, id=_any(_TEXT, _COUNT), title=_TEXT)
_CONTRACT = _object(dict.fromkeys(("kind", "signature", "package", "producer"), _TEXT), name=_TEXT)
_ROWS = {
    "choose": _object({**_TYPES, "allow_none": _FLAG}, context=_CONTEXT),
    "decide": _object({**_TYPES, "allow_none": _FLAG}, context=_CONTEXT),
    "fill": _object({**_TYPES, "type": _any(_TEXT, _OBJECT), "instruction": _TEXT}, context=_CONTEXT),
    "finished": _object(question=_TEXT, observation=_CONTEXT),
    "readiness": _object(
        task=_any(_TEXT, _object({"id": _TEXT, "scope": _list(_TEXT), "consumes": _list(_TEXT)}, body=_TEXT)),
        board=_object(
            {
                "contracts": _list(_CONTRACT),
                "claims": _map(_TEXT),
                "running": _list(_TEXT),
                "completed": _list(_TEXT),
            }
        ),
    ),
    "instructions": _object(
        {
            "board": _object({"name": _TEXT, "columns": _list(_TEXT), "cards": _list(_CARD)}),
            "history": _list(_any(_object(role=_TEXT, content=_TEXT), _TEXT)),
            **_TYPES,
        },
        message=_TEXT,
    ),
}
_CHANCES = {"probabilities": _map(_NUMBER), "confidence": _NUMBER}
_ANSWERS = _any(
    _object(type={"const": "noul"}, noul=_NUMBER),
    _object(type={"const": "choice"}, choice=_TEXT, **_CHANCES),
    _object(type={"const": "score"}, score=_NUMBER, legend=_OBJECT, **_CHANCES),
)


def describe(served: Mapping[str, Served], *, secured: bool) -> dict[str, Any]:
    shared: dict[str, Schema] = {"Refusal": _object(detail=_TEXT)}

    def named(name: str, schema: Schema) -> Schema:
        def moved(node: Schema) -> Schema:
            node.pop("discriminator", None)
            return (
                {**node, "$ref": f"#/components/schemas/{name}.{node['$ref'].rpartition('/')[2]}"}
                if "$ref" in node
                else node
            )

        schema = transform(schema, moved)
        shared.update({f"{name}.{key}": each for key, each in schema.pop("$defs", {}).items()})
        shared[name] = schema
        return {"$ref": f"#/components/schemas/{name}"}

    refusal = {"$ref": "#/components/schemas/Refusal"}

    def route(name: str, answer: Schema, body: Schema | None = None, **others: Any) -> dict[str, Any]:
        codes = _REFUSALS if body else {code: _REFUSALS[code] for code in ("401", "403")}
        refusals = {
            code: _content(refusal, text)
            for code, text in codes.items()
            if code != ("403" if secured else "401")
        }
        responses = {
            "200": _content(answer, "The answer."),
            **refusals,
            **{code[1:]: each for code, each in others.items()},
        }
        return {
            "operationId": name,
            "responses": responses,
            **({"requestBody": {"required": True, **_content(body, "JSON.")}} if body else {}),
        }

    paths: dict[str, Any] = {}
    for name, each in served.items():
        row, result = (
            named(f"{name}.Row", _row(each.decision)),
            named(f"{name}.Result", _result(each.decision)),
        )
        bad = _content(
            _any(result, refusal), "The one row is not valid. In a list, such a row gets its own `error`."
        )
        operation = route(
            f"decide_{name}", _any(result, _list(result)), _any(row, _list(row, maxItems=MOST_ROWS)), _422=bad
        )
        paths[f"/v1/decisions/{name}"] = {"post": operation}
    answered = _object(
        model=_TEXT, answers=_map(_ANSWERS), usage=_object(input_tokens=_COUNT, output_tokens=_COUNT)
    )
    failures = {
        "_422": _content(refusal, "It cannot be answered as asked."),
        "_503": _content(refusal, "The model failed."),
    }
    paths["/v1/systemone"] = {
        "post": route("system_one", answered, named("SystemOne", Asked.model_json_schema()), **failures)
    }
    paths["/v1/models"] = {
        "get": route(
            "models", _object(models=_list(_object(name=_TEXT, description=_TEXT, release_date=_TEXT)))
        )
    }
    health = _object(status=_TEXT, decisions=_map(_object(version=_or_null(_TEXT), stale=_FLAG)))
    paths["/health"] = {
        "get": {"operationId": "health", "security": [], "responses": {"200": _content(health, "It is up.")}}
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "adjudge", "version": importlib.metadata.version("adjudge")},
        "paths": paths,
        "components": {
            "schemas": shared,
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"bearer": []}] if secured else [],
    }


def _content(schema: Schema, description: str) -> dict[str, Any]:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _row(decision: Decision[Any]) -> Schema:
    if decision.name in BUILT_IN:
        row = _ROWS[decision.name]
        needs_types = decision.name in ("choose", "decide") and getattr(decision, "types", None) is None
        return {**row, "required": [*row["required"], *["types"] * needs_types]}
    if decision.input_names == decision.form.input_names:
        return decision.form.input_schema()
    return _object({name: {} for name in decision.input_names})


def _value(decision: Decision[Any]) -> Schema:
    operation, proposal = (
        {**schema_of_class(Operation), "required": ["type", "fields"]},
        schema_of_class(Proposal),
    )
    known = {
        # Not an enum, since a row may bring types of its own.
        "choose": {**_TEXT, "examples": list(getattr(decision, "types", None) or ())},
        "fill": {},
        "decide": _object(type=_TEXT, fields={}),
        "finished": schema_of_class(Status),
        "readiness": schema_of_class(Verdict),
        "instructions": {
            **proposal,
            "properties": {**proposal["properties"], "operations": _list(operation)},
        },
    }
    if decision.name in known or type(decision).ask is not Decision.ask:
        return known.get(decision.name, {})
    whole, (first, *others) = decision.form.schema, decision.form.output_names
    return whole if others else {**whole["properties"][first], "$defs": whole.get("$defs", {})}


def _result(decision: Decision[Any]) -> Schema:
    value = dict(_value(decision))
    return {
        "$defs": value.pop("$defs", {}),
        **_object(
            value=_or_null(value),
            source={"enum": ["rule", "learned", "model", "fallback", None]},
            certified=_FLAG,
            confidence=_or_null(_NUMBER),
            failed_checks=_list(_TEXT),
            lm_calls=_COUNT,
            input_tokens=_or_null(_COUNT),
            output_tokens=_or_null(_COUNT),
            cost=_or_null(_NUMBER),
            seconds=_NUMBER,
            error=_or_null(_TEXT),
        ),
    }
