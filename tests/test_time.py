"""Deadlines hold whichever stage is slow, and time grows no faster than the input."""

import asyncio
import random
import threading
import time
from fnmatch import fnmatchcase
from itertools import combinations, product

import pytest
from tickets import TYPES, Outage, Refund

import adjudge
from adjudge.modules.instructions.parser.conversation import conversation_of
from adjudge.modules.learned.protocol import Guess
from adjudge.modules.readiness.contradictions import first_contradiction
from adjudge.modules.readiness.paths import overlap
from adjudge.runtime.lazy import cached_property
from adjudge.testing import ScriptedLM

BOARD = {
    "columns": ["To Do", "Doing", "Done"],
    "cards": [{"id": "a41c09e2", "title": "Fix login bug", "column": "Doing"}],
}
PHRASES = ["move the login bug to done", "add a card called x", "rename login to y", "archive it", "done"]
LATE = "the deadline of 0.1 s passed"


@pytest.fixture(params=["sync", "async"])
def call(request):
    if request.param == "sync":
        return lambda decision, **inputs: decision(**inputs)
    return lambda decision, **inputs: asyncio.run(decision.acall(**inputs))


@pytest.fixture
def hang():
    """A function that returns only once the test is over."""
    over = threading.Event()
    yield lambda *_: over.wait(20) and None
    over.set()


