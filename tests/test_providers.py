"""Each wire format, against a server that is as strict as its docs."""

import datetime
import json
from typing import Annotated, Any, Literal

import dspy
import pytest
from provider import KEY, Fault, sent_schema
from pydantic import BaseModel, Field
from tickets import CHOOSE_ROWS, TYPES, Outage

import adjudge

MODELS = {
    "openai": ("openai/gpt-6-luna", "/v1", "/v1/responses", {}),
    "anthropic": ("anthropic/claude-haiku-4-5", "/v1", "/v1/messages", {}),
    "gemini": ("gemini/gemini-2.5-flash", "/v1beta", "/v1beta/models/gemini-2.5-flash:generateContent", {}),
    "ollama": ("ollama_chat/smollm2", "/v1", "/v1/chat/completions", {}),
    "compatible": ("openai/anything", "/v1", "/v1/chat/completions", {"model_type": "chat"}),
    "litellm": ("hosted_vllm/anything", "/v1", "/v1/chat/completions", {"engine": "litellm"}),
}


@pytest.fixture(params=MODELS)
def served(request, provider):
    model, base, path, options = MODELS[request.param]
    provider.lm = dspy.LM(model, api_base=provider.url + base, api_key=KEY, **options)
    provider.name, provider.path = request.param, path
    return provider


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = Field(gt=0, le=9)


class Dog(BaseModel):
    kind: Literal["dog"]


class Visit(BaseModel):
    code: str = Field(pattern=r"\d+", max_length=5)
    day: datetime.date
    pet: Annotated[Cat | Dog, Field(discriminator="kind", description="Who came.")]
    tags: set[str] = Field(min_length=1)
    place: tuple[int, int]
    note: str | None = None
    rooms: int = 1


class Labels(BaseModel):
    counts: dict[str, int]
    anything: Any


class Tree(BaseModel):
    name: str
    children: list["Tree"]


VISIT = {
    "code": "007",
    "day": "2026-01-02",
    "pet": {"kind": "cat", "lives": 9},
    "tags": ["a"],
    "place": [1, 2],
}


def test_a_choice_is_structured_and_counted(served):
    served.reply({"choice": "Outage"})
    result = adjudge.Choose(TYPES, lm=served.lm)(context="x")
    ((path, body),) = served.requests
    assert (path, result.value, result.input_tokens, result.output_tokens) == (served.path, Outage, 100, 10)
    assert served.name == "litellm" or "Outage" in json.dumps(sent_schema(path, body)[1])
    assert bool(result.cost) == (served.name in ("openai", "anthropic", "gemini"))


@pytest.mark.parametrize(
    ("kind", "answer"),
    [
        (Visit, {**VISIT, "note": "hi", "rooms": 2}),
        (Labels, {"counts": {"a": 1}, "anything": {"b": [2]}}),
        (Tree, {"name": "a", "children": [{"name": "b", "children": []}]}),
    ],
)
def test_the_schema_is_accepted_and_leaves_room_for_the_answer(served, kind, answer):
    served.reply(answer)
    result = adjudge.Fill(kind, lm=served.lm)(context="x")
    assert (served.objections, result.value) == ([], kind(**answer))
    assert served.admits(answer)


def test_what_was_not_sent_is_enforced_and_null_means_unset(served):
    served.reply({**VISIT, "code": "toolong1"}, {**VISIT, "note": None, "rooms": None})
    result = adjudge.Fill(Visit, lm=served.lm)(context="x")
    assert (result.failed_checks, result.value.model_fields_set) == (["valid"], set(VISIT))


def test_the_boards_operations_are_asked_for_as_structured_output(served):
    served.reply({"actionable": False, "operations": [], "reply": "Hello."})
    assert adjudge.Instructions(lm=served.lm, shipped=False)(message="hi").value.reply == "Hello."
    assert not served.objections
    assert served.name == "litellm" or "move_card" in json.dumps(sent_schema(*served.requests[0])[1])


@pytest.mark.parametrize(
    "fault",
    [
        Fault({"choice": "Outage"}, finish="length"),
        Fault({"choice": "Outage"}, finish="refusal"),
        Fault(status=401),
    ],
)
def test_its_own_signals_of_failure_are_understood(served, fault):
    served.reply(fault)
    result = adjudge.Choose(TYPES, lm=served.lm)(context="x")
    assert (result.source, result.lm_calls) == (None, len(served.requests))
    assert KEY not in result.error


def test_retry_after_is_obeyed(served):
    served.reply(Fault(status=429, headers={"Retry-After": "0.6"}), {"choice": "Outage"})
    result = adjudge.Choose(TYPES, lm=served.lm)(context="x")
    assert (result.value, result.lm_calls, result.seconds >= 0.6) == (Outage, 2, True)


def test_a_server_without_structured_output_is_asked_without_it_from_then_on(provider):
    provider.reply(
        lambda body: Fault("response_format is unknown", 400) if "response_format" in body else "Outage"
    )
    decision = adjudge.Choose(TYPES, lm="openai/m", api_base=f"{provider.url}/v1")
    assert [(each.value, each.lm_calls) for each in (decision(context="x"), decision(context="y"))] == [
        (Outage, 2),
        (Outage, 1),
    ]


def test_a_decision_model_answers_closed_questions_only(provider):
    options = {"lm": "typesafe:jev", "api_base": provider.url}
    provider.reply({"choice": "Outage"}, {"status": "done"}, {"Payment": True})
    assert adjudge.Choose(TYPES, **options)(context="down").value is Outage
    body = provider.requests[0][1]
    assert (body["state"], body["questions"]["choice"]["criteria"]["Outage"]) == (
        {"context": "down"},
        Outage.__doc__,
    )
    assert adjudge.Finished(**options)(question="Up?", observation="up").value.success
    poll = adjudge.Readiness(shipped=False, **options)(
        task={"body": "Email the customer when a Payment settles."}, board={}
    )
    assert poll.value.missing_info == ["Payment"]
    result = adjudge.Fill(Tree, **options)(context="x")
    assert (result.lm_calls, len(provider.requests), "only closed choices" in result.error) == (0, 3, True)


def test_compiling_counts_its_requests_and_saves_no_key(served, tmp_path):
    served.reply({"choice": "Outage"})
    program = adjudge.compile(adjudge.Choose(TYPES, lm=served.lm), CHOOSE_ROWS, learned=False, budget=8)
    program.save(tmp_path / "program")
    assert program.record["lm_calls"] == len(served.requests) == 8
    assert not any(
        KEY in path.read_text() or served.url in path.read_text() for path in (tmp_path / "program").iterdir()
    )


def test_no_other_host_is_contacted(provider, python):
    provider.reply({"choice": "b"})
    code = f"""
import sys
def audit(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        print(arguments[0])
        raise OSError("not loopback")
sys.addaudithook(audit)
import dspy, adjudge
for model, engine in [("openai/gpt-6-luna", "auto"), ("anthropic/claude-haiku-4-5", "litellm")]:
    base = "{provider.url}" + "/v1" * (engine == "auto")
    lm = dspy.LM(model, api_base=base, api_key="k", engine=engine)
    assert adjudge.choose_type(["a", "b"], "x", lm=lm) == "b"
"""
    assert python(code, LITELLM_LOCAL_MODEL_COST_MAP="", LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="").stdout == ""
