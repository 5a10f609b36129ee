import asyncio
import time
from pathlib import Path

import pytest
from tickets import TYPES, Outage

import adjudge


def test_the_call_is_confined_and_carries_an_enum(claude):
    claude.reply({"choice": "Outage"})
    result = adjudge.Choose(TYPES, lm=adjudge.ClaudeCLIBackend(claude.path, model="haiku"))(
        context="--x $(id) @/etc/hosts"
    )
    (call,) = claude.calls()
    assert (result.value, result.input_tokens, result.output_tokens, result.cost) == (Outage, 100, 10, 0.002)
    assert call["json_schema"]["properties"]["choice"]["enum"] == [each.__name__ for each in TYPES]
    assert (call["model"], call["files"]) == ("haiku", [])
    assert r"--x $(id) \u0040/etc/hosts" in call["prompt"]


@pytest.mark.parametrize(
    ("printed", "calls", "error"),
    [
        ({"is_error": True, "result": "Invalid API key. Please run /login"}, 1, "LMAuthError"),
        ({"is_error": True, "subtype": "error_max_structured_output_retries"}, 3, "the reply is empty"),
        ({"is_error": True, "subtype": "error_during_execution"}, 3, "error_during_execution"),
        (
            {"is_error": True, "subtype": "error_during_execution", "errors": ["a", "no disk"]},
            3,
            "a; no disk",
        ),
        (
            {"is_error": True, "subtype": "error_during_execution", "errors": ["Not logged in"]},
            1,
            "LMAuthError",
        ),
        (
            {"is_error": True, "result": "Credit balance is too low", "api_error_status": 400},
            1,
            "LMBillingError",
        ),
        ({"is_error": True, "result": "Prompt is too long"}, 1, "ContextWindowExceededError"),
        ({"result": '{"choice": "Outage"}', "stop_reason": "max_tokens"}, 3, "cut off"),
    ],
)
def test_its_failures_are_flagged(claude, printed, calls, error):
    claude.reply({"printed": printed})
    result = adjudge.Choose(TYPES, lm=adjudge.ClaudeCLIBackend(claude.path))(context="x")
    assert (result.source, result.lm_calls, len(claude.calls())) == (None, calls, calls)
    assert error in result.error


@pytest.mark.parametrize("old", [False, True])
def test_it_runs_inside_an_agent_and_in_safe_mode_if_it_has_one(claude, monkeypatch, old):
    monkeypatch.setenv("CLAUDECODE", "1")
    if old:
        (claude.path.parent / "old").touch()
    claude.reply({"choice": "Outage"})
    result = adjudge.Choose(TYPES, lm=adjudge.ClaudeCLIBackend(claude.path))(context="x")
    assert (result.value, result.lm_calls) == (Outage, 1)
    assert [call.get("safe_mode", False) for call in claude.calls()] == [not old]


@pytest.mark.parametrize("cancelled", [False, True])
def test_its_children_end_with_the_decision(claude, cancelled):
    async def cancel():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(decision.acall(context="x"), 1.5)

    claude.reply("hang")
    decision = adjudge.Choose(
        TYPES, lm=adjudge.ClaudeCLIBackend(claude.path), deadline=60 if cancelled else 1.5
    )
    asyncio.run(cancel()) if cancelled else decision(context="x")
    status = Path(f"/proc/{(claude.path.parent / 'child').read_text()}/stat")
    time.sleep(0.5)
    assert not status.exists() or status.read_text().split()[2] == "Z"


def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(adjudge.ModelError, match="nothing-here is not a program"):
        adjudge.ClaudeCLIBackend(tmp_path / "nothing-here")
