"""What was public stays public, and what was saved opens whole and answers as it did."""

import json
from pathlib import Path

import pytest
from surface import surface

import adjudge
from adjudge.modules.program_folder import read_folder
from adjudge.testing import ScriptedLM
from adjudge.traffic.entries import read_log

FOLDER = Path(__file__).parent / "promises"


def test_nothing_public_is_gone():
    assert set((FOLDER / "surface.txt").read_text().splitlines()) <= set(surface())


@pytest.mark.parametrize(
    "name", ["choose", "fill", "decide", "readiness", "instructions", "finished", "custom"]
)
def test_a_saved_program_opens_and_answers_as_it_did(name, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(FOLDER.parent.parent / "examples")
    from triage import triage

    folder, own = FOLDER / "format-1" / name, {"decision": triage} if name == "custom" else {}
    program = adjudge.load(folder, lm="none", **own)
    entries = [entry for _, entry in read_log(FOLDER / "format-1/log.jsonl", name)]
    assert [program(**each["inputs"]).to_dict()["value"] for each in entries] == [
        e["result"]["value"] for e in entries
    ]
    program.save(tmp_path / "again")
    (manifest, files), (again, files_again) = read_folder(folder), read_folder(tmp_path / "again")
    assert (files.keys(), manifest["record"], manifest["predictors"]) == (
        files_again.keys(),
        again["record"],
        again["predictors"],
    )


def test_a_saved_programs_demos_still_reach_the_prompt():
    folder = FOLDER / "format-1/finished"
    adjudge.load(folder, lm=(lm := ScriptedLM({"status": "done"})))(question="Up?", observation="up")
    demos = json.loads((folder / "program.json").read_text())["predictors"]["predict"]["demos"]
    assert demos and all(json.dumps(demo["question"], ensure_ascii=False) in lm.prompts[0] for demo in demos)
