import copy
import subprocess
import sys
from pathlib import Path

import dspy
import pytest
from hypothesis import given
from hypothesis import strategies as st

import adjudge
from adjudge import Instructions, Operation, parse_instruction, render_instruction
from adjudge.testing import ScriptedLM

TITLES = {
    "a1b2c3d4e5f6": ("Fix login bug", "Doing"),
    "a1b2c3d4ffff": ("Login page copy", "To Do"),
    "0c9d8e7f6a5b": ("Write release notes", "To Do"),
    "T-7": ("Delete old backups and archive the board", "To Do"),
    "T-8": ("Invoice 41", "Review"),
    "T-9": ("Bob's laptop", "To Do"),
}
BOARD = {
    "name": "Launch",
    "columns": ["To Do", "Doing", "Review", "Done"],
    "cards": [{"id": key, "title": title, "column": column} for key, (title, column) in TITLES.items()],
}
BUG, COPY, NOTES = list(TITLES)[:3]


@pytest.fixture(scope="module", params=[True, False], ids=["shipped", "static"])
def read(request):
    program = Instructions(lm="none", shipped=request.param)
    return lambda message, **more: program(**{"message": message, "board": BOARD, **more}).value


def modelled(*operations, message, reply="", actionable=True, **more):
    answer = {
        "actionable": actionable,
        "operations": [{"type": t, "fields": f} for t, f in operations],
        "reply": reply,
    }
    return Instructions(lm=ScriptedLM(answer), shipped=False)(message=message, board=BOARD, **more)


texts = st.text() | st.text("\"'\\ ;\n{}[]as")


@given(texts, texts, texts.filter(bool))
def test_any_text_survives_the_grammar(title, other, card):
    for operation in (
        Operation(type="create_card", fields={"title": title, "column": other, "description": card}),
        Operation(type="update_card", fields={"card_id": card, "description": title}),
        Operation(type="move_column", fields={"column": title, "position": len(other)}),
        Operation(type=f"own {title}", fields={other: [title, 1.5, None]}),
    ):
        assert parse_instruction(render_instruction(operation)) == operation


@pytest.mark.parametrize(
    ("text", "title"),
    [("create card 'Bob's kids' toys'", "Bob's kids' toys"), (r'CREATE card "C:\new"', r"C:\new")],
)
def test_the_grammar_as_people_type_it(text, title):
    assert parse_instruction(text).fields == {"title": title}


def test_the_grammar_is_answered_by_rule_and_held_against_the_board():
    lm = ScriptedLM("unused")
    message = "move card 0c9d8e7f to column 'done'\narchive card 99999999; move column \"Done\" to position 9"
    result = Instructions(lm=lm)(message=message, board=BOARD)
    assert (result.source, lm.calls) == ("rule", 0)
    assert result.value.instructions == [f'move card {NOTES} to column "Done"']
    assert ["no card" in each.reason for each in result.value.rejected] == [True, False]
    assert Instructions(lm=lm)(message="archive card a1b2c3d4", board=BOARD).value.outcome == "clarification"


@pytest.mark.parametrize(
    ("message", "instructions"),
    [
        ("could you move the relase notes to done?", [f'move card {NOTES} to column "Done"']),
        ("delete bob's laptop", ["archive card T-9"]),
        ("mark T-8 as finished", ['move card T-8 to column "Done"']),
        ("archive the login card in Doing", [f"archive card {BUG}"]),
        (
            "add these: milk, remove old logo and eggs",
            [f'create card "{t}"' for t in ("milk", "remove old logo", "eggs")],
        ),
        (
            "add these to review:\n- Don't archive the wiki\n- Salt, and pepper",
            [f'create card "{t}" in column "Review"' for t in ("Don't archive the wiki", "Salt, and pepper")],
        ),
        (
            'rename the board to "Q3", archive invoice 41 and add a card called Book venue',
            ['rename board to "Q3"', "archive card T-8", 'create card "Book venue"'],
        ),
        (
            "don't archive the release notes, just move it to review",
            [f'move card {NOTES} to column "Review"'],
        ),
        ("move delete old backups and archive the board to done", ['move card T-7 to column "Done"']),
        ("move both login cards to done", [f'move card {key} to column "Done"' for key in (BUG, COPY)]),
        ("move the Done column to the front", ['move column "Done" to position 0']),
        ("move everything in Review to Done", ['move card T-8 to column "Done"']),
        ("archive all login cards except the bug", [f"archive card {COPY}"]),
        ("archive all login cards in Doing", [f"archive card {BUG}"]),
        ("move the release notes to done, no wait, review", [f'move card {NOTES} to column "Review"']),
        ("archive all cards matching login", ['archive cards matching "login"']),
        (
            "move the release notes to review, actually no, make that done",
            [f'move card {NOTES} to column "Done"'],
        ),
        (
            "move the release notes to review and move the zebra to done",
            [f'move card {NOTES} to column "Review"'],
        ),
        ("add a card to delete the staging data", ['create card "delete the staging data"']),
    ],
)
def test_requests(read, message, instructions):
    before = copy.deepcopy(BOARD)
    proposal = read(message)
    assert (proposal.outcome, proposal.actionable, proposal.instructions) == ("proposal", True, instructions)
    assert [parse_instruction(text) for text in instructions] == proposal.operations
    assert before == BOARD


