"""Is the wait over?"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pydantic

from adjudge.modules.core.decision import Decision
from adjudge.modules.core.hooks import demos_for
from adjudge.modules.core.question import Asking, Question
from adjudge.modules.core.restoring import take_shipped
from adjudge.modules.core.values import labelled
from adjudge.modules.schema.case import NO_ANSWER, Case, NoAnswer, Row
from adjudge.modules.schema.validation import explain
from adjudge.runtime.errors import InputError
from adjudge.runtime.text import one_line, quoted, shorten
from adjudge.signatures.finished import JudgeFinished, Status

_HEAD, _TAIL = 800, 2400  # Characters of a long observation; logs end with what matters.
_MESSAGES = {"done": "Done", "failed": "Canceled or failed", "waiting": "Not yet"}


def _excerpt(observation: Any) -> str:
    text = observation if isinstance(observation, str) else quoted(observation)
    left_out = len(text) - _HEAD - _TAIL
    return text if left_out <= 0 else f"{text[:_HEAD]}\n[{left_out:,} characters left out]\n{text[-_TAIL:]}"


class Finished(Decision[Status]):
    """`Finished()(question=..., observation=...)` gives a `Status`. The fallback is "not yet"."""

    name = "finished"

    def __init__(self, *, shipped: bool = True, **options: Any) -> None:
        super().__init__(JudgeFinished, **options)
        if shipped:
            take_shipped(self)

    def prepare(self, inputs: dict[str, Any]) -> Case:
        if inputs.get("observation") is not None:
            inputs = {**inputs, "observation": _excerpt(inputs["observation"])}
        case: Case = super().prepare(inputs)
        if not case.inputs["question"].strip():
            raise InputError("`question` is empty")
        return case

    def rule(self, case: Case) -> Status | NoAnswer:
        return (
            NO_ANSWER
            if case.inputs["observation"].strip()
            else Status(message="Not yet: nothing was observed")
        )

    def shape_of(self, case: Case) -> None:
        """No learned stage: its guess would become the fallback, which must stay "not yet"."""

    def ask(self, case: Case) -> Asking[Status]:
        demos = [self._demo(demo) for demo in demos_for(self, self.predict, case)]
        label = yield Question(
            self.predict, case.inputs, self.form.schema, self.form.read, demos, read_text=_one_word
        )
        return self.value_for(case, label)

    def _demo(self, demo: Mapping[str, Any]) -> Row:
        if "expected" not in demo:
            return dict(demo)
        case, expected = labelled(self, demo)
        return {**case.inputs, "status": self.label_of(case, expected)}

    def value_for(self, case: Case, label: str) -> Status:
        last_line = one_line(case.inputs["observation"].strip().rpartition("\n")[2])
        message = f"{_MESSAGES[label]}: {shorten(last_line)}"
        return Status(success=label == "done", canceled=label == "failed", message=message)

    def static_answer(self, case: Case) -> Status:
        return Status(message="Not yet: the observation could not be judged")

    def from_caller(self, case: Case, value: Any) -> Status:
        if isinstance(value, str) and value in _MESSAGES:
            return self.value_for(case, value)
        try:
            return Status.model_validate(value)
        except pydantic.ValidationError as error:
            raise InputError(f"{shorten(quoted(value))} is not a status: {explain(error)}") from None

    def read_expected(self, case: Case, expected: Any) -> Any:
        return self.from_caller(case, expected).model_dump(exclude={"message"})

    def is_right(self, case: Case, expected: Any, value: Any) -> bool:
        return self.label_of(case, expected) == self.label_of(case, value)

    def label_of(self, case: Case, value: Any) -> str:
        return "failed" if value["canceled"] else "done" if value["success"] else "waiting"


def _one_word(text: str) -> dict[str, Any]:
    return {"status": text.strip(" \n*`'\".")}