def cpu_seconds(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def test_a_slow_rule_is_left_behind_and_the_model_is_not_asked(call, hang):
    lm = ScriptedLM({"choice": "Refund"})
    result = call(adjudge.Choose(TYPES, lm=lm, rules=[hang], fallback=Outage, deadline=0.1), context="x")
    assert (result.value, result.source, result.error, lm.calls) == (Outage, "fallback", LATE, 0)
    assert result.seconds < 10


@pytest.mark.parametrize("hook", ["rule", "opinion"])
def test_a_slow_hook_is_left_behind(call, hang, hook):
    slow = type("Slow", (adjudge.Choose,), {hook: lambda *_: hang() or Guess()})
    result = call(slow(TYPES, lm="none", deadline=0.1), context="x")
    assert (result.source, result.error, result.seconds < 10) == (None, LATE, True)


def test_no_answer_gets_past_a_check_that_is_too_slow(call, hang):
    chooser = adjudge.Choose(TYPES, lm=ScriptedLM({"choice": "Refund"}), checks=[hang], deadline=0.1)
    chat = adjudge.Instructions(lm="none", checks=[hang], deadline=0.1)
    for result in call(chooser, context="x"), call(chat, message="archive the login bug", board=BOARD):
        assert (result.source, result.error, result.seconds < 10) == (None, LATE, True)


def test_without_a_deadline_a_rule_runs_in_the_callers_thread(call):
    threads = []
    decision = adjudge.Choose(TYPES, lm="none", rules=[lambda _: threads.append(threading.get_ident())])
    call(decision, context="x")
    assert threads == [threading.get_ident()]


def test_under_a_deadline_a_rule_still_answers_and_raises_its_own_errors(call):
    def rule(inputs):
        if inputs["context"] == "down":
            raise TimeoutError("the database is down")
        return Refund

    decision = adjudge.Choose(TYPES, lm="none", rules=[rule], deadline=30)
    assert call(decision, context="x").value is Refund
    with pytest.raises(TimeoutError, match="the database"):
        call(decision, context="down")


def test_our_quick_rules_answer_however_little_time_is_left(call):
    decision = adjudge.Readiness(lm="none", deadline=1e-9)
    result = call(decision, task={"body": "x", "scope": ["a.go"]}, board={"claims": {"a.go": "other"}})
    assert (result.source, result.value.decision) == ("rule", "CONFLICT")


SLOW = {
    "chat": (adjudge.Instructions, {"message": "move the login bug to done " * 30, "board": BOARD}),
    "long chat": (adjudge.Instructions, {"message": "add a card called x, " * 110, "board": BOARD}),
    "readiness": (
        adjudge.Readiness,
        {"task": " ".join(f"Use `Ab{n}Cd`." for n in range(6000)), "board": {}},
    ),
    "wait": (
        adjudge.Finished,
        {"question": "Is it up?", "observation": "NAME STATUS\n" + "web  Running\n" * 70_000},
    ),
}


@pytest.mark.parametrize("name", SLOW)
def test_our_own_work_stops_soon_after_the_deadline(call, name, monkeypatch):
    monkeypatch.setattr("adjudge.modules.core.clock._GRACE_SECONDS", 0.03)
    kind, inputs = SLOW[name]
    decision, before = kind(lm="none", deadline=0.01), set(threading.enumerate())

    def decide_and_wait_for_what_is_left():
        result = call(decision, **inputs)
        assert result.error == "the deadline of 0.01 s passed"
        assert result.source != "learned"
        assert not getattr(result.value, "operations", None)
        for thread in set(threading.enumerate()) - before:
            thread.join(20)

    assert min(cpu_seconds(decide_and_wait_for_what_is_left) for _ in range(2)) < 0.3


def test_a_late_poll_never_proceeds_before_the_claims_are_read(hang):
    task, board = {"body": "x", "scope": ["a.go"]}, {"claims": {"a.go": "other"}}
    for lm in "none", ScriptedLM({"decision": "PROCEED"}):
        result = adjudge.Readiness(lm=lm, rules=[hang], deadline=0.1)(task=task, board=board)
        assert result.error == LATE
        assert result.value is None or result.value.decision == "CONFLICT"


def test_one_slow_input_holds_no_lock_against_another(hang):
    class Input:
        def __init__(self, work):
            self.work = work

        @cached_property
        def parsed(self):
            return self.work()

    begun = threading.Event()
    slow = threading.Thread(target=lambda: Input(lambda: begun.set() or hang()).parsed, daemon=True)
    slow.start()
    begun.wait(20)
    assert (Input(lambda: 1).parsed, slow.is_alive()) == (1, True)


@pytest.mark.parametrize("seed", range(3))
def test_a_repetitive_message_has_a_bounded_number_of_parses(seed):
    chance = random.Random(seed)
    message = chance.choice([" ", ", ", " and "]).join(chance.choices(PHRASES, k=chance.randint(30, 50)))
    case = adjudge.Instructions(lm="none").prepare({"message": message, "board": BOARD})
    conversation = conversation_of(case)
    assert conversation.is_cut_short
    assert sum(map(len, conversation.lattice.values())) < 15_000


def test_many_requests_in_one_sentence_are_all_read_but_never_certified():
    cards = [{"id": f"c{n}x", "title": f"Check server {n + 10}", "column": "To Do"} for n in range(12)]
    message = ", ".join(f"move {card['title']} to Done" for card in cards)
    result = adjudge.Instructions(lm="none")(message=message, board={**BOARD, "cards": cards})
    assert [each.fields["card_id"] for each in result.value.operations] == [card["id"] for card in cards]
    assert not result.certified


def poll(body="Wire it up.", *, contracts=(), claims=(), **task):
    board = {"contracts": list(contracts), "claims": dict.fromkeys(claims, "other")}
    return adjudge.Readiness, {"task": {"body": body, **task}, "board": board}


def chat(words, count):
    return adjudge.Instructions, {"message": f"{words} " * count, "board": BOARD}


GROWING = {
    "namesakes": lambda n: poll(
        consumes=["New"],
        contracts=({"name": "New", "package": f"p{i}", "signature": f"func New() T{i}"} for i in range(n)),
    ),
    "overloads": lambda n: poll(
        consumes=["New"],
        contracts=({"name": "New", "kind": "func", "producer": "a", "signature": f"T{i}"} for i in range(n)),
    ),
    "qualified names": lambda n: poll(
        consumes=[f"p{i}.New" for i in range(n)], contracts=({"name": f"p{i}.New"} for i in range(n))
    ),
    "distinct names": lambda n: poll(
        " ".join(f"Use `Ab{i}Cd`." for i in range(n // 2)),
        contracts=({"name": f"Z{i}", "signature": f"func Z{i}(a Ab{i}Cd) error"} for i in range(n)),
    ),
    "repeated folders": lambda n: poll(
        " ".join(f"Edit api/ at step {i}." for i in range(n // 2)), claims=(f"api/f{i}.go" for i in range(n))
    ),
    "partial paths": lambda n: poll(
        " ".join(f"Edit b{i}/c.go." for i in range(n // 2)), claims=(f"a/b{i}/c.go" for i in range(n))
    ),
    "scope and globs": lambda n: poll(
        scope=[f"a/c{i}/*.go" for i in range(n)], claims=(f"a/b{i}/*.go" for i in range(n))
    ),
    "column names": lambda n: chat("done", n),
    "titles": lambda n: chat("login bug is here,", n // 4),
    "quotes": lambda n: chat('"done"', n),
}


@pytest.mark.parametrize("name", GROWING)
def test_ten_times_the_input_takes_about_ten_times_as_long(name):
    (kind, small), (_, large) = GROWING[name](200), GROWING[name](2000)
    decision = kind(lm="none")
    decision(**small)
    assert cpu_seconds(lambda: decision(**large)) < max(30 * cpu_seconds(lambda: decision(**small)), 0.3)


@pytest.mark.parametrize("braces", ["{a,b}/" * 8, "**/" + "{a,b}/" * 8, "*" + "{a,b}" * 8])
def test_braces_do_not_multiply_the_time_of_a_claim(braces):
    def compare():
        assert not any(overlap(f"{braces}x{n}.go", f"{braces}y.py") for n in range(10))

    assert cpu_seconds(compare) < 1
    assert overlap(f"{braces}*.go", f"{braces}y.go")


def test_globs_overlap_exactly_when_some_name_fits_both():
    chance = random.Random(0)
    names = ["".join(each) for size in range(7) for each in product("ab", repeat=size)]
    pieces = {"a": ["a"], "b": ["b"], "*": ["*"], "?": ["?"], "{a,b}": ["a", "b"], "{a*,b}": ["a*", "b"]}

    def glob():
        chosen = chance.choices(list(pieces), k=chance.randint(1, 3))
        plain = ["".join(each) for each in product(*map(pieces.get, chosen))]
        fitting = {name for name in names if any(fnmatchcase(name, each) for each in plain)}
        return f"src/x{''.join(chosen)}.go", fitting

    for (one, these), (other, those) in combinations([glob() for _ in range(40)], 2):
        assert overlap(one, other) == bool(these & those), (one, other)


def test_the_first_contradiction_is_the_one_that_trying_every_pair_finds():
    chance = random.Random(0)
    values = {"package": ["", "p", "q"], "producer": ["", "u"], "kind": ["func", "type"], "signature": "AB"}

    def contradict(a, b):
        overloads = a["producer"] == b["producer"] != "" and a["kind"] == b["kind"] == "func"
        is_apart = {a["package"], b["package"]} == {"p", "q"}
        return a["signature"] != b["signature"] and not is_apart and not overloads

    for _ in range(500):
        group = [{key: chance.choice(each) for key, each in values.items()} for _ in range(4)]
        expected = next((pair for pair in combinations(group, 2) if contradict(*pair)), None)
        assert first_contradiction(group) == expected
