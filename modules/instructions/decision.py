"""What did this message ask for?"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import pydantic

from adjudge.modules.core.hooks import demos_for, lm_of
from adjudge.modules.core.model_stage import GaveUp
from adjudge.modules.core.question import Asking
from adjudge.modules.core.restoring import take_shipped
from adjudge.modules.core.typed import TypedDecision
from adjudge.modules.core.values import labelled
from adjudge.modules.instructions import parser
from adjudge.modules.instructions.asking import Screened, question_for, screen
from adjudge.modules.instructions.board import read_board
from adjudge.modules.instructions.case import UNSURE, InstructionsCase
from adjudge.modules.instructions.drafts import Draft
from adjudge.modules.instructions.grammar import parse_all, scan_board_form, scan_call
from adjudge.modules.instructions.history import MOST_MESSAGE_CHARACTERS, Turn, read_history
from adjudge.modules.instructions.own import OwnOperations
from adjudge.modules.instructions.prompts import SMALL_ROOM, shown
from adjudge.modules.instructions.references import read_collections, references_in
from adjudge.modules.instructions.replies import Answer
from adjudge.modules.instructions.requests import Requests
from adjudge.modules.instructions.resolving import resolve, resolve_stated, with_items_named
from adjudge.modules.learned.heads.shape import Shape
from adjudge.modules.schema.case import NO_ANSWER, NoAnswer, Row
from adjudge.modules.schema.validation import Rejected, explain
from adjudge.runtime.errors import InputError
from adjudge.runtime.models import is_local
from adjudge.runtime.text import plain, quoted, shorten
from adjudge.signatures.instructions import BOARD_OPERATIONS, Operation, Proposal, ReadMessage

_NOT_ONE = "(not one request)"
_STOCK_REPLIES = {
    "proposal": "",
    "clarification": "Which do you mean?",
    "refusal": "I cannot do that here.",
    "chat": "Noted.",
}
_YES = re.compile(r"(?:\W*\b(?:y|yes|yeah|yep|ok|okay|sure|please|do it|go ahead)\b){1,4}\W*", re.I)
_FREE_TEXT = ("title", "description", "name", "pattern")


class Instructions(TypedDecision[Proposal]):
    """`Instructions()(message=..., board=...)` gives a `Proposal`, for a person to approve.

    `types` are operations of your own, as classes or JSON Schemas, in place of the board's or, with
    `keep_board`, beside them.
    """

    name = "instructions"
    learner = parser.Parser
    other_stages = (Requests, parser.FirstParser)
    sized_elsewhere = ("board",)
    fits_the_room = True

    def __init__(
        self, types: Any = None, *, keep_board: bool | None = None, shipped: bool = True, **options: Any
    ) -> None:
        super().__init__(ReadMessage, types, **options)
        self.keep_board = keep_board
        if shipped and (types is None or keep_board):
            take_shipped(self)

    def settings(self) -> dict[str, Any]:
        return super().settings() | ({"keep_board": True} if self._keeps_board else {})

    @property
    def _keeps_board(self) -> bool:
        return bool(self.compiled.settings.get("keep_board") if self.keep_board is None else self.keep_board)

    @property
    def input_names(self) -> tuple[str, ...]:
        return ("message", "board", "history", "types", "collections")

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
        if self.types is None and inputs.get("types") is None:
            return InstructionsCase(inputs, text, board, history, None, True, {})
        own, collections = (
            OwnOperations(self.types_for(inputs)),
            read_collections(inputs.get("collections"), board),
        )
        for name in own.types:
            if self._keeps_board and name in BOARD_OPERATIONS:
                raise InputError(f"{name} is one of the board's operations, so give yours another name")
            for key, wanted in own.references(name).items():
                if wanted not in collections:
                    raise InputError(f"{name}.{key} refers to {wanted!r}, which `collections` does not hold")
        return InstructionsCase(inputs, text, board, history, own, self._keeps_board, collections)

    def rule(self, case: InstructionsCase) -> Proposal | NoAnswer:
        if confirmed := self._confirmed(case):
            return confirmed

        def scan(text: str, position: int) -> tuple[Operation, int] | None:
            on_board = scan_board_form(text, position) if case.has_board_operations else None
            return on_board or (scan_call(text, position) if case.own else None)

        operations = parse_all(case.text, scan)
        # "update card X" alone could be asking for anything.
        is_vague = any(
            each.fields.keys() == {"card_id"} and each.type == "update_card" for each in operations
        )
        if (is_vague and case.has_board_operations) or (not operations and case.text.strip()):
            return NO_ANSWER
        drafts = [resolve_stated(each, case) for each in operations]
        proposal = case.proposal(drafts)
        try:
            self.check(case, proposal)
        except Rejected as rejection:
            return case.proposal([replace(each, refusal=rejection.message) for each in drafts])
        return proposal

    def _confirmed(self, case: InstructionsCase) -> Proposal | None:
        """A plain yes to our own question stands for the reading that it spelt out."""
        *before, request, question = [Turn("", ""), Turn("", ""), *case.every_turn]
        if not (question.content.startswith(UNSURE) and request.role == "user" and _YES.fullmatch(case.text)):
            return None
        history = [turn._asdict() for turn in before[2:]]
        earlier = self.prepare({**case.inputs, "message": request.content, "history": history})
        earlier.is_confirmed = True
        guess = self.opinion(earlier).checked(self, earlier)
        return self.static_answer(earlier) if guess.value is NO_ANSWER else cast(Proposal, guess.value)

    def static_answer(self, case: InstructionsCase) -> Proposal:
        named = parser.operations_named(case.own, case.text) if case.own else []
        drafts = [resolve_stated(with_items_named(each, case), case) for each in named]
        return (
            parser.static_proposal(case, drafts) if case.has_board_operations else case.wary_proposal(drafts)
        )

    def late_answer(self, case: InstructionsCase) -> Proposal:
        return case.proposal([Draft("unread", refusal="it could not be read in time", said=case.text)])

    def ask(self, case: InstructionsCase) -> Asking[Proposal]:
        if (lm := lm_of(self)) is None:
            raise GaveUp(None)
        is_small = is_local(lm)
        suggesting = is_small and not case.own and parser.wants_new_cards(case, self.compiled.stage)
        demos = [demo for row in demos_for(self, self.predict, case) if (demo := self._demo(row, case))]
        screened = Screened(case.own.shortlist(case.stated, case.ranking) if case.own else [])
        if case.own and is_small and not case.has_board_operations and self.max_calls > 1:
            screened = yield from screen(case.own, case, screened.names)
            if not screened.names:
                return Answer(screened.outcomes[0], [], [], "").as_proposal(case)
        proposal: Proposal = yield question_for(
            self.predict, case, demos, screened, suggesting=suggesting, is_small=is_small
        )
        return proposal

    def _demo(self, row: Row, case: InstructionsCase) -> Row | None:
        if "expected" not in row:
            return row
        own_case, expected = self._stored(row)
        if own_case.has_board_operations != case.has_board_operations or "operations" not in expected:
            return None
        operations, outcome = expected["operations"], self.label_of(own_case, expected)
        names = [each["type"] for each in operations if own_case.own_name(each["type"])]
        cards = [
            each["fields"]["card_id"]
            for each in operations
            if each["type"] not in names and "card_id" in each["fields"]
        ]
        names = list(
            dict.fromkeys([*(own_case.own.shortlist(own_case.stated, []) if own_case.own else ()), *names])
        )
        reply = expected.get("reply") or _STOCK_REPLIES[outcome]
        return {
            **shown(own_case, names, SMALL_ROOM // 3, cards),
            "outcome": outcome,
            "operations": operations,
            "reply": reply,
        }

    def group_of(self, row: Row) -> str | None:
        return next((str(each["type"]) for each in row["expected"].get("operations", ())), None)

    def shape_of(self, case: InstructionsCase) -> Shape | None:
        return (
            Shape({**case.own.types.schemas(), _NOT_ONE: {}}, allow_none=True)
            if case.own and not case.has_board_operations
            else None
        )

    def to_parts(self, case: InstructionsCase, expected: Any) -> tuple[str | None, dict[str, Any]] | None:
        operations = expected.get("operations", ())
        if len(operations) == 1:
            return operations[0]["type"], operations[0]["fields"]
        return None if self.label_of(case, expected) == "chat" else _NOT_ONE, {}

    def from_parts(self, case: InstructionsCase, name: str | None, fields: dict[str, Any]) -> Proposal:
        if name == _NOT_ONE or case.own is None:
            raise Rejected("one_request", "the message is not one whole request")
        draft = resolve(Operation(type=name, fields=fields), case) if name else None
        if draft and (draft.missing or draft.refusal):
            raise Rejected("valid", draft.refusal or f"{draft.missing[0]} was not found")
        return case.proposal([draft] if draft else [])

    def from_caller(self, case: InstructionsCase, value: Any) -> Proposal:
        if isinstance(value, Proposal):
            return value
        given = self.read_expected(case, value)
        if not given.get("operations"):
            return Proposal(outcome=given.get("outcome", "chat"), reply=given.get("reply", ""))
        operations = [Operation(**each) for each in given["operations"]]
        return case.proposal([resolve(each, case) for each in operations])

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
            draft = resolve_stated(operation, case)
            unknown = (
                ()
                if case.own_name(draft.type) or draft.refusal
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
        return self._stored(row)[1]

    def _stored(self, row: Row) -> tuple[InstructionsCase, Any]:
        """A shipped demo has none of the collections that the caller's operations refer to."""
        schemas = self.types.schemas().values() if self.types else ()
        empty: Row = {
            name: []
            for schema in schemas
            for _, name in references_in(schema)
            if name not in ("cards", "columns")
        }
        return labelled(self, {"collections": empty, **row})

    def _comparable(self, case: InstructionsCase, operation: Mapping[str, Any]) -> dict[str, Any]:
        if case.own and case.own_name(operation["type"]):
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
