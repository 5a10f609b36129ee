import asyncio
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import dspy
import pytest

import adjudge
from adjudge.testing import ScriptedLM
from adjudge.waiting.plan import seconds_in


class Clock:
    now = 5000.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture(params=["sync", "async"])
def wait(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(every="1m", **options):
        options = {
            "clock": Clock(),
            "on_heartbeat": run.beats.append,
            "stop_on_success": "check" in options,
            **options,
        }
        if request.param == "sync":
            return adjudge.wait(every, **options)["data"]
        return asyncio.run(adjudge.wait_async(every, **options))["data"]

    run.beats = []
    return run


@pytest.mark.parametrize(
    ("text", "seconds"), [("90", 90), ("90s", 90), ("2m", 120), ("1h30m", 5400), ("1.5H", 5400)]
)
def test_durations(text, seconds):
    assert seconds_in(text, "interval") == seconds


def test_a_plain_wait_elapses_and_its_action_is_only_returned(wait, tmp_path):
    assert wait(duration="150", action="touch done") == {
        "mode": "poll",
        "interval_seconds": 60,
        "total_duration_seconds": 150,
        "attempts": 3,
        "stopped_early": False,
        "action": "touch done",
        "failed": False,
        "message": "The time has passed.",
        "outcome": "elapsed",
    }
    assert [beat["elapsed_seconds"] for beat in wait.beats] == [60, 120, 150] and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"every": "59", "attempts": 1}, "interval"),
        ({"every": "soon", "attempts": 1}, "interval"),
        ({"every": float("nan"), "attempts": 1}, "interval"),
        ({}, "bound"),
        ({"attempts": 1, "duration": "5m"}, "bound"),
        ({"attempts": 0}, "attempts"),
        ({"duration": "-5m"}, "duration"),
        ({"duration": "30s"}, "duration"),
        ({"duration": "12h1s"}, "total"),
        ({"attempts": 721}, "total"),
        ({"every": "13h", "duration": "1h"}, "total"),
        ({"attempts": 1, "stop_on_success": True}, "check"),
        ({"attempts": 1, "check": "true", "stop_on_success": False}, "check"),
        ({"attempts": 1, "prompt_text": "Done?", "stop_on_success": True}, "observation"),
        ({"attempts": 1, "check": "true", "prompt": "../secret"}, "prompt_name"),
        ({"attempts": 1, "check": "true", "prompt": "link"}, "prompt_name"),
        ({"attempts": 1, "check": "true", "prompt": "gone"}, "prompt_missing"),
    ],
)
def test_refusals(wait, tmp_path, options, code):
    (tmp_path / "secret").write_text("x")
    (tmp_path / ".prompts").mkdir()
    (tmp_path / ".prompts" / "link").symlink_to(tmp_path / "secret")
    with pytest.raises(adjudge.InputError) as refusal:
        wait(**options)
    assert refusal.value.envelope["error"]["code"] == f"validation.{code}" and not wait.beats


@pytest.mark.parametrize(
    ("given", "outcome"),
    [
        ({"SUCCESS": "True", "Message": "up"}, "succeeded"),
        ({"success": "false", "Cancelled": "true"}, "canceled"),
        ('building...\n{"success": true}', "succeeded"),
        ({"success": "false"}, "timed_out"),
        ({"success": "maybe"}, "timed_out"),
        ("success", "timed_out"),
    ],
)
def test_what_a_check_may_yield(wait, given, outcome):
    data = wait(attempts=3, check=lambda: given)
    stopped = outcome != "timed_out"
    assert (data["outcome"], data["attempts"], data["stopped_early"]) == (
        outcome,
        1 if stopped else 3,
        stopped,
    )


def test_a_check_and_a_listener_may_be_async(wait):
    async def listener(heartbeat):
        wait.beats.append(heartbeat)

    async def check():
        return {"success": True}

    assert wait(attempts=2, check=check, on_heartbeat=listener)["outcome"] == "succeeded" and wait.beats


def test_time_spent_checking_counts_toward_the_deadline(wait):
    clock = Clock()
    data = wait(duration="5m", clock=clock, check=lambda: clock.sleep(100) or False)
    assert (data["attempts"], data["total_duration_seconds"]) == (3, 400)


@pytest.mark.parametrize(
    ("check", "report"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: sys.exit(2), "sys.exit(2)"),
        (lambda: time.sleep(30), "stopped after 0.5 s"),
        ("""echo '{"success": true}'; echo broken >&2; exit 3""", "status 3: broken"),
        ("yes", "stopped after 0.5 s"),
    ],
)
def test_a_failing_or_hanging_check_is_not_yet_and_is_reported(wait, check, report):
    data = wait(attempts=1, check=check, check_timeout=0.5)
    assert data["outcome"] == "timed_out" and report in data["message"] and report in wait.beats[0]["error"]


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid.strip()], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def test_a_hanging_commands_children_are_ended(wait, tmp_path):
    wait(attempts=1, check="sleep 60 & echo $! > child; wait", check_timeout=1)
    assert not is_running((tmp_path / "child").read_text())


@pytest.mark.parametrize("ending", ["wait", "while [ ! -s child ]; do sleep 0.01; done"])
@pytest.mark.parametrize("wrapper", ["timeout 60", "setsid", "setsid -f", "env -i timeout 60"])
def test_a_child_in_a_group_or_session_of_its_own_is_ended_too(wait, tmp_path, wrapper, ending):
    if not all(shutil.which(name) for name in ("timeout", "setsid")):
        pytest.skip("needs GNU timeout and setsid")
    check = f"{wrapper} sh -c 'echo $$ > child; exec sleep 60' & {ending}"
    with subprocess.Popen(["sleep", "60"]) as bystander:
        wait(attempts=1, check=check + "; sleep 60" * (ending == "wait"), check_timeout=0.7)
        is_spared = bystander.poll() is None
        bystander.kill()
    assert is_spared and not is_running((tmp_path / "child").read_text())


