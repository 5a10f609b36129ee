"""A model that the caller names sees the whole question, and only facts overrule it."""

import json
from pathlib import Path

import dspy
import pytest
from test_readiness import BOARD, DOUBTFUL, INVOICE, SURE, WITH_READER

import adjudge
from adjudge.runtime.local.engine import DEFAULT_MODEL
from adjudge.testing import ScriptedLM

DATA = Path(__file__).parent.parent / "data"
SURE_OF = [
    (adjudge.Readiness, {"task": SURE, "board": {}}, "PROCEED"),
    (adjudge.Finished, {"question": "Did CI pass?", "observation": '{"conclusion": "success"}'}, "waiting"),
]


def rows(name):
    return [json.loads(line) for line in (DATA / name / "dev.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(("kind", "inputs", "reply"), SURE_OF)
def test_a_sure_guess_goes_first_only_on_the_built_in_model_or_on_request(kind, inputs, reply):
    def source(lm, **options):
        return kind(lm=lm, **options)(**inputs).source

    named, built_in = ScriptedLM(reply), ScriptedLM(reply)
    built_in.model = f"local:{DEFAULT_MODEL}"
    assert (source(named), source(named, escalate="unsure"), source("none")) == (
        "model",
        "learned",
        "learned",
    )
    assert (source(built_in), source(built_in, escalate="uncertified")) == ("learned", "model")
    with dspy.context(lm=named):
        assert source(None) == "model"
    with pytest.raises(adjudge.InputError, match="escalate must be"):
        source(named, escalate="always")


def test_a_model_that_is_always_right_makes_polls_right():
    wrong = []
    for row in (each for each in rows("readiness") if "scenario" in each):
        result = adjudge.Readiness(lm=ScriptedLM(row["expected"]))(task=row["task"], board=row["board"])
        wrong += [row["scenario"]] * (result.value.decision != row["expected"]["decision"])
    assert not wrong


def test_a_model_that_is_always_right_makes_waits_right():
    for row in rows("finished"):
        flags = row["expected"]
        word = next((name for name in ("failed", "canceled") if flags.get(name)), "waiting")
        judge = adjudge.Finished(lm=ScriptedLM({"status": "done" if flags["success"] else word}))
        value = judge(question=row["question"], observation=row["observation"]).to_dict()["value"]
        assert {name: value[name] for name in flags} == flags


@pytest.mark.parametrize(
    "reply",
    [
        "CONFLICT The file api/routes.go is claimed by auth.",
        "**CONFLICT**\nauth holds what it needs",
        {"decision": "CONFLICT", "conflict_file": "./api/routes.go"},
        {"decision": "CONFLICT", "conflict_file": "routes.go"},
    ],
)
def test_a_model_may_see_a_conflict_that_the_task_does_not_spell_out(reply):
    verdict = adjudge.Readiness(lm=ScriptedLM(reply))(task="Add a refund endpoint.", board=BOARD).value
    assert (verdict.decision, verdict.conflict_with, verdict.conflict_file) == (
        "CONFLICT",
        "auth",
        "api/routes.go",
    )


def test_a_model_overrules_a_reading_of_prose_but_not_what_the_task_declares():
    ask = adjudge.Readiness(lm=ScriptedLM("PROCEED"))
    assert ask(task="Edit api/routes.go.", board=BOARD).value.decision == "PROCEED"
    declared = ask(task={"body": "Edit api/routes.go.", "consumes": ["Ledger"]}, board=BOARD)
    assert (declared.value.missing_info, declared.source) == (["Ledger"], "model")


@pytest.mark.parametrize("program", [adjudge.Readiness, lambda lm: adjudge.load(WITH_READER, lm=lm)])
def test_the_model_sees_the_whole_task_and_board_in_one_order(program):
    contracts = [{"name": f"Thing{n}", "signature": f"type Thing{n} struct{{}}"} for n in range(1000)]
    body = " ".join(f"Step {n} is plain." for n in range(2000))
    lm = ScriptedLM("PROCEED")
    results = [program(lm=lm)(task=body, board={"contracts": each}) for each in (contracts, contracts[::-1])]
    assert lm.prompts[0] == lm.prompts[1] and body in lm.prompts[0] and not results[0].left_out
    assert all(each["signature"] in lm.prompts[0] for each in contracts)


def test_what_does_not_fit_the_window_is_cut_and_said():
    contracts = [INVOICE, *({"name": f"Thing{n}", "signature": "x" * 40} for n in range(3000))]
    lm = ScriptedLM(dspy.ContextWindowExceededError(model="m", message="too long"), "NEED_INFO: Payment")
    body = "Plain words. " * 5000 + f"{DOUBTFUL} Attach the `Invoice`." + " Plain words." * 2000
    result = adjudge.Readiness(lm=lm)(task=body, board={"contracts": contracts})
    assert result.value.missing_info == ["Payment"] and len(lm.prompts[1]) < len(lm.prompts[0]) / 3
    assert DOUBTFUL in lm.prompts[1] and INVOICE["signature"] in lm.prompts[1]
    assert "of the task's 91," in result.left_out[0] and "only the names of contracts" in result.left_out[-1]


def test_an_outage_fails_open_even_on_a_sure_guess():
    down = ScriptedLM(dspy.LMAuthError("down"))
    result = adjudge.Readiness(lm=down)(task=SURE, board={})
    assert (result.value.decision, result.source) == (
        "PROCEED",
        "fallback",
    ) and "Courier" in result.value.reason
    assert adjudge.Readiness(lm=down, fail_closed=True)(task=SURE, board={}).value.missing_info == ["Courier"]
    assert not adjudge.Finished(lm=down)(**SURE_OF[1][1]).value.success
