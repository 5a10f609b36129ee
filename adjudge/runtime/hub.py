"""Download some of a Hugging Face repository's files."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from adjudge.runtime.errors import ModelError


def download_files(repo: str, names: Iterable[str]) -> Path:
    """The folder that holds them. Each is fetched by name, as a mirror may not list files by commit."""
    from huggingface_hub import hf_hub_download

    folders = {
        Path(hf_hub_download(repo, name)).parents[len(PurePosixPath(name).parts) - 1] for name in names
    }
    if len(folders) != 1:
        raise ModelError(f"{repo} changed while it was downloading. Try again.")
    return folders.pop()