@pytest.mark.parametrize(
    "message",
    [
        "take the release notes out of To Do",
        "remove the release notes from To Do and add it to Review",
        "remove the description from the release notes card",
        "delete the word release from the release notes card",
    ],
)
def test_taking_something_out_is_not_archiving(read, message):
    assert not any("archive" in each.type for each in read(message).operations)


def test_a_card_that_only_resembles_the_one_named_is_not_archived(read):
    assert read("archive Write meeting notes").outcome in ("refusal", "clarification")


def test_an_unknown_column_is_not_taken_into_the_title(read):
    assert read("add a card for lunch in the QA column").outcome in ("refusal", "clarification")


def test_a_title_that_was_asked_for_is_no_request(read):
    history = ["add a card", "What should the card be called?"]
    for title in ("Archive old logs", "Write a welcome mail"):
        assert read(title, history=history).instructions == [f'create card "{title}"']


@pytest.mark.parametrize(
    ("message", "outcome"),
    [
        ("archive the login card", "clarification"),
        ("add a card", "clarification"),
        ("move the release notes", "clarification"),
        ("move the payment bug to done", "refusal"),
        ("archive invoice 42", "refusal"),
        ("move the release notes to the Icebox column", "refusal"),
        ("assign the release notes to me", "refusal"),
        ("archive cards not matching login", "refusal"),
        ("remove the due date from the release notes", "refusal"),
        ("delete the Review column", "refusal"),
        ("delete write poems", "refusal"),
        ("archive the release notes. actually never mind", "chat"),
        ("archive the release notes. wait no, scratch that", "chat"),
        ("archive the release notes unless Pat needs them", "chat"),
        ("did you move the release notes to done?", "chat"),
        ("stop moving the release notes to done", "chat"),
        ("should we delete the release notes?", "chat"),
        ("if QA passes, move the release notes to done", "chat"),
        ("how do I archive a card?", "chat"),
        ("what if we deleted the release notes?", "chat"),
        ("I moved the release notes to done yesterday", "chat"),
        ("please do not archive the board", "chat"),
        ("Delete old backups and archive the board", "chat"),
        ("", "chat"),
    ],
)
def test_messages_that_propose_nothing(read, message, outcome):
    proposal = read(message)
    assert (proposal.outcome, proposal.operations) == (outcome, [])
    assert proposal.reply.count("?") == (outcome == "clarification")
    assert bool(proposal.rejected) == (outcome != "chat")


@pytest.mark.parametrize(
    ("request_", "answers", "instructions"),
    [
        ("archive the login card", ["the bug one"], [f"archive card {BUG}"]),
        ("archive the login card", ["the second"], [f"archive card {COPY}"]),
        ("archive the login card", ["never mind"], []),
        ("archive the login card", ["keep the bug"], [f"archive card {COPY}"]),
        ("archive the login card", ["what is the login bug about?"], []),
        ("archive the login card", ["delete bob's laptop"], ["archive card T-9"]),
        (
            "move the login card",
            ["the one in To Do", "review please"],
            [f'move card {COPY} to column "Review"'],
        ),
        ("add a card", ["call it Order pizza, thanks"], ['create card "Order pizza"']),
    ],
)
def test_an_answer_completes_the_request(read, request_, answers, instructions):
    history, message = [], request_
    for answer in answers:
        question = read(message, history=history)
        assert question.outcome == "clarification"
        history += [{"role": "user", "content": message}, {"role": "assistant", "content": question.reply}]
        message = answer
    assert read(message, history=history).instructions == instructions


def test_past_thirty_operations_the_user_is_told(read):
    proposal = read("add these cards:\n" + "\n".join(f"- Chapter {n}" for n in range(35)))
    assert (len(proposal.operations), len(proposal.rejected)) == (30, 5)
    assert "at most 30" in proposal.reply


def test_a_large_board_is_searched_whole_and_shown_in_part():
    cards = [{"id": f"id{n:06}", "title": f"Check server {n}", "column": "To Do"} for n in range(10_000)]
    board, message = {**BOARD, "cards": cards}, "please move check server 8123 to done"
    assert (
        Instructions(lm="none")(message=message, board=board).value.operations[0].fields["card_id"]
        == "id008123"
    )
    lm = ScriptedLM({"actionable": False, "operations": [], "reply": "Hm."})
    Instructions(lm=lm, shipped=False)(message=message, board=board)
    assert "id008123" in lm.prompts[0]
    assert lm.prompts[0].count("Check server") <= 12
    with pytest.raises(adjudge.InputError, match="too many cards"):
        Instructions(lm="none")(message="check server " * 1000, board=board)


