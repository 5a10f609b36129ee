"""Run a program under a deadline, and leave none of its processes behind."""

from __future__ import annotations

import contextlib
import os
import subprocess
import tempfile
import threading
import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import IO

import psutil

from adjudge.runtime.deadline import Deadline

_KEPT_BYTES = 2**20
_SECONDS_TO_DIE = 2


@dataclass(frozen=True)
class Exit:
    code: int
    output: str
    errors: str


class Process:
    """`command` is a list of arguments, or the user's own command line for the shell."""

    def __init__(
        self,
        command: list[str] | str,
        *,
        stdin: str = "",
        folder: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        # Children inherit it, so it finds those that leave the session and outlive their parent.
        self._mark = f"ADJUDGE_PROCESS_{uuid.uuid4().hex.upper()}"
        with tempfile.TemporaryFile() if stdin else open(os.devnull, "r+b") as source:
            source.write(stdin.encode())
            source.seek(0)
            self._process = subprocess.Popen(
                command,
                shell=isinstance(command, str),
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
                env={**(os.environ if env is None else env), self._mark: "1"},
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
            if self._ended:
                return
            gives_up = time.monotonic() + _SECONDS_TO_DIE
            # Again and again, as one may start another before it dies.
            while time.monotonic() < gives_up and sum(map(_kill, self._family())):
                time.sleep(0.005)
            self._process.kill()
            self._process.wait()
            self._ended = True

    def _family(self) -> list[psutil.Process]:
        """The live processes in its session or with its mark, and all below them."""
        family: list[psutil.Process] = []
        others: dict[int, list[psutil.Process]] = {}  # by parent
        for pid in psutil.pids():
            with contextlib.suppress(psutil.Error, OSError):
                if (each := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
                    (family if self._is_ours(each) else others.setdefault(each.ppid(), [])).append(each)
        for each in family:
            family += others.pop(each.pid, [])
        return family

    def _is_ours(self, process: psutil.Process) -> bool:
        if hasattr(os, "getsid") and os.getsid(process.pid) == self._process.pid:
            return True
        try:
            return self._mark in process.environ()
        except psutil.AccessDenied:
            return False


def _kill(process: psutil.Process) -> bool:
    try:
        process.kill()
    except psutil.Error:  # It is gone, or has become another user's.
        return False
    return True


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
        self._reader.join(0.3)  # A process that could not be ended may hold the pipe open.
        return self._kept.decode(errors="replace")
