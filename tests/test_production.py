"""The production page in order, and the audit, monitor, bundle, workers, batches and agents behind it."""

import asyncio
import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from conftest import thin_examples
from test_few_labels import TICKETS
from test_server import serving

import adjudge
from adjudge.modules.learned.drift import Seen, compare, tally
from adjudge.optimize.evaluation.sequential import alarm_at, running_interval
from adjudge.optimize.learned.certify import certified_threshold, plan_thresholds
from adjudge.testing import ScriptedLM

ROOT = Path(__file__).parent.parent
TRAIN, LIVE = TICKETS[:1100], TICKETS[1100:]
SURE = "I was charged twice, please refund the payment"
RECIPES = [
    f"a recipe for {a} with {b}"
    for a in ("soup", "pie", "stew", "curry", "salad") * 2
    for b in ("leek", "fish", "beans", "rice", "lamb")
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("production") / "router"
    adjudge.compile(adjudge.Choose(lm="none"), TRAIN, max_error=0.08, progress=False).save(path)
    return path


def eventually(condition):
    ends = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < ends
        time.sleep(0.05)


def wait_for(client, path, text):
    eventually(lambda: text in client.get(path).text.replace(": ", ":"))


def test_the_pages_steps_run_in_order(cli, tmp_path):
    thin_examples(tmp_path, 360, "tickets", "mail")
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/production.md").read_text(), re.DOTALL)
    said, versions = {}, []
    with contextlib.ExitStack() as stack:
        for program, *words in (shlex.split(line) for block in blocks for line in block.splitlines()):
            if words[0] == "serve":
                stack.close()
                named = (
                    tmp_path / word if word in ("live", "candidate") or "." in word else word
                    for word in words[1:]
                )
                client = stack.enter_context(
                    serving(*named, ADJUDGE_CACHE=str(tmp_path / "empty"), HF_HUB_OFFLINE="1")
                )
            elif program == "curl":
                path = words[0].removeprefix("localhost:8000")
                if "shadow" in path:
                    wait_for(client, path, '"compared":1')
                said[path] = (
                    client.post(path, content=words[2]) if words[1:] else client.get(path)
                ).raise_for_status()
            else:
                said[words[0]] = done = cli(*words)
                assert done.returncode == 0, done.stderr
                if "live" in words and words[0] in ("bundle", "rollback"):
                    versions.append(adjudge.load(tmp_path / "live").version)
                    if len(versions) > 1:
                        wait_for(client, "/health", versions[-1])
        result = said["/v1/decisions/live"].json()
        assert (
            client.post("/v1/labels/live", json={"id": result["id"], "expected": "Nobody"}).status_code == 422
        )
        client.post(
            "/v1/labels/live", json={"id": result["id"], "expected": "Login", "random": True}
        ).raise_for_status()
    assert versions[0] == versions[2] == result["version"] != versions[1]
    assert list(said["/health"].json()["decisions"]) == ["live"] and not (tmp_path / "empty").exists()
    assert (
        'adjudge_decisions_total{certified="true",decision="live",source="learned"} 1.0'
        in said["/metrics"].text
    )
    assert said["audit"].stdout.startswith("holds so far") and "at most 5% error" in said["compile"].stderr
    assert "1 wrong in 1 bounded answer" in cli("audit", "live", "log.jsonl").stdout


def test_the_images_steps_serve_with_only_what_answering_needs(folder, tmp_path, python):
    steps = (ROOT / "Dockerfile").read_text()
    adjudge.bundle(folder, out=tmp_path / "bundle")
    sources = [
        source for line in re.findall(r"^COPY (.*)", steps, re.MULTILINE) for source in line.split()[:-1]
    ]
    assert all((tmp_path if source == "bundle" else ROOT).joinpath(source).exists() for source in sources)
    command = json.loads(re.search(r"^CMD (.*)", steps, re.MULTILINE)[1])
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\nsys.modules.update(dict.fromkeys(['sklearn', 'scipy', 'onnx', 'huggingface_hub']))\n"
    )
    arguments = [
        word.replace("/program", str(tmp_path / "bundle")).replace("0.0.0.0", "127.0.0.1")
        for word in command[2:]
    ]
    with serving(*arguments, PYTHONPATH=str(tmp_path), ADJUDGE_CACHE="/dev/null/none") as client:
        results = client.post("/v1/decisions/router", json=[{"text": SURE}, {"text": "? ? ?"}]).json()
    assert [each["source"] for each in results] == ["learned", "fallback"]


def test_the_audit_seldom_errs_and_soon_notices():
    chance = np.random.default_rng(0)
    assert np.mean([alarm_at(chance.random(1000) < 0.02, 0.02) is not None for _ in range(200)]) <= 0.05
    assert statistics.median(alarm_at(chance.random(2000) < 0.1, 0.02) for _ in range(100)) <= 50
    assert alarm_at([False] * 5000 + [True, False, False] * 50, 0.02)
    low, high = running_interval(10, 500)
    assert 0.002 < low < 0.02 < high < 0.06


