import json
from pathlib import Path
from typing import Literal

import dspy
import pytest
from pydantic import BaseModel
from test_compile import compile_prompts
from tickets import CHOOSE_ROWS, DECIDE_ROWS, FILL_ROWS, TYPES, Outage, Refund, expert

import adjudge
from adjudge.modules.catalog import BUILT_IN, SHIPPED
from adjudge.runtime.files import shipped_data
from adjudge.signatures.choose import ChooseType
from adjudge.signatures.versions import VERSIONS
from adjudge.testing import ScriptedLM

NEW_TYPES = {"Refund": {"properties": {"invoice": {"type": "string"}}}, "Praise": {}}


@pytest.fixture
def saved(tmp_path):
    compile_prompts(adjudge.Choose(TYPES, lm="none"), CHOOSE_ROWS).save(tmp_path / "p")
    return tmp_path / "p"


def edit_manifest(folder, change):
    manifest = json.loads((folder / "program.json").read_text())
    change(manifest)
    (folder / "program.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("optimizer", ["nearest", "labeled", "bootstrap"])
@pytest.mark.parametrize(
    ("kind", "rows", "extra"),
    [(adjudge.Fill, FILL_ROWS, {"type": "Refund"}), (adjudge.Decide, DECIDE_ROWS, {})],
)
def test_prompts_are_byte_identical_in_another_process(tmp_path, python, optimizer, kind, rows, extra):
    program = compile_prompts(kind(TYPES, lm=ScriptedLM(expert)), rows, optimizer=optimizer)
    lm = ScriptedLM(expert)
    program.configure(lm=lm)
    calls = [
        {"context": "refund order Z", **extra},
        {"context": "refund order Z", "types": NEW_TYPES, **extra},
    ]
    assert [program(**inputs).source for inputs in calls] == ["model", "model"]
    assert all("refund order A" in prompt for prompt in lm.prompts)
    program.save(tmp_path / "p")
    loaded = python(
        "import adjudge, json, tickets; from adjudge.testing import ScriptedLM\n"
        "lm = ScriptedLM(tickets.expert); program = adjudge.load('p', types=tickets.TYPES[::-1], lm=lm)\n"
        f"[program(**inputs) for inputs in {calls!r}]; print(json.dumps(list(map(repr, lm.requests))))"
    )
    assert json.loads(loaded.stdout) == [repr(request) for request in lm.requests]


def test_loading_imports_nothing_heavy_and_nothing_for_compiling(saved, python):
    modules = python("import adjudge, sys; adjudge.load('p', lm='local'); print(*sys.modules)").stdout.split()
    assert "adjudge.modules.choose" in modules
    assert not {"litellm", "datasets", "xllamacpp", "adjudge.optimize", "optuna"} & set(modules)


def test_no_secret_is_saved_and_the_callers_lm_is_kept(tmp_path):
    program = adjudge.Choose(TYPES)
    program.set_lm(dspy.LM("openai/m", api_key="sk-secret", api_base="http://127.0.0.1:9/secret"))
    program.save(tmp_path / "p")
    assert [path.name for path in (tmp_path / "p").iterdir()] == ["program.json"]
    assert "secret" not in (tmp_path / "p" / "program.json").read_text()
    with dspy.context(lm=ScriptedLM("Outage")):
        assert adjudge.load(tmp_path / "p")(context="x").value == "Outage"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda p: (p / "program.json").unlink(), "program.json is missing"),
        (lambda p: (p / "program.json").write_text((p / "program.json").read_text()[:99]), "cut short"),
        (lambda p: next(p.glob("examples-*")).unlink(), "examples-.* is missing"),
        (lambda p: next(p.glob("examples-*")).write_text("[]"), "examples-.* is cut short or changed"),
        (lambda p: edit_manifest(p, lambda m: m.update(hooks=5)), "damaged: `hooks` is 5"),
        (lambda p: edit_manifest(p, lambda m: m.update(format=3)), "format 3, newer"),
        (lambda p: edit_manifest(p, lambda m: m.pop("predictors")), "damaged: `predictors` is missing"),
        (
            lambda p: edit_manifest(p, lambda m: m["predictors"]["predict"]["signature"].update(version=9)),
            "version 9",
        ),
    ],
)
def test_a_damaged_or_newer_program_is_refused(saved, damage, message):
    damage(saved)
    with pytest.raises(adjudge.ProgramError, match=message):
        adjudge.load(saved)


def test_a_changed_type_is_refused_and_the_difference_named(saved):
    class Outage(BaseModel):
        """Something is down."""

        service: int
        region: str = "eu"

    with pytest.raises(adjudge.ProgramError) as refusal:
        adjudge.load(saved, types=[Outage])
    for difference in (
        "Refund is missing",
        'service.type was "string" and is now "integer"',
        "region was added",
    ):
        assert difference in str(refusal.value)


