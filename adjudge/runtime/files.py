"""Where cached files live, and how a file is replaced without ever being half written."""

from __future__ import annotations

import importlib.resources
import os
import re
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_PARTIAL = re.compile(r"\.(.+)\.[0-9a-f]{8}\.partial")


def shipped_data(*parts: str) -> Path:
    """A path among the example sets and weights that come with the package."""
    return Path(str(importlib.resources.files("adjudge.data"))).joinpath(*parts)


def cache_folder(name: str) -> Path:
    root = os.environ.get("ADJUDGE_CACHE")
    base = (
        Path(root) if root else Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "adjudge"
    )
    folder = base / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, for a file or a folder, that takes the place of `path` once the block is done."""
    remove_leftovers(path.parent, path.name)
    with _naming(path), _scratch_folder(path) as folder:
        yield (scratch := folder / path.name)
        if scratch.is_file() and not scratch.is_symlink():
            with scratch.open("r+b") as written:
                os.fsync(written.fileno())
        scratch.replace(path)


def remove_leftovers(folder: Path, name: str | None = None) -> None:
    """Delete what killed writers left in `folder`, of the file `name` or of any. Live ones hold a lock."""
    if sys.platform == "win32":
        return
    for path in folder.glob(".*.partial"):
        if (found := _PARTIAL.fullmatch(path.name)) and name in (None, found[1]):
            with suppress(OSError), _locked(path, wait=False):
                shutil.rmtree(path) if path.is_dir() else path.unlink()


@contextmanager
def _scratch_folder(path: Path) -> Iterator[Path]:
    with ExitStack() as stack:
        while True:  # Until it is locked, another writer may take it for a leftover.
            folder = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
            folder.mkdir()
            with suppress(OSError):  # Where nothing can be locked, nothing is taken for a leftover either.
                stack.enter_context(_locked(folder, wait=True))
            if folder.exists():
                break
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder


@contextmanager
def _locked(path: Path, *, wait: bool) -> Iterator[None]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        _lock(descriptor, wait=wait)
        yield
    finally:
        os.close(descriptor)


def _lock(descriptor: int, *, wait: bool) -> None:
    """The system lets go of it when the descriptor is closed, however its process ends."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """A full disk's error names no file, or else our scratch file."""
    try:
        yield
    except OSError as error:
        if error.errno and (error.filename is None or _PARTIAL.search(str(error.filename))):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise


def append_line(path: Path, line: str) -> None:
    """Safe beside other writers. A line that a killed one left unfinished does not spoil this one."""
    descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
    with _naming(path), open(descriptor, "r+b", buffering=0) as file:
        _lock(descriptor, wait=True)
        size = file.seek(0, os.SEEK_END)
        is_unfinished = size > 0 and file.seek(-1, os.SEEK_END) >= 0 and file.read(1) != b"\n"
        content = memoryview(b"\n" * is_unfinished + line.encode(errors="backslashreplace") + b"\n")
        try:
            while content:
                content = content[file.write(content) :]
        except OSError:
            with suppress(OSError):  # A full disk leaves no half line.
                file.truncate(size)
            raise
