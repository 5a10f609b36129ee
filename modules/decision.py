"""A decision: a Signature, with rules, checks, a fallback and a metric."""

from __future__ import annotations

import copy
import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, ClassVar, Generic, TypeVar, cast

import dspy

from adjudge.errors import InputError
from adjudge.models import ModelSetting
from adjudge.modules import path
from adjudge.modules.batches import in_batches
from adjudge.modules.case import NO_ANSWER, Case, NoAnswer, did_you_mean
from adjudge.modules.checks import Check, run_checks
from adjudge.modules.compiled import Compiled, Row
from adjudge.modules.limits import check_size
from adjudge.modules.log import DecisionLog
from adjudge.modules.opinion import HeavyPart, Opinion, Shape
from adjudge.modules.question import Asking, Question
from adjudge.modules.result import Result
from adjudge.modules.signature_form import SignatureForm, form_of
from adjudge.modules.steps import adrive, drive
from adjudge.modules.text import plain, text_of

T = TypeVar("T")
Rule = Callable[[Mapping[str, Any]], Any]
_MOST_SECONDS = 7 * 24 * 3600
_ahead: ContextVar[tuple[Any, Any]] = ContextVar("adjudge_ahead", default=(None, None))


def _already_decided(decision: Any) -> Any:
    owner, result = _ahead.get()
    return result if owner is decision else None


