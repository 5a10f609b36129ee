"""What the model is shown of the operations and the board, and how its reply is taken apart."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from adjudge.modules.instructions.board import Board
from adjudge.modules.instructions.grammar import parse_all, scan_board_form, scan_call
from adjudge.modules.instructions.history import Turn
from adjudge.modules.schema.tidying import reply_schema, tidy
from adjudge.modules.schema.validation import Rejected
from adjudge.runtime.json_schema import Schema, definitions, transform
from adjudge.runtime.text import quoted, shorten
from adjudge.signatures.instructions import BOARD_OPERATIONS, Operation

LONGEST_TURN = 1000
_SHORT_REPLY = 160  # For a small model, which is also given `counts`, and would otherwise run on.
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}

BOARD_OUTLINE = "\n".join(
    (
        f"{name}({', '.join(f + '?' * (f not in schema['required']) for f in schema['properties'])}): "
        f"{schema['description']}"
    )
    for name, schema in BOARD_OPERATIONS.items()
)


def render_board(board: Board, shown: Iterable[int]) -> str | None:
    """The columns, and the cards at these positions."""
    lines = [f"Columns: {quoted(board.columns)}"] if board.columns else []
    for card in (board.cards[position] for position in shown):
        lines.append(
            f"{quoted(card.id)}: {quoted(shorten(card.title))}"
            + (f" in {quoted(card.column)}" if card.column else "")
        )
    return "\n".join(lines) or None


def render_history(turns: Sequence[Turn]) -> list[dict[str, str]] | None:
    return [{turn.role: shorten(turn.content, LONGEST_TURN)} for turn in turns] or None


def answer_schema(fields: Mapping[str, Schema], **counts: int) -> Schema:
    """`fields` is each operation's schema. Their definitions move to the root, apart from each other."""
    shared, options = {}, []
    for number, (name, schema) in enumerate(fields.items()):

        def moved(node: Schema, number: int = number) -> Schema:
            if isinstance(reference := node.get("$ref"), str):
                node["$ref"] = f"#/$defs/t{number}_{reference.rpartition('/')[2].strip('#')}"
            return node

        own = transform(schema, moved)
        for group in definitions(own):
            shared.update({f"t{number}_{key}": each for key, each in own.pop(group).items()})
        if f'"#/$defs/t{number}_"' in quoted([own, shared]):
            shared[f"t{number}_"] = own
        if not own.get("properties") and not own.get("additionalProperties"):
            own = {"type": "object", "properties": {}, "additionalProperties": False}
        members = {"type": {"type": "string", "enum": [name]}, "fields": own}
        options.append({"type": "object", "properties": members, "required": ["type", "fields"]})
    operations = {"type": "array", "items": options[0] if len(options) == 1 else {"anyOf": options}, **counts}
    members = {
        "actionable": {"type": "boolean"},
        "operations": operations,
        "reply": {"type": "string", **({"maxLength": _SHORT_REPLY} if counts else {})},
    }
    return reply_schema(
        {
            "type": "object",
            "properties": members,
            "required": list(members),
            **({"$defs": shared} if shared else {}),
        }
    )


def read_answer(reply: Mapping[str, Any]) -> tuple[bool, list[Operation], str]:
    """Whether the model took it for a request, its operations, and its words."""
    listed = tidy(reply.get("operations", reply.get("instructions")), {"type": "array"})
    actionable = _TRUTH.get(str(reply.get("actionable")).lower())
    if listed is None and actionable is False:
        listed = []
    if not isinstance(listed, list):
        raise Rejected("valid", 'the reply needs "operations", a list that may be empty')
    words = reply.get("reply")
    return bool(actionable), [_operation(item) for item in listed], words if isinstance(words, str) else ""


def _operation(item: Any) -> Operation:
    if (
        isinstance(item, str)
        and len(found := parse_all(item, scan_board_form) or parse_all(item, scan_call)) == 1
    ):
        return found[0]
    if isinstance(item, dict) and isinstance(item.get("type"), str):
        fields = item["fields"] if "fields" in item else {key: v for key, v in item.items() if key != "type"}
        if isinstance(fields := tidy(fields or {}, {"type": "object"}), dict):
            return Operation(type=item["type"], fields=fields)
    raise Rejected("valid", f'{shorten(quoted(item), 80)} is not like {{"type": name, "fields": {{...}}}}')