YES, NO = '{"success": true}', '{"success": false}'


@pytest.mark.parametrize(
    "output",
    [
        f"\ufeff{YES}\r\n",
        '\x1b[1;39m{\n  \x1b[34;1m"success"\x1b[0m: \x1b[0;39mtrue\x1b[0m\n\x1b[1;39m}\x1b(B\x1b[m\n',
        f"50%\r100%\r\x1b[2K{YES}",
        f'[INFO] got {NO}\n{{"level": "info"}}\n{{\'a\': 1}}\n{{"cut\n{{\n "success": true\n}}\n',
        f"{NO}\nretrying\n  {YES}\ncleaning up\n",
        f"```json\n{YES}\n```",
        pytest.param('{"a\n' * 200_000 + YES, id="a megabyte of broken JSON"),
    ],
)
def test_an_answer_may_be_coloured_or_among_log_lines(wait, output):
    assert wait(attempts=1, check=lambda: output)["outcome"] == "succeeded"


@pytest.mark.parametrize(
    "output",
    [
        f"expecting {YES}\nstill pending",
        f"still pending\nexpecting {YES}",
        f"{YES} is what we wait for",
        f"+ echo '{YES}'",
        'would print {"canceled": true}',
        f"expecting {YES}\n{NO}",
        f"{YES}\n{NO}",
        f'{YES}\n{{"success": fal',
        f"[\n{YES}\n]",
        f"jobs: [\n{NO},\n{YES}\n]",
        f'{{"success": false, "jobs": [\n{YES}\n',
        json.dumps({"log": YES}),
    ],
)
def test_json_that_is_mentioned_nested_or_overtaken_is_no_answer(wait, output):
    assert wait(attempts=1, check=lambda: output)["outcome"] == "timed_out"


def test_a_prompt_judges_each_observation_afresh(wait, tmp_path):
    lm = ScriptedLM({"status": "waiting"}, dspy.LMAuthError("down"), "**Done**")
    judge = adjudge.Finished(lm=lm)
    data = wait(attempts=9, check="echo rollout ok", prompt_text="Is it live?", judge=judge)
    assert (data["outcome"], data["attempts"], data["message"]) == ("succeeded", 3, "Done: rollout ok")
    assert "down" in wait.beats[1]["error"]
    (saved,) = (tmp_path / ".prompts").iterdir()
    wait(attempts=1, check=lambda: {"pods": 3}, prompt=saved.stem, judge=judge)
    assert 'Question: "Is it live?"' in lm.prompts[3] and "pods" in lm.prompts[3]


def test_finished_falls_back_to_not_yet():
    result = adjudge.Finished(lm="none")(question="Done?", observation="all done")
    assert (result.value.success, result.value.canceled, result.source) == (False, False, "fallback")


@pytest.mark.parametrize(
    ("arguments", "code"), [(["--every", "5s", "--for", "1m"], "interval"), (["--evry"], "arguments")]
)
def test_the_cli_prints_a_refusal_as_its_envelope(cli, arguments, code):
    done = cli("wait", *arguments, "--fenced")
    opening, body, closing = done.stdout.splitlines()
    assert (opening, closing, done.returncode) == ("```json", "```", 2)
    envelope = json.loads(body)
    assert (envelope["success"], envelope["data"], envelope["error"]["code"]) == (
        False,
        None,
        f"validation.{code}",
    )


FAST_CLI = (
    "import sys, time, adjudge.waiting.loop, test_wait; adjudge.waiting.loop.time = test_wait.Clock()\n"
    "from adjudge.cli import main; sys.exit(main(sys.argv[1:]))"
)


def start_cli(tmp_path, check):
    command = [
        sys.executable,
        "-c",
        FAST_CLI,
        "wait",
        "--every",
        "1m",
        "--attempts",
        "2",
        "--stop-on-success",
    ]
    env = {**os.environ, "PYTHONPATH": os.path.dirname(__file__)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*command, "--check", check], cwd=tmp_path, env=env, **pipes)


@pytest.mark.parametrize(("flag", "code", "beats"), [("success", 0, 1), ("canceled", 3, 1), ("other", 1, 2)])
def test_the_clis_exit_codes_and_streams(tmp_path, flag, code, beats):
    process = start_cli(tmp_path, f"""echo noise >&2; echo '{{"{flag}": true}}'""")
    output, errors = process.communicate(timeout=60)
    assert process.returncode == code and json.loads(output)["data"]["attempts"] == beats
    assert [json.loads(line)["attempt"] for line in errors.splitlines()] == list(range(1, beats + 1))


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_ends_with_a_result_and_no_check_left_running(tmp_path, sent):
    process = start_cli(tmp_path, "echo $$ > pid.new; mv pid.new pid; exec sleep 60")
    while not (tmp_path / "pid").exists() and process.poll() is None:
        time.sleep(0.05)
    time.sleep(0.2)
    process.send_signal(sent)
    assert json.loads(process.communicate(timeout=20)[0])["data"]["outcome"] == "canceled"
    assert process.returncode == 130 and not is_running((tmp_path / "pid").read_text())
