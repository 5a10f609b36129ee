"""Errors as each provider words them, and what must follow from each."""

import asyncio
import json
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import dspy
import pytest
from provider import KEY, Fault
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

import adjudge
from adjudge.optimize.prompts.optimizers import OPTIMIZERS
from adjudge.runtime.providers.breaker import Breaker
from adjudge.testing import Reply, ScriptedLM

MODELS = {
    "openai": "openai/gpt-6-luna",
    "anthropic": "anthropic/claude-opus-5",
    "gemini": "gemini/gemini-2.5-flash",
    "ollama": "ollama_chat/smollm2",
    "openrouter": "openrouter/some/model",
}
NO_QUOTA = Fault("You are over your quota.", 429, error={"code": "insufficient_quota"})
TOO_LONG = Fault("request (9000 tokens) exceeds the available context size (4096 tokens)", 400)
FILTERED = Fault("The prompt was filtered.", 400, error={"code": "content_filter"})
RIGHT = {"choice": "a"}


def lm_at(provider, name):
    url = provider.url + ("/v1beta" if name == "gemini" else "/v1")
    if name == "pydantic-ai":
        return adjudge.PydanticAIBackend(
            OpenAIChatModel("m", provider=OpenAIProvider(base_url=url, api_key=KEY))
        )
    return dspy.LM(MODELS[name], api_base=url, api_key=KEY)


def chooser(provider, name, **options):
    return adjudge.Choose(["a", "b"], lm=lm_at(provider, name), **options)


@pytest.mark.parametrize(
    ("name", "fault", "kind"),
    [
        ("openai", Fault("No such thing.", 404, error={"code": "model_not_found"}), "LMUnsupportedModel"),
        ("anthropic", Fault("model: claude-opus-5", 404), "LMUnsupportedModel"),
        ("gemini", Fault("models/x is not found for API version v1beta", 404), "LMUnsupportedModel"),
        ("ollama", Fault("model 'smollm2' not found", 404), "LMUnsupportedModel"),
        ("openrouter", Fault("some/model is not a valid model ID", 400), "LMUnsupportedModel"),
        ("pydantic-ai", Fault("No such thing.", 404), "LMUnsupportedModel"),
        ("anthropic", Fault("Your credit balance is too low to access the API.", 400), "LMBilling"),
        ("anthropic", Fault("You have reached your specified API usage limits.", 400), "LMBilling"),
        ("openai", NO_QUOTA, "LMBilling"),
        ("pydantic-ai", NO_QUOTA, "LMBilling"),
        ("pydantic-ai", Fault("Pay first.", 402), "LMBilling"),
    ],
)
def test_what_only_a_person_can_fix_is_logged_and_not_retried(provider, caplog, name, fault, kind):
    provider.reply(fault)
    result = chooser(provider, name)(context="x")
    assert (len(provider.requests), result.error.startswith(kind)) == (1, True)
    assert [record.levelname for record in caplog.records if record.name == "adjudge"] == ["ERROR"]


RETRY_INFO = {"details": [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "41.5s"}]}


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(
    ("name", "fault"),
    [
        (
            "gemini",
            Fault("You exceeded your current quota; see your billing details.", 429, error=RETRY_INFO),
        ),
        ("gemini", Fault("Quota exceeded for input_token_count, limit: 9. Please retry in 41.5s.", 429)),
        ("anthropic", Fault("Over the limit of input tokens a minute.", 429, headers={"Retry-After": 41.5})),
        ("openai", Fault(status=429, headers={"Retry-After": 42, "retry-after-ms": 41500})),
        ("pydantic-ai", Fault(status=429, headers={"retry-after-ms": 41500})),
        ("pydantic-ai", Fault(status=503, headers={"Retry-After": 41.5})),
    ],
)
def test_the_pause_that_is_asked_for_is_found(provider, name, fault, is_async):
    provider.reply(fault)
    decision = chooser(provider, name)
    result = asyncio.run(decision.acall(context="x")) if is_async else decision(context="x")
    assert (len(provider.requests), "a pause of 41.5 s" in result.error) == (1, True)


