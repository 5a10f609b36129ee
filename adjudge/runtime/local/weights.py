"""Find, download or convert the GGUF file that a `local:` name stands for."""

from __future__ import annotations

import hashlib
import json
import re
from fnmatch import filter as matching
from pathlib import Path

from filelock import FileLock

from adjudge.runtime.bundles import bundled
from adjudge.runtime.errors import ModelError
from adjudge.runtime.files import cache_folder, replacing
from adjudge.runtime.hub import Repository, all_parts

WEIGHTS = "first.txt"
"""In a bundle, it names the model's first file."""
_RECIPE = 2  # Part of a converted file's name, so that a better conversion replaces old files.
_SAME_AS_RECIPE_1 = r"HuggingFaceTB/(SmolLM3-3B|SmolLM2-[\d.]+[MB]-Instruct)"
_PREFERRED_QUANTS = ("q4_k_m", "q4_0", "q8_0")
_DESCRIPTION_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json"]


def folder_name(name: str) -> str:
    """In a bundle."""
    return f"lm-{hashlib.sha256(name.encode()).hexdigest()[:16]}"


def find_weights(name: str) -> Path:
    """`name` is a GGUF file, `OWNER/REPO`, or `OWNER/REPO/FILE.gguf`."""
    if packed := bundled(f"{folder_name(name)}/{WEIGHTS}"):
        return packed.with_name(packed.read_text())
    path = Path(name).expanduser()
    if path.is_file():
        return _first_part(path)
    hub_name = re.fullmatch(r"(\w[\w.-]*/\w[\w.-]*)(?<!\.gguf)(?:/(.+\.gguf))?", name)
    if not hub_name:
        raise ModelError(f"local:{name} is neither a file nor a Hugging Face repository (OWNER/REPO)")
    recipe = 1 if name.endswith(".gguf") or re.fullmatch(_SAME_AS_RECIPE_1, name) else _RECIPE
    cached = cache_folder("models") / f"{name.replace('/', '--')}.{recipe}.gguf"
    if not cached.exists():
        with FileLock(f"{cached}.lock"):
            if not cached.exists():
                _fetch(hub_name[1], hub_name[2], cached)
    return _first_part(cached.readlink()) if cached.is_symlink() else cached


def _first_part(path: Path) -> Path:
    """llama.cpp opens the first part of a split model, and finds the others by its name."""
    parts = [path.with_name(name) for name in all_parts(path.name)]
    if missing := [part for part in parts if not part.is_file()]:
        raise ModelError(f"{path} is one of {len(parts)} parts, and {missing[0].name} is not beside it")
    return parts[0]


def _fetch(name: str, file: str | None, target: Path) -> None:
    from adjudge.runtime.local.convert import convert

    try:
        repo = Repository(name)
        with replacing(target) as scratch:
            if chosen := file or _best_gguf(repo.files):
                scratch.symlink_to(repo.download(all_parts(chosen)) / chosen)
            else:
                convert(_download_checkpoint(repo), scratch)
    except ModelError:
        raise
    except Exception as error:
        raise ModelError(f"could not fetch {name} from Hugging Face: {error}") from error


def _download_checkpoint(repo: Repository) -> Path:
    from adjudge.runtime.local.convert import TEMPLATE_FILE, check_convertible

    # The small files first, so that gigabytes are not downloaded in vain.
    small = [*_DESCRIPTION_FILES, *matching(repo.files, TEMPLATE_FILE)]
    folder = repo.download(small)
    config, tokenizer, _ = (json.loads((folder / name).read_bytes()) for name in _DESCRIPTION_FILES)
    check_convertible(repo.name, config, tokenizer)
    shards = {part for file in matching(repo.files, "model*.safetensors") for part in all_parts(file)}
    return repo.download([*small, *sorted(shards or ["model.safetensors"])])


def _best_gguf(files: list[str]) -> str | None:
    models = sorted(f for f in files if f.endswith(".gguf") and not re.search("mmproj", f))
    models.sort(key=lambda file: len(all_parts(file)))
    preferred = [f for quant in _PREFERRED_QUANTS for f in models if quant in f.lower()]
    return next(iter(preferred or models), None)
