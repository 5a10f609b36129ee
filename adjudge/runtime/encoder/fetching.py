"""Turn an encoder's name into files on disk: a graph, a tokenizer, and what they were made from."""

from __future__ import annotations

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

from filelock import FileLock

from adjudge.runtime.errors import ModelError, require_extra
from adjudge.runtime.files import cache_folder, replacing
from adjudge.runtime.hub import download_files

GRAPH, TOKENIZER, ABOUT = "model.onnx", "tokenizer.json", "about.json"
_RECIPE = 1  # A different graph gives different vectors, so this is part of the encoder's hash.
_MOST_WINDOW = 256
_POOLING = "1_Pooling/config.json"
_ONNX_FILES = ("onnx/model.onnx", "model.onnx")


def encoder_hash(name: str, changes: str = "") -> str:
    """Of the encoder as it was published, before any changes."""
    return str(_json(prepare_encoder(name, changes) / ABOUT)["sha256"])


def prepare_encoder(name: str, changes: str = "") -> Path:
    """`name` is a Hugging Face repository or a folder. `changes` are packed matrices to tune it with."""
    require_extra("learned", "the learned stage", "onnxruntime", "onnx", "tokenizers", "huggingface_hub")
    source = Path(name).expanduser()
    key = name.replace("/", "--")
    if source.is_dir():
        stamps = sorted((str(path), path.stat().st_mtime_ns) for path in source.resolve().rglob("*.*"))
        key = hashlib.sha256(repr(stamps).encode()).hexdigest()[:24]
    if changes:
        key += f"--{hashlib.sha256(changes.encode()).hexdigest()[:16]}"
    folder = cache_folder("encoders") / f"{key}.{_RECIPE}"
    if not (folder / ABOUT).exists():
        with FileLock(f"{folder}.lock"):
            if not (folder / ABOUT).exists():
                try:
                    _convert(source if source.is_dir() else _download(name), folder, changes)
                except ModelError:
                    raise
                except Exception as error:
                    raise ModelError(f"could not fetch the encoder {name}: {error}") from error
    return folder


def _download(repo: str) -> Path:
    import huggingface_hub as hub

    from adjudge.runtime.encoder.graph import can_build

    files = hub.list_repo_files(repo)
    config = _json(download_files(repo, ["config.json"]) / "config.json")
    buildable = "model.safetensors" in files and can_build(config)
    weights = ["model.safetensors"] if buildable else [file for file in _ONNX_FILES if file in files][:1]
    return download_files(
        repo, [name for name in ("config.json", TOKENIZER, _POOLING, *weights) if name in files]
    )


def _convert(source: Path, folder: Path, changes: str) -> None:
    from adjudge.runtime.encoder.graph import build, can_build
    from adjudge.runtime.encoder.tuning import unpack_matrices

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
            build(source, config, window, scratch, unpack_matrices(changes) if changes else {})
        else:
            shutil.copyfile(weights, scratch)
    shutil.copyfile(source / TOKENIZER, folder / TOKENIZER)
    first_token = bool(_json(source / _POOLING).get("pooling_mode_cls_token"))
    digest = hashlib.sha256(repr((_RECIPE, window, first_token)).encode())
    for path in (weights, source / TOKENIZER):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    with replacing(folder / ABOUT) as scratch:  # Last, since it marks the folder as whole.
        scratch.write_text(
            json.dumps({"sha256": digest.hexdigest(), "window": window, "first_token": first_token})
        )


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}
