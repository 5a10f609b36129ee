import json
from typing import Annotated

import dspy
import pytest
from pydantic import AfterValidator, BaseModel, Field, SecretStr
from tickets import CHOOSE_ROWS, DECIDE_ROWS, FILL_ROWS, TYPES, Outage, expert, learner, write_rows

import adjudge
from adjudge.modules.learned.odds import logistic
from adjudge.optimize.evaluation.accepted import calls_match
from adjudge.optimize.learned.logistic import fit_platt
from adjudge.testing import ScriptedLM

BETTER = "Answer as the routing expert would."


def compile_prompts(decision, rows, **options):
    return adjudge.compile(decision, rows, learned=False, **options)


def proposer(request):
    keys = ((request.config.response_format or {}).get("schema") or {}).get("properties", {})
    if not keys:
        return f"```\n{BETTER}\n```"
    return expert(request) if {"choice", "order", "service"} & keys.keys() else dict.fromkeys(keys, BETTER)


def obedient(request):
    return expert(request) if BETTER in request.system else {"choice": "Refund"}


@pytest.mark.parametrize("optimizer", ["nearest", "labeled", "bootstrap", "random-search"])
@pytest.mark.parametrize(
    ("kind", "rows"),
    [(adjudge.Choose, CHOOSE_ROWS), (adjudge.Fill, FILL_ROWS), (adjudge.Decide, DECIDE_ROWS)],
)
def test_demos_are_learnt_within_the_budget(optimizer, kind, rows):
    lm = ScriptedLM(learner)
    decision = kind(TYPES, lm=lm)
    program = compile_prompts(decision, rows, optimizer=optimizer, budget=150, demos=4)
    scores = program.record["scores"]
    assert scores["before"]["accuracy"] < scores["after"]["accuracy"] == 1 and scores["gained"]
    assert program.record["lm_calls"] == lm.calls <= 150
    assert adjudge.evaluate(program, rows[:4]).accuracy == 1
    assert not decision.record and adjudge.evaluate(decision, rows[:4]).accuracy < 1


@pytest.mark.parametrize("optimizer", ["mipro", "gepa"])
def test_a_teachers_instruction_is_kept_and_survives_loading(optimizer, tmp_path):
    student, teacher = ScriptedLM(obedient), ScriptedLM(proposer)
    teacher.model = "teacher"
    decision = adjudge.Choose(TYPES, lm=student)
    compile_prompts(decision, CHOOSE_ROWS, optimizer=optimizer, teacher=teacher, budget=160).save(
        tmp_path / "p"
    )
    assert 0 < teacher.calls <= 160 - student.calls
    assert adjudge.load(tmp_path / "p", types=TYPES, lm=student)(context="cannot reach it").value is Outage


def test_a_worse_prompt_is_not_kept_and_compile_says_so(capsys):
    def confused_by_demos(request):
        return "?" if "order A" in "".join(m.text for m in request.messages[:-1]) else expert(request)

    program = compile_prompts(
        adjudge.Choose(TYPES, lm=ScriptedLM(confused_by_demos)), CHOOSE_ROWS, optimizer="labeled"
    )
    assert "gained nothing" in capsys.readouterr().err
    assert program.record["scores"]["kept"] == "before" and not program.predict.demos


def test_held_out_rows_are_not_among_the_demos():
    lm = ScriptedLM(learner)
    compile_prompts(adjudge.Choose(TYPES, lm=lm), CHOOSE_ROWS * 2)
    for request in lm.requests:
        asked = request.messages[-1].text.splitlines()[0]
        assert not any(asked in message.text for message in request.messages[:-1])


def test_an_interrupted_compile_does_not_pay_again(private_journals):
    whole = ScriptedLM(learner)
    expected = compile_prompts(adjudge.Choose(TYPES, lm=whole), CHOOSE_ROWS, optimizer="bootstrap")
    first, second = ScriptedLM(*[learner] * 9, dspy.LMAuthError("key revoked")), ScriptedLM(learner)
    with pytest.raises(adjudge.ModelError, match="key revoked"):
        compile_prompts(adjudge.Choose(TYPES, lm=first), CHOOSE_ROWS, optimizer="bootstrap")
    (journal,) = private_journals.iterdir()
    assert "Context" not in journal.read_text()
    journal.write_text(journal.read_text() + '{"key": "cut')
    resumed = compile_prompts(adjudge.Choose(TYPES, lm=second), CHOOSE_ROWS, optimizer="bootstrap")
    assert second.calls == whole.calls - 9 and resumed.predict.demos == expected.predict.demos
    assert not list(private_journals.iterdir())


def test_a_dead_teacher_fails_the_compile():
    teacher = ScriptedLM(dspy.LMAuthError("bad key"))
    teacher.model = "teacher"
    with pytest.raises(adjudge.ModelError, match="bad key"):
        compile_prompts(
            adjudge.Choose(TYPES, lm=ScriptedLM(expert)), CHOOSE_ROWS, optimizer="bootstrap", teacher=teacher
        )


