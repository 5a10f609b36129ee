"""Is the wait over?"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pydantic

from adjudge.modules.core.decision import Decision
from adjudge.modules.core.hooks import demos_for, lm_of
from adjudge.modules.core.question import Asking, Question
from adjudge.modules.core.restoring import take_shipped
from adjudge.modules.core.values import labelled
from adjudge.modules.finished.observation import excerpt, printed_in
from adjudge.modules.finished.stage import ToolStates
from adjudge.modules.schema.case import NO_ANSWER, Case, NoAnswer, Row
from adjudge.modules.schema.validation import explain
from adjudge.runtime.errors import InputError
from adjudge.runtime.text import one_line, quoted, shorten
from adjudge.signatures.finished import JudgeFinished, JudgeWait, Status

_MESSAGES = {"done": "Done", "failed": "Failed", "canceled": "Canceled", "waiting": "Not yet"}
_DEMO_CHARACTERS = 600
_LEAST_CHANCE_OF_DONE = 0.9


class Finished(Decision[Status]):
    """`Finished()(question=..., observation=...)` gives a `Status`. The fallback is "not yet"."""

    name = "finished"
    learner = ToolStates
    fits_the_room = True

    def __init__(self, *, shipped: bool = True, **options: Any) -> None:
        super().__init__(JudgeWait, **options)
        if shipped:
            take_shipped(self)

    def prepare(self, inputs: dict[str, Any]) -> Case:
        if not isinstance(inputs.get("observation"), str | None):
            inputs = {**inputs, "observation": quoted(inputs["observation"])}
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

    def ask(self, case: Case) -> Asking[Status]:
        demos = [self._demo(demo) for demo in demos_for(self, self.predict, case)]
        room, size = case.room * 3 // 8, len(case.inputs["observation"])  # Logs are dense in tokens.
        if size > room and lm_of(self):
            case.left_out.append(f"the model was shown {room:,} of the observation's {size:,} characters")
        label = yield Question(
            self.predict,
            _shown(case, room),
            self.form.schema,
            self.form.read,
            demos,
            read_text=_one_word,
            from_chances=_wary,
        )
        status = self.from_caller(case, label)
        if self.declared["predict"] is JudgeFinished and status.failed:  # It has one word for both.
            return Status(canceled=True, message=status.message.replace("Failed", "Canceled or failed", 1))
        return status

    def _demo(self, demo: Mapping[str, Any]) -> Row:
        if "expected" not in demo:
            return {**demo, "observation": excerpt(demo["observation"], demo["question"], _DEMO_CHARACTERS)}
        case, expected = labelled(self, demo)
        is_canceled = expected.get("failed") is False and self.declared["predict"] is not JudgeFinished
        label = self.label_of(case, expected)
        return {
            **_shown(case, _DEMO_CHARACTERS),
            "status": "canceled" if label == "failed" and is_canceled else label,
        }

    def static_answer(self, case: Case) -> Status:
        return Status(message="Not yet: the observation could not be judged")

    def from_caller(self, case: Case, value: Any) -> Status:
        if isinstance(value, str) and value in _MESSAGES:
            last_line = one_line(printed_in(case.inputs["observation"]).strip().rpartition("\n")[2])
            flags = {"success": value == "done", "canceled": value == "canceled", "failed": value == "failed"}
            return Status(**flags, message=f"{_MESSAGES[value]}: {shorten(last_line) or 'no output'}")
        try:
            return Status.model_validate(value)
        except pydantic.ValidationError as error:
            raise InputError(f"{shorten(quoted(value))} is not a status: {explain(error)}") from None

    def read_expected(self, case: Case, expected: Any) -> Any:
        """Only a label that tells failed from canceled is scored on that. "failed" may mean either."""
        tells = expected == "canceled" or (isinstance(expected, Mapping) and "failed" in expected)
        return self.from_caller(case, expected).model_dump(
            exclude={"message"} if tells else {"message", "failed"}
        )

    def is_right(self, case: Case, expected: Any, value: Any) -> bool:
        is_same = self.label_of(case, expected) == self.label_of(case, value)
        return is_same and expected.get("failed") in (None, value.get("failed"))

    def label_of(self, case: Case, value: Any) -> str:
        return "failed" if value["canceled"] else "done" if value["success"] else "waiting"


def _shown(case: Case, room: int) -> Row:
    return {**case.inputs, "observation": excerpt(case.inputs["observation"], case.inputs["question"], room)}


def _wary(chances: dict[str, float]) -> dict[str, Any]:
    """A wrong "done" is the worst error, so being the likeliest answer is not enough for it."""
    best = max(chances, key=lambda label: chances[label])
    return {"status": "waiting" if best == "done" and chances[best] < _LEAST_CHANCE_OF_DONE else best}


def _one_word(text: str) -> dict[str, Any]:
    return {"status": text.strip(" \n*`'\".").lower().replace("cancelled", "canceled")}
