"""With no model, chat knows when it does not know."""

import pytest
from test_instructions import BOARD, BUG, COPY, NOTES

from adjudge import Instructions
from adjudge.runtime.local.engine import DEFAULT_MODEL
from adjudge.testing import ScriptedLM

LISTING = ["which are about login?", 'There are two: "Login page copy" and "Fix login bug".']


@pytest.fixture(scope="module")
def ask():
    program = Instructions(lm="none")
    return lambda message, history=None: program(message=message, board=BOARD, history=history)


@pytest.mark.parametrize(
    "message",
    [
        "archive the release notes, but only after legal has read them",
        "archive neither the release notes nor the login bug",
        "clean up the release notes",
        "move the login bug anywhere but Done",
        "Bitte lösche die Karte mit den Notizen",
    ],
)
def test_what_is_not_accounted_for_is_flagged_or_proposes_nothing(ask, message):
    result = ask(message)
    assert not result.value.operations
    assert result.source == "fallback" or result.value.outcome == "clarification"


def test_a_yes_to_its_question_gives_what_the_question_spelt_out():
    program, message = Instructions(lm="none", shipped=False), "archive the release notes frabjously"
    question = program(message=message, board=BOARD).value
    assert question.outcome == "clarification" and "Write release notes" in question.reply
    answers = [
        program(message=each, board=BOARD, history=[message, question.reply]) for each in ("Yes please", "no")
    ]
    assert [each.value.instructions for each in answers] == [[f"archive card {NOTES}"], []]


@pytest.mark.parametrize(
    ("message", "cards"),
    [
        ("archive both of them", [COPY, BUG]),
        ("move the first one to Review", [COPY]),
        ("move the last one to Done", [BUG]),
        ("move that one to Done", []),
        ("please send everything that is in Doing over to Done", [BUG]),
    ],
)
def test_words_that_stand_for_cards_are_resolved(ask, message, cards):
    assert [each.fields["card_id"] for each in ask(message, LISTING).value.operations] == cards


def test_a_part_that_no_operation_does_is_listed(ask):
    value = ask("move the login bug to Done and assign it to the new hire").value
    assert (len(value.operations), [each.instruction for each in value.rejected]) == (
        1,
        ["assign it to the new hire"],
    )


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("how many cards are in To Do?", '"To Do" has 4 cards: "Login page copy"'),
        ("where is the login bug?", '"Fix login bug" is in "Doing".'),
        ("how many cards are there?", 'The board has 6 cards: 4 in "To Do", 1 in "Doing"'),
    ],
)
def test_a_plain_question_is_looked_up(ask, question, answer):
    assert ask(question).value.reply.startswith(answer)


def test_an_unsure_reading_stays_flagged_in_place_of_the_built_in_model():
    lm = ScriptedLM({"outcome": "chat", "reply": "Gern."})
    lm.model = f"local:{DEFAULT_MODEL}"
    messages = [
        "archive the release notes, but only after legal has read them",
        "Vielen Dank für deine Hilfe",
    ]
    assert [Instructions(lm=lm)(message=each, board=BOARD).source for each in messages] == [
        "fallback",
        "model",
    ]
