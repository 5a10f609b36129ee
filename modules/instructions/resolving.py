"""Hold operations that someone else wrote, a person in the grammar or a model, against the facts."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from adjudge.modules.instructions import parser
from adjudge.modules.instructions.board import Board, Cards
from adjudge.modules.instructions.case import InstructionsCase
from adjudge.modules.instructions.drafts import (
    UNSUPPORTED,
    Draft,
    aimed_at,
    no_such_card,
    no_such_column,
    no_such_position,
    not_among,
    which_of,
)
from adjudge.modules.instructions.grammar import render_call, render_instruction
from adjudge.modules.instructions.references import Collection
from adjudge.modules.schema.validation import Rejected
from adjudge.signatures.instructions import BOARD_OPERATIONS, Operation


def resolve(operation: Operation, case: InstructionsCase) -> Draft:
    """Raises `Rejected` if the fields are there, and wrong."""
    if case.own and (name := case.own_name(operation.type)):
        return _resolve_own(Operation(type=name, fields=operation.fields), case)
    if not case.has_board_operations or operation.type not in BOARD_OPERATIONS:
        return Draft(operation.type, refusal=UNSUPPORTED, said=render_call(operation))
    return _resolve_on_board(Operation(type=operation.type, fields=_tidied(operation)), case.board)


def resolve_stated(operation: Operation, case: InstructionsCase) -> Draft:
    """For an operation that no retry can mend."""
    try:
        return resolve(operation, case)
    except Rejected as rejection:
        return Draft(operation.type, refusal=rejection.message, said=render_call(operation))


def with_items_named(operation: Operation, case: InstructionsCase) -> Operation:
    """With no model: fill each reference with what the message names in that collection."""
    assert case.own
    fields, written = dict[str, Any](), case.own.written_schema(operation.type)
    for key, name in case.own.references(operation.type).items():
        if words := parser.name_in(case.text, case.collections[name].index):
            fields[key] = [words] if written["properties"][key]["type"] == "array" else words
    return Operation(type=operation.type, fields=fields)


def _resolve_own(operation: Operation, case: InstructionsCase) -> Draft:
    assert case.own
    fields, said, unclear = dict(operation.fields), render_call(operation), None
    for key, name in case.own.references(operation.type).items():
        if (value := fields.get(key)) in (None, ""):
            continue
        collection, ids = case.collections[name], []
        for written in map(str, value if isinstance(value, list) else [value]):
            if not (found := _items_called(written, collection)):
                return Draft(operation.type, refusal=not_among(name, written), said=said)
            if len(found) > 1:
                unclear = unclear or Draft(
                    operation.type, missing=(key,), question=which_of(found, collection.index)
                )
            ids.append(collection.id_at(min(found)))
        fields[key] = ids if isinstance(value, list) else ids[0]
    return replace(unclear or case.own.draft(Operation(type=operation.type, fields=fields)), said=said)


def _items_called(written: str, collection: Collection) -> Cards:
    index = collection.index
    numbered = (index.with_id(word) for word in re.findall(r"[\w-]*\d[\w-]*", written[:300]))
    return (
        collection.exactly(written.strip())
        or parser.cards_called(written, index)
        or frozenset().union(*numbered)
    )


def _resolve_on_board(operation: Operation, board: Board) -> Draft:
    said, schema = render_instruction(operation), BOARD_OPERATIONS[operation.type]
    fields = {
        name: value for name in schema["properties"] if str(value := operation.fields.get(name, "")).strip()
    }
    missing = [name for name in schema["required"] if name not in fields]
    if operation.type == "update_card" and not {"title", "description"} & fields.keys():
        missing.append("title")
    refusal, cards = None, frozenset[int]()
    if "column" in fields:
        if (column := parser.column_called(str(fields["column"]), board)) is None:
            refusal = no_such_column(board, str(fields["column"]))
        fields["column"] = column or fields["column"]
    if "position" in fields and not 0 <= fields["position"] < len(board.columns):
        refusal = refusal or no_such_position(len(board.columns))
    if "card_id" in fields:
        cards = parser.cards_called(str(fields["card_id"]), board)
        refusal = refusal if cards else no_such_card(str(fields["card_id"]))
        fields.update(aimed_at(cards, board))
        if len(cards) > 1:
            del fields["card_id"]
            missing.insert(0, "card_id")
    return Draft(operation.type, fields, tuple(missing), cards, refusal, said)


def _tidied(operation: Operation) -> dict[str, Any]:
    """The fields in the types that the grammar has."""
    given: Mapping[str, Any] = {name: value for name, value in operation.fields.items() if value is not None}
    is_whole = re.fullmatch(r"-?[0-9]{1,9}", str(given.get("position", 0)))
    if not is_whole or any(type(value) not in (str, int) for value in given.values()):
        raise Rejected("valid", f"the fields of {operation.type} must be text, and a position a whole number")
    return {name: int(value) if name == "position" else str(value) for name, value in given.items()}
