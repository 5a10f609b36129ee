"""Fetching with the real client, from a hub on loopback."""

import json
import shutil
from functools import partial

import huggingface_hub
import pytest
from checkpoints import Hub, encoder_files

import adjudge
from adjudge.runtime.encoder import edition, fetching
from adjudge.runtime.encoder.edition import DEFAULT_ENCODER, Edition, current_edition, find_edition
from adjudge.runtime.encoder.encoder import _encoder_of
from adjudge.runtime.errors import ModelError
from adjudge.runtime.local import weights

ROWS = [
    {"context": f"my {thing} is late {n}", "expected": thing}
    for thing in ("card", "refund")
    for n in range(20)
]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = Hub()
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("ADJUDGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hf"))
    client = huggingface_hub.HfApi(server.url, token=False)
    monkeypatch.setattr("huggingface_hub.list_repo_files", client.list_repo_files)
    download = partial(huggingface_hub.hf_hub_download, endpoint=server.url, token=False)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def forget(tmp_path):
    def remove(*caches):
        _encoder_of.cache_clear()
        for cache in caches:
            shutil.rmtree(tmp_path / cache)

    return remove


@pytest.fixture
def go_offline(monkeypatch):
    return lambda: monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


@pytest.fixture
def checkpoint(hub, monkeypatch):
    def convert(folder, target):
        target.write_text("".join(path.read_text() for path in sorted(folder.glob("*.safetensors"))))

    files = {
        name: {name: 1} for name in ["config.json", "tokenizer.json", "tokenizer_config.json", "model.bin"]
    }
    files |= {"model-1-of-2.safetensors": "a", "model-2-of-2.safetensors": "b", "chat_template.jinja": "hi"}
    hub.push(files)
    monkeypatch.setattr("adjudge.runtime.local.convert.check_convertible", lambda *_: None)
    monkeypatch.setattr("adjudge.runtime.local.convert.convert", convert)
    return files


def test_a_checkpoint_is_fetched_with_every_shard_and_no_other_weights(hub, checkpoint):
    assert weights.find_weights("some/model").read_text() == "ab"
    assert set(checkpoint) - hub.fetched == {"model.bin"}


def test_files_of_two_commits_are_never_converted_together(hub, checkpoint):
    hub.after_fetch = lambda name: (
        "1-of-2" in name and hub.push(checkpoint | {"model-2-of-2.safetensors": "c"})
    )
    with pytest.raises(ModelError, match="some/model changed while it was downloading"):
        weights.find_weights("some/model")
    assert weights.find_weights("some/model").read_text() == "ac"


def test_offline_a_full_cache_is_converted_and_a_missing_shard_is_named(
    checkpoint, forget, go_offline, tmp_path
):
    weights.find_weights("some/model")
    go_offline()
    forget("cache")
    assert weights.find_weights("some/model").read_text() == "ab"
    forget("cache")
    next(tmp_path.rglob("model-2-of-2.safetensors")).unlink()
    with pytest.raises(ModelError, match=r"model-2-of-2.safetensors of some/model is not in .*offline mode"):
        weights.find_weights("some/model")
    with pytest.raises(ModelError, match=r"could not fetch other/model.*offline mode"):
        weights.find_weights("other/model")


@pytest.mark.parametrize(("name", "file"), [("a/b", "small/m-Q4_K_M.gguf"), ("a/b/m-f16.gguf", "m-f16.gguf")])
def test_a_gguf_repository_gives_one_file(hub, forget, go_offline, name, file):
    names = ("m-f16.gguf", "small/m-Q4_K_M.gguf", "mmproj-Q4_K_M.gguf", "m-Q4_K_M-00001-of-00002.gguf")
    hub.push({each: each for each in names})
    assert weights.find_weights(name).read_text() == file
    assert hub.fetched == {file}
    go_offline()
    forget("cache")
    assert weights.find_weights(name).read_text() == file


@pytest.mark.parametrize("name", ["a/b", "a/b/q/m-Q4_K_M-00002-of-00002.gguf"])
def test_a_split_gguf_is_fetched_whole_and_keeps_its_names(hub, name):
    parts = [f"q/m-Q4_K_M-0000{n}-of-00002.gguf" for n in (1, 2)]
    hub.push({each: each for each in [*parts, "m-f16.gguf"]})
    assert weights.find_weights(name).as_posix().endswith(parts[0])
    assert hub.fetched == set(parts)


