"""Some of a Hugging Face repository's files, from the hub or from its cache on disk."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from adjudge.runtime.errors import ModelError

_PART = re.compile(r"(.*-)(\d+)(-of-(\d{1,5})\.\w+)")


class Repository:
    """At one commit, or else at its main branch. When the hub cannot list it, the cached files stand in."""

    def __init__(self, name: str, revision: str | None = None) -> None:
        import huggingface_hub as hub

        self.name, self._revision = name, revision
        self.cached: Path | None = None
        try:
            self.files: list[str] = hub.list_repo_files(name, revision=revision)
        except Exception as error:
            self.cached, self._failure = _cached_snapshot(name, revision), error
            if self.cached is None:
                raise
            paths = (path for path in self.cached.rglob("*") if path.is_file())
            self.files = [path.relative_to(self.cached).as_posix() for path in paths]

    def download(self, names: Sequence[str]) -> Path:
        """The folder that holds them, which is named for their commit.

        They are fetched in order, and each by name, as a mirror may not list files by commit.
        """
        from huggingface_hub import hf_hub_download

        if missing := [name for name in names if name not in self.files]:
            if self.cached:
                raise ModelError(
                    f"{missing[0]} of {self.name} is not in {self.cached}, "
                    f"and Hugging Face cannot be asked: {self._failure}"
                )
            raise ModelError(f"{self.name} has no file {missing[0]}")
        if self.cached:
            return self.cached
        folders = set()
        for name in names:
            path = Path(hf_hub_download(self.name, name, revision=self._revision)).absolute()
            folders.add(path.parents[len(PurePosixPath(name).parts) - 1])
        if len(folders) != 1:
            raise ModelError(f"{self.name} changed while it was downloading. Try again.")
        return folders.pop()


def _cached_snapshot(name: str, revision: str | None) -> Path | None:
    from huggingface_hub import constants

    root = Path(constants.HF_HUB_CACHE).absolute() / f"models--{name.replace('/', '--')}"
    main = root / "refs" / "main"
    commit = revision or (main.read_text().strip() if main.is_file() else None)
    return root / "snapshots" / commit if commit and (root / "snapshots" / commit).is_dir() else None


def all_parts(name: str) -> list[str]:
    """Every file of the set that `model-00002-of-00003.gguf` is in. Any other name stands alone."""
    if not (part := _PART.fullmatch(name)):
        return [name]
    return [f"{part[1]}{n:0{len(part[2])}}{part[3]}" for n in range(1, int(part[4]) + 1)] or [name]