def test_an_audit_counts_only_random_rows(folder, cli, tmp_path):
    wrong = [{**row, "expected": "Login"} for row in LIVE[:80]]
    program = adjudge.load(folder, lm="none")
    assert (
        adjudge.audit(program, [{**row, "picked": "uncertain"} for row in wrong] + TRAIN)["verdict"]
        == "too few"
    )
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in wrong))
    done = cli("audit", folder, "rows.jsonl")
    assert done.returncode == 1 and done.stdout.startswith("broken")


def test_an_audit_counts_new_types_as_errors_and_warns_of_repeats(folder):
    with pytest.warns(adjudge.DataWarning) as warned:
        found = adjudge.audit(adjudge.load(folder, lm="none"), [{"context": SURE, "expected": "Refund"}] * 9)
    said = " ".join(str(each.message) for each in warned)
    assert found["verdict"] == "broken" and '"Refund" in row 1' in said and "only 1 of the 9" in said


def test_one_bad_label_does_not_spoil_a_log(folder, tmp_path):
    program = adjudge.load(folder, lm="none", log=tmp_path / "log")
    labels = [(program(context=SURE).id, label) for label in ("Billing", ["Billing", "Login"])]
    with (tmp_path / "log").open("a") as log:
        log.writelines(
            json.dumps({"label_for": id, "expected": to, "random": True}) + "\n" for id, to in labels
        )
    with pytest.warns(adjudge.DataWarning, match="line 2 is skipped"):
        assert adjudge.audit(program, tmp_path / "log")["answers"] == 1


def test_the_encoders_library_is_told_to_send_no_telemetry(folder):
    adjudge.load(folder, lm="none")(context="?")
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_drift_is_noticed_and_can_withdraw_the_bound(folder):
    monitor = adjudge.Monitor(program := adjudge.load(folder, lm="none"), on_drift="pass")
    program.run_many(LIVE)
    assert monitor.drift()["status"] == "steady" and program(context=SURE).certified
    program.run_many({"context": text} for text in RECIPES * 5)
    assert monitor.drift()["status"] == "drifted" and program(context=SURE).source == "fallback"
    program.run_many(LIVE * 2)
    assert program(context=SURE).certified
    found = adjudge.drift(program, [row["context"] for row in LIVE[:100]] + RECIPES * 2)
    assert found["first_alarm"] > 100 and "recipe" in found["clusters"][0]["examples"][0]


def test_live_checks_queue_disagreements_for_review(folder, cli, tmp_path):
    program = adjudge.load(folder, lm=ScriptedLM({"choice": "Login"}))
    monitor = adjudge.Monitor(program, check_share=1, disagreements=tmp_path / "differ.jsonl")
    assert program(context=SURE).lm_calls == 0
    monitor.opinions["model"].finish()
    assert monitor.opinions["model"].spent["lm_calls"] == 1
    assert 'the model said: "Login"' in cli("review", "differ.jsonl", stdin="\n").stdout


def test_a_worse_program_warns_or_is_refused_and_can_be_undone(folder, tmp_path):
    old = adjudge.load(shutil.copytree(folder, live := tmp_path / "live"), lm="none")
    new = adjudge.compile(old, LIVE[:20], progress=False)
    assert new.record["learned"]["budgets"][0]["max_error"] == 0.08
    with pytest.raises(adjudge.ProgramError, match=r"CLEARLY WORSE.*answers 0%.*is right on"):
        new.save(live, refuse_worse=True)
    with pytest.warns(adjudge.DataWarning, match="adjudge rollback"):
        new.save(live)
    assert adjudge.rollback(live) == old.version == adjudge.load(live, lm="none")(context=SURE).version
    new.save(tmp_path / "new")
    with pytest.raises(adjudge.ProgramError, match="CLEARLY WORSE"):
        adjudge.bundle(tmp_path / "new", out=live, refuse_worse=True)
    report = adjudge.evaluate(new, LIVE[20:], compare={"old": old}, progress=False)
    assert report.regressions("old")[0].startswith("overall") and len(report.regressions("old")) > 1


def test_spans_hold_no_text_unless_asked(python):
    code = """
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export
trace.set_tracer_provider(provider := TracerProvider())
provider.add_span_processor(export.SimpleSpanProcessor(export.ConsoleSpanExporter()))
import adjudge
adjudge.Choose(["Only"], lm="none")(context="a secret")
"""
    assert '"adjudge.source": "rule"' in (printed := python(code).stdout) and "secret" not in printed
    assert "secret" in python(code, ADJUDGE_TRACE_TEXT="1").stdout


def test_the_fast_tier_needs_no_encoder_and_refuses_strange_input(folder):
    program = adjudge.load(folder, lm="none")
    assert program(context=SURE).certified and not program.heavy_part().loaded
    assert not program(context="Wie spät ist es, refund?")._guess.is_quick
    wrong = [
        r.value != row["expected"] for r, row in zip(program.run_many(LIVE), LIVE, strict=True) if r.certified
    ]
    assert len(wrong) > 0.8 * len(LIVE) and statistics.mean(wrong) < 0.08


