"""How a decision's inputs and values are read, written and scored."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, Generic, TypeVar, cast

import dspy

from adjudge.modules.core.checks import Callables
from adjudge.modules.learned.heads.shape import Shape
from adjudge.modules.schema.case import Case, Row
from adjudge.modules.schema.context import now_of, object_or_none
from adjudge.modules.schema.limits import check_size, refuse_media
from adjudge.modules.schema.signature_form import SignatureForm, form_of
from adjudge.runtime.errors import InputError
from adjudge.runtime.text import did_you_mean, plain, text_of

T = TypeVar("T")


class Values(Generic[T]):
    """All of this follows from the Signature. Override it only for values that are not its outputs."""

    name: ClassVar[str] = "custom"
    sized_elsewhere: ClassVar[tuple[str, ...]] = ()
    """Inputs whose size `prepare` bounds itself."""
    callables: Callables
    declared: dict[str, type[dspy.Signature]]

    def prepare(self, inputs: dict[str, Any]) -> Any:
        """Check the inputs, and return the `Case` that every other hook is given."""
        checked = self.form.check_inputs(inputs)
        for name, value in checked.items():  # Validation makes an image of an address.
            refuse_media(name, value)
        return Case(checked, self.text_of_row(checked))

    def case_for(self, row: Mapping[str, Any]) -> Any:
        return case_of(self, inputs_of(self, row))

    @property
    def form(self) -> SignatureForm:
        return form_of(self.declared["predict"])

    @property
    def input_names(self) -> tuple[str, ...]:
        return self.form.input_names

    def text_of_row(self, row: Mapping[str, Any]) -> str:
        return "\n".join(text_of(value) for value in inputs_of(self, row).values())

    def from_caller(self, case: Any, value: Any) -> T:
        """The typed form of a value that a rule or a fallback gave."""
        return self.form.value_of(value)  # type: ignore[no-any-return]

    def to_plain(self, case: Any, value: T | None) -> Any:
        return plain(value)

    def read_expected(self, case: Any, expected: Any) -> Any:
        return self.form.read_expected(expected)

    def is_right(self, case: Any, expected: Any, value: Any) -> bool:
        """Both are JSON data. `expected` may hold only the outputs that matter."""
        given = self.form.scored(value)
        return all(given.get(name) == item for name, item in self.form.scored(expected).items())

    def label_of(self, case: Any, value: Any) -> str | None:
        """The class that a report counts this JSON value under, if values have classes."""
        return self.form.label_of(value)

    def fields_of(self, case: Any, value: Any) -> dict[str, Any] | None:
        """The fields that a report scores one by one, if values have fields."""
        return None

    def shape_of(self, case: Any) -> Shape | None:
        """What the learned stage would have to answer, or None if it cannot."""
        if len(self.form.choices) < len(self.form.output_names) and not self.asks_its_signature:
            return None
        inputs = {name: value for name, value in case.inputs.items() if name != "now"}
        content = inputs if len(inputs) > 1 else next(iter(inputs.values()), None)
        now = case.inputs.get("now")
        return Shape(
            {"": self.form.schema}, "", content=object_or_none(content), now=now_of(now, strictly=False)
        )

    @property
    def asks_its_signature(self) -> bool:
        """Only then can the model be asked for just some outputs."""
        return False

    def to_parts(self, case: Any, expected: Any) -> tuple[str | None, dict[str, Any]] | None:
        """A label as a type's name and fields, or None if it is too partial to learn from."""
        outputs = self.form.outputs_of(expected)
        return ("", outputs) if len(outputs) == len(self.form.output_names) else None

    def from_parts(self, case: Any, name: str | None, fields: dict[str, Any]) -> T:
        return cast("T", self.form.read(fields)[0])

    def settings(self) -> dict[str, Any]:
        """Constructor arguments that belong to the compiled program, as JSON data."""
        return {}

    def stored_row(self, row: Row) -> Row:
        """A row, or a call's inputs, as JSON data that renders the same prompt."""
        if "expected" in row:
            row = {**inputs_of(self, row), "expected": labelled(self, row)[1]}
        return plain(row)  # type: ignore[no-any-return]


def inputs_of(decision: Values[Any], row: Mapping[str, Any]) -> dict[str, Any]:
    return {name: row[name] for name in decision.input_names if name in row}


def preprocessed(decision: Values[Any], row: Row) -> Row:
    preprocess, main = decision.callables.preprocess, decision.input_names[0]
    if preprocess is None or row.get(main) is None:
        return row
    if (value := preprocess(row[main])) is None:
        raise InputError(f"preprocess must return the new {main}, and not None")
    return {**row, main: value}


def case_of(decision: Values[Any], inputs: dict[str, Any]) -> Any:
    for name, value in inputs.items():
        if name not in decision.input_names:
            raise InputError(
                f"{decision.name} has no input {name!r}. {did_you_mean(name, decision.input_names)}"
            )
        if name not in decision.sized_elsewhere:
            check_size(name, value)
            refuse_media(name, value)
    return decision.prepare(preprocessed(decision, inputs))


def labelled(decision: Values[Any], row: Mapping[str, Any]) -> tuple[Any, Any]:
    """A labelled row's case, and its `expected` as JSON data."""
    case = case_of(decision, inputs_of(decision, row))
    if "expected" in row:
        return case, decision.read_expected(case, row["expected"])
    names = decision.form.output_names
    if not (outputs := {name: row[name] for name in names if name in row}):
        raise InputError(
            "the row has no label. It goes in `expected` or `label`, or in a column that you name with "
            "--column label=NAME. In a table, (none) stands for none of the types."
        )
    return case, decision.read_expected(case, outputs[names[0]] if len(names) == 1 else outputs)


def loggable(decision: Values[Any], inputs: Mapping[str, Any]) -> Row:
    return decision.stored_row({name: value for name, value in inputs.items() if value is not None})
