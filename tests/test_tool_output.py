import dspy
import pytest
from test_wait import Clock

import adjudge
from adjudge.testing import ScriptedLM

CHECKS = "build\tpass\t2m\thttps://example.com/1\nbrowser\tpending\t0\thttps://example.com/2"
PODS = "NAME    READY   STATUS    RESTARTS   AGE\napi-0   {}     {}   0          5m"


def state_of(status):
    return next((name for name in ("success", "failed", "canceled") if getattr(status, name)), "waiting")


def wait(check, lm, **options):
    beats = []
    options = {
        "attempts": 2,
        "stop_on_success": True,
        "clock": Clock(),
        "on_heartbeat": beats.append,
        **options,
    }
    return adjudge.wait("1m", check=check, judge=adjudge.Finished(lm=lm), **options)["data"], beats


@pytest.mark.parametrize(
    ("question", "observation", "state"),
    [
        ("Did CI pass?", '{"status": "completed", "conclusion": "failure"}', "failed"),
        ("Did CI pass?", '{"status": "completed", "conclusion": "cancelled"}', "canceled"),
        ("Have the checks passed?", CHECKS, "waiting"),
        ("Has the build job passed?", CHECKS, "success"),
        ("Has the `deploy-docs` job passed?", CHECKS.replace("pending", "pass"), "waiting"),
        ("Has the pipeline finished?", "Pipeline state: running", "waiting"),
        ("Is the api pod ready?", PODS.format("1/1", "Running"), "success"),
        ("Is the api pod ready?", PODS.format("0/1", "Running"), "waiting"),
        ("Is the api pod gone?", PODS.format("1/1", "Running"), "waiting"),
        ("Is the api pod gone?", 'Error from server (NotFound): pods "api-0" not found', "success"),
        ("Is the release deployed?", "NAME: shop\nSTATUS: pending-upgrade\nREVISION: 4", "waiting"),
        ("Is the release deployed?", "Error: Kubernetes cluster unreachable: timeout", "waiting"),
        ("Has the container finished?", "NAMES   STATUS\nseed    Exited (3) 2 minutes ago", "failed"),
        ("Has the apply finished?", "Apply complete! Resources: 1 added, 0 changed, 0 destroyed.", "success"),
        ("Is the service up?", "     Active: activating (auto-restart) since Mon", "waiting"),
        ("Has the job finished?", "JobID|State\n71|OUT_OF_MEMORY", "failed"),
        ("Is the stack update done?", '{"Stacks": [{"StackStatus": "UPDATE_ROLLBACK_COMPLETE"}]}', "failed"),
        ("Is the site up?", "HTTP/1.1 200 OK\r\nServer: x\r\n\r\n", "success"),
        (
            "Is the site up?",
            "HTTP/1.1 200 OK\r\n\r\n<p>We are working on the site and will be back</p>",
            "waiting",
        ),
        ("Has the replica caught up?", '{"status": "ok", "replication": {"state": "catchup"}}', "waiting"),
        ("Is the database on 16.8?", '{"Status": "available", "Pending": {"Version": "16.8"}}', "waiting"),
        ("Is it ready?", "not ready", "waiting"),
        ("Is the copy complete?", "almost complete", "waiting"),
        ("Is version 2.4.0 live?", '{"status": "ok", "version": "2.3.9"}', "waiting"),
    ],
)
def test_documented_states_are_read_with_no_model(question, observation, state):
    assert state_of(adjudge.Finished(lm="none")(question=question, observation=observation).value) == state


@pytest.mark.parametrize(("word", "failed"), [("failed", True), ("canceled", False)])
def test_a_check_that_exits_non_zero_is_judged_and_failure_is_told_apart(word, failed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data, _ = wait("echo out; echo err >&2; exit 8", lm := ScriptedLM(word), prompt_text="Is it live?")
    assert (data["outcome"], data["failed"], data["attempts"]) == ("canceled", failed, 1)
    assert r"out\n[stderr]\nerr\n[exit status 8]" in lm.prompts[0]


def test_what_cannot_be_read_is_said_at_the_first_attempt(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data, beats = wait("echo the oven is warm", "none", prompt_text="Is the bread done?")
    assert "without a model" in beats[0]["error"] and "without a model" in data["message"]


def test_the_one_telling_line_of_a_long_log_reaches_the_model():
    lines = [f"12:00:{n % 60} INFO copied batch {n} of the table" for n in range(20_000)]
    lines[9000] = "12:00:07 FATAL disk quota exceeded, giving up"
    lm = ScriptedLM("failed")
    result = adjudge.Finished(lm=lm)(question="Is it over?", observation="\n".join(lines[8000:9500]))
    assert all(line in lm.prompts[0] for line in lines[8000:9500]) and not result.left_out
    lm = ScriptedLM(dspy.ContextWindowExceededError(model="m", message="too long"), "failed")
    result = adjudge.Finished(lm=lm)(question="Is it over?", observation="\n".join(lines))
    assert lines[9000] in lm.prompts[1] and "lines left out" in lm.prompts[1] and len(result.left_out) == 1
