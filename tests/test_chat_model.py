"""In chat the model leads, and only facts change what it says."""

import json
from pathlib import Path

import pytest
from test_instructions import BOARD, BUG, NOTES, modelled

import adjudge
from adjudge import Instructions
from adjudge.testing import ScriptedLM

ROOT = Path(__file__).parent.parent
REPLIES = {
    "proposal": "",
    "clarification": "Which one?",
    "refusal": "That cannot be.",
    "chat": "Good to know.",
}


def test_a_model_that_is_always_right_is_right_and_keeps_its_words():
    rows = [json.loads(line) for line in (ROOT / "data/instructions/dev.jsonl").read_text().splitlines()]
    for row in [each for each in rows if "writer" in each][::3]:
        expected = row["expected"]
        lm = ScriptedLM({**expected, "reply": REPLIES[expected["outcome"]]})
        result = Instructions(lm=lm)(
            **{key: row[key] for key in ("message", "board", "history") if key in row}
        )
        value = result.to_dict()["value"]
        assert (value["outcome"], value["operations"]) == (expected["outcome"], expected["operations"]), row
        assert result.source == "rule" or value["operations"] or value["reply"] == REPLIES[value["outcome"]]


@pytest.mark.parametrize(
    ("operation", "outcome"),
    [
        (("move_card", {"card_id": "nope", "column": "Done"}), "refusal"),
        (("move_card", {"card_id": NOTES, "column": "Icebox"}), "refusal"),
        (("move_card", {"card_id": NOTES}), "clarification"),
        (("archive_card", {"card_id": "login"}), "clarification"),
        (("drop_table", {}), "refusal"),
        (("archive_card", {"card_id": "release notes"}), "proposal"),
        (("archive_card", {"card_id": BUG}), "proposal"),
    ],
)
def test_operations_are_held_against_the_board_and_not_against_the_words(operation, outcome):
    assert modelled(operation, message="zrób z tym porządek").value.outcome == outcome


@pytest.mark.parametrize(
    "program", [Instructions, lambda lm: adjudge.load(ROOT / "tests/promises/format-1/instructions", lm=lm)]
)
def test_both_forms_of_reply_count_and_what_is_left_is_listed(program):
    texts = [f"archive card {BUG}", f'move card {NOTES} to column "Done"']
    older = program(lm=ScriptedLM({"reply": "Sure.", "actionable": True, "instructions": texts}))
    value = older(message="you know what to do", board=BOARD).value
    assert (value.instructions, value.destructive) == (texts, [True, False])
    left = {"instruction": "assign it", "reason": "cards have no owner"}
    newer = program(lm=ScriptedLM({"outcome": "proposal", "operations": texts[:1], "rejected": [left]}))
    assert newer(message="you know what to do", board=BOARD).to_dict()["value"]["rejected"] == [left]


@pytest.mark.parametrize(
    ("reply", "is_kept"),
    [
        ("To Do has 4 cards, Done has 0.", True),
        ("Nothing has been changed. Tell me once it is signed off, and I will propose it.", True),
        ("Delete old backups and archive the board is in To Do.", True),
        ("Well done! I haven't moved anything.", True),
        ("Do you want it archived?", True),
        ("Done!", False),
        ("No problem, I've archived it.", False),
        ("The card has been moved to Done.", False),
        ("I can't assign it, but I moved it.", False),
        ("Sure, it's now in Review.", False),
    ],
)
def test_a_reply_is_kept_unless_it_says_that_something_was_done(reply, is_kept):
    assert (modelled(message="hm", actionable=False, reply=reply).value.reply == reply) == is_kept


def test_it_sees_all_the_history_and_of_a_big_board_the_counts_and_what_could_be_meant():
    cards = [{"id": f"id{n:06}", "title": f"Check server {n}", "column": "To Do"} for n in range(10_000)]
    history = [f"turn number {n}" for n in range(20)]
    lm = ScriptedLM({"outcome": "chat", "reply": "Hm."})
    small = Instructions(lm=lm)(message="and now?", board=BOARD, history=history)
    assert not small.left_out and all(
        each in lm.prompts[0] for each in [*history, *(c["id"] for c in BOARD["cards"])]
    )
    board = {**BOARD, "cards": [*cards, *BOARD["cards"]]}
    big = Instructions(lm=lm)(message="clear Review, and server 8123", board=board)
    assert all(each in lm.prompts[1] for each in ("id008123", "T-8", "10004")) and len(lm.prompts[1]) < 12_000
    assert "of 10,006 cards" in big.left_out[0]
