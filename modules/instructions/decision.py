"""What did this message ask for?"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pydantic

from adjudge.modules.core.hooks import demos_for, lm_of
from adjudge.modules.core.question import Asking
from adjudge.modules.core.restoring import take_shipped
from adjudge.modules.core.typed import TypedDecision
from adjudge.modules.core.values import labelled
from adjudge.modules.instructions import parser
from adjudge.modules.instructions.asking import is_beyond, question_for, shown
from adjudge.modules.instructions.board import read_board
from adjudge.modules.instructions.case import InstructionsCase
from adjudge.modules.instructions.grammar import parse_all, scan_board_form, scan_call
from adjudge.modules.instructions.history import MOST_MESSAGE_CHARACTERS, read_history
from adjudge.modules.instructions.own import OwnOperations
from adjudge.modules.instructions.requests import Requests
from adjudge.modules.instructions.resolving import resolve
from adjudge.modules.learned.heads.shape import Shape
from adjudge.modules.schema.case import NO_ANSWER, NoAnswer, Row
from adjudge.modules.schema.validation import Rejected, explain
from adjudge.runtime.errors import InputError
from adjudge.runtime.models import is_local
from adjudge.runtime.text import plain, quoted, shorten
from adjudge.signatures.instructions import BOARD_OPERATIONS, ExtractInstructions, Operation, Proposal

_NOT_ONE = "(not one request)"
_FREE_TEXT = ("title", "description", "name", "pattern")


class Instructions(TypedDecision[Proposal]):
    """`Instructions()(message=..., board=...)` gives a `Proposal`, for a person to approve.

    `types` are operations of your own, as classes or JSON Schemas, in place of the board's.
    """

    name = "instructions"
    learner = parser.Parser
    other_stages = (Requests,)
    sized_elsewhere = ("board",)
    fits_the_room = True

    def __init__(self, types: Any = None, *, shipped: bool = True, **options: Any) -> None:
        super().__init__(ExtractInstructions, types, **options)
        if shipped and types is None:
            take_shipped(self)

    @property
    def input_names(self) -> tuple[str, ...]:
        return ("message", "board", "history", "types")

    def text_of_row(self, row: Mapping[str, Any]) -> str:
        if not isinstance(message := row.get("message"), str):
            raise InputError("`message` is missing, or is not text")
        if len(message) > MOST_MESSAGE_CHARACTERS:
            raise InputError(
                f"`message` has {len(message):,} characters, and the limit is {MOST_MESSAGE_CHARACTERS:,}"
            )
        return message

    def prepare(self, inputs: dict[str, Any]) -> InstructionsCase:
        text = self.text_of_row(inputs)
        history, board = read_history(inputs.get("history")), read_board(inputs.get("board"))
        has_own = self.types is not None or inputs.get("types") is not None
        return InstructionsCase(
            inputs, text, board, history, OwnOperations(self.types_for(inputs)) if has_own else None
        )

    def rule(self, case: InstructionsCase) -> Proposal | NoAnswer:
        if own := case.own:
            operations = parse_all(case.text, scan_call)
            drafts = [own.stated(each) for each in operations]
        else:
            board = case.board
            operations = parse_all(case.text, scan_board_form)
            drafts = [resolve(operation, board) for operation in operations]
            # "update card X" alone could be asking for anything.
            drafts = (
                []
                if any(
                    each.fields.keys() == {"card_id"} and each.type == "update_card" for each in operations
                )
                else drafts
            )
        if not drafts and case.text.strip():
            return NO_ANSWER
        proposal = case.proposal(drafts)
        try:
            self.check(case, proposal)
        except Rejected as rejection:
            return case.proposal([replace(each, refusal=rejection.message) for each in drafts])
        return proposal

    def static_answer(self, case: InstructionsCase) -> Proposal:
        return case.proposal(
            parser.operations_named(case.own, case.text) if case.own else parser.best_drafts(case)
        )

    def ask(self, case: InstructionsCase) -> Asking[Proposal]:
        suggesting = not case.own and any(
            draft.open_ended for draft in parser.best_drafts(case, self.compiled.stage)
        )
        demos = [demo for row in demos_for(self, self.predict, case) if (demo := self._demo(row, case))]
        lm = lm_of(self)
        is_small = lm is not None and is_local(lm)
        if is_small and case.own and self.max_calls > 1 and (yield from is_beyond(case.own, case)):
            return case.proposal([], "None of the available operations fits that.")
        proposal: Proposal = yield question_for(
            self.predict, case, demos, suggesting=suggesting, is_small=is_small
        )
        return proposal

    def _demo(self, row: Row, case: InstructionsCase) -> Row | None:
        if "expected" not in row:
            return row
        own_case, expected = labelled(self, row)
        if bool(own_case.own) != bool(case.own) or "operations" not in expected:
            return None
        operations = expected["operations"]
        if expected.get("outcome") in ("clarification", "refusal"):
            return None  # The label does not say what was asked for.
        cards = (
            []
            if case.own
            else [each["fields"]["card_id"] for each in operations if "card_id" in each["fields"]]
        )
        inputs = shown(own_case, [each["type"] for each in operations], cards)
        reply = expected.get("reply") or ("" if operations else "Noted.")
        return {**inputs, "actionable": bool(operations), "operations": operations, "reply": reply}

    def group_of(self, row: Row) -> str | None:
        return next((str(each["type"]) for each in row["expected"].get("operations", ())), None)

    def shape_of(self, case: InstructionsCase) -> Shape | None:
        return Shape({**case.own.types.schemas(), _NOT_ONE: {}}, allow_none=True) if case.own else None

    def to_parts(self, case: InstructionsCase, expected: Any) -> tuple[str | None, dict[str, Any]] | None:
        operations = expected.get("operations", ())
        if len(operations) == 1:
            return operations[0]["type"], operations[0]["fields"]
        return None if self.label_of(case, expected) == "chat" else _NOT_ONE, {}

    def from_parts(self, case: InstructionsCase, name: str | None, fields: dict[str, Any]) -> Proposal:
        if name == _NOT_ONE or case.own is None:
            raise Rejected("one_request", "the message is not one whole request")
        draft = case.own.draft(Operation(type=name, fields=fields)) if name else None
        if draft and draft.missing:
            raise Rejected("valid", f"{draft.missing[0]} was not found")
        return case.proposal([draft] if draft else [])

    def from_caller(self, case: InstructionsCase, value: Any) -> Proposal:
        if isinstance(value, Proposal):
            return value
        given = self.read_expected(case, value)
        if not given.get("operations"):
            return Proposal(outcome=given.get("outcome", "chat"), reply=given.get("reply", ""))
        operations = [Operation(**each) for each in given["operations"]]
        return case.proposal([case.own.draft(o) if case.own else resolve(o, case.board) for o in operations])

    def to_plain(self, case: InstructionsCase, value: Proposal | None) -> Any:
        assert value is not None
        operations = [case.own.untyped(each) if case.own else each for each in value.operations]
        return plain({**dict(value), "operations": operations})

    def read_expected(self, case: InstructionsCase, expected: Any) -> Any:
        given = (
            {"operations": expected}
            if isinstance(expected, list)
            else {"outcome": expected}
            if isinstance(expected, str)
            else expected
        )
        try:
            checked = Proposal.model_validate(
                {"outcome": "chat", **given} if isinstance(given, Mapping) else given
            )
            operations = [
                case.own.untyped(o) if case.own else Operation.model_validate(o) for o in checked.operations
            ]
        except pydantic.ValidationError as error:
            raise InputError(f"{shorten(quoted(expected))} is not a proposal: {explain(error)}") from None
        given = dict(given)
        if not {"outcome", "operations"} & given.keys():
            raise InputError("expected needs `outcome` or `operations`")
        for operation in operations:
            draft = case.own.stated(operation) if case.own else resolve(operation, case.board)
            unknown = (
                ()
                if case.own or draft.refusal
                else operation.fields.keys() - BOARD_OPERATIONS[draft.type]["properties"].keys()
            )
            if draft.refusal or draft.missing or unknown:
                raise InputError(
                    f"{draft.said} cannot be proposed: "
                    f"{draft.refusal or f'check the field {[*draft.missing, *unknown][0]}'}"
                )
            operation.type, operation.fields = draft.type, draft.fields
        return plain(
            {
                k: v
                for k, v in {**given, "operations": operations}.items()
                if k in given and k in ("outcome", "operations", "reply")
            }
        )

    def label_to_store(self, row: Row) -> Any:
        return labelled(self, row)[1]

    def _comparable(self, case: InstructionsCase, operation: Mapping[str, Any]) -> dict[str, Any]:
        if case.own:
            return case.own.form(operation["type"]).comparable(operation["fields"])
        return comparable_fields(operation["fields"])

    def is_right(self, case: InstructionsCase, expected: Any, value: Any) -> bool:
        def operations(proposal: Any) -> list[Any]:
            return [(each["type"], self._comparable(case, each)) for each in proposal.get("operations", ())]

        same_outcome = expected.get("outcome") in (None, self.label_of(case, value))
        return same_outcome and ("operations" not in expected or operations(expected) == operations(value))

    def label_of(self, case: InstructionsCase, value: Any) -> str:
        return str(value.get("outcome") or ("proposal" if value["operations"] else "chat"))

    def fields_of(self, case: InstructionsCase, value: Any) -> dict[str, Any] | None:
        if "operations" not in value:
            return None
        fields: dict[str, list[Any]] = {}
        for operation in value["operations"]:
            for name, item in self._comparable(case, operation).items():
                fields.setdefault(f"{operation['type']}.{name}", []).append(item)
        return fields


def comparable_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Free text is the same whatever its case and final punctuation."""
    return {
        name: value.casefold().strip(" .!?") if name in _FREE_TEXT else value
        for name, value in fields.items()
    }
