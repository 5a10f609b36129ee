"""One suite for every back end. A real model's answer must be valid, and a scripted one's exact.

The real server is the llama.cpp one inside the xllamacpp wheel, with the small model. Set
ADJUDGE_TEST_SERVER to the address of a server of your own to use that instead.
"""

from __future__ import annotations

import asyncio
import importlib
import os
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Literal

import dspy
import pytest
from conftest import SMALL_MODEL
from provider import KEY
from pydantic import BaseModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.models.test import TestModel as GeneratingModel
from pydantic_ai.providers.openai import OpenAIProvider

import adjudge
from adjudge.testing import ScriptedLM

SERVER = """
import sys, xllamacpp
options = xllamacpp.CommonParams()
options.model.path, options.n_ctx = sys.argv[1], 4096
options.hostnames, options.port = ["127.0.0.1"], int(sys.argv[2])
options.cpuparams.n_threads = options.cpuparams_batch.n_threads = 2
options.sampling.temp, options.n_predict = 0.0, 200
server = xllamacpp.Server(options)
print("ready", flush=True)
sys.stdin.read()
"""


class Refund(BaseModel):
    """The customer wants money back."""

    amount: Literal[10, 20]

    def __call__(self) -> Done: ...


class Outage(BaseModel):
    """A service is down."""

    urgent: bool

    def __call__(self) -> None: ...


class Done(BaseModel):
    pass


class Report(BaseModel):
    text: str

    async def __call__(self, unknown: NotImportedHere) -> Refund | Outage | None: ...  # noqa: F821


class Parcel(BaseModel):
    owner: list[str]
    fragile: bool


@pytest.fixture(scope="module")
def llama_server():
    if address := os.environ.get("ADJUDGE_TEST_SERVER"):
        yield address
        return
    from adjudge.runtime.local.weights import find_weights

    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [sys.executable, "-c", SERVER, find_weights(SMALL_MODEL.removeprefix("local:")), str(port)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, **pipes) as server:
        assert "ready\n" in server.stdout
        yield f"http://127.0.0.1:{port}/v1"
        server.kill()


def pydantic_ai_backend(url, **options):
    return adjudge.PydanticAIBackend(
        OpenAIChatModel("m", provider=OpenAIProvider(base_url=url, api_key=KEY)), **options
    )


@pytest.fixture(params=["dspy", "pydantic-ai", "claude", "dspy on llama.cpp", "pydantic-ai on llama.cpp"])
def rig(request, provider, claude):
    if request.param == "claude":
        lm = adjudge.ClaudeCLIBackend(claude.path)
        return SimpleNamespace(lm=lm, reply=claude.reply, calls=lambda: len(claude.calls()), real=False)
    real = "llama.cpp" in request.param
    url = request.getfixturevalue("llama_server") if real else f"{provider.url}/v1"
    if request.param.startswith("dspy"):
        lm = adjudge.DSPyBackend("openai/m", api_base=url, deadline=120)
    else:
        lm = pydantic_ai_backend(url, output_mode="native" if real else "auto", deadline=120)
    return SimpleNamespace(lm=lm, reply=provider.reply, calls=lambda: len(provider.requests), real=real)


@pytest.fixture(params=["sync", "async"])
def call(request, rig):
    def run(method, *arguments, **options):
        if request.param == "sync":
            return getattr(rig.lm, method)(*arguments, **options)
        return asyncio.run(getattr(rig.lm, f"a{method}")(*arguments, **options))

    assert isinstance(rig.lm, adjudge.LM)
    return run


def test_choose_type(rig, call):
    rig.reply({"choice": "Outage"})
    assert call("choose_type", [Refund, Outage], {"text": "the site is down"}) in [
        Outage,
        *[Refund] * rig.real,
    ]


def test_fill_keeps_the_contexts_objects(rig, call):
    rig.reply({"fragile": True})
    owner = ["depot"]
    parcel = call("fill", Parcel, {"owner": owner, "note": "glass inside"}, "Is it fragile?")
    assert parcel.owner is owner
    assert parcel.fragile in [True, *[False] * rig.real]


def test_make_and_decide(rig, call):
    rig.reply({"amount": 20}, {"choice": "Outage"}, {"urgent": True}, {"choice": "none"})
    made = call("make", Report(text="refund my 20"), Refund)
    steps = [call("decide", Report(text=text)) for text in ("the site is down", "thanks")]
    assert isinstance(made, Refund)
    assert all(isinstance(step, Refund | Outage | None) for step in steps)
    assert rig.real or [made, *steps] == [Refund(amount=20), Outage(urgent=True), None]


