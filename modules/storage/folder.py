"""A saved program on disk: a manifest, and side files that it names with their hashes.

Side files are named after their content and the manifest is replaced last, so a reader finds
either the old program or the new one, whole. A path that ends in .json gets all of it in one file.
"""

from __future__ import annotations

import base64
import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from adjudge.modules.storage.checking import DamagedProgram, checked
from adjudge.modules.storage.formats import FORMAT_VERSION, check_format, decoded
from adjudge.modules.storage.manifest import Manifest, SideFile
from adjudge.runtime.errors import ProgramError
from adjudge.runtime.files import remove_leftovers, replacing

MANIFEST, PREVIOUS = "program.json", "previous.json"
_SIDE_FILE = re.compile(r"[a-z_]+-[0-9a-f]{16}\.[a-z]+")


def manifest_path(path: Path) -> Path:
    return path if path.suffix == ".json" and not path.is_dir() else path / MANIFEST


def is_program(path: Path) -> bool:
    """Judged by the manifest's opening, so that a damaged program can be replaced."""
    try:
        with manifest_path(path).open("rb") as file:
            return re.match(rb'\{\s*"format":\s*\d+,\s*"decision":', file.read(80)) is not None
    except OSError:
        return False


def inlined(files: dict[str, bytes]) -> dict[str, str]:
    return {name: base64.b64encode(content).decode() for name, content in files.items()}


