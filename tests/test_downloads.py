"""Fetching from a hub that serves files by name, and lists none by commit."""

from types import SimpleNamespace

import pytest

from adjudge.runtime.encoder import fetching
from adjudge.runtime.errors import ModelError
from adjudge.runtime.local import weights


@pytest.fixture
def hub(tmp_path, monkeypatch):
    state = SimpleNamespace(files={}, fetched=set(), commit_of=lambda name: "first")

    def download(repo, name):
        path = tmp_path / state.commit_of(name) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(state.files[name])
        state.fetched.add(name)
        return str(path)

    monkeypatch.setenv("ADJUDGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr("huggingface_hub.list_repo_files", lambda repo: list(state.files))
    monkeypatch.setattr("huggingface_hub.snapshot_download", None)
    return state


@pytest.fixture
def checkpoint(hub, monkeypatch):
    def convert(folder, target):
        target.write_text("".join(path.read_text() for path in sorted(folder.glob("*.safetensors"))))

    hub.files = dict.fromkeys(["config.json", "tokenizer.json", "tokenizer_config.json", "model.bin"], "{}")
    hub.files |= {"model-1-of-2.safetensors": "a", "model-2-of-2.safetensors": "b"}
    monkeypatch.setattr("adjudge.runtime.local.convert.check_convertible", lambda *_: None)
    monkeypatch.setattr("adjudge.runtime.local.convert.convert", convert)


def test_a_checkpoint_is_fetched_with_every_shard_and_no_other_weights(hub, checkpoint):
    assert weights.find_weights("some/model").read_text() == "ab"
    assert set(hub.files) - hub.fetched == {"model.bin"}


def test_files_of_two_commits_are_never_converted_together(hub, checkpoint):
    hub.commit_of = lambda name: "second" if "2-of-2" in name else "first"
    with pytest.raises(ModelError, match="some/model changed while it was downloading"):
        weights.find_weights("some/model")
    hub.commit_of = lambda name: "second"
    assert weights.find_weights("some/model").read_text() == "ab"


@pytest.mark.parametrize(("name", "file"), [("a/b", "small/m-Q4_K_M.gguf"), ("a/b/m-f16.gguf", "m-f16.gguf")])
def test_a_gguf_repository_gives_one_file(hub, name, file):
    hub.files = {each: each for each in ("m-f16.gguf", "small/m-Q4_K_M.gguf", "mmproj-Q4_K_M.gguf")}
    assert weights.find_weights(name).read_text() == file
    assert hub.fetched == {file}


def test_an_encoder_is_fetched_with_its_pooling(hub):
    hub.files = {"config.json": "{}", "tokenizer.json": "{}", "onnx/model.onnx": "graph", "model.bin": ""}
    hub.files["1_Pooling/config.json"] = '{"pooling_mode_cls_token": true}'
    folder = fetching.prepare_encoder("some/encoder")
    assert (folder / fetching.GRAPH).read_text() == "graph"
    assert '"first_token": true' in (folder / fetching.ABOUT).read_text()
    assert "model.bin" not in hub.fetched
