"""Claims from git: the files that other worktrees and branches have changed."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from adjudge.runtime.errors import InputError
from adjudge.runtime.text import one_line

_GIT_SECONDS = 60
_CHANGED = ("diff", "--name-only", "--no-renames", "--relative", "-z")


def claims_in(repo: Path, *, worktrees: bool, branches: Iterable[str], base: str) -> dict[str, str | None]:
    changes = [
        (name, _git(repo, *_CHANGED, f"{_commit(repo, base)}...{_commit(repo, name)}")) for name in branches
    ]
    if worktrees and any((folder / ".git").exists() for folder in (repo, *repo.parents)):
        changes += _in_worktrees(repo, base)
    claims: dict[str, str | None] = {}
    for holder, files in changes:
        for file in files:
            while claims.setdefault(file, holder) != holder:
                file = f"./{file}"  # A board has one holder for each spelling, and both must block.
    return claims


def _in_worktrees(repo: Path, base: str) -> Iterator[tuple[str, list[str]]]:
    top = Path(_git(repo, "rev-parse", "--show-toplevel")[0].rstrip("\n")).resolve()
    for entry in "".join(_git(repo, "worktree", "list", "--porcelain")).strip().split("\n\n"):
        about = dict(line.partition(" ")[::2] for line in entry.split("\n"))
        tree = Path(about["worktree"]).resolve()
        folder = tree / repo.relative_to(top)
        if tree != top and about.get("HEAD", "").strip("0") and folder.is_dir():
            fork = _git(folder, "merge-base", _commit(repo, base), "HEAD")[0].strip()
            new = _git(folder, "ls-files", "--others", "--exclude-standard", "-z")
            yield (
                about.get("branch", tree.name).removeprefix("refs/heads/"),
                _git(folder, *_CHANGED, fork) + new,
            )


def _commit(repo: Path, name: str) -> str:
    try:
        return _git(repo, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")[0].strip()
    except InputError as error:
        raise InputError(f"there is no branch or commit {name!r}: {error}") from None


def _git(folder: Path, *arguments: str) -> list[str]:
    # A repository's settings can name a program for git to run.
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, capture_output=True, timeout=_GIT_SECONDS, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"claims come from git, which could not be run in {folder}: {error}") from None
    if done.returncode:
        raise InputError(f"git {arguments[0]} failed in {folder}: {one_line(os.fsdecode(done.stderr))}")
    return list(filter(None, os.fsdecode(done.stdout).split("\0")))
