"""Addresses, temperatures, schemas and prices, as each provider takes or gives them."""

import json
import time
from types import SimpleNamespace
from typing import Literal

import dspy
import pytest
from provider import KEY, Fault, sent_schema
from pydantic import create_model

import adjudge
from adjudge.runtime.providers.routes import addressed
from adjudge.server.chances import confidence_of

RIGHT = {"choice": "a"}
ROWS = [{"context": f"row {n}", "expected": "ab"[n % 2]} for n in range(8)]


@pytest.fixture(autouse=True)
def only_these_settings(monkeypatch):
    for name in ("ANTHROPIC", "GEMINI", "OPENROUTER", "OLLAMA", "OLLAMA_CHAT"):
        monkeypatch.setenv(f"{name}_API_KEY", KEY)
        monkeypatch.delenv(f"{name}_API_BASE", raising=False)
        monkeypatch.delenv(f"{name}_BASE_URL", raising=False)


@pytest.mark.parametrize(
    ("model", "variable", "ending", "path"),
    [
        ("ollama_chat/smollm2", None, "", "/v1/chat/completions"),
        ("ollama/smollm2", None, "/v1/", "/v1/chat/completions"),
        ("ollama_chat/smollm2", "OLLAMA_API_BASE", "/", "/v1/chat/completions"),
        ("ollama/smollm2", "OLLAMA_API_BASE", "", "/v1/chat/completions"),
        ("anthropic/claude-haiku-4-5", "ANTHROPIC_BASE_URL", "", "/v1/messages"),
        ("anthropic/claude-haiku-4-5", "ANTHROPIC_BASE_URL", "/v1", "/v1/messages"),
        ("anthropic/claude-haiku-4-5", None, "/gateway", "/gateway/v1/messages"),
        ("gemini/g", None, "", "/v1beta/models/g:generateContent"),
    ],
)
def test_an_address_needs_no_version(provider, monkeypatch, model, variable, ending, path):
    if variable:
        monkeypatch.setenv(variable, provider.url + ending)
    given = {} if variable else {"api_base": provider.url + ending}
    # Before any call, so that a fault here cannot send one to the provider's default address.
    assert addressed(dspy.LM(model, **given)).kwargs["api_base"].startswith(provider.url)
    provider.reply(RIGHT)
    for options in ({"lm": model, **given}, {"lm": dspy.LM(model, **given)}):
        assert adjudge.Choose(["a", "b"], **options)(context="x").value == "a"
    adjudge.compile(adjudge.Choose(["a", "b"], lm=model, **given), ROWS, learned=False, budget=4)
    assert {sent for sent, _ in provider.requests} == {path}


def test_litellm_is_left_to_add_ollamas_path(provider):
    lm = dspy.LM("ollama_chat/smollm2", api_base=provider.url, num_ctx=8192)
    assert addressed(lm).kwargs["api_base"] == provider.url


@pytest.mark.parametrize(
    ("model", "own", "sent"),
    [
        ("openai/qwen", None, 0),
        ("openai/gpt-oss-20b", None, 0),
        ("ollama_chat/smollm2", None, 0),
        ("ollama_chat/smollm2", 0.5, 0.5),
        ("openai/gpt-6-luna", None, None),
        ("anthropic/claude-opus-5", None, None),
    ],
)
def test_only_a_server_of_ones_own_is_told_not_to_sample(provider, model, own, sent):
    provider.reply(RIGHT)
    url = f"{provider.url}/v1"
    options = {"lm": dspy.LM(model, api_base=url, temperature=own)} if own else {"lm": model, "api_base": url}
    adjudge.Choose(["a", "b"], **options)(context="x")
    adjudge.compile(adjudge.Choose(["a", "b"], **options), ROWS, learned=False, budget=4)
    assert {body.get("temperature") for _, body in provider.requests} == {sent}


def test_a_proxy_that_refuses_a_temperature_is_asked_without_one(provider):
    provider.reply(
        lambda body: Fault("'temperature' does not support 0", 400) if "temperature" in body else RIGHT
    )
    decision = adjudge.Choose(["a", "b"], lm="openai/alias", api_base=f"{provider.url}/v1")
    assert [(each.value, each.lm_calls) for each in (decision(context=x) for x in "xy")] == [
        ("a", 2),
        ("a", 1),
    ]


