"""A value of program.json that cannot be right is refused at load, by its key."""

import json
import re
import shutil
from pathlib import Path

import pytest
from promises.own_decisions import Desk

import adjudge
from adjudge.runtime.files import shipped_data
from adjudge.server.programs import Served

PROMISES = Path(__file__).parent / "promises"
ROUTER, GONE = PROMISES / "67dfebd/routed", object()


def damage(manifest_path, key, value):
    inner = manifest = json.loads(manifest_path.read_text())
    *parents, last = (int(step) if step.isdigit() else step for step in key.split("."))
    for step in parents:
        inner = inner[step]
    if value is GONE:
        del inner[last]
    else:
        inner[last] = value
    manifest_path.write_text(json.dumps(manifest))


def assert_refused(source, tmp_path, key, value, named=None):
    folder = shutil.copytree(source, tmp_path / "damaged")
    damage(folder / "program.json", key, value)
    with pytest.raises(
        adjudge.ProgramError, match=rf"program\.json is damaged: .*`{re.escape(named or key)}`"
    ):
        adjudge.load(folder, lm="none")


@pytest.fixture(scope="module", params=["format 1", "format 2"])
def router(request, tmp_path_factory):
    if request.param == "format 1":
        return ROUTER
    adjudge.load(ROUTER, lm="none").save(folder := tmp_path_factory.mktemp("programs") / "router")
    return folder


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *(("learned.threshold", each) for each in ("0.5", True, -0.1, 95, float("nan"), [0.5], GONE)),
        ("learned.outcome_thresholds.Login", "0.9"),
        ("learned.trust", [1.0]),
        ("learned.trust.3", float("inf")),
        ("learned.least_familiarity", -1),
        ("learned.most_characters", None),
        ("learned.allow_none", "false"),
        ("learned.encoder", 5),
        ("learned.instructions", "text"),
        ("learned", None),
        ("settings.allow_none", "false"),
        ("settings.allow_none", GONE),
        ("settings.types", {}),
        ("settings.types.Login", []),
        ("nearest", -1),
        ("nearest", "4"),
        ("record", []),
        ("hooks.rules", "mine"),
        ("predictors.predict.instructions", None),
        ("predictors.predict.demos", {}),
        ("predictors.predict.signature.version", True),
    ],
)
def test_a_routers_values(router, tmp_path, key, value):
    is_whole_stage = key == "learned" and router != ROUTER
    assert_refused(router, tmp_path, key, value, "learned.encoder" if is_whole_stage else None)


@pytest.mark.parametrize(
    ("program", "key", "value", "named"),
    [
        ("instructions", "learned.threshold", "0.5", None),
        ("instructions", "learned.most_characters", GONE, None),
        ("instructions", "stage.claims_bound", "false", None),
        ("readiness", "stage.beats_model", 5, None),
        ("readiness", "stage", None, None),
        ("readiness", "files", {}, "files.weights.json"),
        ("finished", "learned.common_words", ["a"], None),
        ("finished", "calibration", {"model": "m", "slope": "1", "intercept": 0}, "calibration.slope"),
        ("67dfebd/operations", "learned.threshold", "0.5", None),
        ("67dfebd/routed", "learned.beats_model", True, None),
        ("67dfebd/routed", "settings.types.Login", GONE, "settings.types"),
        ("format-1/fill", "settings.types.Refund.properties.order.type", 5, None),
        ("format-1/fill", "learned.schemas.Refund.required", "order", None),
        ("format-1/finished", "predictors.predict.demos.0.expected", 5, "predictors.predict.demos.0"),
    ],
)
def test_other_stages_and_settings(tmp_path, program, key, value, named):
    source = PROMISES / program if "/" in program else shipped_data(program, "program")
    assert_refused(source, tmp_path, key, value, named)


def test_the_first_releases_parser_when_saved_again(tmp_path):
    adjudge.load(PROMISES / "format-1/instructions", lm="none").save(tmp_path / "p")
    assert_refused(tmp_path / "p", tmp_path, "learned.slope", "1")


def test_a_program_in_one_file_has_hashes_too(tmp_path):
    adjudge.load(ROUTER, lm="none").save(path := tmp_path / "router.json")
    damage(path, "files", {**json.loads(path.read_text())["files"], "heads.npz": "AAAA"})
    with pytest.raises(adjudge.ProgramError, match=r"`files\.heads\.npz` does not have the hash"):
        adjudge.load(path)


def test_the_state_inside_a_larger_dspy_program(tmp_path):
    Desk(adjudge.load(ROUTER, lm="none")).save(path := tmp_path / "desk.json")
    state = json.loads(path.read_text())
    state["router.compiled"]["learned"]["threshold"] = "0.5"
    path.write_text(json.dumps(state))
    with pytest.raises(adjudge.ProgramError, match=r"`learned\.threshold`"):
        Desk(adjudge.Choose(lm="none")).load(path)


def test_a_server_keeps_the_program_before_it(tmp_path, caplog):
    folder = shutil.copytree(ROUTER, tmp_path / "router")
    served = Served("router", lambda: adjudge.load(folder, lm="none"), folder)
    before = served.decision
    damage(folder / "program.json", "learned.threshold", "0.5")
    served.refresh()
    assert served.decision is before and served.is_stale and "learned.threshold" in caplog.text