def test_an_encoder_is_fetched_with_its_pooling(hub):
    files = {"config.json": "{}", "tokenizer.json": "[]", "onnx/model.onnx": "graph", "model.bin": "other"}
    hub.push(files | {"1_Pooling/config.json": {"pooling_mode_cls_token": True}})
    found = current_edition("some/encoder")
    assert (find_edition(found) / fetching.GRAPH).read_text() == "graph"
    assert found.pooling == "cls" and "model.bin" not in hub.fetched


def compiled(folder):
    adjudge.compile(adjudge.Choose(lm="none"), ROWS, encoder="some/e5-small", progress=False).save(folder)
    return answer(folder)


def answer(folder):
    result = adjudge.load(folder, lm="none")(context="my card is late")
    return result.value, result.confidence


def test_a_program_fetches_the_revision_that_it_was_compiled_with(hub, forget, go_offline, tmp_path):
    first = hub.push(encoder_files(pooling={"pooling_mode": "cls"}))
    before = compiled(tmp_path / "p")
    saved = json.loads((tmp_path / "p/program.json").read_text())["learned"]
    assert [saved[f"encoder_{key}"] for key in ("revision", "pooling", "prefix")] == [first, "cls", "query: "]
    second = hub.push(encoder_files(seed=1))
    forget("cache", "hf")
    assert current_edition("some/e5-small").revision == second
    assert answer(tmp_path / "p") == before
    go_offline()
    forget("cache")
    assert answer(tmp_path / "p") == before
    assert current_edition("some/e5-small").revision == second


def test_a_lost_revision_is_replaced_only_by_the_same_weights(hub, forget, tmp_path):
    first = hub.push(encoder_files())
    before = compiled(tmp_path / "p")
    hub.commits.clear()
    hub.push(encoder_files() | {"README.md": "new"})
    forget("cache", "hf")
    assert answer(tmp_path / "p") == before
    hub.push(encoder_files(seed=1))
    forget("cache", "hf")
    with pytest.raises(adjudge.ProgramError, match=rf"has changed.*could not fetch .* at {first[:12]}"):
        answer(tmp_path / "p")


def test_the_default_encoder_is_pinned_even_for_programs_that_name_no_revision(hub, forget, monkeypatch):
    first = hub.push(encoder_files())
    hub.push(encoder_files(seed=1))
    monkeypatch.setitem(edition._PINNED, DEFAULT_ENCODER, first)
    pinned = current_edition(DEFAULT_ENCODER)
    forget("cache", "hf")
    assert pinned.revision == first and first in find_edition(Edition(DEFAULT_ENCODER, pinned.sha256)).name
    del hub.commits[first]
    forget("cache", "hf")
    assert current_edition(DEFAULT_ENCODER).revision == hub.main


def test_the_first_releases_cache_serves_with_no_hub(hub, forget, go_offline, caplog):
    hub.push(encoder_files())
    found, cache = current_edition("some/encoder"), fetching.Cache("some/encoder")
    cache.folder(None).rename(cache.first_release)
    about = {"sha256": found.sha256, "window": 14, "first_token": False}
    (cache.first_release / fetching.ABOUT).write_text(json.dumps(about))
    go_offline()
    forget("hf")
    assert find_edition(Edition("some/encoder", found.sha256)) == cache.first_release and not caplog.text
    assert current_edition("some/encoder").sha256 == found.sha256 and "older copy" in caplog.text


def test_a_revision_must_be_a_commit(hub):
    with pytest.raises(adjudge.ProgramError, match="must be a commit's hash"):
        find_edition(Edition("some/encoder", "0" * 64, "v2"))


def test_a_download_is_silent_on_a_redirected_stderr_and_serves_offline_mode(hub, forget, python, tmp_path):
    code = "from adjudge.runtime.encoder.edition import *; print(current_edition('some/encoder').revision)"
    commit = hub.push(encoder_files())
    places = {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": str(tmp_path / "hf"), "HF_HOME": str(tmp_path)}
    for offline in "01":
        done = python(code, **places, HF_HUB_OFFLINE=offline)
        assert (done.stdout.strip(), done.stderr) == (commit, "")
        forget("cache")
