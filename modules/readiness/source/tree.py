"""A readiness board from a source tree."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from pathspec import GitIgnoreSpec

from adjudge.modules.readiness.board import MOST_ENTRIES, respelt
from adjudge.modules.readiness.source.claims import claims_in
from adjudge.modules.readiness.source.contracts import READ, contracts_in
from adjudge.modules.readiness.source.languages import BY_SUFFIX
from adjudge.runtime.errors import DataWarning, InputError
from adjudge.signatures.readiness import Contract, Snapshot

_MOST_BYTES = 2_000_000
_OTHER_PEOPLES = GitIgnoreSpec.from_lines([".*/", "node_modules/", "/vendor/", "site-packages/", "*.min.js"])
_DOMAINS = ("com", "org", "io", "net")
Contracts = dict[tuple[str | None, str], Contract]
Ignores = list[tuple[Path, GitIgnoreSpec]]


def board(
    repo: str | os.PathLike[str],
    *,
    private: bool = False,
    worktrees: bool = True,
    branches: Iterable[str] = (),
    base: str = "HEAD",
) -> Snapshot:
    """What the files under `repo` export. `private` adds the rest, and what they take from libraries.

    Other git worktrees, and `branches`, claim the files that they have changed since they left `base`.
    """
    root = Path(repo).expanduser().resolve()
    if not root.is_dir():
        raise InputError(f"{repo} is not a folder")
    claims = claims_in(
        root, worktrees=worktrees, branches=[branches] if isinstance(branches, str) else branches, base=base
    )
    contracts: Contracts = {}
    for file in _source_files(root):
        for each in _contracts_of(file, root, private):
            # Overloads, and variants for other platforms, are no contradiction.
            contracts.setdefault((each["package"], each["name"]), each)
        if len(contracts) > MOST_ENTRIES:
            raise InputError(f"{repo} holds more than {MOST_ENTRIES:,} contracts. Name a folder within it.")
    contracts = _without_own_imports(contracts, root)
    if not contracts:
        warnings.warn(
            f"{repo} declares nothing in Go, Python, TypeScript, JavaScript, Rust, Java or C#", DataWarning, 2
        )
    return {
        "contracts": list(contracts.values()),
        "claims": claims,
        "running": sorted(set(filter(None, claims.values()))),
    }


def with_tree(given: Any, tree: Snapshot) -> Any:
    """A row's own board, with the tree's added. What the row says of a name or a file stands."""
    try:
        known, others = respelt({} if given is None else given)
    except InputError:
        return given  # The poll refuses it, and names the row.
    own = {each["name"] for each in known.get("contracts") or ()}
    return {
        **others,
        **known,
        "contracts": [
            *(known.get("contracts") or ()),
            *(c for c in tree["contracts"] or () if c["name"] not in own),
        ],
        "claims": {**(tree["claims"] or {}), **(known.get("claims") or {})},
        "running": [*(known.get("running") or ()), *(tree["running"] or ())],
    }


def _without_own_imports(contracts: Contracts, root: Path) -> Contracts:
    """A library's name is there to be used. The project's own counts only where it is declared."""
    declared = {key: each for key, each in contracts.items() if each["kind"] != "imported"}
    own = {root.name, *(part for package, _ in declared for part in (package or "").split("/"))}
    names = {name for _, name in declared}
    for (package, name), each in contracts.items():
        source = (package or "").split(".")
        is_own = own.issuperset(source[:3] if source[0] in _DOMAINS else source[:1])
        if name not in names and not is_own:
            names.add(name)
            declared[None, name] = {"name": name, "kind": each["kind"], "signature": f"from {package}"}
    return declared


def _contracts_of(file: Path, root: Path, private: bool) -> Iterable[Contract]:
    try:
        if file.stat().st_size > _MOST_BYTES:
            raise OSError(0, f"it is over {_MOST_BYTES:,} bytes")
        code = file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        warnings.warn(f"{file} is not on the board: {error.strerror}", DataWarning, 3)
        return ()
    path = PurePosixPath(file.relative_to(root).as_posix())
    return contracts_in(code, path, BY_SUFFIX[file.suffix[1:]], private=private)


def _source_files(root: Path) -> Iterator[Path]:
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    above = [folder for folder in reversed(root.parents) if folder.is_relative_to(top)]
    inherited = [
        *_ignores(top, ".git/info/exclude"),
        *(each for folder in above for each in _ignores(folder)),
    ]
    pending = [(root, [(root, _OTHER_PEOPLES), *([] if _is_ignored(root, "/", inherited) else inherited)])]
    while pending:
        folder, ignores = pending.pop()
        ignores = [*ignores, *_ignores(folder)]
        try:
            paths = sorted(path for path in folder.iterdir() if not path.is_symlink())
        except OSError as error:
            warnings.warn(f"{folder} is not on the board: {error.strerror}", DataWarning, 3)
            continue
        for path in paths:
            if (
                BY_SUFFIX.get(path.suffix[1:]) in READ
                and path.is_file()
                and not _is_ignored(path, "", ignores)
            ):
                yield path
        # A `.git` file marks another worktree or a submodule. Only the submodule has been merged.
        pending += [
            (path, ignores)
            for path in reversed(paths)
            if path.is_dir() and not _is_ignored(path, "/", ignores) and not _is_worktree(path)
        ]


def _is_worktree(folder: Path) -> bool:
    return (mark := folder / ".git").is_file() and "/worktrees/" in mark.read_text(errors="replace")


def _ignores(folder: Path, name: str = ".gitignore") -> Ignores:
    if not (file := folder / name).is_file():
        return []
    try:
        return [(folder, GitIgnoreSpec.from_lines(file.read_text("utf-8-sig", "replace").splitlines()))]
    except (OSError, ValueError) as error:
        raise InputError(f"{file} cannot be read: {error}") from None


def _is_ignored(path: Path, ending: str, ignores: Ignores) -> bool:
    """The nearest file that speaks of the path decides."""
    said = (
        spec.check_file(path.relative_to(at).as_posix() + ending).include for at, spec in reversed(ignores)
    )
    return next((each for each in said if each is not None), False)
