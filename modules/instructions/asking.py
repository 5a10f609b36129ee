"""The one question that instructions asks a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import dspy

from adjudge.modules.choose import Choose
from adjudge.modules.core.question import Asking, Question
from adjudge.modules.core.values import case_of
from adjudge.modules.instructions import parser
from adjudge.modules.instructions.case import InstructionsCase
from adjudge.modules.instructions.drafts import MOST_OPERATIONS, UNSUPPORTED, Draft
from adjudge.modules.instructions.own import OwnOperations
from adjudge.modules.instructions.prompts import (
    BOARD_OUTLINE,
    LONGEST_TURN,
    answer_schema,
    read_answer,
    render_board,
    render_history,
)
from adjudge.modules.instructions.resolving import resolve, tidy_fields
from adjudge.modules.schema.case import Row
from adjudge.modules.schema.validation import Rejected
from adjudge.runtime.text import counted
from adjudge.signatures.instructions import (
    BOARD_DEMOS,
    BOARD_OPERATIONS,
    OWN_DEMOS,
    SUGGESTING_DEMOS,
    Operation,
    Proposal,
)

_LEAST_SUGGESTED, _MOST_SUGGESTED = 3, 6
_FAIR_DOUBT = 0.2


def shown(case: InstructionsCase, names: Sequence[str] = (), cards: Sequence[str] = ()) -> Row:
    """The Signature's inputs. `names` and `cards` are operations and card IDs that must be among them."""
    if own := case.own:
        names = list(dict.fromkeys([*own.shortlist(case.stated, case.ranking), *names]))
    return {
        "available": "\n\n".join(own.form(name).outline for name in names) if own else BOARD_OUTLINE,
        "board": render_board(case.board, parser.relevant_cards(case, cards)),
        "history": render_history(case.history),
        "message": case.text,
    }


def _fitted(case: InstructionsCase, is_small: bool) -> Row:
    """The whole board if the model has room for it, and a note of whatever it is not shown."""
    inputs, count = shown(case), len(case.board.cards)
    if not is_small and len(whole := render_board(case.board, range(count)) or "") <= case.room:
        inputs["board"] = whole or None
    elif others := count - len(parser.relevant_cards(case, ())):
        case.left_out.append(
            f"the model was not shown {counted(others, 'card')} that the message does not seem to name"
        )
    if len(case.inputs.get("history") or ()) > len(case.history) or any(
        len(t.content) > LONGEST_TURN for t in case.history
    ):
        case.left_out.append(
            f"the model was shown the last {len(case.history)} turns, {LONGEST_TURN:,} characters of each"
        )
    return inputs


def question_for(
    predictor: dspy.Predict, case: InstructionsCase, demos: list[Row], *, suggesting: bool, is_small: bool
) -> Question:
    """`suggesting` narrows the reply to new cards: left to choose, a small model writes one, or none."""
    inputs, counts = _fitted(case, is_small), {}
    if own := case.own:
        fields = {name: own.form(name).schema for name in own.shortlist(case.stated, case.ranking)}
        demos = demos or OWN_DEMOS
    else:
        fields, demos = BOARD_OPERATIONS, demos or BOARD_DEMOS
        if suggesting and is_small:
            title = {"type": "string", "minLength": 8, "maxLength": 80}
            fields = {
                "create_card": {"type": "object", "properties": {"title": title}, "required": ["title"]}
            }
            counts = {"minItems": _LEAST_SUGGESTED, "maxItems": _MOST_SUGGESTED}
            inputs, demos = {**inputs, "board": None}, SUGGESTING_DEMOS
        demos = [{"available": BOARD_OUTLINE, **demo} for demo in demos]
    # A field that must be written would be made up. Left out, it becomes a question.
    fields = (
        fields
        if counts or is_small
        else {name: {**schema, "required": []} for name, schema in fields.items()}
    )
    if is_small:
        counts = {"maxItems": MOST_OPERATIONS + 1, **counts}

    def read(reply: dict[str, Any]) -> tuple[Proposal, dict[str, Any]]:
        actionable, operations, words = read_answer(reply)
        if is_small and not actionable and not suggesting:
            operations = []
        drafts = (
            _own_drafts(case, operations, is_small)
            if case.own
            else _board_drafts(case, operations, suggesting)
        )
        if actionable and not drafts:
            asks = words.rstrip().endswith("?") and words.count("?") == 1
            drafts = [
                Draft("unclear", missing=("request",)) if asks else Draft("unsupported", refusal=UNSUPPORTED)
            ]
            drafts = [replace(drafts[0], said=case.text)]
        outputs = {
            "actionable": actionable,
            "operations": [each.model_dump() for each in operations],
            "reply": words,
        }
        return case.proposal(drafts, words), outputs

    return Question(predictor, inputs, answer_schema(fields, **counts), read, demos, ("available", "board"))


def is_beyond(own: OwnOperations, case: InstructionsCase) -> Asking[bool]:
    """A small model uses whatever operation it is shown. Asked to choose, it does show its doubt."""
    names = own.shortlist(case.stated, case.ranking)
    chooser = Choose([own.types[name] for name in names], allow_none=True)
    choice = case_of(chooser, {"context": case.stated})
    chances = yield replace(chooser.question(choice, names, with_none=True), is_aside=True)
    return bool(chances.get(choice.none_name, 0) > _FAIR_DOUBT)


def _own_drafts(case: InstructionsCase, operations: list[Operation], is_small: bool) -> list[Draft]:
    assert case.own
    if not is_small:
        return [case.own.draft(operation) for operation in operations]
    distinct = {
        each.model_dump_json(): each for each in (case.own.grounded(o, case.stated) for o in operations)
    }
    return [case.own.draft(operation) for operation in distinct.values()]


def _board_drafts(case: InstructionsCase, operations: list[Operation], suggesting: bool) -> list[Draft]:
    board, drafts = case.board, []
    for operation in operations:
        if (fields := tidy_fields(operation.fields)) is None:
            raise Rejected(
                "valid", f"the fields of {operation.type} must be text, and a position a whole number"
            )
        if suggesting and operation.type == "create_card" and (column := parser.column_for_new_cards(case)):
            fields = {"column": column, **fields}
        drafts.append(resolve(Operation(type=operation.type, fields=fields), board))
    return parser.Vetting(case).vet(drafts)