@pytest.mark.parametrize(
    ("name", "fault", "check"),
    [
        ("openai", Fault("Too much.", 400, error={"code": "context_length_exceeded"}), "fits_window"),
        ("anthropic", Fault("prompt is too long: 300000 tokens > 200000 maximum", 400), "fits_window"),
        ("anthropic", Fault("Too many bytes.", 413), "fits_window"),
        ("ollama", TOO_LONG, "fits_window"),
        ("pydantic-ai", TOO_LONG, "fits_window"),
        ("openai", FILTERED, "not_refused"),
        ("openai", Fault("It was flagged.", 400, error={"code": "invalid_prompt"}), "not_refused"),
        ("anthropic", Fault("Output blocked by content filtering policy", 400), "not_refused"),
        ("gemini", Fault(finish="refusal"), "not_refused"),
        ("openrouter", Fault("some/model requires moderation. Your input was flagged.", 403), "not_refused"),
        ("pydantic-ai", FILTERED, "not_refused"),
    ],
)
def test_rows_that_are_turned_away_are_counted_and_are_no_outage(provider, caplog, name, fault, check):
    provider.reply(lambda body: fault if "poison" in json.dumps(body) else RIGHT)
    decision = chooser(provider, name)
    assert set(decision(context="poison").failed_checks) == {check}
    rows = [{"context": f"{word} {n}", "expected": "a"} for word in ("poison", "fine") for n in range(4)]
    with pytest.warns(adjudge.DataWarning, match="turned away 4 rows"):
        assert adjudge.evaluate(decision, rows).accuracy == 0.5
    assert not [record for record in caplog.records if record.name == "adjudge"]


def rows_with(every):
    return [
        {"context": f"{'fine' if n % every else 'poison'} {n}", "expected": "ab"[n % 2]} for n in range(24)
    ]


def obliging(text):
    if "Reply with one JSON object" in text:
        return RIGHT
    return {"proposed_instruction" if "proposed_instruction" in text else "new_instruction": "Pick well."}


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize(
    "refusal",
    [
        dspy.LMInvalidRequestError(TOO_LONG.content, status=400),
        dspy.LMInvalidRequestError("Prompt blocked: SAFETY"),
        Reply("", finish_reason="content_filter"),
    ],
    ids=["too long", "blocked", "refused"],
)
def test_rows_that_are_turned_away_abort_no_compile(optimizer, refusal):
    def reply(request):
        if "poison" not in (text := repr(request)):
            return obliging(text)
        if isinstance(refusal, Exception):
            raise refusal
        return refusal

    decision = adjudge.Choose(["a", "b"], lm=ScriptedLM(reply))
    with pytest.warns(adjudge.DataWarning, match="turned away"):
        program = adjudge.compile(decision, rows_with(3), optimizer=optimizer, learned=False, progress=False)
    assert program.record["scores"]["turned_away"] > 0
    assert optimizer == "nearest" or program(context="fine").value == "a"


@pytest.mark.parametrize("optimizer", ["mipro", "gepa"])
@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_optimizers_send_a_reasoning_model_no_temperature(provider, capsys, name, optimizer):
    provider.reply(lambda body: obliging(json.dumps(body)))
    with warnings.catch_warnings(action="ignore"):
        adjudge.compile(
            chooser(provider, name), rows_with(99), optimizer=optimizer, learned=False, budget=100
        )
    assert provider.objections == []
    assert any("Reply with one JSON object" not in json.dumps(body) for _, body in provider.requests)
    assert "\r" not in capsys.readouterr().err  # No progress bar, as stderr is no terminal.


def test_calls_that_time_out_together_open_the_circuit_for_a_second(provider):
    provider.reply(RIGHT)
    chooser(provider, "ollama")(context="warm")
    provider.reply(Fault(manner="hang"))
    decision = chooser(provider, "ollama", deadline=0.5)
    with ThreadPoolExecutor(8) as pool:
        assert all(
            "deadline" in each.error for each in pool.map(lambda n: decision(context=f"{n}"), range(8))
        )
    provider.reply(RIGHT)
    time.sleep(1.05)
    assert decision(context="x").value == "a"


def test_only_a_call_made_after_the_circuit_opened_doubles_its_pause():
    breaker, began = Breaker(), time.monotonic()
    for _ in range(8):
        breaker.failed("down", began, None, None)
    assert "for 1.0 s" in breaker.refusal(5)
    breaker.failed("down", time.monotonic(), None, None)
    assert "for 2.0 s" in breaker.refusal(5)
    breaker.failed("down", began, None, 20)
    assert "for 20.0 s" in breaker.refusal(5)