def test_a_program_compiled_from_schemas_answers_with_matching_classes(tmp_path):
    schema = {
        "description": "The customer wants money back.",
        "properties": {"order": {"type": "string"}, "amount": {"type": "number"}},
        "required": ["order"],
    }
    adjudge.Fill({"Refund": schema}).save(tmp_path / "p")
    loaded = adjudge.load(tmp_path / "p", types=[Refund], lm=ScriptedLM({"order": "A1"}))
    assert loaded(context="x").value == Refund(order="A1")


def urgency(*levels):
    return dspy.Signature(
        {"ticket": (str, dspy.InputField()), "level": (Literal[levels], dspy.OutputField())}, "Rate."
    )


def test_a_changed_signature_is_refused(tmp_path):
    adjudge.Decision(urgency("low", "high")).save(tmp_path / "p")
    with pytest.raises(adjudge.ProgramError, match="a decision of your own"):
        adjudge.load(tmp_path / "p")
    with pytest.raises(adjudge.ProgramError, match=r"outputs\.level\.enum was"):
        adjudge.load(tmp_path / "p", decision=adjudge.Decision(urgency("low", "high", "now")))
    same = adjudge.Decision(urgency("low", "high"))
    assert (
        adjudge.load(tmp_path / "p", decision=same, lm=ScriptedLM({"level": "low"}))(ticket="x").value
        == "low"
    )


def test_checks_are_not_lost_in_silence(tmp_path):
    def never_outage(value, inputs):
        return value is not Outage

    adjudge.Choose(TYPES, checks=[never_outage]).save(tmp_path / "p")
    with pytest.raises(adjudge.ProgramError, match="checks never_outage"):
        adjudge.load(tmp_path / "p")
    loaded = adjudge.load(tmp_path / "p", types=TYPES, checks=[never_outage], lm=ScriptedLM("Outage"))
    assert loaded(context="x").source is None


def test_a_forgotten_fallback_is_a_warning(tmp_path):
    adjudge.Choose(TYPES, fallback=Refund).save(tmp_path / "p")
    with pytest.warns(match="had a fallback"):
        adjudge.load(tmp_path / "p")


def test_an_old_program_keeps_its_signature_after_ours_improves(saved, monkeypatch):
    improved = ChooseType.with_instructions("A better instruction.")
    monkeypatch.setitem(VERSIONS, "choose_type", [ChooseType, improved])
    monkeypatch.setattr("adjudge.modules.choose.ChooseType", improved)
    assert adjudge.Choose().predict.signature is improved
    assert adjudge.load(saved).predict.signature is ChooseType


def test_a_failed_save_leaves_the_old_program_whole_and_a_good_one_no_litter(saved, monkeypatch):
    newer = compile_prompts(adjudge.Choose(TYPES, lm="none"), CHOOSE_ROWS[:6])
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_text", lambda *_: (_ for _ in ()).throw(OSError("disk full")))
        for folder in (saved, saved.with_name("new")):
            with pytest.raises(adjudge.ProgramError, match="disk full"):
                newer.save(folder)
    assert adjudge.load(saved).record["data"]["rows"] == 40 and list(saved.parent.iterdir()) == [saved]
    compile_prompts(adjudge.Choose(TYPES, lm="none"), CHOOSE_ROWS[:7]).save(saved)
    newer.save(saved)
    assert adjudge.load(saved).record["data"]["rows"] == 6
    assert len(list(saved.glob("examples-*"))) == 2, "its own, and the previous program's"


@pytest.mark.parametrize("name", ["notes.txt", "program.json"])
def test_someone_elses_folder_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text('{"format": "mine"}')
    with pytest.raises(adjudge.ProgramError, match="left alone"):
        adjudge.Choose(TYPES).save(tmp_path)


def test_compiled_state_is_saved_inside_a_larger_dspy_program(tmp_path):
    class Agent(dspy.Module):
        def __init__(self, router):
            self.router = router

    Agent(compile_prompts(adjudge.Choose(TYPES, lm="none"), CHOOSE_ROWS)).save(tmp_path / "agent.json")
    lm = ScriptedLM(expert)
    agent = Agent(adjudge.Choose(TYPES, lm=lm))
    agent.load(tmp_path / "agent.json")
    agent.router(context="refund A7")
    assert "refund order A7" in lm.prompts[0]


@pytest.mark.parametrize("name", SHIPPED)
def test_no_shipped_program_claims_a_bound_however_it_is_loaded(name, tmp_path):
    (decision := BUILT_IN[name](lm="none")).save(tmp_path / "p")
    rows = [json.loads(line) for line in shipped_data(name, "dev.jsonl").read_text().splitlines()[:20]]
    copies = [adjudge.load(path, lm="none") for path in (tmp_path / "p", shipped_data(name, "program"))]
    for program in (decision, *copies):
        assert not program.compiled.stage or not program.compiled.claims_bound
        assert not any(result.certified for result in program.run_many(rows))
