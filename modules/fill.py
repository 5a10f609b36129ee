"""What goes in a type's fields?"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from adjudge.modules.core.bank import Group
from adjudge.modules.core.filling import ask_fields, defaults, fill_demo, to_ask, typed_fields
from adjudge.modules.core.hooks import demos_for
from adjudge.modules.core.question import Asking
from adjudge.modules.core.typed import TypedDecision
from adjudge.modules.core.values import case_of, inputs_of
from adjudge.modules.learned.heads.shape import Shape
from adjudge.modules.schema.case import NO_ANSWER, Case, Row
from adjudge.modules.schema.context import now_of, object_or_none
from adjudge.modules.schema.form import Form
from adjudge.modules.schema.types import TypeSpec, as_types, read_type
from adjudge.runtime.errors import InputError
from adjudge.signatures.fill import FillFields


@dataclass
class FillCase(Case):
    form: Form


class Fill(TypedDecision[Any]):
    """`Fill()(context=..., type=Ticket)` gives a `Ticket`, or a dict if the type is a JSON Schema.

    `type` may also be the name of one of `types`, and may be left out if there is only one.
    """

    name = "fill"

    def __init__(self, types: Any = None, **options: Any) -> None:
        super().__init__(FillFields, as_types(types), **options)

    @property
    def input_names(self) -> tuple[str, ...]:
        return ("context", "type", "types", "instruction", "now")

    def prepare(self, inputs: dict[str, Any]) -> FillCase:
        if not isinstance(inputs.get("instruction"), str | None):
            raise InputError("instruction must be text")
        now_of(inputs.get("now"))
        text = self.text_of_row(inputs)
        return FillCase(inputs, text, Form(self.target(inputs), inputs["context"]))

    def target(self, inputs: Mapping[str, Any]) -> TypeSpec:
        target = inputs.get("type")
        if isinstance(target, type):
            own = [spec for spec in (self.types or {}).values() if spec.cls is target]
            return own[0] if own else read_type(target)
        if isinstance(target, Mapping):
            return read_type(target, target.get("title") or "Answer")
        types = self.types_for(inputs)
        if target is None and len(types) > 1:
            raise InputError(f"`type` is missing: say which of the {len(types)} types to fill")
        return types.find(next(iter(types)) if target is None else target)

    def stored_row(self, row: Row) -> Row:
        if "expected" in row or not isinstance(row.get("type"), str | None):
            spec = self.target(row)
            is_programs_own = self.types is not None and self.types.get(spec.name) is spec
            row = {**row, "type": spec.name, "types": None if is_programs_own else {spec.name: spec}}
        return super().stored_row({key: value for key, value in row.items() if key != "types" or value})

    def group_of(self, row: Row) -> str:
        return self.target(row).name

    def ask(self, case: FillCase) -> Asking[Any]:
        return (
            yield from ask_fields(
                self.predict, to_ask(case.form, case.settled), case.inputs, self._demos(case)
            )
        )

    def _demos(self, case: FillCase) -> Iterator[Row]:
        for demo in demos_for(self, self.predict, case, Group(case.form.spec.name, self.group_of)):
            if "target" in demo:
                yield dict(demo)
            else:
                own = case_of(self, inputs_of(self, demo))
                fields = self.label_to_store(demo)
                yield fill_demo(to_ask(own.form, case.settled, fields), own.inputs, fields)

    def shape_of(self, case: FillCase) -> Shape | None:
        spec = case.form.spec
        shape = Shape(
            {spec.name: spec.schema},
            spec.name,
            instruction=case.inputs.get("instruction") or "",
            content=object_or_none(case.inputs["context"]),
            now=now_of(case.inputs.get("now")),
        )
        return shape if spec.schema.get("properties") else None

    def to_parts(self, case: FillCase, expected: Any) -> tuple[str | None, dict[str, Any]] | None:
        return case.form.spec.name, case.form.clean(expected)

    def from_parts(self, case: FillCase, name: str | None, fields: dict[str, Any]) -> Any:
        return case.form.build(case.form.written_part(fields))

    def rule(self, case: FillCase) -> Any:
        if case.form.needs_writing or self.callables.checks:  # A failing check is reported further on.
            return NO_ANSWER
        return typed_fields(case.form, {}, "the context")

    def static_answer(self, case: FillCase) -> Any:
        return defaults(case.form)

    def from_caller(self, case: FillCase, value: Any) -> Any:
        return None if value is None else typed_fields(case.form, value, "the rule's or fallback's value")

    def to_plain(self, case: FillCase, value: Any) -> Any:
        return case.form.to_plain(value)

    def read_expected(self, case: FillCase, expected: Any) -> Any:
        return case.form.to_plain(typed_fields(case.form, expected, "expected"))

    def is_right(self, case: FillCase, expected: Any, value: Any) -> bool:
        return value is not None and case.form.comparable(expected) == case.form.comparable(value)

    def label_of(self, case: FillCase, value: Any) -> None:
        return None

    def fields_of(self, case: FillCase, value: Any) -> dict[str, Any]:
        fields = {} if value is None else case.form.comparable(value)
        return {f"{case.form.spec.name}.{k}": v for k, v in fields.items() if k not in case.form.known}
