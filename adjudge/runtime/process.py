"""Run a program under a deadline, and leave none of its processes behind."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import tempfile
import threading
from dataclasses import dataclass
from typing import IO

from adjudge.runtime.deadline import Deadline

_KEPT_BYTES = 2**20


@dataclass(frozen=True)
class Exit:
    code: int
    output: str
    errors: str


class Process:
    """`command` is a list of arguments, or the user's own command line for the shell."""

    def __init__(self, command: list[str] | str, *, stdin: str = "", folder: str | None = None) -> None:
        with tempfile.TemporaryFile() as source:
            source.write(stdin.encode())
            source.seek(0)
            self._process = subprocess.Popen(
                command,
                shell=isinstance(command, str),
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
                start_new_session=True,
            )
        self._streams = [_Tail(stream) for stream in (self._process.stdout, self._process.stderr) if stream]
        self._ending = threading.Lock()
        self._ended = False

    def finish(self, deadline: Deadline) -> Exit:
        try:
            while self._process.poll() is None:
                deadline.check()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._process.wait(0.05)
        finally:
            self.end()
        return Exit(self._process.returncode, *(stream.text() for stream in self._streams))

    def end(self) -> None:
        with self._ending:
            if not self._ended:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, signal.SIGKILL) if hasattr(
                        os, "killpg"
                    ) else self._process.kill()
                self._process.wait()
                self._ended = True


class _Tail:
    """Drains a pipe, keeping only its end, so that endless output fills neither the pipe nor memory."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._kept = b""
        self._reader = threading.Thread(target=self._read, args=(stream,), daemon=True)
        self._reader.start()

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := os.read(stream.fileno(), 2**16):
                self._kept = (self._kept + chunk)[-_KEPT_BYTES:]

    def text(self) -> str:
        self._reader.join(0.3)  # A daemon that left the process group may hold the pipe open.
        return self._kept.decode(errors="replace")
