"""Count a compile's model calls against its budget, and keep their replies so a rerun pays for none twice."""

from __future__ import annotations

import hashlib
import json
import threading
import warnings
from collections import Counter
from dataclasses import replace
from typing import Any

import dspy
from dspy.lm15 import Message, Request, Response, Usage
from tqdm.auto import tqdm

from adjudge.runtime.files import append_line, cache_folder
from adjudge.runtime.models import is_local
from adjudge.runtime.providers.failures import ABOUT_THE_ROW, understood
from adjudge.runtime.providers.ollama import check_read_whole
from adjudge.runtime.providers.routes import address_of, addressed, dialect_of, probabilities_in
from adjudge.runtime.providers.secrets import redact
from adjudge.runtime.text import quoted

_LOCAL_FREE_TEXT_TOKENS = 250  # A small model asked for an instruction otherwise writes for minutes.


class BudgetSpent(BaseException):
    """Not an Exception, because DSPy's optimizers would score one as a wrong answer and go on."""


class Journal:
    """On disk it holds replies and hashes of prompts, and only until the compile has finished."""

    def __init__(self, run: Any, budget: int, progress: bool) -> None:
        name = hashlib.sha256(json.dumps(run, sort_keys=True).encode()).hexdigest()[:32]
        self._path = cache_folder("compiles") / f"{name}.jsonl"
        self._path.touch(0o600)
        self._replies: dict[str, dict[str, Any]] = {}
        text = self._path.read_text("ascii", "replace")
        for line in text.splitlines():
            try:
                entry = json.loads(line)
            except ValueError:
                continue  # The line that was being written when the compile was killed.
            self._replies[entry["key"]] = entry
        self._counted: set[str] = set()
        self._samples: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._bar = tqdm(
            total=budget, desc="Compiling", unit="call", disable=None if progress else True, leave=False
        )
        self.limit, self.leeway = budget, 0
        """A prompt that is turned away is asked again in another form, so up to `leeway` come on top."""
        self.spent = self.replayed = 0
        self.failing: dict[str, str] = {}
        """The error of each model whose last call failed."""
        self.turned_away: dict[str, str] = {}
        """Why, for each prompt that was too long or was filtered."""

    def lm(self, inner: dspy.BaseLM) -> dspy.BaseLM:
        # Retries must come through the journal, or they would escape the budget.
        engine = _JournalledEngine(self, addressed(inner, num_retries=0))
        return dspy.BaseLM(
            inner.model, engine=engine, cache=False, num_retries=2, **_generation_options(inner)
        )

    def complete(self, inner: dspy.BaseLM, request: Request) -> Response:
        key = self._key(inner, request)
        with self._lock:
            # Replayed calls count as well, so that a resumed compile takes the same course.
            if key not in self._counted:
                if self.spent >= self.limit + min(len(self.turned_away), self.leeway):
                    raise BudgetSpent
                self.spent += 1
                self.replayed += key in self._replies
                self._bar.update()
        if key not in self._replies:
            self._keep(key, self._ask(key, inner, request))
        self._counted.add(key)
        entry = self._replies[key]
        if entry["finish"] == "content_filter":
            self.turned_away[key] = "the model refused to answer"
        return Response(
            id=None,
            model=request.model,
            message=Message.assistant(entry["text"]),
            finish_reason=entry["finish"],
            usage=Usage(),
            provider_data=entry["details"],
        )

    def _ask(self, key: str, inner: dspy.BaseLM, request: Request) -> Response:
        if request.config.temperature == 1 and dialect_of(inner) in ("openai", "anthropic", "gemini"):
            # It is their default, and their reasoning models refuse to be told one.
            request = replace(request, config=replace(request.config, temperature=None))
        self.failing.pop(inner.model, None)
        try:
            response: Response = inner(request, cache=False)
            check_read_whole(request, response)
        except Exception as raised:
            error = understood(raised)
            if isinstance(error, ABOUT_THE_ROW):
                self.turned_away[key] = redact(str(error), inner)
            else:
                self.failing[inner.model] = redact(str(error), inner)
            raise error from raised.__cause__
        return response

    def _key(self, inner: dspy.BaseLM, request: Request) -> str:
        key = hashlib.sha256(repr((address_of(inner), request)).encode()).hexdigest()
        if not request.config.temperature:
            return key
        with self._lock:  # Sampling the same prompt again is a new call.
            self._samples[key] += 1
            return f"{key}-{self._samples[key]}"

    def _keep(self, key: str, response: Response) -> None:
        parts = [part for part in response.message.parts if part.type in ("text", "data")]
        probabilities = probabilities_in(response)
        is_refusal = any(part.type == "refusal" for part in response.message.parts)
        entry = {
            "key": key,
            "text": "".join(part.text if part.type == "text" else quoted(part.value) for part in parts),
            "finish": "content_filter" if is_refusal else response.finish_reason,
            "details": {"choice_probabilities": probabilities} if probabilities else None,
        }
        self._replies[key] = entry
        try:
            append_line(self._path, json.dumps(entry))
        except OSError as error:  # It would pass for a failure of the model.
            warnings.warn(f"a rerun will pay for its calls again: {error}", stacklevel=1)

    def close(self, *, finished: bool) -> None:
        self._bar.close()
        if finished or not self._replies:
            self._path.unlink(missing_ok=True)


def _generation_options(lm: dspy.BaseLM) -> dict[str, Any]:
    from dspy.clients.requests import generation_options

    return dict(generation_options(lm))


class _JournalledEngine:
    def __init__(self, journal: Journal, inner: dspy.BaseLM) -> None:
        self._journal, self.inner = journal, inner

    def __deepcopy__(self, memo: dict[int, Any]) -> _JournalledEngine:
        return self

    @property
    def supported_params(self) -> set[str]:
        return set(self.inner.supported_params)

    @property
    def supports_response_schema(self) -> bool:
        return bool(self.inner.supports_response_schema)

    @property
    def loaded(self) -> bool:
        return bool(getattr(self.inner.engine, "loaded", True))

    def load(self) -> None:
        self.inner.engine.load()

    def complete(self, request: Request) -> Response:
        config = request.config
        if is_local(self.inner) and config.temperature:
            seed = self._journal.spent if config.seed is None else config.seed
            request = replace(request, config=replace(config, seed=seed, max_tokens=_LOCAL_FREE_TEXT_TOKENS))
        return self._journal.complete(self.inner, request)
