"""The caller's own operations."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from adjudge.modules.instructions.drafts import Draft
from adjudge.modules.instructions.grammar import render_call
from adjudge.modules.instructions.references import references_in
from adjudge.modules.schema.form import Form
from adjudge.modules.schema.grounding import Grounding
from adjudge.modules.schema.types import TypeSet
from adjudge.runtime.json_schema import Schema, branches
from adjudge.runtime.text import quoted
from adjudge.signatures.instructions import Operation

_LISTED_WHOLE, _SHORTLIST = 12, 8


class OwnOperations:
    def __init__(self, types: TypeSet) -> None:
        self.types, self._forms = types, dict[str, Form]()

    def form(self, name: str) -> Form:
        if name not in self._forms:
            self._forms[name] = Form(self.types[name], "")
        return self._forms[name]

    def shortlist(self, text: str, ranking: Sequence[str]) -> list[str]:
        names = list(self.types)
        if len(names) <= _LISTED_WHOLE:
            return names
        likely = {*ranking, *(names[position] for position in self.types.index.nearest(text, _SHORTLIST))}
        return [name for name in names if name in likely] or names[:_LISTED_WHOLE]

    def draft(self, operation: Operation) -> Draft:
        """Raises `Rejected` if the fields are there, and wrong."""
        said, name = render_call(operation), operation.type
        form = self.form(name)
        fields = form.clean(operation.fields)
        for key, field in form.schema.get("properties", {}).items():
            may_be_null = any(branch.get("type") == "null" for branch in branches(field, form.schema))
            if key in fields and fields[key] is None and not may_be_null:
                del fields[key]
        if missing := tuple(key for key in form.schema.get("required", ()) if fields.get(key, "") == ""):
            return Draft(name, fields, missing, said=said)
        form.build(fields)
        return Draft(name, fields, said=said)

    def references(self, name: str) -> dict[str, str]:
        """Each field that refers into a collection, and that collection's name."""
        return dict(references_in(self.types[name].schema))

    def written_schema(self, name: str) -> Schema:
        """A reference may be written as the user's words, whatever the type of its IDs."""
        schema, text = self.form(name).schema, {"type": "string"}
        written = {
            key: {"type": "array", "items": text} if '"array"' in quoted(schema["properties"][key]) else text
            for key in self.references(name)
        }
        return {**schema, "properties": schema["properties"] | written} if written else schema

    def typed(self, operation: Operation) -> Any:
        is_a_class = operation.type in self.types and self.types[operation.type].cls
        return self.form(operation.type).build(operation.fields) if is_a_class else operation

    def untyped(self, operation: Any) -> Operation:
        if isinstance(operation, Operation | Mapping):
            return Operation.model_validate(operation)
        name = self.types.find(type(operation)).name
        return Operation(type=name, fields=self.form(name).to_plain(operation))

    def grounded(self, operation: Operation, stated: str) -> Operation:
        """A small model makes values up, so those with no sign in the message are dropped."""
        if operation.type not in self.types:
            return operation
        schema = self.written_schema(operation.type)
        grounding = Grounding(schema, stated, [])
        fields = grounding.trim(operation.fields)
        return Operation(
            type=operation.type,
            fields={
                k: v
                for k, v in fields.items()
                if k in self.references(operation.type) or grounding.supports(k, fields)
            },
        )
