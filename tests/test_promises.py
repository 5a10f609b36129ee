"""What was public stays public, and what was saved opens whole and answers as it did."""

import json
from pathlib import Path

import pytest
from promises.own_decisions import OWN, Desk
from surface import surface

import adjudge
from adjudge.modules.learned.heads.features import letter_grams, word_grams
from adjudge.modules.learned.heads.tagger import Words, word_features
from adjudge.modules.storage.folder import read_program
from adjudge.runtime.encoder.encoder import DEFAULT_ENCODER, shared_encoder
from adjudge.testing import ScriptedLM
from adjudge.traffic.entries import read_log

FOLDER = Path(__file__).parent / "promises"
RECORDED = FOLDER / "67dfebd"


def test_nothing_public_is_gone():
    assert set((FOLDER / "surface.txt").read_text().splitlines()) <= set(surface())


def as_released(value, name):
    """Without the key that it has gained since."""
    if isinstance(value, dict) and (name == "finished" or "outcome" in value):
        return {key: each for key, each in value.items() if key not in ("failed", "destructive")}
    return value


@pytest.mark.parametrize(
    "name", ["choose", "fill", "decide", "readiness", "instructions", "finished", "custom"]
)
def test_a_saved_program_opens_and_answers_as_it_did(name, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(FOLDER.parent.parent / "examples")
    from triage import triage

    folder, own = FOLDER / "format-1" / name, {"decision": triage} if name == "custom" else {}
    program = adjudge.load(folder, lm="none", **own)
    entries = [entry for _, entry in read_log(FOLDER / "format-1/log.jsonl", name)]
    assert [as_released(program(**each["inputs"]).to_dict()["value"], name) for each in entries] == [
        e["result"]["value"] for e in entries
    ]
    program.save(tmp_path / "again")
    before, again = read_program(folder), read_program(tmp_path / "again")
    assert before["files"].keys() == again["files"].keys()
    assert all(before[key] == again[key] for key in ("record", "predictors", "settings", "calibration"))


def test_a_saved_programs_demos_still_reach_the_prompt():
    folder = FOLDER / "format-1/finished"
    adjudge.load(folder, lm=(lm := ScriptedLM({"status": "done"})))(question="Up?", observation="up")
    demos = json.loads((folder / "program.json").read_text())["predictors"]["predict"]["demos"]
    assert demos and all(json.dumps(demo["question"], ensure_ascii=False) in lm.prompts[0] for demo in demos)


def opened(folder, name):
    """`routed` was measured to beat a model that always answers "none"."""
    lm = ScriptedLM({"choice": "none"}) if name == "routed" else "none"
    return adjudge.load(folder, lm=lm, **({"decision": OWN[name]()} if name in OWN else {}))


def assert_answers_as_recorded(program, name, step=1):
    # The encoder's last digits differ between processors. Inputs that this could tip were not recorded.
    tolerance = 1e-9 if name.startswith(("instructions", "own-learner")) else 0.02
    for line in (RECORDED / f"{name}.jsonl").read_text().splitlines()[::step]:
        inputs, then = json.loads(line).values()
        now = program(**inputs).to_dict()
        now["value"] = as_released(now["value"], name)
        then["certified"] &= name != "instructions-shipped"  # The release was wrong to claim that bound.
        if name == "readiness" and (then["source"], now["source"]) == ("rule", "learned"):
            then["source"] = "learned"  # It was also wrong to call a reading of prose a rule.
        then["confidence"] = then["confidence"] and pytest.approx(then["confidence"], abs=tolerance)
        assert {key: now[key] for key in then} == then, inputs


@pytest.mark.parametrize("name", sorted(path.stem for path in RECORDED.glob("*.jsonl")))
def test_a_released_program_keeps_its_results_also_when_saved_again(name, tmp_path):
    assert_answers_as_recorded(program := opened(RECORDED / name, name), name)
    program.save(tmp_path / "again")
    assert_answers_as_recorded(opened(tmp_path / "again", name), name, step=4)


def test_the_released_state_of_a_larger_dspy_program_keeps_its_results():
    types = ["Billing", "Login", "Feature"]
    desk = Desk(adjudge.Choose(types, allow_none=True, lm=ScriptedLM({"choice": "none"})))
    desk.load(RECORDED / "desk.json")
    assert_answers_as_recorded(desk, "routed")


def test_version_1_of_the_text_features_is_unchanged():
    for text, then in json.loads((RECORDED / "features.json").read_text()).items():
        found, grams = word_grams(text)
        words = Words(shared_encoder(DEFAULT_ENCODER).encode(text))
        assert then == {
            "words": grams,
            "letters": list(map(letter_grams, found)),
            "tagger": word_features(words, lambda key: [0] * (key == "eur")),
        }
