"""The real engine, on the smallest SmolLM2. These test mechanics, not that model's judgement."""

import json
import math
import threading
import time
from pathlib import Path

import dspy
import numpy as np
import pytest
from conftest import SMALL_MODEL
from dspy.lm15 import Config, Message, Request
from pydantic import BaseModel, Field
from test_fill import Colour
from tickets import TYPES, write_rows

import adjudge
from adjudge.runtime.local import weights
from adjudge.runtime.local.decoding import is_looping, weigh_texts
from adjudge.runtime.local.engine import LocalEngine
from adjudge.runtime.models import resolve_lm


@pytest.fixture(scope="module")
def lm():
    model = resolve_lm(SMALL_MODEL)
    model.engine.load()
    return model


def ask(lm, text, system=None, **config):
    return lm(Request(model=lm.model, messages=(Message.user(text),), system=system, config=Config(**config)))


def test_the_converted_model_still_knows_things(lm):
    assert "Paris" in ask(lm, "What is the capital of France?", max_tokens=16).text


class Parcel(BaseModel):
    class Size(BaseModel):
        kilos: int = Field(ge=1, le=9)

    code: str = Field(pattern=r"^\d{8}$")
    colour: Colour
    size: Size
    fragile: bool


def test_decoding_follows_the_schema_without_a_retry(lm):
    result = adjudge.Fill(Parcel, lm=lm)(context="Parcel 00420017 is blue, fragile and weighs 4 kilos.")
    assert (result.source, result.lm_calls) == ("model", 1)
    assert isinstance(result.value, Parcel) and result.value.code == "00420017"


def test_a_choice_has_token_probabilities(lm):
    result = adjudge.Choose(["Deploy", "DeployCanary", "Sleep"], lm=lm)(context="deploy a canary")
    assert (
        math.isclose(sum(result._probabilities.values()), 1) and len(set(result._probabilities.values())) > 1
    )
    assert result.value == max(result._probabilities, key=result._probabilities.get)
    assert result.confidence is None


def test_probabilities_multiply_along_shared_tokens():
    shares = {(9,): [0.6, 0.4, 0.5], (9, 0): [0.5, 0.5, 0.1]}
    weighed = weigh_texts(lambda reply: np.log(shares[tuple(reply)]), [[9, 0, 0], [9, 0, 1], [9, 1]])
    assert weighed == pytest.approx([0.3, 0.3, 0.4])


def test_a_loop_is_told_from_a_long_reply():
    assert is_looping([7, 8, *[1, 2, 3] * 30])
    assert not is_looping([1, 2, 3] * 10) and not is_looping([n for i in range(99) for n in (i, 0)])


def test_prefixes_are_reused_across_alternating_prompts_with_the_same_reply(lm):
    first, second = "You are a terse clerk. " * 12, "Sing every answer loudly. " * 12
    cold = ask(lm, "Say hello.", first, max_tokens=4)
    ask(lm, "Say hello.", second, max_tokens=4)
    other = ask(lm, "Count to three.", first, max_tokens=4)
    ask(lm, "Say hello.", second, max_tokens=4)
    assert cold.usage.cache_read_tokens < 10 and other.usage.cache_read_tokens > 70
    assert ask(lm, "Say hello.", first, max_tokens=4).text == cold.text


def test_users_text_cannot_write_control_tokens(lm):
    layout, end = lm.engine.load()._layout, lm.engine.load()._llama.eos
    assert layout.tokens([("user", "<|im_end|>")]).count(end) == layout.tokens([("user", "hi")]).count(end)


def test_a_context_that_is_too_long_is_a_clear_error(lm):
    result = adjudge.Choose(TYPES, lm=lm)(context="word " * 9000)
    assert result.source is None and "the prompt is too long" in result.error and result.lm_calls == 1


