"""Can this task start?"""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

import pydantic

from adjudge.modules.core.decision import Decision
from adjudge.modules.core.hooks import demos_for, lm_of
from adjudge.modules.core.model_stage import GaveUp
from adjudge.modules.core.question import Asking
from adjudge.modules.core.restoring import take_shipped
from adjudge.modules.readiness.asking import question_for
from adjudge.modules.readiness.board import Board, short_name
from adjudge.modules.readiness.cues.findings import Findings, ReadinessCase
from adjudge.modules.readiness.cues.stage import Cues
from adjudge.modules.readiness.tasks import read_task
from adjudge.modules.readiness.v1.stage import CuesAndReader
from adjudge.modules.readiness.verdicts import check_verdict
from adjudge.modules.schema.case import NO_ANSWER, NoAnswer
from adjudge.modules.schema.validation import explain
from adjudge.runtime.errors import DataWarning, InputError
from adjudge.runtime.text import quoted, shorten
from adjudge.signatures.readiness import JudgeReadiness, Verdict

_MOST_NAMED = 20


class Readiness(Decision[Verdict]):
    """`Readiness()(task=..., board=...)` gives a `Verdict`: PROCEED, NEED_INFO or CONFLICT.

    When the model fails, only what the task declares blocks it, unless `fail_closed` is set.
    """

    name = "readiness"
    learner = Cues
    other_stages = (CuesAndReader,)
    fits_the_room = True
    sized_elsewhere = ("board",)

    def __init__(self, *, fail_closed: bool = False, shipped: bool = True, **options: Any) -> None:
        super().__init__(JudgeReadiness, **options)
        self.fail_closed = fail_closed
        if shipped:
            take_shipped(self)

    @property
    def input_names(self) -> tuple[str, ...]:
        return ("task", "board")

    def prepare(self, inputs: dict[str, Any]) -> ReadinessCase:
        for name in self.input_names:
            if inputs.get(name) is None:
                raise InputError(f"`{name}` is missing")
        task = read_task(inputs["task"])
        board = Board(inputs["board"], task.id)
        unread = [f"board key {shorten(name, 80)!r} was not read" for name in board.unread[:_MOST_NAMED]]
        for note in unread:
            warnings.warn(
                f"{note}. A poll reads contracts, claims (file: phase), running and completed.",
                DataWarning,
                2,
            )
        return ReadinessCase(inputs, task.body, Findings(task, board), left_out=unread)

    def text_of_row(self, row: Mapping[str, Any]) -> str:
        return read_task(row["task"]).body

    def rule(self, case: ReadinessCase) -> Verdict | NoAnswer:
        findings = case.findings
        if findings.declared_conflict or not findings.task.body.strip():
            return findings.verdict()
        # A conflict would outrank what is missing. A first-release stage lists the prose's names too.
        is_settled = findings.declared_missing and not findings.files
        return (
            findings.lacking()
            if is_settled and not isinstance(self.compiled.stage, CuesAndReader)
            else NO_ANSWER
        )

    def ask(self, case: ReadinessCase) -> Asking[Verdict]:
        if (lm := lm_of(self)) is None:
            raise GaveUp(None)
        demos = [
            {**demo, "expected": self.read_expected(None, demo["expected"])} if "expected" in demo else demo
            for demo in demos_for(self, self.predict, case)
        ]
        verdict: Verdict = yield question_for(self.predict, lm, case, demos)
        return verdict

    def check(self, case: ReadinessCase, value: Verdict) -> None:
        check_verdict(value, case.findings)
        super().check(case, value)

    def static_answer(self, case: ReadinessCase) -> Verdict:
        findings = case.findings
        if self.fail_closed or lm_of(self) is None:
            unsure = findings.doubts
            verdict = findings.settled_by({each.subject: self.fail_closed for each in unsure})
        else:
            unsure, verdict = findings.likely_or_doubtful, findings.lacking()
        note = f" Left in doubt: {', '.join(each.subject for each in unsure)}." if unsure else ""
        return verdict.model_copy(update={"reason": verdict.reason + note})

    def late_answer(self, case: ReadinessCase) -> Verdict | NoAnswer:
        """As when the model fails, but never before the rule has looked for a conflict."""
        findings = case.findings
        if self.fail_closed or "declared_conflict" not in vars(findings):
            return NO_ANSWER
        verdict = findings.declared_conflict or findings.lacking()
        return verdict.model_copy(update={"reason": f"{verdict.reason} The body was not read in time."})

    def from_caller(self, case: ReadinessCase, value: Any) -> Verdict:
        try:
            return Verdict.model_validate(
                {"decision": value.strip().upper()} if isinstance(value, str) else value
            )
        except pydantic.ValidationError as error:
            raise InputError(f"{shorten(quoted(value))} is not a verdict: {explain(error)}") from None

    def read_expected(self, case: Any, expected: Any) -> Any:
        return self.from_caller(case, expected).model_dump(exclude_unset=True, exclude={"reason"})

    def is_right(self, case: ReadinessCase, expected: Any, value: Any) -> bool:
        """The decision is what an orchestrator acts on. What it names is scored as fields."""
        return bool(expected["decision"] == value["decision"])

    def label_of(self, case: ReadinessCase, value: Any) -> str:
        return str(value["decision"])

    def fields_of(self, case: ReadinessCase, value: Any) -> dict[str, Any]:
        named = {f"missing_info.{short_name(name)}": True for name in value.get("missing_info", ())}
        return {**named, **({"conflict_file": value["conflict_file"]} if value.get("conflict_file") else {})}
