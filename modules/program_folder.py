"""A saved program's folder: a manifest, and side files that it names with their hashes.

Side files are named after their content and the manifest is replaced last, so a reader finds
either the old program or the new one, whole.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import uuid
from pathlib import Path
from typing import Any

from adjudge.errors import ProgramError
from adjudge.files import replacing

FORMAT_VERSION = 1
MANIFEST = "program.json"
_SIDE_FILE = re.compile(r"[a-z_]+-[0-9a-f]{16}\.[a-z]+")


def _is_program(folder: Path) -> bool:
    """Judged by the manifest's opening, so that a damaged program can be replaced."""
    try:
        with (folder / MANIFEST).open("rb") as file:
            return re.match(rb'\{\s*"format":\s*\d+,\s*"decision":', file.read(80)) is not None
    except OSError:
        return False


def check_writable(folder: Path) -> None:
    if folder.exists() and not _is_program(folder) and (folder.is_file() or any(folder.iterdir())):
        raise ProgramError(
            f"{folder} exists and is not a compiled program, so it is left alone. Name a new folder."
        )
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ProgramError(f"cannot write {folder}: {nearest} is not a writable folder")


def write_folder(folder: Path, manifest: dict[str, Any], files: dict[str, bytes]) -> None:
    check_writable(folder)
    try:
        if (folder / MANIFEST).is_file():
            _replace_program(folder, manifest, files)
            return
        folder = folder.resolve()
        scratch = folder.with_name(f".{folder.name}.{uuid.uuid4().hex[:8]}.partial")
        scratch.mkdir(parents=True)
        try:
            _write(scratch, manifest, files)
            scratch.replace(folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise ProgramError(f"cannot write {folder}: {error}") from error


def _replace_program(folder: Path, manifest: dict[str, Any], files: dict[str, bytes]) -> None:
    from filelock import FileLock

    # Two writers would each delete the other's side files.
    with FileLock(folder / ".lock"):
        current = _write(folder, manifest, files)
        for path in folder.iterdir():
            if _SIDE_FILE.fullmatch(path.name) and path.name not in current:
                path.unlink()


def _write(folder: Path, manifest: dict[str, Any], files: dict[str, bytes]) -> set[str]:
    listed = {}
    for name, content in files.items():
        digest = hashlib.sha256(content).hexdigest()
        stem, _, suffix = name.partition(".")
        listed[name] = {"path": f"{stem}-{digest[:16]}.{suffix}", "sha256": digest}
        with replacing(folder / listed[name]["path"]) as scratch:
            scratch.write_bytes(content)
    whole = {"format": FORMAT_VERSION, **manifest, "files": listed}
    with replacing(folder / MANIFEST) as scratch:
        scratch.write_text(json.dumps(whole, indent=1, ensure_ascii=False) + "\n", "utf-8")
    return {entry["path"] for entry in listed.values()}


def read_folder(folder: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    manifest = read_manifest(folder)
    while True:
        try:
            return manifest, {
                name: _read_side_file(folder, entry) for name, entry in manifest["files"].items()
            }
        except FileNotFoundError as error:
            earlier, manifest = manifest, read_manifest(folder)
            if manifest == earlier:  # Otherwise the program was replaced while we read it.
                raise ProgramError(f"{error.filename} is missing, so the program is not whole") from None


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise ProgramError(f"{folder} is not a compiled program: {path} is missing") from None
    except OSError as error:
        raise ProgramError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise ProgramError(f"{path} is cut short or damaged: {error}") from None
    version = manifest.get("format") if isinstance(manifest, dict) else None
    if not isinstance(version, int) or version < 1:
        raise ProgramError(f"{path} is not an adjudge program: it has no format version")
    if version > FORMAT_VERSION:
        raise ProgramError(
            f"{path} has format {version}, newer than this adjudge's {FORMAT_VERSION}. Upgrade adjudge."
        )
    return manifest  # type: ignore[no-any-return]


def _read_side_file(folder: Path, entry: dict[str, str]) -> bytes:
    if not _SIDE_FILE.fullmatch(entry["path"]):
        raise ProgramError(f"{folder / MANIFEST} is damaged: it names the file {entry['path']!r}")
    content = (folder / entry["path"]).read_bytes()
    if hashlib.sha256(content).hexdigest() != entry["sha256"]:
        raise ProgramError(
            f"{folder / entry['path']} is cut short or changed: its hash differs from the recorded one"
        )
    return content
