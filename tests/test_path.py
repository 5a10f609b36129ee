import asyncio
import time
from typing import Literal

import dspy
import pytest
from dspy.clients.base_lm import GLOBAL_HISTORY
from tickets import CHOOSE_ROWS, TYPES, Outage, Refund, expert

import adjudge
from adjudge.testing import Reply, ScriptedLM


@pytest.fixture(params=["sync", "async"])
def call(request):
    if request.param == "sync":
        return lambda decision, **inputs: decision(**inputs)
    return lambda decision, **inputs: asyncio.run(decision.acall(**inputs))


def not_an_outage(value, inputs):
    return "nothing is down" if value is Outage else None


def test_a_result_has_the_documented_fields(call):
    result = call(adjudge.Choose(TYPES, lm=ScriptedLM({"choice": "Refund"})), context="x")
    assert result.value is Refund
    assert {**result.to_dict(), "seconds": 0, "id": len(result.id)} == {
        "value": "Refund",
        "source": "model",
        "certified": False,
        "confidence": None,
        "failed_checks": [],
        "lm_calls": 1,
        **dict.fromkeys(("input_tokens", "output_tokens", "cost")),
        "seconds": 0,
        "error": None,
        "left_out": [],
        "id": 24,
        "version": None,
    }


def test_a_failed_check_is_fed_back_by_name(call):
    lm = ScriptedLM({"choice": "Outage"}, {"choice": "Refund"})
    result = call(adjudge.Choose(TYPES, lm=lm, checks=[not_an_outage]), context="x")
    assert (result.value, result.failed_checks, result.lm_calls) == (Refund, ["not_an_outage"], 2)
    assert "nothing is down" in lm.prompts[1] and "nothing is down" not in lm.prompts[0]


def test_the_cap_counts_every_request_and_the_fallback_is_flagged(call):
    lm = ScriptedLM("no idea", dspy.LMServerError("boom"), "{broken")
    lm.num_retries = 5
    result = call(adjudge.Choose(TYPES, lm=lm, max_calls=4, fallback=Outage), context="x")
    assert (result.value, result.source, result.lm_calls, lm.calls) == (Outage, "fallback", 4, 4)
    assert "4 model calls" in result.error


def test_one_deadline_covers_both_questions_of_a_decision(call):
    lm = ScriptedLM(Reply({"choice": "Outage"}, delay=0.1), Reply({"service": "db"}, delay=30))
    started = time.monotonic()
    result = call(adjudge.Decide(TYPES, lm=lm, deadline=1), context="x")
    assert time.monotonic() - started < 10
    assert (result.source, result.lm_calls, result.error) == (None, 2, "the deadline of 1 s passed")


@pytest.mark.parametrize(
    "reply", [Reply('{"order": "A1"}', "length"), '{"order": "A1', '{"amount": 3, "x": {"order": "A1"}']
)
def test_a_truncated_reply_is_never_an_answer(call, reply):
    result = call(adjudge.Fill(lm=ScriptedLM(reply)), context="x", type=Refund)
    assert (result.value, result.source) == (None, None)


def test_a_local_reply_that_runs_on_is_not_retried():
    lm = ScriptedLM(Reply('{"order": "AAAA', "length"))
    lm.model = "local:small"
    result = adjudge.Fill(Refund, lm=lm)(context="x")
    assert (result.source, result.failed_checks, result.lm_calls) == (None, ["complete"], 1)


def test_no_model_is_no_error_when_there_is_a_fallback():
    result = adjudge.Choose(TYPES, lm="none", fallback=lambda inputs: "Outage")(context="x")
    assert (result.value, result.source, result.error, result.lm_calls) == (Outage, "fallback", None, 0)


def test_a_rule_answers_before_the_model():
    lm = ScriptedLM({"choice": "Outage"})
    decision = adjudge.Choose(
        TYPES, lm=lm, rules=[lambda inputs: Refund if "$" in inputs["context"] else None]
    )
    assert [decision(context=text).source for text in ("$5", "down")] == ["rule", "model"]
    assert lm.calls == 1


def test_the_configured_lm_is_used_and_nothing_global_changes_or_grows():
    lm = ScriptedLM({"choice": "Refund"})
    decision = adjudge.Choose(TYPES)
    before = dict(dspy.settings.config), len(GLOBAL_HISTORY), len(dspy.settings.trace)
    with dspy.context(lm=lm):
        assert decision(context="x").value is Refund
    assert (dict(dspy.settings.config), len(GLOBAL_HISTORY), len(dspy.settings.trace)) == before
    assert not lm.history and not decision.history and not decision.predict.history


def test_prompts_are_not_cached_even_when_the_lm_has_caching_on():
    lm = ScriptedLM({"choice": "Refund"}, {"choice": "Outage"})
    lm.cache = True
    decision = adjudge.Choose(TYPES, lm=lm)
    assert [decision(context="x").value for _ in range(2)] == [Refund, Outage]