def test_workers_share_the_log_and_the_metrics_and_are_replaced(folder, cli, tmp_path):
    with serving(folder, "--only", "--lm", "none", "--workers", 2, "--log", tmp_path / "log") as client:
        parent = psutil.Process(client.process.pid)
        eventually(lambda: len(parent.children()) == 2)
        (dead := parent.children()[0]).kill()
        eventually(lambda: len({each.pid for each in parent.children()} - {dead.pid}) == 2)
        ids = {
            client.post("/v1/decisions/router", json={"text": SURE}, headers={"Connection": "close"}).json()[
                "id"
            ]
            for _ in range(30)
        }
        eventually(lambda: 'source="learned"} 30.0' in client.get("/metrics").text)
        assert "in use" in cli("serve", folder, "--workers", 2, "--port", client.base_url.port).stderr
        workers = parent.children()
        client.process.send_signal(signal.SIGTERM)
        assert client.process.wait(30) == 0 and not any(each.is_running() for each in workers)
    assert {json.loads(line)["id"] for line in (tmp_path / "log").read_text().splitlines()} == ids and len(
        ids
    ) == 30


def test_batches_in_pandas_and_datasets(folder):
    import datasets

    decide, texts = adjudge.Batch(folder, lm="none"), [SURE, None]
    frame = decide(pd.DataFrame({"text": texts}))
    mapped = datasets.Dataset.from_dict({"text": texts}).map(decide, batched=True, batch_size=1)
    assert list(frame["value"]) == list(mapped["value"]) == ["Billing", ""] and "missing" in frame["error"][1]


def test_a_backfill_on_ray(folder, tmp_path):
    pd.DataFrame({"text": [SURE] * 20}).to_parquet(tmp_path / "in.parquet")
    adjudge.bundle(folder, out=tmp_path / "bundle")
    # Without this file Ray asks the clouds' metadata addresses where it is, even with statistics off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    on_loopback = {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_ADDRESS": "local",
    }
    done = subprocess.run(
        [sys.executable, ROOT / "examples/ray_backfill.py", "bundle", "in.parquet", "out"],
        capture_output=True,
        text=True,
        timeout=200,
        cwd=tmp_path,
        env={**os.environ, **on_loopback, "HOME": str(tmp_path)},
    )
    assert done.returncode == 0, done.stderr
    assert list(pd.read_parquet(tmp_path / "out")["value"]) == ["Billing"] * 20


def test_mcp_tools_are_typed(folder):
    import mcp

    async def talk():
        arguments = ["-m", "adjudge", "mcp", str(folder), "finished", "--lm", "none"]
        async with mcp.Client(
            mcp.StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        ) as client:
            return (
                (await client.list_tools()).tools,
                await client.call_tool("router", {"context": SURE}),
                await client.call_tool("router", {}),
            )

    tools, answer, refused = asyncio.run(talk())
    assert [(tool.name, tool.input_schema["required"][0]) for tool in tools] == [
        ("router", "context"),
        ("finished", "question"),
    ]
    assert (
        answer.structured_content["value"] == "Billing"
        and refused.is_error
        and "source" in tools[0].output_schema["properties"]
    )


def test_the_agent_recipes(folder, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    import langgraph_edge
    import pydantic_ai_tool
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    def model(messages, _):
        is_first = len(messages) == 1
        return ModelResponse(
            [
                ToolCallPart("team_for", {"message": SURE})
                if is_first
                else TextPart(messages[-1].parts[0].content)
            ]
        )

    router = adjudge.load(folder, lm="none")
    graph = langgraph_edge.build(router)
    assert [graph.invoke({"text": text})["handled_by"] for text in (SURE, "? " * 900)] == [
        "Billing",
        "person",
    ]
    assert pydantic_ai_tool.build(router, FunctionModel(model)).run_sync("Who?").output == "Billing"
    (tmp_path / "bill.py").write_text("class Invoice: ...\n")
    for name, code in (("Invoice", 0), ("TaxTable", 2)):
        event = {
            "cwd": str(tmp_path),
            "tool_name": "Task",
            "tool_input": {"prompt": f'+++\nconsumes = ["{name}"]\n+++\nAdd it up.'},
        }
        done = subprocess.run(
            [sys.executable, ROOT / "examples/claude_hook.py"],
            input=json.dumps(event),
            capture_output=True,
            text=True,
        )
        assert (done.returncode, name in done.stderr) == (code, bool(code))


def test_a_fast_tier_that_errs_does_not_cost_the_certificate():
    """Its confident half is right, and its other half is not. The encoder is right on all."""
    rows = [(0.99, True, 0.98, True)] * 300 + [(0.9, n % 5 > 0, 0.95, True) for n in range(300)]
    threshold = certified_threshold(plan_thresholds(rows, 1, 0.02), rows, 0.02)
    assert 0.9 < threshold <= 0.95


def test_chance_differences_among_many_classes_are_no_drift():
    chance = np.random.default_rng(0)
    held, live = ([Seen("quick", str(n)) for n in chance.integers(150, size=size)] for size in (4000, 500))
    assert compare(tally(held), live)["shifts"]["classes"] < 0.05
    assert compare(tally(held), live[:350] + [Seen("quick", "7")] * 150)["alarms"] == ["classes"]
