"""One string where a list belongs is read if that is unambiguous, and refused by name if not."""

import pytest

import adjudge
from adjudge.modules.instructions.board import read_board
from adjudge.modules.readiness.board import Board
from adjudge.modules.readiness.tasks import read_task


@pytest.mark.parametrize("key", ["scope", "consumes", "depends_on"])
@pytest.mark.parametrize(
    "text",
    ["a, b", "a,b,", "a; b", "a\r\nb\n", "- a\n- b", "1. a\n2. b", '["a", "b"]', "['a', 'b']", "`a`, `b`"],
)
def test_a_tasks_list_may_be_one_string(key, text):
    assert getattr(read_task({"body": "x", key: text}), key) == ("a", "b")


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("", ()),
        ("src/*.{go,py}", ("src/*.{go,py}",)),
        ("{api,pdf}", ("{api,pdf}",)),
        ("docs/My Notes.md", ("docs/My Notes.md",)),
        ("[id]/page.tsx, app/(shop)/[slug]", ("[id]/page.tsx", "app/(shop)/[slug]")),
        ("Map<K, V>, save(a, b)", ("Map<K, V>", "save(a, b)")),
        ('"My Notes.md", a.go', ("My Notes.md", "a.go")),
        (["a, b.txt"], ("a, b.txt",)),
    ],
)
def test_brackets_quotes_and_a_real_lists_items_stay_whole(text, items):
    assert read_task({"body": "x", "scope": text}).scope == items


@pytest.mark.parametrize("text", ["a.go b.go", "a.go and b.go", '["a.go", "b.go"', "[a.go, b.go]", "[a, b"])
def test_an_ambiguous_string_is_refused_by_its_key(text):
    with pytest.raises(adjudge.InputError, match=r"task\.scope must be a list"):
        read_task({"body": "x", "scope": text})


def test_a_claim_on_the_second_path_of_a_string_is_a_conflict():
    task = '+++\nscope = "api/routes.go, pdf/page.go"\n+++\nAdd page numbers.'
    verdict = adjudge.Readiness(lm="none")(task=task, board={"claims": {"pdf/page.go": "layout"}}).value
    assert (verdict.decision, verdict.conflict_file) == ("CONFLICT", "pdf/page.go")


def test_a_boards_lists_may_be_strings():
    board = Board({"InProgress": "a, b", "completed": "c", "contracts": '[{"name": "Invoice"}]'}, "")
    assert (board.running, board.completed, board.publishes("Invoice")) == (["a", "b"], ["c"], True)
    chat = read_board({"columns": "To Do | Done", "cards": '[{"id": 1, "title": "Fix it"}]'})
    assert (chat.columns, chat.cards[0].title) == (("To Do", "Done"), "Fix it")


@pytest.mark.parametrize("key", ["running", "completed", "contracts", "columns", "cards"])
@pytest.mark.parametrize("text", ["To Do Done", "Ready, Set\nGo"])
def test_a_boards_ambiguous_string_is_refused_by_its_key(key, text):
    with pytest.raises(adjudge.InputError, match=rf"board\.{key} must be a list"):
        read_board({key: text}) if key in ("columns", "cards") else Board({key: text}, "")
