import json
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import BaseModel, Field
from test_instructions import BOARD, BUG

import adjudge
from adjudge import Instructions
from adjudge.testing import ScriptedLM


class AssignCard(BaseModel):
    """Give a card to someone."""

    card: str = Field(json_schema_extra={"x-reference": "cards"})
    person: int = Field(json_schema_extra={"x-reference": "people"})


PEOPLE = {
    "people": [{"id": 7, "name": "Night porter"}, {"id": 8, "name": "Day porter"}, {"id": 9, "name": "Chef"}]
}
CANCEL = {
    "cancel_orders": {
        "type": "object",
        "x-destructive": True,
        "properties": {"orders": {"type": "array", "items": {"type": "string", "x-reference": "orders"}}},
        "required": ["orders"],
    }
}
ORDERS = {"orders": {"A-1043": "Oak table", "A-1044": "Floor lamp"}}


def assigned(lm, message="give it away", **options):
    return Instructions([AssignCard], keep_board=True, lm=lm, **options)(
        message=message, board=BOARD, collections=PEOPLE
    )


def test_own_operations_stand_beside_the_boards():
    operations = [
        f"archive card {BUG}",
        {"type": "AssignCard", "fields": {"card": "login bug", "person": "the chef"}},
    ]
    value = assigned(lm := ScriptedLM({"operations": operations})).value
    assert (value.operations[1], value.destructive) == (AssignCard(card=BUG, person=9), [True, False])
    assert "Night porter" in lm.prompts[0] and "move_card(" in lm.prompts[0]
    assert "x-" not in json.dumps(lm.requests[0].config.response_format)
    assert assigned("none", "; ".join(value.instructions)).value == value


@pytest.mark.parametrize(
    ("person", "outcome", "reply"),
    [
        ("porter", "clarification", 'Which do you mean: "Night porter" or "Day porter"?'),
        (12, "refusal", '"12" is not among the people'),
        (None, "clarification", "person"),
        ("8", "proposal", "1 change"),
    ],
)
def test_a_reference_is_resolved_asked_about_or_not_found(person, outcome, reply):
    value = assigned(
        ScriptedLM({"operations": [{"type": "AssignCard", "card": BUG, "person": person}]})
    ).value
    assert value.outcome == outcome and reply in value.reply


def test_with_no_model_both_kinds_of_operation_are_found():
    assert assigned("none", "move the login bug to done").source == "learned"
    result = assigned("none", "assign the login bug card to the chef")
    assert (result.source, result.value.operations) == ("fallback", [AssignCard(card=BUG, person=9)])


def test_a_destructive_operation_is_marked_and_a_fallback_asks_first():
    program, message = Instructions(CANCEL, lm="none"), "cancel the order for the lamp"
    stated = program(message='cancel_orders(orders=["order A-1043", "lamp"])', collections=ORDERS).value
    assert (stated.operations[0].fields, stated.destructive) == ({"orders": ["A-1043", "A-1044"]}, [True])
    question = program(message=message, collections=ORDERS).value
    assert (question.outcome, question.operations) == ("clarification", [])
    agreed = program(message="yes", history=[message, question.reply], collections=ORDERS).value
    assert agreed.operations[0].fields == {"orders": ["A-1044"]}


@pytest.mark.parametrize(
    ("collections", "cause"),
    [
        (None, "AssignCard.person refers to 'people'"),
        ({"people": [{"name": "Chef"}]}, r"collections.people\[0\]"),
        ({"people": ["a", "a"]}, "two items"),
        (["a"], "must map each name"),
    ],
)
def test_bad_collections_are_named(collections, cause):
    with pytest.raises(adjudge.InputError, match=cause):
        Instructions([AssignCard], lm="none")(message="hi", collections=collections)


def test_keep_board_is_saved_and_has_a_flag(tmp_path, cli):
    Instructions([AssignCard], keep_board=True).save(tmp_path / "program")
    (tmp_path / "types.json").write_text(json.dumps({"AssignCard": AssignCard.model_json_schema()}))
    row = {"message": "move the login bug to done", "board": BOARD, "collections": PEOPLE}
    for target in (["program"], ["instructions", "--types", "types.json", "--keep-board"]):
        done = cli("run", *target, "--lm", "none", rows=[row])
        assert json.loads(done.stdout)["value"]["instructions"] == [f'move card {BUG} to column "Done"'], (
            done.stderr
        )


def test_the_second_app_asks_which_room():
    example = Path(__file__).parent.parent / "examples/book_a_room.py"
    chat = 'BookRoom(room="garden", hour=9)\nBookRoom(room="library", hour=9)\n\n'
    done = subprocess.run(
        [sys.executable, example, "--lm", "none"], input=chat, capture_output=True, text=True
    )
    assert '"Garden room east" or "Garden room west"' in done.stdout and "Library at 9" in done.stdout, (
        done.stderr
    )
