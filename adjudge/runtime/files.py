"""Where cached files live, and how a file is replaced without ever being half written."""

from __future__ import annotations

import importlib.resources
import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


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
    """Yield a scratch path that takes the place of `path` only once the block has finished."""
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield scratch
        if not scratch.is_symlink():
            with scratch.open("r+b") as written:
                os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def append_line(path: Path, line: str) -> None:
    """Safe beside other writers. A line that a killed one left unfinished does not spoil this one."""
    with open(os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600), "r+b", buffering=0) as file:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        is_unfinished = (
            file.seek(0, os.SEEK_END) > 0 and file.seek(-1, os.SEEK_END) >= 0 and file.read(1) != b"\n"
        )
        content = memoryview(b"\n" * is_unfinished + line.encode() + b"\n")
        while content:
            content = content[file.write(content) :]
