"""What instructions asks a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import dspy

from adjudge.modules.choose import Choose
from adjudge.modules.core.question import Asking, Question
from adjudge.modules.core.values import case_of
from adjudge.modules.instructions import parser
from adjudge.modules.instructions.case import InstructionsCase
from adjudge.modules.instructions.own import OwnOperations
from adjudge.modules.instructions.prompts import BOARD_OUTLINE, SMALL_ROOM, shown
from adjudge.modules.instructions.replies import OUTCOMES, Answer, answer_schema, read_answer
from adjudge.modules.instructions.requests import JOIN
from adjudge.modules.schema.case import Row
from adjudge.runtime.json_schema import Schema
from adjudge.signatures.instructions import BOARD_OPERATIONS, Operation, Proposal
from adjudge.signatures.instructions_demos import BOARD_DEMOS, OWN_DEMOS, SUGGESTING_DEMOS

_SUGGESTED = {"minItems": 3, "maxItems": 6}
_NEW_CARD = {
    "type": "object",
    "properties": {"title": {"type": "string", "minLength": 8, "maxLength": 80}},
    "required": ["title"],
}
_FAIR_DOUBT, _FAINT = 0.2, 0.02
_SMALL_TALK = "small_talk"


class Screened(NamedTuple):
    """The caller's operations, and the outcomes, that a model may answer with."""

    names: list[str]
    outcomes: list[str] = OUTCOMES


def question_for(
    predictor: dspy.Predict,
    case: InstructionsCase,
    demos: list[Row],
    screened: Screened,
    *,
    suggesting: bool,
    is_small: bool,
) -> Question:
    """`suggesting` narrows a small model's reply to new cards: left to choose, it writes one, or none."""
    is_first_version = "actionable" in predictor.signature.output_fields
    names = screened.names
    inputs = shown(case, names, SMALL_ROOM if is_small else case.room)
    fields, outcomes, counts = _fields(case, names, is_small), screened.outcomes, {}
    demos = demos or (BOARD_DEMOS if case.has_board_operations else OWN_DEMOS)
    if suggesting and is_small:
        fields, outcomes, counts = {"create_card": _NEW_CARD}, OUTCOMES[:1], _SUGGESTED
        inputs, demos = {**inputs, "board": None}, SUGGESTING_DEMOS

    def read(reply: dict[str, Any]) -> tuple[Proposal, dict[str, Any]]:
        answer = read_answer({**reply, "actionable": True} if counts else reply)
        if is_small and reply.get("actionable") is False and not counts:
            answer = answer._replace(outcome="chat", operations=[])
        if counts and (column := parser.column_for_new_cards(case)):
            answer = answer._replace(operations=[_placed(each, column) for each in answer.operations])
        held = _grounded(answer, case.own, case.stated) if is_small and case.own else answer
        return held.as_proposal(case), answer.as_outputs(is_first_version)

    schema = answer_schema(
        fields, is_first_version=is_first_version, is_small=is_small, outcomes=outcomes, **counts
    )
    demos = [
        {"available": BOARD_OUTLINE, **each, **read_answer(each).as_outputs(is_first_version)}
        for each in demos
    ]
    return Question(
        predictor,
        inputs,
        schema,
        read,
        demos,
        ("available", "board"),
        described=("outcome", "operations", "rejected"),
    )


def _fields(case: InstructionsCase, names: Sequence[str], is_small: bool) -> dict[str, Schema]:
    fields = dict(BOARD_OPERATIONS) if case.has_board_operations else {}
    fields |= {name: case.own.written_schema(name) for name in names} if case.own else {}
    # A field that must be written would be made up. Left out, it becomes a question.
    return fields if is_small else {name: {**schema, "required": []} for name, schema in fields.items()}


def _placed(operation: Operation, column: str) -> Operation:
    return Operation(type=operation.type, fields={"column": column, **operation.fields})


def _grounded(answer: Answer, own: OwnOperations, stated: str) -> Answer:
    distinct = {each.model_dump_json(): each for each in (own.grounded(o, stated) for o in answer.operations)}
    return answer._replace(operations=list(distinct.values()))


def screen(own: OwnOperations, case: InstructionsCase, names: list[str]) -> Asking[Screened]:
    """A small model uses whatever operation it is shown. Asked to choose, it does show its doubt."""
    options = {name: own.types[name].description for name in names}
    options.setdefault(_SMALL_TALK, "A greeting, thanks or a remark that asks for nothing.")
    chooser = Choose(options, allow_none=True)
    choice = case_of(chooser, {"context": case.stated})
    chances = yield replace(chooser.question(choice, list(options), with_none=True), is_aside=True)
    beyond = {"refusal": chances.get(choice.none_name, 0), "chat": chances.get(_SMALL_TALK, 0)}
    if (doubt := sum(beyond.values())) > _FAIR_DOUBT and _SMALL_TALK not in names:
        return Screened([], [max(beyond, key=lambda each: beyond[each])])
    may_be_several = JOIN.search(case.text.rstrip(".!? ")) is not None
    likely = [name for name in names if may_be_several or chances.get(name, 0) > _FAINT]
    return Screened(likely, OUTCOMES[: 2 if doubt < _FAINT else 3]) if chances and likely else Screened(names)
