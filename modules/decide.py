"""Choose a type, then fill it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import pydantic

from adjudge.modules.choose import ChoiceCase, Choose
from adjudge.modules.core.bank import Group
from adjudge.modules.core.filling import ask_fields, defaults, fill_demo, to_ask, typed_fields
from adjudge.modules.core.hooks import demos_for
from adjudge.modules.core.question import Asking
from adjudge.modules.core.values import case_of, inputs_of
from adjudge.modules.schema.case import NO_ANSWER, Row
from adjudge.modules.schema.context import now_of
from adjudge.modules.schema.form import Form
from adjudge.runtime.errors import InputError
from adjudge.runtime.text import quoted, shorten
from adjudge.signatures.fill import FillFields


@dataclass
class DecideCase(ChoiceCase):
    chosen: Form | None = None
    _forms: dict[str, Form] = field(default_factory=dict)

    def form(self, item: Any) -> Form:
        spec = self.types.find(item)
        if spec.name not in self._forms:
            self._forms[spec.name] = Form(spec, self.inputs["context"])
        return self._forms[spec.name]


def _value(form: Form, filled: Any) -> Any:
    return filled if form.spec.cls else {"type": form.spec.name, "fields": filled}


class Decide(Choose):
    """`Decide(types)(context=...)` gives an instance of one of the types, or None with `allow_none`.

    For a type given as a JSON Schema the value is `{"type": name, "fields": {...}}`.
    """

    name = "decide"
    calls_per_answer = 2

    def __init__(self, types: Any = None, *, allow_none: bool | None = None, **options: Any) -> None:
        if options.get("many"):
            raise InputError(
                "decide gives one object. For several labels use Choose(many=True), or a list field."
            )
        super().__init__(types, allow_none=allow_none, **options)
        self.fill = self.declare("fill", FillFields)

    @property
    def input_names(self) -> tuple[str, ...]:
        return (*super().input_names, "now")

    def prepare(self, inputs: dict[str, Any]) -> DecideCase:
        now_of(inputs.get("now"))
        return DecideCase(**vars(super().prepare(inputs)))

    def type_name(self, value: Any) -> str | None:
        return None if value is None else str(value["type"])

    def group_of(self, row: Row) -> str | None:
        return self.type_name(row["expected"])

    def ask(self, case: DecideCase) -> Asking[Any]:  # type: ignore[override]
        spec = case.types[str(case.settled.name)] if case.settled else (yield from self.ask_type(case))
        if spec is None:
            return None
        form = case.chosen = case.form(spec.name)
        return _value(
            form,
            (
                yield from ask_fields(
                    self.fill, to_ask(form, case.settled), case.inputs, self._fill_demos(case, form)
                )
            ),
        )

    def _fill_demos(self, case: DecideCase, form: Form) -> Iterator[Row]:
        for demo in demos_for(self, self.fill, case, Group(form.spec.name, self.group_of)):
            if "target" in demo:
                yield dict(demo)
                continue
            row = dict(self.with_types(demo, case))
            if (expected := self.label_to_store(row)) is not None:
                own = case_of(self, inputs_of(self, row))
                fields = expected.get("fields", {})
                yield fill_demo(to_ask(own.form(expected["type"]), case.settled, fields), own.inputs, fields)

    def to_parts(self, case: ChoiceCase, expected: Any) -> tuple[str | None, dict[str, Any]] | None:
        if expected is None:
            return None, {}
        form, fields = self._parts(case, expected)
        return form.spec.name, form.clean(form.written_part(fields))

    def from_parts(self, case: Any, name: str | None, fields: dict[str, Any]) -> Any:
        if name is None:
            return None
        form = case.form(name)
        return _value(form, form.build(form.written_part(fields)))

    def static_answer(self, case: DecideCase) -> Any:
        if case.chosen is None or (filled := defaults(case.chosen)) is NO_ANSWER:
            return NO_ANSWER
        return _value(case.chosen, filled)

    def _parts(self, case: Any, value: Any) -> tuple[Form, Any]:
        if isinstance(value, pydantic.BaseModel):
            return case.form(type(value)), value
        if not isinstance(value, Mapping) or "type" not in value or set(value) - {"type", "fields"}:
            raise InputError(f'expected {{"type": ..., "fields": ...}} or null, not {shorten(quoted(value))}')
        return case.form(value["type"]), value.get("fields", {})

    def from_caller(self, case: ChoiceCase, value: Any) -> Any:
        if value is None:
            return None
        form, fields = self._parts(case, value)
        return _value(form, typed_fields(form, fields, "the rule's or fallback's value"))

    def to_plain(self, case: ChoiceCase, value: Any) -> Any:
        if value is None:
            return None
        form, fields = self._parts(case, value)
        return {"type": form.spec.name, "fields": form.to_plain(fields)}

    def read_expected(self, case: ChoiceCase, expected: Any) -> Any:
        if expected is None:
            return None
        form, fields = self._parts(case, expected)
        return {
            "type": form.spec.name,
            "fields": form.to_plain(typed_fields(form, fields, "expected")),
        }

    def is_right(self, case: DecideCase, expected: Any, value: Any) -> bool:
        same_type = self.type_name(expected) == self.type_name(value)
        return same_type and self.fields_of(case, expected) == self.fields_of(case, value)

    def fields_of(self, case: DecideCase, value: Any) -> dict[str, Any]:
        if value is None:
            return {}
        form, fields = self._parts(case, value)
        return {f"{form.spec.name}.{k}": v for k, v in form.comparable(fields).items() if k not in form.known}
