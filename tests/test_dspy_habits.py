"""What people do with any DSPy module works with a decision."""

import asyncio
import json
from typing import Literal

import dspy
import pytest
from conftest import SMALL_MODEL
from promises.own_decisions import Desk
from provider import KEY
from test_learned import ROWS

import adjudge
from adjudge.testing import ScriptedLM

REFUND = "refund my new site"


class Triage(dspy.Signature):
    ticket: str = dspy.InputField()
    team: Literal["billing", "ops"] = dspy.OutputField()


def team_of(row):
    return "billing" if row["expected"] == "Refund" else "ops"


def essence(result):
    return result.value, result.source, result.certified


@pytest.fixture(scope="module")
def router():
    """Its types, and that it may answer "none of these", come from the rows."""
    return adjudge.compile(adjudge.Choose(lm="none"), ROWS, max_error=0.1, progress=False)


@pytest.mark.parametrize("name", ["x.json", "folder"])
def test_what_save_writes_both_kinds_of_load_read(router, tmp_path, name):
    for _ in range(2):
        router.save(path := tmp_path / name)
    blank = adjudge.Choose(lm="none")
    blank.load(path)
    assert path.is_file() == (name == "x.json")
    for program in (blank, adjudge.load(path, lm="none")):
        assert essence(program(context=REFUND)) == ("Refund", "learned", True)


def test_a_folder_that_is_named_like_a_file_stays_a_folder_and_other_files_are_left_alone(router, tmp_path):
    adjudge.Choose(["Only"]).save(tmp_path / "p")
    router.save(folder := (tmp_path / "p").rename(tmp_path / "x.json"))
    assert folder.is_dir() and adjudge.load(folder, lm="none")(context=REFUND).value == "Refund"
    (tmp_path / "types.json").write_text('["mine"]')
    with pytest.raises(adjudge.ProgramError, match="left alone"):
        router.save(tmp_path / "types.json")


def test_a_refused_load_changes_nothing(router, tmp_path):
    adjudge.Choose(["Only"]).save(tmp_path / "p")
    program = router.deepcopy()
    with pytest.raises(adjudge.ProgramError, match="Only is missing"):
        program.load(tmp_path / "p")
    assert program(context=REFUND).certified


def test_a_larger_programs_state_brings_the_types_that_compiling_found(router, tmp_path):
    Desk(router).save(tmp_path / "desk.json")
    desk = Desk(adjudge.Choose(lm="none"))
    desk.load(tmp_path / "desk.json")
    assert essence(desk(context="thanks for the main app")) == (None, "learned", True)


def test_a_whole_program_is_pickled_after_it_has_run(router, tmp_path):
    desk = Desk(router.deepcopy())
    desk.router.configure(lm=SMALL_MODEL)
    desk.others = [adjudge.Readiness(), adjudge.Instructions()]
    before = desk(context=REFUND)
    for name, module in (("desk", desk), ("router", desk.router)):
        module.save(tmp_path / name, save_program=True)
        after = dspy.load(tmp_path / name, allow_pickle=True)(context=REFUND)
        assert (essence(after), after.confidence) == (essence(before), before.confidence)


class Inbox(dspy.Module):
    def __init__(self):
        self.kind = adjudge.Choose(lm="none")
        self.triage = adjudge.Decision(Triage, lm="none")

    def forward(self, subject):
        kind = self.kind(context=subject.lower()).value
        return dspy.Prediction(kind=kind, team=kind and self.triage(ticket=subject.lower()).team)


def test_each_decision_of_a_larger_program_learns_from_the_inputs_that_reach_it():
    examples = [
        dspy.Example(subject=row["context"].upper(), kind=row["expected"], team=team_of(row)).with_inputs(
            "subject"
        )
        for row in ROWS
    ]
    inbox = adjudge.LearnedOptimizer(max_error=0.1, progress=False).compile(
        blank := Inbox(), trainset=examples
    )
    assert dict(inbox(subject=REFUND.upper())) == {"kind": "Refund", "team": "billing"}
    assert [each.record["learned"]["held_out_rows"] for each in (inbox.kind, inbox.triage)] == [60, 45]
    assert not blank.kind.record


def test_a_lone_label_is_the_lone_decisions_and_an_unlabelled_decision_is_named():
    class Later(dspy.Module):
        def __init__(self):
            self.router = adjudge.Choose(lm="none")

        async def aforward(self, text):
            return await self.router.acall(context=text)

    optimizer = adjudge.LearnedOptimizer(progress=False)
    rows = [{"text": row["context"], "step": row["expected"]} for row in ROWS[::5]]
    assert asyncio.run(optimizer.compile(Later(), trainset=rows).acall(text=REFUND)).value == "Refund"
    with pytest.raises(adjudge.InputError, match=r"label no decision of Inbox.*kind, triage"):
        optimizer.compile(Inbox(), trainset=[{"subject": "x", "step": "Refund"}])
    with pytest.warns(adjudge.DataWarning, match="no label for triage"):
        optimizer.compile(Inbox(), trainset=[{"subject": row["text"], "kind": row["step"]} for row in rows])


def test_a_chain_of_thought_reasons_first_and_its_reasoning_is_no_part_of_the_value(tmp_path):
    lm = ScriptedLM({"reasoning": "It is about money.", "team": "billing"})
    decision = adjudge.Decision(dspy.ChainOfThought(Triage, temperature=0.3), lm=lm)
    result = decision(ticket=REFUND)
    assert (result.value, result.team, result.reasoning) == ("billing", "billing", "It is about money.")
    config = lm.requests[0].config
    assert (config.response_format["schema"]["required"], config.temperature) == (["reasoning", "team"], 0.3)
    decision.configure(lm="none")
    rows = [{"ticket": row["context"], "team": team_of(row)} for row in ROWS]
    adjudge.compile(decision, rows, max_error=0.1, progress=False).save(tmp_path / "p")
    learned = adjudge.load(tmp_path / "p", decision=decision)(ticket=REFUND)
    assert (essence(learned), learned.reasoning) == (("billing", "learned", True), None)


def test_a_predictor_brings_its_demos_and_other_modules_are_refused():
    predictor = dspy.Predict(Triage)
    predictor.demos = [dspy.Example(ticket="zebra", team="ops")]
    adjudge.Decision(predictor, lm=(lm := ScriptedLM({"team": "ops"})))(ticket="x")
    assert "zebra" in lm.prompts[0]
    with pytest.raises(adjudge.InputError, match="not a Inbox"):
        adjudge.Decision(Inbox())


def test_outputs_are_read_by_name_and_never_hide_the_results_own_fields():
    signature = "ticket -> team: str, source: str"
    result = adjudge.Decision(signature, lm=ScriptedLM({"team": "ops", "source": "mail"}))(ticket="x")
    assert (result.team, result["team"], result.copy().team, result.source) == ("ops", "ops", "ops", "model")
    assert "team" not in json.loads(json.dumps(result.to_dict()))
    assert adjudge.Decision(signature, lm="none")(ticket="x").team is None
    assert not hasattr(result, "tema")


def test_usage_is_tracked_with_or_without_token_counts(provider):
    provider.reply("junk", {"choice": "a"})
    counting = dspy.LM("openai/m", api_base=f"{provider.url}/v1", api_key=KEY, model_type="chat")
    for lm, tokens in ((counting, 200), (ScriptedLM({"choice": "a"}), None)):
        with dspy.context(track_usage=True):
            usage = Desk(adjudge.Choose(["a", "b"], lm=lm))(context="x").get_lm_usage()
        assert {name: each["prompt_tokens"] for name, each in usage.items()} == {lm.model: tokens}