@pytest.mark.parametrize("model", ["ollama_chat/smollm2", "openai/smollm2"])
@pytest.mark.parametrize("unit", ["the parcel is late ", "0123456789"])
def test_a_prompt_that_ollama_cuts_is_never_answered_in_silence(provider, model, unit):
    provider.reply(RIGHT)
    provider.window = 4096
    decision = adjudge.Choose(["a", "b"], lm=model, api_base=f"{provider.url}/v1")
    fitting = decision(context="the parcel is late " * 700)
    assert (fitting.value, fitting.failed_checks, fitting.left_out) == ("a", [], [])
    for characters in (17_000, 60_000):
        cut = decision(context=unit * (characters // len(unit)))
        assert "fits_window" in cut.failed_checks
        assert cut.left_out or "OLLAMA_CONTEXT_LENGTH" in cut.error


@pytest.mark.parametrize("max_calls", [1, 3])
@pytest.mark.parametrize(
    "refusal",
    [Fault("Invalid schema for response_format: x is not supported", 400), Fault("bad grammar", 500)],
)
def test_a_refused_schema_is_dropped_and_no_other(provider, refusal, max_calls):
    provider.reply(lambda body: refusal if "odd" in json.dumps(body.get("response_format")) else RIGHT)
    decision = adjudge.Choose(lm="openai/m", api_base=f"{provider.url}/v1", max_calls=max_calls)
    results = [decision(context="x", types=["a", other]) for other in ("odd", "odd", "b")]
    assert [each.value for each in results] == ["a" if max_calls > 1 else None, "a", "a"]
    assert [bool(sent_schema(*each)[1]) for each in provider.requests[-2:]] == [False, True]


def test_a_server_that_takes_no_schema_is_sent_none_for_a_while(provider, monkeypatch):
    provider.reply(
        lambda body: Fault("response_format is unavailable", 400) if "response_format" in body else RIGHT
    )
    decision = adjudge.Choose(lm="openai/m", api_base=f"{provider.url}/v1", max_calls=1)
    assert [decision(context="x", types=["a", other]).value for other in "bcd"] == [None, "a", "a"]
    later = time.monotonic() + 601
    monkeypatch.setattr("adjudge.runtime.providers.refusals.time", SimpleNamespace(monotonic=lambda: later))
    decision(context="x", types=["a", "b"])
    assert "response_format" in provider.requests[-1][1]


def nested(levels):
    return create_model(f"Level{levels}", inner=(nested(levels - 1) if levels > 1 else int, ...))


def listing(count, length):
    return create_model("Listing", one=(Literal[tuple(f"{n:0{length}}" for n in range(count))], ...))


@pytest.mark.parametrize(
    ("kind", "strict"),
    [
        (listing(250, 100), True),
        (listing(251, 100), False),
        (listing(200, 601), False),
        (listing(1001, 4), False),
        (nested(10), True),
        (nested(11), False),
    ],
)
def test_a_schema_past_openais_limits_is_not_strict(provider, kind, strict):
    lm = dspy.LM("openai/gpt-6-luna", api_base=f"{provider.url}/v1", api_key=KEY)
    adjudge.Fill(kind, lm=lm, max_calls=1)(context="x")
    assert (provider.objections, provider.requests[0][1]["text"]["format"]["strict"]) == ([], strict)


@pytest.mark.parametrize("model", ["openrouter/some/model", "openai/some/model"])
@pytest.mark.parametrize(("own_key", "cost"), [(False, 0.25), (True, 2.25)])
def test_openrouters_bill_is_the_cost(provider, model, own_key, cost):
    usage = {"cost": 0.25, "is_byok": own_key, "cost_details": {"upstream_inference_cost": 2}}
    provider.reply(Fault(RIGHT, usage=usage))
    assert adjudge.Choose(["a", "b"], lm=model, api_base=f"{provider.url}/v1")(context="x").cost == cost


@pytest.mark.parametrize(
    ("chances", "of_a_choice", "of_a_score"),
    [
        ([1.0], 1, 1),
        ([0.5, 0.5], 0, 0),
        ([0, 0.5, 0.5], 0.25, 0.25),
        ([0, 0.05, 0.9, 0.05, 0], 0.875, 0.9167),
    ],
)
def test_confidence_is_the_protocols(chances, of_a_choice, of_a_score):
    found = [confidence_of(chances, ordered=ordered) for ordered in (False, True)]
    assert found == pytest.approx([of_a_choice, of_a_score], abs=1e-4)
