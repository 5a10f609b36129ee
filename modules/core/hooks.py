"""What the author of a decision overrides, and what the path calls."""

from __future__ import annotations

from typing import Any, ClassVar, Literal, TypeVar

import dspy

from adjudge.modules.core.bank import Group
from adjudge.modules.core.checks import run_checks
from adjudge.modules.core.compiled import Compiled
from adjudge.modules.core.question import Asking, Question
from adjudge.modules.core.values import Values, preprocessed
from adjudge.modules.learned.heads.stage import Heads
from adjudge.modules.learned.protocol import Guess, HeavyPart, Stage
from adjudge.modules.learned.v1 import Weighing
from adjudge.modules.schema.case import NO_ANSWER, NoAnswer, Row
from adjudge.runtime.json_schema import without_keys
from adjudge.runtime.models import ModelSetting
from adjudge.runtime.text import text_of

T = TypeVar("T")
Escalate = Literal["unsure", "uncertified"]


class Hooks(Values[T]):
    """In the order of the path: `rule`, the `learner`'s stage, `ask`, `check` and `static_answer`."""

    learner: ClassVar[Any] = Heads
    """The `Stage` class that compiling fits."""
    other_stages: ClassVar[tuple[type[Stage], ...]] = ()
    """Further stages that its saved programs may hold, such as earlier versions."""
    calls_per_answer: ClassVar[int] = 1
    fits_the_room: ClassVar[bool] = False
    """Whether `ask` cuts a long input to `case.room`. Otherwise it is sent whole, or not at all."""
    predict: dspy.Predict
    compiled: Compiled
    model: ModelSetting
    deadline: float | None
    max_calls: int
    escalate: Escalate | None
    min_confidence: float | None = None
    explain: bool = False
    is_suspended: bool = False

    @property
    def asks_its_signature(self) -> bool:
        return type(self).ask is Hooks.ask and type(self).from_caller is Values.from_caller

    def rule(self, case: Any) -> T | NoAnswer:
        return NO_ANSWER

    def ask(self, case: Any) -> Asking[T]:
        form = self.form
        demos = [
            {**preprocessed(self, demo), **form.outputs_of(demo["expected"])}
            if "expected" in demo
            else dict(demo)
            for demo in demos_for(self, self.predict, case)
        ]
        stated = text_of([case.text, self.predict.signature.instructions, form.descriptions, demos])
        settled = form.without(case.settled.left) if case.settled else ()
        given = case.settled.fields if case.settled else {}

        def read(reply: Row) -> tuple[Any, Row]:
            return form.read(
                {**{name: reply[name] for name in reply if name not in settled}, **given}, stated
            )

        schema = without_keys(form.asked_schema, settled)
        value: T = yield Question(
            self.predict,
            case.inputs,
            schema,
            read,
            demos,
            settled={name: given.get(name) for name in settled},
        )
        return value

    def check(self, case: Any, value: T) -> None:
        """Raise `Rejected` if the value, whichever stage it came from, must not be the answer."""
        run_checks(self.callables.checks, value, case.inputs)

    def static_answer(self, case: Any) -> T | NoAnswer:
        return NO_ANSWER

    def first_guess(self, case: Any) -> T | NoAnswer:
        """With neither a model nor a stage's guess. Not for a model that fails, which must show."""
        return NO_ANSWER

    def late_answer(self, case: Any) -> T | NoAnswer:
        """What is safe to say at once, when the deadline leaves no time for `static_answer`."""
        return NO_ANSWER

    def opinion(self, case: Any) -> Guess:
        """The stage's guess. A decision whose `learner` is a function overrides this, and `heavy_part`."""
        return self.compiled.stage.guess(self, case) if self.compiled.stage else Guess()

    def part_for(self, case: Any, *, to_ask: bool) -> HeavyPart | None:
        """What `ask`, or else `first_guess`, needs loaded for this case."""
        return None

    def grounds(self, case: Any) -> dict[str, Any]:
        """What the guess rests on, for a result's `why`."""
        return self.compiled.stage.explain(self, case) if self.compiled.stage else {}

    def heavy_part(self) -> HeavyPart | None:
        return self.compiled.stage.heavy_part() if self.compiled.stage else None


def stages_of(decision: Hooks[Any]) -> tuple[type[Stage], ...]:
    learner = type(decision).learner
    return Heads, Weighing, *decision.other_stages, *([learner] if isinstance(learner, type) else [])


def lm_of(decision: Hooks[Any]) -> dspy.BaseLM | None:
    return decision.predict.lm or decision.model.current()


def demos_for(
    decision: Hooks[Any], predictor: dspy.Predict, case: Any, group: Group | None = None
) -> list[Row]:
    """The predictor's demos, then the nearest compiled rows, the nearest last, where a model heeds it most.

    Optimizing a larger program hands its own examples to every predictor, so those are left out.
    """
    if (predictor.lm or decision.model.current()) is None:
        return []  # Nobody would read them, and finding them takes longer than the learned stage.
    labels, bank = {"expected", *predictor.signature.output_fields}, decision.compiled.bank
    own = [
        dict(demo)
        for demo in predictor.demos
        if decision.input_names[0] in demo and labels.intersection(demo)
    ]
    if group is not None and group.name not in bank.groups(group.of_row):
        return [*own, *bank.rows[: bank.count // 2]]  # Only the manner carries over to an unseen type.
    return [
        *own,
        *bank.nearest(case.text, decision.text_of_row, bank.count, group.name if group else None)[::-1],
    ]
