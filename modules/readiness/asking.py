"""Put a poll to a model: the whole question, or true-or-false questions on a few mentions."""

from __future__ import annotations

import functools
import json
from collections.abc import Mapping, Sequence
from typing import Any

import dspy

from adjudge.modules.core.question import Question
from adjudge.modules.readiness.board import Board
from adjudge.modules.readiness.cues.findings import Findings, ReadinessCase, is_blocker
from adjudge.modules.readiness.cues.wording import Mention
from adjudge.modules.readiness.plain_reply import read_plain_verdict
from adjudge.modules.readiness.snapshot import (
    render_board,
    render_questions,
    render_task,
    whole_board,
    whole_task,
)
from adjudge.modules.readiness.tasks import read_task
from adjudge.modules.readiness.verdicts import read_verdict
from adjudge.modules.schema.case import Row
from adjudge.modules.schema.validation import Rejected
from adjudge.runtime.models import is_built_in, is_local
from adjudge.runtime.providers.routes import dialect_of
from adjudge.runtime.text import plain, quoted
from adjudge.signatures.readiness import Verdict

_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
_OUTPUTS = {
    "decision": {"type": "string", "enum": ["PROCEED", "NEED_INFO", "CONFLICT"]},
    "missing_info": {"type": "array", "items": {"type": "string"}},
    "conflict_file": {"type": ["string", "null"]},
}


def question_for(
    predictor: dspy.Predict, lm: dspy.BaseLM, case: ReadinessCase, demos: Sequence[Row]
) -> Question:
    findings, is_first_version = case.findings, "questions" in predictor.signature.input_fields
    is_small = bool(findings.doubts) and (is_local(lm) if is_first_version else is_built_in(lm))
    asked = findings.doubts if is_small else findings.suspects
    if is_small:
        board, task = render_board(findings, asked), render_task(findings, asked)
        if task != findings.task.body.strip():
            case.left_out.append("the local model was shown only the passages in doubt")
    else:
        task = whole_task(findings, case.room * 3 // 4, case.left_out)
        board = whole_board(
            findings, case.room // 4 if is_local(lm) else case.room - len(task), case.left_out
        )
    is_closed = dialect_of(lm) == "systemone"
    outputs: dict[str, Any] = {"decision": _OUTPUTS["decision"]} if is_closed else _OUTPUTS
    if asked and (is_closed or is_first_version):
        outputs = {each.subject: {"type": "boolean"} for each in asked}
    if is_first_version:
        questions = render_questions(asked) or '"decision": PROCEED, NEED_INFO or CONFLICT?'
        inputs = {"snapshot": board, "task": task, "questions": questions}
    else:
        inputs = {"board": f"{board}\n{render_questions(asked)}" if is_closed else board, "task": task}

    def read(reply: dict[str, Any]) -> tuple[Verdict, dict[str, Any]]:
        verdict = _read(reply, findings, asked, is_narrow="decision" not in outputs)
        return verdict, _as_outputs(plain(verdict), asked, is_first_version)

    shown = [each for demo in demos if (each := _demo(demo, is_first_version))]
    schema = {
        "type": "object",
        "properties": outputs,
        "required": list(outputs),
        "additionalProperties": False,
    }
    return Question(predictor, inputs, schema, read, shown, ("questions",), True, read_plain_verdict)


def _read(reply: dict[str, Any], findings: Findings, asked: Sequence[Mention], *, is_narrow: bool) -> Verdict:
    reply = reply["verdict"] if isinstance(reply.get("verdict"), dict) else reply
    if isinstance(reply.get("verdict"), str):
        reply = {"decision": reply["verdict"], **reply}
    answers = {each.subject: _TRUTH.get(str(reply.get(each.subject)).strip().lower()) for each in asked}
    given = {subject: answer for subject, answer in answers.items() if answer is not None}
    if "decision" in reply and "decision" not in given:
        return read_verdict(reply, findings)
    if unanswered := [
        each.subject for each in findings.doubts if each.subject not in given and each in asked
    ]:
        given = {}
    if not given:
        wanted = (
            f"{quoted((unanswered or list(answers))[0])} needs the answer true or false" if is_narrow else ""
        )
        raise Rejected("valid", wanted or "the reply needs a decision")
    return findings.settled_by(given)


def _as_outputs(verdict: Mapping[str, Any], asked: Sequence[Mention], is_first_version: bool) -> Row:
    if is_first_version:
        return {"answers": {each.subject: bool(is_blocker(verdict, each)) for each in asked}}
    return {name: verdict.get(name, [] if name == "missing_info" else None) for name in _OUTPUTS}


def _demo(demo: Row, is_first_version: bool) -> Row | None:
    if "expected" in demo:
        return _demo_of_row(quoted([demo["task"], demo["board"], demo["expected"]]), is_first_version)
    return demo if ("questions" in demo) is is_first_version else None


@functools.lru_cache(maxsize=512)  # Reading a demo's task takes as long as the rest of a poll.
def _demo_of_row(row: str, is_first_version: bool) -> Row | None:
    given, board, expected = json.loads(row)
    task = read_task(given)
    findings = Findings(task, Board(board, task.id))
    if not is_first_version:
        shown = {
            "board": render_board(findings, findings.files),
            "task": render_task(findings, findings.suspects),
        }
        return {**shown, **_as_outputs(expected, (), False)}
    doubts = [each for each in findings.doubts if is_blocker(expected, each) is not None]
    # The sentences in doubt teach as much as the whole task, in a fraction of the tokens.
    shown = {
        "task": " ".join(dict.fromkeys(each.passage for each in doubts)),
        "questions": render_questions(doubts),
    }
    return {**shown, **_as_outputs(expected, doubts, True)} if doubts else None
