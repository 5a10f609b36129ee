"""`adjudge serve` as a real process on loopback."""

import contextlib
import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

import dspy
import httpx
import jsonschema
import pytest
import typesafe_sdk
from conftest import SMALL_MODEL
from provider import Fault
from pydantic import BaseModel, Field
from pydantic_ai import Agent
from pydantic_ai.models.system_one import SystemOneModel
from pydantic_ai.providers.system_one import SystemOneProvider
from test_learned import ROWS, STRANGE, TYPES

import adjudge
from adjudge.server.chances import chances_by_head

ROOT = Path(__file__).parent.parent
SURE, UNSURE = {"context": "refund my new shop"}, {"context": STRANGE}


@contextlib.contextmanager
def serving(*arguments, **env):
    command = [sys.executable, "-m", "adjudge", "serve", "--port", "0", *map(str, arguments)]
    env = {**os.environ, "NO_PROXY": "127.0.0.1", **env}
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=env, cwd=ROOT / "examples"
    ) as process:
        try:
            found = next(filter(None, (re.search(r"at (http://\S+)", line) for line in process.stderr)))
            with httpx.Client(base_url=found[1], timeout=60, trust_env=False) as client:
                client.process, client.url = process, found[1]
                yield client
        finally:
            process.kill()


@pytest.fixture(scope="module")
def router(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs") / "router"
    adjudge.compile(adjudge.Choose(TYPES, lm="none"), ROWS, max_error=0.1, progress=False).save(folder)
    return folder


@pytest.fixture(scope="module")
def server(router):
    with serving(router, "urgency=triage:triage", "--lm", SMALL_MODEL) as client:
        yield client


def test_every_route_answers_as_the_openapi_document_says(server):
    document = server.get("/openapi.json").json()

    def check(content, value):
        jsonschema.validate(
            value, {**content["content"]["application/json"]["schema"], "components": document["components"]}
        )

    def call(path, body, status=200):
        response = server.get(path) if body is None else server.post(path, json=body)
        (operation,) = document["paths"][path].values()
        assert response.status_code == status, response.text
        check(operation["responses"][str(status)], response.json())
        if body is not None and status == 200:
            check(operation["requestBody"], body)
        return response.json()

    rows = {
        "router": SURE,
        "choose": {"context": "x", "types": ["Only"]},
        "fill": {"context": {"a": 1}, "type": {"properties": {"a": {"type": "integer"}}}},
        "decide": {"context": "x", "types": {"Only": {}}},
        "finished": {"question": "Up?", "observation": ""},
        "readiness": {"task": {"body": "x", "consumes": ["Invoice"]}, "board": {}},
        "instructions": {"message": 'create card "x"'},
        "urgency": {"ticket": "data loss in billing"},
    }
    assert {f"/v1/decisions/{name}" for name in rows} == {
        path for path in document["paths"] if "decisions" in path
    }
    sources = {name: call(f"/v1/decisions/{name}", row)["source"] for name, row in rows.items()}
    assert sources == {**dict.fromkeys(rows, "rule"), "router": "learned"}
    assert "`context` is missing" in call("/v1/decisions/router", {}, 422)["error"]
    call("/v1/decisions/router", [SURE] * 1001, 413)
    assert call("/v1/decisions/router", []) == []
    questions = {"a": {"type": "noul"}, "b": {"type": "score", "criteria": ["low", "high"]}}
    call("/v1/systemone", {"model": "local", "state": "x", "questions": questions})
    call("/v1/systemone", {"model": "router", "state": "x", "questions": questions}, 422)
    assert [model["name"] for model in call("/v1/models", None)["models"]] == ["router", "local"]
    assert call("/health", None)["decisions"]["router"]["stale"] is False


def test_a_bad_row_in_a_list_spoils_no_other_and_requests_choose_no_code(server):
    rows = [
        SURE,
        {"context": "x", "types": "os:getcwd"},
        {**SURE, "lm": "openai/x", "api_base": "http://127.0.0.1:9"},
    ]
    first, second, third = server.post("/v1/decisions/router", json=rows).json()
    assert (first["value"], third["value"], second["error"][:17]) == (
        "Refund",
        "Refund",
        "row 2: types must",
    )
    assert [each["source"] for each in server.post("/v1/decisions/router", json=[3, SURE]).json()] == [
        None,
        "learned",
    ]
    assert server.post("/v1/decisions/triage:triage", json={}).status_code == 404
    assert server.post("/v1/decisions/router", content=b"[" * 100_000).status_code == 400


def test_oversized_bodies_and_browsers_are_refused_unread(server):
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=5)
    connection.request("POST", "/v1/decisions/router", headers={"Content-Length": str(10**9)})
    assert connection.getresponse().status == 413
    for headers in ({"Origin": "http://example.test"}, {"Host": "example.test"}):
        assert server.post("/v1/decisions/router", json=SURE, headers=headers).status_code == 403


class Step(BaseModel):
    step: Literal["Refund", "Outage"] = Field(description="What comes next?")


