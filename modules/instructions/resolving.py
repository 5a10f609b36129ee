"""Hold operations that someone else wrote, a person in the grammar or a model, against the board."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from adjudge.modules.instructions import parser
from adjudge.modules.instructions.board import Board
from adjudge.modules.instructions.drafts import (
    UNSUPPORTED,
    Draft,
    aimed_at,
    no_such_card,
    no_such_column,
    no_such_position,
)
from adjudge.modules.instructions.grammar import render_instruction
from adjudge.signatures.instructions import BOARD_OPERATIONS, Operation


def resolve(operation: Operation, board: Board) -> Draft:
    said, schema = render_instruction(operation), BOARD_OPERATIONS.get(operation.type)
    if schema is None:
        return Draft(operation.type, refusal=UNSUPPORTED, said=said)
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


def tidy_fields(fields: Mapping[str, Any]) -> dict[str, Any] | None:
    """A model's fields in the types that the grammar has, or None if they cannot be."""
    given = {name: value for name, value in fields.items() if value is not None}
    if any(type(value) not in (str, int) for value in given.values()):
        return None
    if "position" in given and not re.fullmatch(r"-?[0-9]{1,9}", str(given["position"])):
        return None
    return {name: int(value) if name == "position" else str(value) for name, value in given.items()}
