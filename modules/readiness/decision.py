"""Can this task start?"""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import pydantic

from adjudge.modules.core.decision import Decision
from adjudge.modules.core.hooks import demos_for
from adjudge.modules.core.question import Asking, Question
from adjudge.modules.core.restoring import take_shipped
from adjudge.modules.readiness.board import Board, short_name
from adjudge.modules.readiness.cues.findings import Findings, ReadinessCase, is_blocker
from adjudge.modules.readiness.cues.stage import Cues
from adjudge.modules.readiness.cues.wording import Mention
from adjudge.modules.readiness.plain_reply import read_plain_verdict
from adjudge.modules.readiness.snapshot import render_board, render_questions, render_task
from adjudge.modules.readiness.tasks import read_task
from adjudge.modules.readiness.v1.stage import CuesAndReader
from adjudge.modules.schema.case import NO_ANSWER, NoAnswer, Row
from adjudge.modules.schema.validation import Rejected, explain
from adjudge.runtime.errors import InputError
from adjudge.runtime.text import plain, quoted, shorten
from adjudge.signatures.readiness import AssessReadiness, Verdict

_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


class Readiness(Decision[Verdict]):
    """`Readiness()(task=..., board=...)` gives a `Verdict`: PROCEED, NEED_INFO or CONFLICT.

    When the model fails, what is in doubt does not block, unless `fail_closed` is set.
    """

    name = "readiness"
    learner = Cues
    other_stages = (CuesAndReader,)
    sized_elsewhere = ("board",)

    def __init__(self, *, fail_closed: bool = False, shipped: bool = True, **options: Any) -> None:
        super().__init__(AssessReadiness, **options)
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
        return ReadinessCase(inputs, task.body, Findings(task, Board(inputs["board"], task.id)))

    def text_of_row(self, row: Mapping[str, Any]) -> str:
        return read_task(row["task"]).body

    def rule(self, case: ReadinessCase) -> Verdict | NoAnswer:
        findings, stage = case.findings, self.compiled.stage
        if isinstance(stage, Cues) and not findings.declared_conflict:
            findings = findings.judged_by(stage.settled)
        return NO_ANSWER if findings.doubts else findings.verdict()

    def ask(self, case: ReadinessCase) -> Asking[Verdict]:
        findings, doubts = case.findings, case.findings.doubts
        if not doubts:
            return findings.verdict()

        def read(reply: dict[str, Any]) -> tuple[Verdict, dict[str, Any]]:
            if "decision" in reply and not any(doubt.subject == "decision" for doubt in doubts):
                verdict = _whole_verdict(reply, findings)
                return verdict, {"answers": answers_given(plain(verdict), doubts)}
            answers = {doubt.subject: _truth(reply, doubt.subject) for doubt in doubts}
            return findings.verdict(doubt for doubt in doubts if answers[doubt.subject]), {"answers": answers}

        subjects = [doubt.subject for doubt in doubts]
        schema = {
            "type": "object",
            "properties": {subject: {"type": "boolean"} for subject in subjects},
            "required": subjects,
            "additionalProperties": False,
        }
        demos = [shown for demo in demos_for(self, self.predict, case) if (shown := self._demo(demo))]
        inputs = _question_inputs(findings, doubts)
        verdict: Verdict = yield Question(
            self.predict, inputs, schema, read, demos, ("questions",), True, read_plain_verdict
        )
        return verdict

    def _demo(self, demo: Mapping[str, Any]) -> Row | None:
        if "questions" in demo:
            return dict(demo)
        return _demo_of_row(quoted([demo["task"], demo["board"], self.read_expected(None, demo["expected"])]))

    def check(self, case: ReadinessCase, value: Verdict) -> None:
        findings = case.findings
        if findings.conflict and value.decision != "CONFLICT":
            raise Rejected("claims_stand", findings.conflict.reason)
        if value.decision == "NEED_INFO":
            _check_missing(value.missing_info, findings)
        if (
            value.decision == "CONFLICT"
            and value != findings.conflict
            and value.conflict_file not in findings.board.claims
        ):
            raise Rejected(
                "conflict_is_on_board", "a conflict must name a file that another phase has claimed"
            )
        super().check(case, value)

    def static_answer(self, case: ReadinessCase) -> Verdict:
        verdict = case.findings.verdict(case.findings.doubts if self.fail_closed else ())
        doubts = ", ".join(doubt.subject for doubt in case.findings.doubts)
        return verdict.model_copy(update={"reason": f"{verdict.reason} Left in doubt: {doubts}."})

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