def test_nothing_to_choose_or_write_makes_no_call(rig, call, monkeypatch):
    monkeypatch.setattr(dspy.BaseLM, "copy", lambda *_, **__: pytest.fail("the model was called"))
    assert call("choose_type", [Refund], {"text": "x"}) is Refund
    assert call("decide", Refund(amount=10)) == Done()
    assert call("decide", Outage(urgent=True)) is None


def test_an_answer_that_never_passes_raises_unless_there_is_a_fallback(rig):
    rig.reply({"choice": "Outage"})
    picky = adjudge.Choose(checks=[lambda value, inputs: "never"])
    lm = adjudge.DSPyBackend(rig.lm, programs=[picky], max_calls=2)
    with pytest.raises(adjudge.UndecidedError, match="2 model calls"):
        lm.choose_type([Refund, Outage], {"text": "x"})
    assert lm.choose_type([Refund, Outage], {"text": "x"}, fallback=Refund) is Refund
    assert rig.real or rig.calls() == 4


def test_readiness_and_instructions(rig):
    rig.reply(
        {"Payment": True},
        {"actionable": True, "operations": [{"type": "archive_board", "fields": {}}], "reply": ""},
    )
    poll = adjudge.Readiness(lm=rig.lm, shipped=False)(
        task={"body": "Email the customer when a Payment settles."}, board={}
    )
    chat = adjudge.Instructions(lm=rig.lm, shipped=False, max_calls=1)(message="shelve this board")
    assert (poll.source, poll.lm_calls, chat.lm_calls) == ("model", 1, 1)
    assert poll.input_tokens > poll.output_tokens > 0
    assert chat.source == "model" or (rig.real and chat.failed_checks == ["complete"])
    assert rig.real or (poll.value.missing_info, chat.value.instructions) == (["Payment"], ["archive board"])


def test_a_real_servers_overflow_is_understood(llama_server):
    for lm in (adjudge.DSPyBackend("openai/m", api_base=llama_server), pydantic_ai_backend(llama_server)):
        result = adjudge.Choose(["a", "b"], lm=lm, max_calls=1)(context="1 2 3 " * 20_000)
        assert result.failed_checks == ["fits_window"]


def test_a_compiled_programs_demos_reach_the_back_end(claude, tmp_path):
    rows = [{"context": f"zebra {n}", "expected": "Outage"} for n in range(3)]
    adjudge.compile(adjudge.Choose([Refund, Outage], lm="none"), rows, progress=False).save(tmp_path / "p")
    claude.reply({"choice": "Outage"})
    lm = adjudge.ClaudeCLIBackend(
        claude.path, programs=[adjudge.load(tmp_path / "p", types=[Refund, Outage])]
    )
    assert lm.choose_type([Refund, Outage], {"text": "zebra"}) is Outage
    assert "zebra 2" in claude.calls()[0]["prompt"]


def test_pydantic_ais_own_test_model_is_driven_by_the_schema():
    assert isinstance(adjudge.PydanticAIBackend(GeneratingModel()).fill(Parcel, {"note": "x"}), Parcel)


def test_hints_may_name_classes_local_to_a_function():
    class First(BaseModel):
        def __call__(self) -> Second: ...

    class Second(BaseModel):
        def __call__(self) -> int: ...

    lm = adjudge.DSPyBackend("none")
    assert lm.decide(First()) == Second()
    for node, cause in ((Second(), "not a pydantic model"), (Done(), "needs a __call__")):
        with pytest.raises(adjudge.InputError, match=cause):
            lm.decide(node)


def test_the_example_walks_to_its_end(capsys, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "examples")
    importlib.import_module("walk_a_graph").walk(
        adjudge.DSPyBackend(ScriptedLM({"choice": "Refund"}, {"order": "A-1042"}, {"sentence": "Sent."}))
    )
    assert capsys.readouterr().out.splitlines()[1:] == ["Refund(order='A-1042')", "Reply(sentence='Sent.')"]


def test_a_back_ends_limits_come_with_it():
    lm = adjudge.DSPyBackend(ScriptedLM("junk"), max_calls=1)
    assert [
        adjudge.Choose(["a", "b"], lm=lm, **own)(context="x").lm_calls for own in ({}, {"max_calls": 2})
    ] == [1, 2]