def test_a_budget_that_is_too_small_is_never_exceeded():
    lm = ScriptedLM(learner)
    with pytest.raises(adjudge.ModelError, match="larger budget"):
        compile_prompts(adjudge.Choose(TYPES, lm=lm), CHOOSE_ROWS, optimizer="random-search", budget=4)
    assert lm.calls <= 4


def test_rows_that_expect_null_turn_none_on():
    rows = [*CHOOSE_ROWS, {"context": "thanks", "expected": None}]
    assert compile_prompts(adjudge.Choose(TYPES, lm="none"), rows).allow_none is True


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"context": "x"}, "has no label"),
        ({"context": "x", "expected": {"type": "Refnd", "fields": {}}}, "Did you mean 'Refund'"),
        ({"context": "x", "expected": {"type": "Refund", "fields": {}}}, "order: Field required"),
    ],
)
def test_a_bad_row_is_named_before_any_call(tmp_path, row, message):
    lm, path = ScriptedLM(expert), write_rows(tmp_path / "rows.jsonl", [*DECIDE_ROWS[:2], row])
    for job in (compile_prompts, adjudge.evaluate):
        with pytest.raises(adjudge.InputError, match=f"rows.jsonl, line 3: .*{message}"):
            job(adjudge.Decide(TYPES, lm=lm), path)
    assert lm.calls == 0


def test_labels_are_validated_once_and_hidden_fields_are_scored():
    class Payment(BaseModel):
        cents: Annotated[int, AfterValidator(lambda euros: euros * 100)]
        pin: SecretStr = Field(exclude=True)

    label = {"cents": 2, "pin": "abc"}
    rows = [{"context": f"pay {n}", "expected": label} for n in range(3)]
    program = compile_prompts(adjudge.Fill(Payment, lm="none"), rows)
    for reply, accuracy in ((label, 1), ({**label, "pin": "wrong"}, 0)):
        program.configure(lm=(lm := ScriptedLM(reply)))
        assert (
            adjudge.evaluate(program, rows).accuracy == accuracy
            and '{"cents":2,"pin":"abc"}' in lm.prompts[0]
        )


def test_metrics_are_strict():
    schema = {"properties": {name: {"type": "string"} for name in "abc"}}
    rows = [{"context": "x", "type": schema, "expected": {"a": "1", "b": "2"}}]
    for reply, accuracy, f1 in [({}, 0, 0), ({"a": "1", "c": "3"}, 0, 0.5), ({"b": "2", "a": "1"}, 1, 1)]:
        report = adjudge.evaluate(adjudge.Fill(lm=ScriptedLM(reply)), rows)
        assert (report.accuracy, report.field_f1) == (accuracy, f1)
    undecided = adjudge.Choose(TYPES, lm=ScriptedLM("?"))
    assert adjudge.evaluate(undecided, [{"context": "x", "expected": None}]).accuracy == 0


def test_a_dead_model_fails_the_evaluation_instead_of_scoring_its_fallback():
    decision = adjudge.Choose(TYPES, lm=ScriptedLM(dspy.LMAuthError("bad key")), fallback="Refund")
    for rows in (CHOOSE_ROWS, CHOOSE_ROWS[:1]):
        with pytest.raises(adjudge.ModelError, match="bad key"):
            adjudge.evaluate(decision, rows)


def test_one_failed_call_counts_as_wrong_and_the_evaluation_goes_on():
    lm = ScriptedLM(dspy.LMInvalidRequestError("hiccup"), expert)
    report = adjudge.evaluate(adjudge.Choose(TYPES, lm=lm, fallback="Refund"), CHOOSE_ROWS[:4]).to_dict()
    assert (report["accuracy"], report["model_failures"]) == (0.75, 1)


def test_the_uncompiled_baseline_shows_the_gain():
    program = compile_prompts(adjudge.Choose(TYPES, lm=ScriptedLM(learner)), CHOOSE_ROWS)
    report = json.loads(json.dumps(adjudge.evaluate(program, CHOOSE_ROWS[:12], baselines=True).to_dict()))
    baseline = report["compared"]["uncompiled"]
    assert (report["accuracy"], baseline["accuracy"], baseline["wins"], baseline["losses"]) == (1, 0.5, 6, 0)
    assert baseline["p_value"] == 2 / 2**6


def test_accepted_calls_match_in_any_order_with_optional_fields():
    accepted = [
        {"type": "f", "fields": {"city": ["New York", "Rome"], "n": ["", 1]}},
        {"type": "f", "fields": {"city": ["New York"]}},
    ]
    new_york, rome = ({"type": "f", "fields": {"city": city}} for city in ("new-york", "Rome"))
    assert calls_match(accepted, [new_york, rome])
    assert not calls_match(accepted, [rome, rome])
    assert not calls_match(accepted, [new_york, {"type": "f", "fields": {"city": "Rome", "n": True}}])


def test_calibration_recovers_the_observed_rates():
    slope, intercept = fit_platt([0.0] * 200 + [5.0] * 200, [True, False] * 100 + ([True] * 9 + [False]) * 20)
    assert logistic(intercept) == pytest.approx(0.5, abs=0.02)
    assert logistic(5 * slope + intercept) == pytest.approx(0.9, abs=0.02)
