"""The schema of a model's reply, and how a reply becomes a proposal."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from adjudge.modules.instructions.case import InstructionsCase
from adjudge.modules.instructions.drafts import MOST_OPERATIONS, UNSUPPORTED, Draft
from adjudge.modules.instructions.grammar import parse_all, scan_board_form, scan_call
from adjudge.modules.instructions.references import DESTRUCTIVE, REFERENCE
from adjudge.modules.instructions.resolving import resolve
from adjudge.modules.schema.case import Row
from adjudge.modules.schema.tidying import reply_schema, tidy
from adjudge.modules.schema.validation import Rejected
from adjudge.runtime.json_schema import Schema, definitions, transform
from adjudge.runtime.text import quoted, shorten
from adjudge.signatures.instructions import Dropped, Operation, Proposal

OUTCOMES = ["proposal", "clarification", "refusal", "chat"]
_SHORT_TEXT, _MOST_REJECTED = 200, 2  # For a small model, which would otherwise run on.
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


class Answer(NamedTuple):
    outcome: str
    operations: list[Operation]
    rejected: list[Dropped]
    words: str

    def as_outputs(self, is_first_version: bool) -> Row:
        operations = [each.model_dump() for each in self.operations]
        if is_first_version:
            return {"actionable": self.outcome != "chat", "operations": operations, "reply": self.words}
        rejected = [each.model_dump() for each in self.rejected]
        return {"outcome": self.outcome, "operations": operations, "rejected": rejected, "reply": self.words}

    def as_proposal(self, case: InstructionsCase) -> Proposal:
        """Only facts can change what the model says: an item is not there, or fits several."""
        drafts = [resolve(each, case) for each in self.operations]
        drafts += [Draft("unsupported", refusal=each.reason, said=each.instruction) for each in self.rejected]
        lacks_something = any(each.missing and not each.refusal for each in drafts)
        if self.outcome == "clarification" and ("?" in self.words or not lacks_something):
            drafts.insert(0, Draft("unclear", missing=("the request",), said=case.text))
        elif self.outcome != "chat" and not drafts:
            drafts = [Draft("unsupported", refusal=UNSUPPORTED, said=case.text)]
        return case.proposal(drafts, "" if self.outcome == "proposal" else self.words)


def answer_schema(
    fields: Mapping[str, Schema],
    *,
    is_first_version: bool,
    is_small: bool,
    outcomes: list[str],
    **counts: int,
) -> Schema:
    text = {"type": "string", **({"maxLength": _SHORT_TEXT} if is_small else {})}
    operations, shared = _operations_schema(fields)
    operations |= {"maxItems": MOST_OPERATIONS + 1, **counts} if is_small else {}
    members: Schema = {"actionable": {"type": "boolean"}, "operations": operations, "reply": text}
    if not is_first_version:
        dropped = _object({"instruction": text, "reason": text})
        members = {
            "outcome": {"type": "string", "enum": outcomes},
            "operations": operations,
            "rejected": {
                "type": "array",
                "items": dropped,
                **({"maxItems": _MOST_REJECTED} if is_small else {}),
            },
            "reply": text,
        }
    return reply_schema({**_object(members), **({"$defs": shared} if shared else {})})


def _object(members: Schema) -> Schema:
    return {"type": "object", "properties": members, "required": list(members)}


def _operations_schema(fields: Mapping[str, Schema]) -> tuple[Schema, Schema]:
    """`fields` is each operation's schema. Their definitions move to the root, apart from each other."""
    shared, options = {}, []
    for number, (name, schema) in enumerate(fields.items()):

        def moved(node: Schema, number: int = number) -> Schema:
            if isinstance(reference := node.get("$ref"), str):
                node["$ref"] = f"#/$defs/t{number}_{reference.rpartition('/')[2].strip('#')}"
            return {key: each for key, each in node.items() if key not in (REFERENCE, DESTRUCTIVE)}

        own = transform(schema, moved)
        for group in definitions(own):
            shared.update({f"t{number}_{key}": each for key, each in own.pop(group).items()})
        if f'"#/$defs/t{number}_"' in quoted([own, shared]):
            shared[f"t{number}_"] = own
        if not own.get("properties") and not own.get("additionalProperties"):
            own = {"type": "object", "properties": {}, "additionalProperties": False}
        options.append(_object({"type": {"type": "string", "enum": [name]}, "fields": own}))
    return {"type": "array", "items": options[0] if len(options) == 1 else {"anyOf": options}}, shared


def read_answer(reply: Mapping[str, Any]) -> Answer:
    """Also of a reply with `actionable` in place of `outcome`, and `instructions` in the grammar."""
    outcome = str(reply.get("outcome")).strip().lower()
    actionable = _TRUTH.get(str(reply.get("actionable")).lower())
    given = (
        reply.get("operations")
        or reply.get("instructions")
        or reply.get("operations", reply.get("instructions"))
    )
    listed = tidy(given, {"type": "array"})
    if listed is None and (actionable is False or outcome in OUTCOMES[1:]):
        listed = []
    if not isinstance(listed, list):
        raise Rejected("valid", 'the reply needs "operations", a list that may be empty')
    words = text if isinstance(text := reply.get("reply"), str) else ""
    rejected = (
        [_dropped(each) for each in dropped] if isinstance(dropped := reply.get("rejected"), list) else []
    )
    if outcome not in OUTCOMES:
        is_a_question = actionable and "?" in words
        unmet = "clarification" if is_a_question else "refusal" if actionable or rejected else "chat"
        outcome = "proposal" if listed else unmet
    operations = list(map(_operation, listed)) if outcome in OUTCOMES[:2] else []
    return Answer(outcome, operations, [] if outcome == "chat" else rejected, words)


def _dropped(item: Any) -> Dropped:
    given = item if isinstance(item, dict) else {"instruction": item}
    return Dropped(
        instruction=str(given.get("instruction") or ""), reason=str(given.get("reason") or UNSUPPORTED)
    )


def _operation(item: Any) -> Operation:
    if isinstance(item, str):
        if len(found := parse_all(item, scan_board_form) or parse_all(item, scan_call)) == 1:
            return found[0]
    elif isinstance(item, dict) and isinstance(item.get("type"), str):
        fields = item["fields"] if "fields" in item else {key: v for key, v in item.items() if key != "type"}
        if isinstance(fields := tidy(fields or {}, {"type": "object"}), dict):
            return Operation(type=item["type"], fields=fields)
    raise Rejected("valid", f'{shorten(quoted(item), 80)} is not like {{"type": name, "fields": {{...}}}}')
