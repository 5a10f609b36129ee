"""The `claude` program, in print mode, as a model."""

from __future__ import annotations

import atexit
import json
import os
import re
import shutil
import tempfile
import weakref
from typing import Any

import dspy
from dspy.lm15 import Message, Request, Response, Usage

from adjudge.backends.errors import error_for
from adjudge.backends.protocol import DSPyBackend
from adjudge.runtime.deadline import Deadline, current_deadline
from adjudge.runtime.errors import ModelError
from adjudge.runtime.process import Exit, Process
from adjudge.runtime.text import shorten

_FLAGS = ["-p", "--output-format", "json", "--tools", "", "--strict-mcp-config", "--no-session-persistence"]
_SAFE_MODE = "--safe-mode"  # No hooks, plugins or notes of the user's. Unlike --bare, it keeps their login.
_SECONDS_OUTSIDE_A_DECISION = 300
_NOT_SIGNED_IN = re.compile(r"invalid api key|/login|not logged in|authenticat", re.IGNORECASE)
_running: weakref.WeakSet[Process] = weakref.WeakSet()


@atexit.register
def _end_all() -> None:
    for process in list(_running):
        process.end()


class ClaudeCLIBackend(DSPyBackend):
    """The `LM` protocol on the `claude` program. `executable` is its name or path."""

    def __init__(
        self, executable: str | os.PathLike[str] = "claude", *, model: str | None = None, **options: Any
    ) -> None:
        if (path := shutil.which(executable)) is None:
            raise ModelError(
                f"{os.fspath(executable)} is not a program. Install Claude Code, or give its path."
            )
        engine = _Engine(os.path.abspath(path), model)
        super().__init__(
            dspy.BaseLM(f"claude-cli:{model or 'default'}", engine=engine, cache=False, num_retries=0),
            **options,
        )


class _Engine:
    supported_params = frozenset({"response_format"})
    supports_response_schema = True

    def __init__(self, path: str, model: str | None) -> None:
        self.address, self._model = path, model
        self._has_safe_mode = True

    def __deepcopy__(self, memo: dict[int, Any]) -> _Engine:
        return self

    def complete(self, request: Request) -> Response:
        command = [self.address, *_FLAGS, *(["--model", self._model] if self._model else [])]
        if schema := (request.config.response_format or {}).get("schema"):
            command += ["--json-schema", json.dumps(schema)]
        if isinstance(request.system, str):
            command += ["--system-prompt", request.system]
        if self._has_safe_mode:
            ended = self._run([*command, _SAFE_MODE], request)
            if not (ended.code and not ended.output and _SAFE_MODE in ended.errors):
                return _response(request, ended)
            self._has_safe_mode = False  # It is older than 2.1.169, and stopped before it asked a model.
        return _response(request, self._run(command, request))

    def _run(self, command: list[str], request: Request) -> Exit:
        # With this variable it takes itself for a session inside another, as when an agent runs adjudge.
        env = {name: value for name, value in os.environ.items() if name != "CLAUDECODE"}
        # In an empty folder it finds no project's hooks or notes.
        with tempfile.TemporaryDirectory() as folder:
            try:
                process = Process(command, stdin=_transcript(request), folder=folder, env=env)
            except OSError as error:
                raise dspy.LMConfigurationError(f"cannot run {self.address}: {error.strerror}") from None
            _running.add(process)
            return process.finish(current_deadline.get() or Deadline(_SECONDS_OUTSIDE_A_DECISION))


def _transcript(request: Request) -> str:
    turns = [f"{'Input' if turn.role == 'user' else 'Answer'}:\n{turn.text}" for turn in request.messages]
    # The program would attach a file named after an @. In a JSON string, this reads the same.
    return re.sub(r"(?<!\w)@", r"\\u0040", "\n\n".join(turns))


def _response(request: Request, ended: Exit) -> Response:
    try:
        printed = json.loads(ended.output)
    except (ValueError, RecursionError):
        printed = None
    if isinstance(printed, list):  # With its verbose setting on, it prints every message.
        printed = printed[-1] if printed else None
    if not isinstance(printed, dict):
        raise _failure(
            f"claude exited with {ended.code} and no result: {shorten(ended.errors or ended.output, 300)}",
            None,
        )
    gave_up = printed.get("subtype") == "error_max_structured_output_retries"
    if not gave_up and (
        printed.get("is_error") or ended.code or printed.get("subtype", "success") != "success"
    ):
        said = [printed.get("result") or printed.get("subtype"), *(printed.get("errors") or ())]
        raise _failure(f"claude failed: {'; '.join(map(str, said))}", printed.get("api_error_status"))
    answer, usage = printed.get("structured_output"), printed.get("usage") or {}
    text = "" if gave_up else json.dumps(answer) if answer is not None else str(printed.get("result") or "")
    read = sum(usage.get(f"{kind}input_tokens") or 0 for kind in ("", "cache_read_", "cache_creation_"))
    return Response(
        id=None,
        model=request.model,
        message=Message.assistant(text),
        finish_reason={"max_tokens": "length", "refusal": "content_filter"}.get(
            printed.get("stop_reason", ""), "stop"
        ),
        usage=Usage(input_tokens=read if usage else None, output_tokens=usage.get("output_tokens")),
        provider_data={"cost": printed.get("total_cost_usd")},
    )


def _failure(message: str, status: Any) -> Exception:
    return error_for(
        status if isinstance(status, int) else 401 if _NOT_SIGNED_IN.search(message) else 500, message
    )
