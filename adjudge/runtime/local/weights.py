"""Find, download or convert the GGUF file that a `local:` name stands for."""

from __future__ import annotations

import json
import re
from fnmatch import filter as matching
from pathlib import Path

from filelock import FileLock

from adjudge.runtime.errors import ModelError
from adjudge.runtime.files import cache_folder, replacing
from adjudge.runtime.hub import download_files

_RECIPE = 1  # Part of a converted file's name, so that a better conversion replaces old files.
_PREFERRED_QUANTS = ("q4_k_m", "q4_0", "q8_0")
_DESCRIPTION_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json"]


def find_weights(name: str) -> Path:
    """`name` is a GGUF file, `OWNER/REPO`, or `OWNER/REPO/FILE.gguf`."""
    path = Path(name).expanduser()
    if path.is_file():
        return path
    hub_name = re.fullmatch(r"(\w[\w.-]*/\w[\w.-]*)(?<!\.gguf)(?:/(.+\.gguf))?", name)
    if not hub_name:
        raise ModelError(f"local:{name} is neither a file nor a Hugging Face repository (OWNER/REPO)")
    cached = cache_folder("models") / f"{name.replace('/', '--')}.{_RECIPE}.gguf"
    if not cached.exists():
        with FileLock(f"{cached}.lock"):
            if not cached.exists():
                for left_by_a_kill in cached.parent.glob(f".{cached.name}.*.partial"):
                    left_by_a_kill.unlink()
                _fetch(hub_name[1], hub_name[2], cached)
    return cached


def _fetch(repo: str, file: str | None, target: Path) -> None:
    import huggingface_hub as hub

    from adjudge.runtime.local.convert import convert

    try:
        with replacing(target) as scratch:
            if chosen := file or _best_gguf(files := hub.list_repo_files(repo)):
                scratch.symlink_to(download_files(repo, [chosen]) / chosen)
            else:
                convert(_download_checkpoint(repo, files), scratch)
    except ModelError:
        raise
    except Exception as error:
        raise ModelError(f"could not fetch {repo} from Hugging Face: {error}") from error


def _download_checkpoint(repo: str, files: list[str]) -> Path:
    from adjudge.runtime.local.convert import check_convertible

    # The small files first, so that gigabytes are not downloaded in vain.
    folder = download_files(repo, _DESCRIPTION_FILES)
    config, tokenizer, _ = (json.loads((folder / name).read_bytes()) for name in _DESCRIPTION_FILES)
    check_convertible(repo, config, tokenizer)
    return download_files(repo, [*_DESCRIPTION_FILES, *matching(files, "model*.safetensors")])


def _best_gguf(files: list[str]) -> str | None:
    whole = sorted(f for f in files if f.endswith(".gguf") and not re.search(r"-of-\d+|mmproj", f))
    preferred = [f for quant in _PREFERRED_QUANTS for f in whole if quant in f.lower()]
    return next(iter(preferred or whole), None)
