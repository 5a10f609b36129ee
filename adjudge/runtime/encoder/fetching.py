"""Turn an encoder's name into files on disk: a graph, a tokenizer, and what they were made from."""

from __future__ import annotations

import hashlib
import json
import logging
import shutil
from pathlib import Path
from typing import Any

from filelock import FileLock

from adjudge.runtime.encoder.reading import POOLING_FILE, PROMPTS_FILE, pooling_of, prefix_of
from adjudge.runtime.encoder.tuning import Checkpoint, unpack_matrices
from adjudge.runtime.errors import ModelError, require_extra
from adjudge.runtime.files import cache_folder, replacing
from adjudge.runtime.hub import Repository
from adjudge.runtime.native import native_work
from adjudge.runtime.tensors import floats, read_tensors

GRAPH, TOKENIZER, ABOUT = "model.onnx", "tokenizer.json", "about.json"
_RECIPE = 1  # A different graph gives different vectors, so this is part of the encoder's hash.
_MOST_WINDOW = 256
_ONNX_FILES = ("onnx/model.onnx", "model.onnx")


class Cache:
    """An encoder's converted copies: one for each revision that was asked for, and one for none."""

    def __init__(self, name: str, changes: str = "", *, as_first: bool = False) -> None:
        require_extra("learned", "the learned stage", "onnxruntime", "onnx", "tokenizers", "huggingface_hub")
        self._name, self._changes, self._source = name, changes, Path(name).expanduser()
        key = name.replace("/", "--")
        if self._source.is_dir():
            paths = self._source.resolve().rglob("*.*")
            stamps = sorted((str(path), path.stat().st_mtime_ns) for path in paths)
            key = hashlib.sha256(repr(stamps).encode()).hexdigest()[:24]
        if changes:
            key += f"--{hashlib.sha256(changes.encode()).hexdigest()[:16]}"
        self._key, self._as_first = key, as_first
        self.first_release = cache_folder("encoders") / f"{key}.{_RECIPE}"
        """Such a copy knows neither its revision nor its prefix, and still serves saved programs."""

    def folder(self, revision: str | None) -> Path:
        return self.first_release.with_name(
            f"{self._key}@{revision or 'main'}.{_RECIPE}{'q' * (not self._as_first)}"
        )

    def fetch(self, revision: str | None) -> Path:
        folder = self.folder(revision)
        if not (folder / ABOUT).exists():
            with FileLock(f"{folder}.lock"):
                if not (folder / ABOUT).exists():
                    try:
                        is_local = self._source.is_dir()
                        source = self._source if is_local else _download(self._name, revision)
                        commit = None if is_local else source.name
                        with native_work():
                            _convert(self._name, commit, source, folder, self._changes, self._as_first)
                    except Exception as error:
                        named = f"{self._name} at {revision[:12]}" if revision else self._name
                        raise ModelError(f"could not fetch the encoder {named}: {error}") from error
        return folder


def checkpoint_of(name: str, revision: str | None) -> Checkpoint | None:
    """None for an encoder that is no BERT in safetensors."""
    from adjudge.runtime.encoder.graph import can_build, plain_name

    source = Path(name).expanduser() if Path(name).expanduser().is_dir() else _download(name, revision)
    config = _json(source / "config.json")
    if (
        config.get("model_type") != "bert"
        or not can_build(config)
        or not (source / "model.safetensors").exists()
    ):
        return None
    weights = {plain_name(key, "bert"): floats(tensor) for key, tensor in read_tensors(source)}
    return Checkpoint(weights, config["num_hidden_layers"], config["num_attention_heads"])


def _download(name: str, revision: str | None) -> Path:
    from adjudge.runtime.encoder.graph import can_build

    repo = Repository(name, revision)
    config = _json(repo.download(["config.json"]) / "config.json")
    buildable = "model.safetensors" in repo.files and can_build(config)
    weights = ["model.safetensors"] if buildable else [file for file in _ONNX_FILES if file in repo.files][:1]
    if repo.cached and weights and POOLING_FILE not in repo.files:
        logging.getLogger("adjudge").warning(
            "%s has no %s, so it pools by the mean", repo.cached, POOLING_FILE
        )
    # The weights go last, so a cache that has them has the rest.
    wanted = ("config.json", TOKENIZER, POOLING_FILE, PROMPTS_FILE, *weights)
    return repo.download([file for file in wanted if file in repo.files])


def _convert(
    name: str, revision: str | None, source: Path, folder: Path, changes: str, as_first: bool
) -> None:
    from adjudge.runtime.encoder.graph import build, can_build

    config = _json(source / "config.json")
    window = min(_MOST_WINDOW, config.get("max_position_embeddings", 512) - 2)
    weights: Path | None = source / "model.safetensors"
    buildable = can_build(config) and (source / "model.safetensors").exists()
    if not buildable:
        weights = next((source / file for file in _ONNX_FILES if (source / file).exists()), None)
    if weights is None or not (source / TOKENIZER).exists():
        raise ModelError(
            f"an encoder needs {TOKENIZER}, and BERT, RoBERTa or MPNet safetensors or an onnx/model.onnx"
        )
    shutil.rmtree(folder, ignore_errors=True)  # What a kill left behind.
    folder.mkdir()
    with replacing(folder / GRAPH) as scratch:
        if buildable:
            build(
                source,
                config,
                window,
                scratch,
                unpack_matrices(changes) if changes else {},
                as_first=as_first,
            )
        else:
            shutil.copyfile(weights, scratch)
    shutil.copyfile(source / TOKENIZER, folder / TOKENIZER)
    pooling = _json(source / POOLING_FILE)
    first_token = bool(pooling.get("pooling_mode_cls_token"))
    digest = hashlib.sha256(repr((_RECIPE, window, first_token)).encode())
    for path in (weights, source / TOKENIZER):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    names = f"{name if revision else source.absolute()} {config.get('_name_or_path')}"
    about = {
        "sha256": digest.hexdigest(),
        "window": window,
        "first_token": first_token,
        "revision": revision,
        "has_inner": buildable and not as_first,
        "pooling": pooling_of(pooling),
        "prefix": prefix_of(names, _json(source / PROMPTS_FILE)),
    }
    with replacing(folder / ABOUT) as scratch:  # Last, since it marks the folder as whole.
        scratch.write_text(json.dumps(about))


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}
