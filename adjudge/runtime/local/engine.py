"""A DSPy engine over a model in this process."""

from __future__ import annotations

import functools
import threading
import time
from typing import TYPE_CHECKING, Any

from dspy.lm15 import Request, Response

from adjudge.runtime.deadline import Deadline, current_deadline
from adjudge.runtime.errors import ModelError, require_extra
from adjudge.runtime.native import native_work

if TYPE_CHECKING:
    from adjudge.runtime.local.responder import Responder

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"
_RETRY_LOAD_SECONDS = 60


class LocalEngine:
    """Serves one request at a time. The model is fetched and loaded on first use."""

    supported_params = frozenset({"response_format"})
    supports_response_schema = True

    def __init__(self, name: str) -> None:
        self.name = name
        self._responder: Responder | None = None
        self._failure: tuple[float, str] | None = None
        self._loading, self._busy = threading.Lock(), threading.Lock()

    def __deepcopy__(self, memo: dict[int, Any]) -> LocalEngine:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return shared_engine, (self.name,)

    @property
    def loaded(self) -> bool:
        return self._responder is not None

    def load(self) -> Responder:
        with self._loading:
            if self._responder is None:
                if self._failure and time.monotonic() - self._failure[0] < _RETRY_LOAD_SECONDS:
                    raise ModelError(self._failure[1])
                try:
                    self._responder = self._open()
                except (ModelError, OSError) as error:
                    self._failure = (time.monotonic(), str(error))
                    raise ModelError(str(error)) from error
            return self._responder

    def _open(self) -> Responder:
        needed = ("xllamacpp", "llguidance", "gguf", "huggingface_hub", "jinja2")
        require_extra("local", "the local model", *needed)
        from adjudge.runtime.local.responder import Responder
        from adjudge.runtime.local.weights import find_weights

        weights = find_weights(self.name)
        with native_work():
            return Responder(weights)

    def complete(self, request: Request) -> Response:
        responder = self.load()
        deadline = current_deadline.get() or Deadline()
        while not self._busy.acquire(timeout=0.1):
            deadline.check()
        try:
            with native_work():
                return responder.respond(request, deadline)
        finally:
            self._busy.release()


_engine_named = functools.cache(LocalEngine)
_registry_lock = threading.Lock()


def shared_engine(name: str) -> LocalEngine:
    """One copy of each model in a process, however many decisions use it."""
    with _registry_lock:
        return _engine_named(name)