class Decision(dspy.Module, Generic[T]):
    """Answers a Signature by the shared path. Call it with the Signature's inputs as keywords.

    The value is the Signature's output, or a dict of them if it has several. A rule is
    `rule(inputs)`, and returns a value or None. `fallback` is a value, or `fallback(inputs)`.
    `log` is a `DecisionLog`, or its path. A subclass may override the methods that the manual names.
    """

    name: ClassVar[str] = "custom"
    calls_per_answer: ClassVar[int] = 1
    learner: ClassVar[Any] = None
    """In place of the encoder's heads: `learner(job)`, or its `module:attr`, which compiling imports."""
    sized_elsewhere: ClassVar[tuple[str, ...]] = ()
    """Inputs whose size `prepare` bounds itself."""

    def __init__(
        self,
        signature: type[dspy.Signature] | str,
        *,
        rules: Sequence[Rule] = (),
        checks: Sequence[Check] = (),
        fallback: Any = NO_ANSWER,
        lm: Any = None,
        api_base: str | None = None,
        deadline: float | None = None,
        max_calls: int | None = None,
        log: DecisionLog | str | os.PathLike[str] | None = None,
    ) -> None:
        super().__init__()
        self.log: DecisionLog | None = None
        self.loaded_as: str | None = None
        self.hooks = _Hooks(tuple(rules), tuple(checks), fallback)
        self.compiled = Compiled()
        self.declared: dict[str, type[dspy.Signature]] = {}
        self.predict = self.declare("predict", signature)
        self.model = ModelSetting()
        self.deadline: float | None = None
        self.max_calls = self.calls_per_answer + 2
        self.configure(lm=lm, api_base=api_base, deadline=deadline, max_calls=max_calls, log=log)

    def declare(self, attribute: str, signature: type[dspy.Signature] | str) -> dspy.Predict:
        """Make a predictor, and remember its Signature as written, before optimizers rewrite it."""
        predictor = dspy.Predict(signature)
        self.declared[attribute] = predictor.signature
        return predictor

    def configure(
        self,
        *,
        lm: Any = None,
        api_base: str | None = None,
        deadline: float | None = None,
        max_calls: int | None = None,
        log: DecisionLog | str | os.PathLike[str] | None = None,
    ) -> None:
        """Change how the model is reached, or the log. What is not given stays as it is."""
        limits = getattr(lm, "limits", {}) if hasattr(lm, "model_setting") else {}
        deadline = limits.get("deadline") if deadline is None else deadline
        max_calls = limits.get("max_calls") if max_calls is None else max_calls
        if log is not None:
            self.log = log if isinstance(log, DecisionLog) else DecisionLog(log)
        if deadline is not None:
            if not isinstance(deadline, int | float) or not 0 < deadline <= _MOST_SECONDS:
                raise InputError(f"deadline must be above 0 seconds and at most a week, not {deadline!r}")
            self.deadline = deadline
        if max_calls is not None:
            if not isinstance(max_calls, int) or max_calls < 1:
                raise InputError(f"max_calls must be a whole number above 0, not {max_calls!r}")
            self.max_calls = max_calls
        if lm is not None or api_base is not None:
            self.model = ModelSetting(lm, api_base)

    def __call__(self, *args: Any, **inputs: Any) -> Result[T]:
        return super().__call__(*args, **inputs)  # type: ignore[no-any-return]

    async def acall(self, *args: Any, **inputs: Any) -> Result[T]:
        return await super().acall(*args, **inputs)  # type: ignore[no-any-return]

    def forward(self, /, **inputs: Any) -> Result[T]:
        return self._logged(inputs, _already_decided(self) or drive(path.decide(self, inputs)))

    async def aforward(self, /, **inputs: Any) -> Result[T]:
        return self._logged(inputs, await adrive(path.decide(self, inputs)))

    def _logged(self, inputs: Row, result: Any) -> Result[T]:
        if self.log is not None:
            self.log.append(self, inputs, result)
        return cast("Result[T]", result)

    def announce(self, inputs: Mapping[str, Any], result: Result[T]) -> Result[T]:
        """Show callbacks and the log a result that was worked out ahead of its call."""
        token = _ahead.set((self, result))
        try:
            return self(**inputs)
        finally:
            _ahead.reset(token)

    def run_many(self, rows: Iterable[Mapping[str, Any]]) -> list[Result[T]]:
        """A result for each row, in order. With a learned stage, faster than a call for each."""
        return [result() for _, result in in_batches(self, rows, self.inputs_of)]

    def with_fallback(self, fallback: Any) -> Decision[T]:
        changed = copy.copy(self)
        changed.hooks = _Hooks(self.hooks.rules, self.hooks.checks, fallback)
        return changed

    def current_lm(self) -> dspy.BaseLM | None:
        return self.predict.lm or self.model.current()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the program as a folder that `adjudge.load` opens."""
        from adjudge.modules.saving import save_program

        save_program(self, path)

    def metric(self, example: Any, result: Any, trace: Any = None, *_: Any, **__: Any) -> float:
        """1.0 for the `expected` value from a real answer, else 0.0. Fits any DSPy optimizer."""
        if getattr(result, "source", None) in (None, "fallback"):
            return 0.0
        case, expected = self.labelled(dict(example))
        return float(self.is_right(case, expected, result.to_dict()["value"]))

    @property
    def record(self) -> dict[str, Any]:
        """What compiling used and measured: data, model and scores. Empty until compiled."""
        return self.compiled.record

    def case_of(self, inputs: dict[str, Any]) -> Any:
        for name, value in inputs.items():
            if name not in self.input_names:
                raise InputError(f"{self.name} has no input {name!r}. {did_you_mean(name, self.input_names)}")
            if name not in self.sized_elsewhere:
                check_size(name, value)
        return self.prepare(inputs)

    def inputs_of(self, row: Mapping[str, Any]) -> dict[str, Any]:
        return {name: row[name] for name in self.input_names if name in row}

    def labelled(self, row: Mapping[str, Any]) -> tuple[Any, Any]:
        """A labelled row's case, and its `expected` as JSON data."""
        case = self.case_of(self.inputs_of(row))
        outputs = {name: row[name] for name in self.predict.signature.output_fields if name in row}
        if "expected" not in row and not outputs:
            raise InputError(
                "the row has no label. It goes in `expected` or `label`, or in a column that you name with "
                "--column label=NAME. In a table, (none) stands for none of the types."
            )
        lone = len(self.predict.signature.output_fields) == 1
        given = row["expected"] if "expected" in row else next(iter(outputs.values())) if lone else outputs
        return case, self.read_expected(case, given)

    def storable(self, demo: Any) -> Row:
        """A labelled row or a traced call as JSON data that renders the same prompt."""
        row = dict(demo)
        if "expected" in row:
            row = {**self.inputs_of(row), "expected": self.label_to_store(row)}
        return self.plain_row(row)

    def loggable(self, inputs: Mapping[str, Any]) -> Row:
        """The inputs as a row of JSON data."""
        return self.plain_row({name: value for name, value in inputs.items() if value is not None})

    def label_to_store(self, row: Row) -> Any:
        return self.labelled(row)[1]

    def plain_row(self, row: Row) -> Row:
        return plain(row)  # type: ignore[no-any-return]

    def demos_for(self, predictor: dspy.Predict, case: Any, group: str | None = None) -> list[Row]:
        """The predictor's demos, then the nearest compiled rows.

        Optimizing a larger program hands its own examples to every predictor, so those are left out.
        """
        if (predictor.lm or self.model.current()) is None:
            return []  # Nobody would read them, and finding them takes longer than the learned stage.
        labels = {"expected", *predictor.signature.output_fields}
        own = [
            dict(demo)
            for demo in predictor.demos
            if self.input_names[0] in demo and labels.intersection(demo)
        ]
        return [*own, *self._nearest_rows(case, group)]

    def _nearest_rows(self, case: Any, group: str | None) -> list[Row]:
        """The compiled rows nearest to the case, the nearest last, where a model heeds it most."""
        bank = self.compiled.bank
        if group is not None and group not in bank.groups(self.group_of):
            return bank.rows[: bank.count // 2]  # Only the manner carries over to an unseen type.
        return bank.nearest(case.text, self.text_of_row, bank.count, group)[::-1]

    def by_rule(self, case: Any) -> T | NoAnswer:
        for rule in self.hooks.rules:
            if (value := rule(case.inputs)) is not None:
                return self.from_caller(case, value)
        return self.rule(case)

    def callers_fallback(self, case: Any) -> T | NoAnswer:
        fallback = self.hooks.fallback
        if callable(fallback) and not isinstance(fallback, type):
            fallback = fallback(case.inputs)
        return NO_ANSWER if fallback is NO_ANSWER else self.from_caller(case, fallback)

    @property
    def form(self) -> SignatureForm:
        return form_of(self.declared["predict"])

    @property
    def input_names(self) -> tuple[str, ...]:
        return self.form.input_names

    def settings(self) -> dict[str, Any]:
        """Constructor arguments that belong to the compiled program, as JSON data."""
        return {}

    def adapt_to(self, rows: Sequence[Row]) -> None:
        """Take from the training rows whatever the caller left open."""

    def prepare(self, inputs: dict[str, Any]) -> Any:
        """Check the inputs, and return the `Case` that the methods below are given."""
        checked = self.form.check_inputs(inputs)
        return Case(checked, self.text_of_row(checked))

    def text_of_row(self, row: Mapping[str, Any]) -> str:
        return "\n".join(text_of(value) for value in self.inputs_of(row).values())

    def group_of(self, row: Row) -> str | None:
        return None

    def rule(self, case: Any) -> T | NoAnswer:
        return NO_ANSWER

    def heavy_part(self) -> HeavyPart | None:
        return self.compiled.learned

    def opinion(self, case: Any) -> Opinion:
        return self.compiled.learned.consult(self, case) if self.compiled.learned else Opinion()

    def shape_of(self, case: Any) -> Shape | None:
        """What the learned stage would have to answer, or None if it cannot."""
        all_closed = len(self.form.choices) == len(self.form.output_names)
        return Shape({"": self.form.schema}, given="") if all_closed else None

    def to_parts(self, case: Any, expected: Any) -> tuple[str | None, dict[str, Any]] | None:
        """A label as a type's name and fields, or None if it is too partial to learn from."""
        outputs = self.form.outputs_of(expected)
        return ("", outputs) if len(outputs) == len(self.form.output_names) else None

    def from_parts(self, case: Any, name: str | None, fields: dict[str, Any]) -> T:
        return cast("T", self.form.read(fields)[0])

    def ask(self, case: Any) -> Asking[T]:
        form = self.form
        demos = [
            {**demo, **form.outputs_of(demo["expected"])} if "expected" in demo else dict(demo)
            for demo in self.demos_for(self.predict, case)
        ]
        value: T = yield Question(self.predict, case.inputs, form.schema, form.read, demos)
        return value

    def check(self, case: Any, value: T) -> None:
        """Raise `Rejected` if the value, whichever stage it came from, must not be the answer."""
        run_checks(self.hooks.checks, value, case.inputs)

    def static_answer(self, case: Any) -> T | NoAnswer:
        return NO_ANSWER

    def from_caller(self, case: Any, value: Any) -> T:
        """The typed form of a value that a rule or a fallback gave."""
        return self.form.value_of(value)  # type: ignore[no-any-return]

    def to_plain(self, case: Any, value: T | None) -> Any:
        return plain(value)

    def read_expected(self, case: Any, expected: Any) -> Any:
        return self.form.read_expected(expected)

    def is_right(self, case: Any, expected: Any, value: Any) -> bool:
        """Both are JSON data. `expected` may hold only the outputs that matter."""
        if len(self.predict.signature.output_fields) > 1:
            return all(value.get(name) == item for name, item in expected.items())
        return bool(value == expected)

    def label_of(self, case: Any, value: Any) -> str | None:
        """The class that a report counts this JSON value under, if values have classes."""
        return self.form.label_of(value)

    def fields_of(self, case: Any, value: Any) -> dict[str, Any] | None:
        """The fields that a report scores one by one, if values have fields."""
        return None


class _Hooks:
    """The caller's own functions and objects, which copies of a decision share."""

    def __init__(self, rules: tuple[Rule, ...], checks: tuple[Check, ...], fallback: Any) -> None:
        for function in (*rules, *checks):
            if not callable(function):
                raise InputError(f"rules and checks must be functions, not {function!r}")
        if any(map(inspect.iscoroutinefunction, (*rules, *checks, fallback))):
            raise InputError("rules, checks and the fallback must be plain functions, not async ones")
        self.rules, self.checks, self.fallback = rules, checks, fallback

    def __deepcopy__(self, memo: dict[int, Any]) -> _Hooks:
        return self