@functools.lru_cache(maxsize=512)  # Reading a demo's task takes as long as the rest of a poll.
def _demo_of_row(row: str) -> Row | None:
    given, board, expected = json.loads(row)
    task = read_task(given)
    doubts = [
        each
        for each in Findings(task, Board(board, task.id)).doubts
        if is_blocker(expected, each) is not None
    ]
    if not doubts:
        return None
    # The sentences in doubt teach as much as the whole task, in a fraction of the tokens.
    passages = " ".join(dict.fromkeys(doubt.passage for doubt in doubts))
    return {
        "task": passages,
        "questions": render_questions(doubts),
        "answers": answers_given(expected, doubts),
    }


def answers_given(verdict: Mapping[str, Any], doubts: Sequence[Mention]) -> dict[str, bool]:
    return {doubt.subject: bool(is_blocker(verdict, doubt)) for doubt in doubts}


def _question_inputs(findings: Findings, doubts: Sequence[Mention]) -> Row:
    return {
        "snapshot": render_board(findings, doubts),
        "task": render_task(findings, doubts),
        "questions": render_questions(doubts),
    }


def _truth(reply: Mapping[str, Any], subject: str) -> bool:
    if (answer := _TRUTH.get(str(reply.get(subject)).strip().lower())) is None:
        raise Rejected("valid", f"{quoted(subject)} needs the answer true or false")
    return answer


def _whole_verdict(reply: dict[str, Any], findings: Findings) -> Verdict:
    """A model may answer the whole question instead. Code still decides what its words refer to."""
    decision = re.sub(r"[ -]", "_", str(reply["decision"]).strip().upper())
    items = reply.get("missing_info") or []
    items = [str(item) for item in (items if isinstance(items, list) else [items])]
    said = " ".join(
        [*(str(reply.get(key) or "") for key in ("conflict_file", "conflict_with", "reason")), *items]
    )
    if decision == "PROCEED":
        return findings.verdict()
    if decision == "CONFLICT":
        tokens = {token.rstrip(".") for token in re.findall(r"[^\s`'\",;:()]+", said)}
        named = [m.subject for m in findings.files if {m.subject, findings.board.claims[m.subject]} & tokens]
        named.sort(key=lambda claim: claim not in tokens)
        return findings.claim_verdict(named[0]) if named else Verdict(decision="CONFLICT")
    if decision != "NEED_INFO":
        raise Rejected("valid", "the decision must be PROCEED, NEED_INFO or CONFLICT")
    names = [name for item in items for name in _names_in(item, findings) or [item]] or _names_in(
        said, findings
    )
    missing = list(dict.fromkeys([*findings.missing, *names]))
    return Verdict(
        decision="NEED_INFO", reason=f"Not on the board: {', '.join(missing)}.", missing_info=missing
    )


def _names_in(text: str, findings: Findings) -> list[str]:
    written = set(re.findall(r"\w+", text))
    return [mention.subject for mention in findings.names if mention.subject in written]


def _check_missing(names: Sequence[str], findings: Findings) -> None:
    if not names:
        raise Rejected("missing_is_named", "NEED_INFO must list what is missing")
    for name in set(names) - set(findings.task.consumes):
        if not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", findings.task.body):
            raise Rejected("missing_is_in_task", f"the task does not name {shorten(quoted(name), 80)}")
        if findings.board.has(name):
            raise Rejected("missing_is_not_on_board", f"{shorten(quoted(name), 80)} is on the board")