class Next(dspy.Signature):
    situation: str = dspy.InputField()
    step: Literal["Refund", "Outage"] = dspy.OutputField(desc="What comes next?")


def test_decision_model_clients_need_only_the_address(server, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    text, client = SURE["context"], typesafe_sdk.TypeSafeClient(api_key="x", base_url=server.url, timeout=60)
    choice = typesafe_sdk.Choice(instructions="Next?", criteria={"Refund": None, "Outage": "Undo it."})
    compiled = client.system_one(text, {"step": choice}, model="router").answers["step"]
    assert (compiled.choice, compiled.confidence > 0.9) == ("Refund", True)
    questions = {
        "step": choice,
        "done": typesafe_sdk.Noul(instructions="Done?"),
        "risk": typesafe_sdk.Score(instructions="Risk?", criteria=["low", "high"]),
    }
    answers = client.system_one(text, questions).answers
    assert sum(answers["step"].probabilities.values()) == pytest.approx(1)
    assert 0 < answers["done"].noul < 1 and 0 < answers["risk"].score < 1
    assert len(client.models.list().models) == 2
    model = SystemOneModel("router", provider=SystemOneProvider(base_url=server.url))
    assert Agent(model, output_type=Step).run_sync(text).output.step == "Refund"
    with dspy.context(lm=dspy.LM("typesafe:router", api_base=server.url, api_key="x", cache=False)):
        assert dspy.Predict(Next)(situation=text).step == "Refund"


def test_the_main_input_may_be_called_text(server):
    assert server.post("/v1/decisions/router", json={"text": SURE["context"]}).json()["value"] == "Refund"


def test_a_programs_rules_and_checks_hold_for_decision_model_clients():
    def chances(**hooks):
        program = adjudge.compile(adjudge.Choose(TYPES, lm="none", **hooks), ROWS[::3], progress=False)
        return chances_by_head(program, SURE)["choice"]

    assert chances(rules=[lambda inputs: "Outage" if inputs == SURE else None])["Outage"] == 1
    with pytest.raises(adjudge.InputError, match="fails a check"):
        chances(checks=[lambda value, inputs: "never" if inputs == SURE else None])


def test_another_address_needs_a_token(cli, monkeypatch):
    monkeypatch.delenv("ADJUDGE_TOKEN", raising=False)
    done = cli("serve", "--host", "0.0.0.0", "--port", "0")
    assert (done.returncode, "ADJUDGE_TOKEN" in done.stderr) == (2, True)
    with serving("--lm", "none", ADJUDGE_TOKEN="open sesame") as server:
        tokens = ("", "Bearer open", "Bearer open sesame")
        assert [server.get("/v1/models", headers={"Authorization": t}).status_code for t in tokens] == [
            401,
            401,
            200,
        ]
        assert server.get("/health").status_code == 200


def test_a_slow_model_holds_up_nothing_else_and_is_waited_for_at_shutdown(router, provider, tmp_path):
    def held(body):
        provider.closing.wait(30)
        return Fault({"choice": "Outage"})

    provider.reply(held)
    options = (
        "--lm",
        "openai/m",
        "--api-base",
        f"{provider.url}/v1",
        "--queue",
        2,
        "--log",
        tmp_path / "log",
    )
    with serving(router, *options) as server, ThreadPoolExecutor(2) as pool:
        slow = [pool.submit(server.post, "/v1/decisions/router", json=UNSURE) for _ in range(2)]
        while len(provider.requests) < 2:
            assert not any(each.done() for each in slow)
            time.sleep(0.02)
        refused, quick = (server.post("/v1/decisions/router", json=body) for body in ([SURE, UNSURE], SURE))
        assert (refused.status_code, refused.headers["Retry-After"], quick.json()["source"]) == (
            429,
            "1",
            "learned",
        )
        server.process.send_signal(signal.SIGTERM)
        time.sleep(0.5)
        provider.closing.set()
        assert [each.result().json()["value"] for each in slow] == ["Outage"] * 2
        assert server.process.wait(20) == 0
    entries = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    assert [(each["name"], each["result"]["source"]) for each in entries] == [
        ("router", s) for s in ("learned", "model", "model")
    ]


def test_a_recompiled_program_is_swapped_in_and_a_bad_one_is_not(router, tmp_path):
    folder = shutil.copytree(router, tmp_path / "router")

    def answers_until(condition):
        ends = time.monotonic() + 30
        while not condition(
            value := server.post("/v1/decisions/router", json=SURE).raise_for_status().json()["value"]
        ):
            assert value == "Refund" and time.monotonic() < ends
        return value

    with serving(folder, "--lm", "none") as server:
        manifest = (folder / "program.json").read_text()
        (folder / "program.json").write_text(manifest[:500])
        assert (
            answers_until(lambda _: server.get("/health").json()["decisions"]["router"]["stale"]) == "Refund"
        )
        adjudge.Choose(["Only"]).save(folder)
        answers_until(lambda value: value == "Only")