def check_writable(path: Path) -> None:
    is_taken = path.exists() and (
        path.stat().st_size if manifest_path(path) == path else path.is_file() or any(path.iterdir())
    )
    if is_taken and not is_program(path):
        raise ProgramError(
            f"{path} exists and is not a compiled program, so it is left alone. Name a new folder."
        )
    nearest = next(each for each in (manifest_path(path).absolute().parents) if each.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ProgramError(f"cannot write {path}: {nearest} is not a writable folder")


def write_program(path: Path, program: dict[str, Any]) -> None:
    """`program` is JSON data, but for its `files`, which maps names to bytes."""
    check_writable(path)
    try:
        if manifest_path(path) == path:
            path.parent.mkdir(parents=True, exist_ok=True)
            hashes = {name: hashlib.sha256(content).hexdigest() for name, content in program["files"].items()}
            with _keeping_previous(path):
                _write_manifest(path, {**program, "hashes": hashes, "files": inlined(program["files"])})
        elif (path / MANIFEST).is_file():
            _replace_folder(path, program)
        else:
            _create_folder(path.resolve(), program)
    except OSError as error:
        raise ProgramError(f"cannot write {path}: {error.strerror or error}") from error


def _create_folder(folder: Path, program: dict[str, Any]) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with replacing(folder) as scratch:
        scratch.mkdir()
        _write(scratch, program)


def _replace_folder(folder: Path, program: dict[str, Any]) -> None:
    from filelock import FileLock

    # Two writers would each delete the other's side files.
    with FileLock(folder / ".lock"):
        remove_leftovers(folder.resolve().parent, folder.resolve().name)
        remove_leftovers(folder)
        before = {path.name for path in folder.iterdir()}
        try:
            with _keeping_previous(folder):
                current = _write(folder, program)
        except OSError:
            _keep_only(folder, before)
            raise
        previous = (folder / PREVIOUS).read_text("utf-8", "replace") if (folder / PREVIOUS).exists() else ""
        _keep_only(folder, current | set(_SIDE_FILE.findall(previous)))


def _previous_path(path: Path) -> Path:
    return path.with_suffix(f".{PREVIOUS}") if manifest_path(path) == path else path / PREVIOUS


@contextmanager
def _keeping_previous(path: Path) -> Iterator[None]:
    """Saving the same program again does not push out the one before it."""
    before = manifest_path(path).read_bytes() if manifest_path(path).is_file() else b""
    yield
    if before and before != manifest_path(path).read_bytes():
        with (
            suppress(OSError),
            replacing(_previous_path(path)) as scratch,
        ):  # The new program is live already.
            scratch.write_bytes(before)


def rollback(program: str | os.PathLike[str]) -> str | None:
    """Swap a saved program with the one that it replaced, and return that one's version."""
    from filelock import FileLock

    path = Path(program)
    if not (previous := _previous_path(path)).is_file():
        raise ProgramError(f"{path} has replaced no other program, so there is nothing to go back to")
    with FileLock(path / ".lock") if path.is_dir() else nullcontext():
        for name, entry in read_manifest(previous)["files"].items():
            _read_side_file(path, name, entry)
        with _keeping_previous(path), replacing(manifest_path(path)) as scratch:
            scratch.write_bytes(previous.read_bytes())
    return version_of(path)


def version_of(path: Path) -> str | None:
    try:
        return hashlib.sha256(manifest_path(path).read_bytes()).hexdigest()[:12]
    except OSError:
        return None


def _keep_only(folder: Path, side_files: set[str]) -> None:
    for path in folder.iterdir():
        if _SIDE_FILE.fullmatch(path.name) and path.name not in side_files:
            path.unlink()


def _write(folder: Path, program: dict[str, Any]) -> set[str]:
    listed = {}
    for name, content in program["files"].items():
        digest = hashlib.sha256(content).hexdigest()
        stem, _, suffix = name.partition(".")
        listed[name] = {"path": f"{stem}-{digest[:16]}.{suffix}", "sha256": digest}
        with replacing(folder / listed[name]["path"]) as scratch:
            scratch.write_bytes(content)
    _write_manifest(folder / MANIFEST, {**program, "files": listed})
    return {entry["path"] for entry in listed.values()}


def _write_manifest(path: Path, manifest: dict[str, Any]) -> None:
    with replacing(path) as scratch:
        whole = {"format": FORMAT_VERSION, **manifest}
        scratch.write_text(json.dumps(whole, indent=1, ensure_ascii=False) + "\n", "utf-8")


def read_program(folder: Path) -> dict[str, Any]:
    """As `write_program` was given it, in whichever format that was."""
    manifest = read_manifest(folder)
    while True:
        try:
            files = {name: _read_side_file(folder, name, each) for name, each in manifest["files"].items()}
            for name, digest in manifest.pop("hashes", {}).items():
                if name not in files or hashlib.sha256(files[name]).hexdigest() != digest:
                    raise DamagedProgram(f"`files.{name}` does not have the hash in `hashes`")
            return {**manifest, "files": files}
        except FileNotFoundError as error:
            earlier, manifest = manifest, read_manifest(folder)
            if manifest == earlier:  # Otherwise the program was replaced while we read it.
                raise ProgramError(f"{error.filename} is missing, so the program is not whole") from None
        except OSError as error:
            raise ProgramError(f"cannot read {error.filename}: {error.strerror}") from None


def read_manifest(folder: Path) -> dict[str, Any]:
    path = manifest_path(folder)
    try:
        manifest = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise ProgramError(f"{folder} is not a compiled program: {path} is missing") from None
    except OSError as error:
        raise ProgramError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise ProgramError(f"{path} is cut short or damaged: {error}") from None
    version = manifest.get("format") if isinstance(manifest, dict) else None
    if type(version) is not int or version < 1:
        raise ProgramError(f"{path} is not an adjudge program: it has no format version")
    check_format(version, str(path))
    return checked(manifest, Manifest)  # type: ignore[no-any-return]


def _read_side_file(folder: Path, name: str, entry: Any) -> bytes:
    if isinstance(entry, str):
        return decoded(name, entry)
    if not _SIDE_FILE.fullmatch(checked(entry, SideFile, f"files.{name}")["path"]):
        raise DamagedProgram(f"`files.{name}.path` names the file {entry['path']!r}")
    content: bytes = (folder / entry["path"]).read_bytes()
    if hashlib.sha256(content).hexdigest() != entry["sha256"]:
        raise ProgramError(
            f"{folder / entry['path']} is cut short or changed: its hash differs from the recorded one"
        )
    return content