def test_one_structured_call_gives_the_proposal_and_code_words_the_reply():
    cards = [("create_card", {"title": title}) for title in ("Tour the office", "Meet the team")]
    result = modelled(*cards, message="can you create onboarding tasks?", reply="Done! I created them.")
    assert (result.source, result.lm_calls, len(result.value.operations)) == ("model", 1, 2)
    assert "created" not in result.value.reply
    assert "moved" not in modelled(message="hi", actionable=False, reply="I've moved it for you.").value.reply
    assert modelled(message="hi", actionable=False, reply="Hello there.").value.reply == "Hello there."


@pytest.mark.parametrize("reply", ["no JSON here", dspy.LMServerError("down")])
def test_the_fallback_still_extracts_and_is_marked(reply):
    program = Instructions(lm=ScriptedLM(reply), shipped=False, max_calls=1)
    result = program(message="add a card called Book venue", board=BOARD)
    assert (result.source, result.value.instructions) == ("fallback", ['create card "Book venue"'])
    assert result.error


def test_the_shipped_program_answers_alone_and_claims_no_bound():
    lm = ScriptedLM(
        {"actionable": True, "operations": ['create card "Tour"', 'create card "Meet"'], "reply": ""}
    )
    result = Instructions(lm=lm, escalate="unsure")(message="move the release notes to done", board=BOARD)
    assert (result.source, result.certified, lm.calls) == ("learned", False, 0)
    result = Instructions(lm=lm)(
        message="can you create onboarding tasks for non-technical people?", board=BOARD
    )
    assert (result.source, len(result.value.operations)) == ("model", 2)


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({}, "`message` is missing"),
        ({"message": "x" * 20_001}, "limit is 20,000"),
        ({"message": "hi", "board": {"cards": [{"id": "a"}]}}, r"board.cards\[0\]"),
        ({"message": "hi", "board": {"cards": [{"id": "a", "title": "x"}] * 2}}, "two cards"),
        ({"message": "hi", "history": [{"role": "user"}]}, r"history\[0\]"),
    ],
)
def test_bad_input_names_the_cause(inputs, cause):
    with pytest.raises(adjudge.InputError, match=cause):
        Instructions(lm="none")(**inputs)


WORDS = (
    "add move archive rename card cards these to in done login column position 2 ) - : , . \n \" ' and don't"
)


@given(
    st.lists(
        st.sampled_from([*WORDS.split(" "), "T-7", "²", "é", "🙂", "description", "board", "?"]), max_size=14
    ),
    st.text(max_size=20),
)
def test_no_message_breaks_the_reader_or_names_a_missing_card(read, words, noise):
    history = [
        {"role": "user", "content": " ".join(words[::-1])},
        {"role": "assistant", "content": "Which column or name?"},
    ]
    for proposal in (read(" ".join(words) + noise), read(" ".join(words), history=history)):
        for operation in proposal.operations:
            assert operation.fields.get("card_id", BUG) in TITLES
            assert operation.fields.get("column", "Done") in BOARD["columns"]


def test_compiling_teaches_a_teams_own_words(tmp_path):
    rows = [
        {"message": text.format(title), "board": BOARD, "expected": {"operations": operations}}
        for key, (title, _) in TITLES.items()
        for text, operations in [
            ("defenestrate {}", [{"type": "archive_card", "fields": {"card_id": key}}]),
            ("ok defenestrate {} now", [{"type": "archive_card", "fields": {"card_id": key}}]),
            ("admire {}", []),
        ]
    ]
    adjudge.compile(Instructions(lm="none"), rows, progress=False).save(tmp_path / "program")
    board = {**BOARD, "cards": [{"id": "n1", "title": "Order more paper", "column": "Done"}]}
    inputs = {"message": "defenestrate order more paper", "board": board}
    assert adjudge.load(tmp_path / "program", lm="none")(**inputs).value.instructions == ["archive card n1"]
    assert Instructions(lm="none", shipped=False)(**inputs).value.instructions == []


def test_the_example_applies_only_what_is_approved():
    example = Path(__file__).parent.parent / "examples/approve_and_apply.py"
    chat = "delete the login bug\nn\nmove the login card to done\nthe copy one\ny\n\n"
    done = subprocess.run(
        [sys.executable, example, "--lm", "none"], input=chat, capture_output=True, text=True
    )
    assert "Doing: Fix login bug\nDone: Login page copy" in done.stdout, done.stderr