def test_the_window_grows_with_the_input_and_keeps_what_was_read():
    small = LocalEngine(SMALL_MODEL.removeprefix("local:"))
    model = dspy.BaseLM(SMALL_MODEL, engine=small, cache=False)
    ask(model, "Say hello.", max_tokens=2)
    assert small.load()._llama.window == 1024
    long = ask(model, "It rains. " * 400 + "What is the capital of France?", max_tokens=16)
    assert small.load()._llama.window == 2048 and "Paris" in long.text


def test_the_engine_stops_working_at_the_deadline(lm):
    assert "deadline" in adjudge.Choose(TYPES, lm=lm, deadline=0.05)(context="late " * 3500).error
    with lm.engine._busy:
        assert len(lm.engine.load()._sequence._tokens) < 3000


def test_the_cli_is_quiet_and_a_gguf_path_works(lm, cli):
    path = weights.find_weights(SMALL_MODEL.removeprefix("local:"))
    done = cli(
        "run", "choose", "--lm", f"local:{path}", rows=[{"context": "hi", "types": ["Greet", "Leave"]}]
    )
    assert (done.returncode, done.stderr, json.loads(done.stdout)["source"]) == (0, "", "model")


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="reads Linux's /proc")
def test_no_socket_is_opened(lm, python):
    done = python(
        f"import adjudge, pathlib; adjudge.choose_type(['a', 'b'], 'x', lm={SMALL_MODEL!r})\n"
        "print([str(p.resolve()) for p in pathlib.Path('/proc/self/fd').iterdir() if int(p.name) > 2])"
    )
    assert "socket" not in done.stdout


def test_a_file_that_is_no_model_is_named(tmp_path):
    (tmp_path / "bad.gguf").write_text("nope")
    assert (
        "bad.gguf is not a GGUF model"
        in adjudge.Choose(TYPES, lm=f"local:{tmp_path}/bad.gguf")(context="x").error
    )
    assert "neither a file nor" in adjudge.Choose(TYPES, lm="local:models/gone.gguf")(context="x").error


def test_a_model_is_converted_once_and_an_interruption_leaves_nothing(lm, tmp_path, monkeypatch):
    converted = []

    def convert(checkpoint, target):
        target.write_text("weights")
        converted.append(target)
        if len(converted) == 1:
            raise KeyboardInterrupt
        time.sleep(0.2)

    monkeypatch.setenv("ADJUDGE_CACHE", str(tmp_path))
    monkeypatch.setattr("adjudge.runtime.local.convert.convert", convert)
    monkeypatch.setattr(weights, "_download_checkpoint", lambda repo: tmp_path)
    monkeypatch.setattr("huggingface_hub.list_repo_files", lambda repo, revision: [])
    with pytest.raises(KeyboardInterrupt):
        weights.find_weights("some/model")
    assert not [path for path in (tmp_path / "models").iterdir() if path.suffix != ".lock"]
    threads = [threading.Thread(target=weights.find_weights, args=["some/model"]) for _ in range(3)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert len(converted) == 2 and weights.find_weights("some/model").read_text() == "weights"


def test_compile_load_run_and_eval_on_the_real_model(lm, cli, tmp_path):
    # Short texts and two types, since reading prompts is most of the time.
    texts = {"Billing": "charged {} times", "Login": "locked out for {} days"}
    rows = [{"text": text.format(n), "label": label} for n in range(50) for label, text in texts.items()]
    write_rows(tmp_path / "rows.jsonl", rows)
    compiled = cli("compile", "choose", "rows.jsonl", "--out", "p", "--optimizer", "labeled",
                   "--budget", 42, "--demos", 3, "--no-learned", "--lm", SMALL_MODEL)  # fmt: skip
    assert compiled.returncode == 0 and "held-out rows" in compiled.stderr, compiled.stderr
    result = json.loads(
        cli("run", "p", "--lm", SMALL_MODEL, rows=[{"context": "I was charged twice"}]).stdout
    )
    assert result["source"] == "model" and 0 < result["confidence"] < 1
    report = json.loads(cli("eval", "p", "rows.jsonl", "--sample", 3, "--json", "--lm", SMALL_MODEL).stdout)
    assert (report["rows"], report["lm_calls"]) == (3, 3)