def examples():
    return [dspy.Example(row).with_inputs("context") for row in CHOOSE_ROWS[:10]]


def test_stock_evaluate_scores_a_decision_and_a_fallback_scores_nothing():
    for lm, score in ((ScriptedLM(expert), 100), (ScriptedLM("?"), 0)):
        decision = adjudge.Choose(TYPES, lm=lm, fallback=Refund)
        assert (
            dspy.Evaluate(devset=examples(), metric=decision.metric, num_threads=2)(decision).score == score
        )


def test_stock_bootstrapping_keeps_only_accepted_right_answers():
    def stumbles_first(request):
        retrying = request.messages[-1].text.startswith("That is wrong")
        return {"choice": "Refund" if retrying else "Nonsense"}

    decision = adjudge.Choose(TYPES, lm=ScriptedLM(stumbles_first))
    optimizer = dspy.BootstrapFewShot(metric=decision.metric, max_labeled_demos=0, max_bootstrapped_demos=9)
    demos = optimizer.compile(decision, trainset=examples()).predict.demos
    assert [(demo.context, demo.choice) for demo in demos] == [
        (f"refund order A{n}", "Refund") for n in range(5)
    ]


def test_stock_labelled_demos_reach_the_prompt():
    lm = ScriptedLM(expert)
    compiled = dspy.LabeledFewShot(k=2).compile(
        adjudge.Choose(TYPES, lm=lm), trainset=examples(), sample=False
    )
    compiled(context="x")
    assert 'Context: "cannot reach node0"\n{"choice":"Outage"}' in lm.prompts[0]


def test_a_larger_programs_own_examples_do_not_break_a_decision_inside_it():
    class Desk(dspy.Module):
        def __init__(self):
            self.route = adjudge.Choose(TYPES, lm=ScriptedLM(expert))

        def forward(self, ticket):
            return dspy.Prediction(team=self.route(context=ticket).value)

    trainset = [dspy.Example(ticket=f"refund {n}", team=Refund).with_inputs("ticket") for n in range(3)]
    optimizer = dspy.BootstrapFewShot(
        metric=lambda gold, pred, trace: gold.team is pred.team, max_bootstrapped_demos=1
    )
    desk = optimizer.compile(Desk(), trainset=trainset)
    assert desk(ticket="it is down").team is Outage and desk.route.predict.demos[0].choice == "Refund"


def test_a_check_that_cannot_be_read_never_passes():
    async def later(value, inputs):
        return "bad"

    with pytest.raises(adjudge.InputError, match="not async"):
        adjudge.Choose(TYPES, checks=[later])
    with pytest.raises(adjudge.InputError, match="must return None, a bool or a message"):
        adjudge.Choose(TYPES, lm=ScriptedLM("Refund"), checks=[lambda value, inputs: ["problem"]])(
            context="x"
        )


class Triage(dspy.Signature):
    """Triage a ticket."""

    ticket: str = dspy.InputField()
    urgency: Literal["low", "high"] = dspy.OutputField(desc="how soon")
    days: int = dspy.OutputField(ge=0)


def test_a_signature_of_ones_own_has_its_constraints_enforced():
    lm = ScriptedLM({"urgency": "low", "days": -1}, {"urgency": "HIGH", "days": 2})
    result = adjudge.Decision(Triage, lm=lm)(ticket="help")
    assert (result.value, result.failed_checks) == ({"urgency": "high", "days": 2}, ["valid"])
    assert 'urgency: how soon ("low" | "high")' in lm.prompts[0]


def nested(depth):
    return {"a": nested(depth - 1)} if depth else "x"


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"contxt": "x"}, "Did you mean 'context'"),
        ({}, "`context` is missing"),
        ({"context": "x" * 5_000_001}, "more than 5,000,000 characters"),
        ({"context": nested(70)}, "nested more than 64"),
        ({"context": "\ud800"}, "not valid Unicode"),
        ({"context": "x", "allow_none": "no"}, "allow_none must be true or false"),
        ({"context": "x", "types": []}, "from 1 to 10,000 types"),
    ],
)
def test_bad_input_is_refused_before_any_call(inputs, message):
    lm = ScriptedLM("unused")
    with pytest.raises(adjudge.InputError, match=message):
        adjudge.Choose(TYPES, lm=lm)(**inputs)
    assert lm.calls == 0


@pytest.mark.parametrize(
    "options", [{"deadline": 0}, {"deadline": float("nan")}, {"max_calls": 0}, {"lm": 3}]
)
def test_settings_without_a_bound_are_refused(options):
    with pytest.raises(adjudge.InputError, match=next(iter(options))):
        adjudge.Choose(TYPES, **options)
