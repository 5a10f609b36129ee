"""Watch a program's live answers for drift, and have some of them checked, off the caller's path."""

from __future__ import annotations

import logging
import os
import queue
import random
import threading
from collections import deque
from collections.abc import Callable
from typing import Any, Literal

from adjudge.modules.core.decision import Decision
from adjudge.modules.core.hooks import lm_of
from adjudge.modules.core.result import Result
from adjudge.modules.core.values import loggable
from adjudge.modules.learned import drift
from adjudge.modules.learned.protocol import Guess
from adjudge.modules.schema.case import Row
from adjudge.modules.storage.log import DecisionLog
from adjudge.runtime.errors import InputError

OnDrift = Literal["report", "pass"]
_LOOK_EVERY, _MOST_WAITING, _MOST_LISTED = 100, 1000, 100
logger = logging.getLogger("adjudge")


def _aside(decision: Decision[Any]) -> Decision[Any]:
    copy: Decision[Any] = decision.deepcopy()
    copy.log = copy.watcher = None
    return copy


class SecondOpinion:
    """Asks another decision in a thread of its own. If that falls behind, inputs are skipped and counted."""

    def __init__(
        self, first: Decision[Any], other: Callable[[], Decision[Any]], by: str, log: DecisionLog | None
    ) -> None:
        self._first, self._other, self._by, self._log = first, other, by, log
        self._waiting = queue.Queue[tuple[Row, Result[Any]]](_MOST_WAITING)
        self._working = threading.Lock()
        self.counts = {"compared": 0, "different": 0, "skipped": 0}
        self.spent = dict.fromkeys(("lm_calls", "input_tokens", "output_tokens", "cost"), 0.0)
        self.differences: deque[Row] = deque(maxlen=_MOST_LISTED)

    def ask(self, inputs: Row, result: Result[Any]) -> None:
        try:
            self._waiting.put_nowait((inputs, result))
        except queue.Full:
            self.counts["skipped"] += 1
        if self._working.acquire(blocking=False):
            threading.Thread(target=self._work, daemon=True).start()

    def finish(self) -> None:
        self._waiting.join()

    def _work(self) -> None:
        while True:
            try:
                inputs, result = self._waiting.get(timeout=1)
            except queue.Empty:
                self._working.release()
                if self._waiting.empty() or not self._working.acquire(blocking=False):
                    return
                continue
            try:
                self._compare(inputs, result)
            except Exception as error:  # Its text may quote the input.
                self.counts["skipped"] += 1
                logger.error("the %s could not give its opinion: %s", self._by, type(error).__name__)
            finally:
                self._waiting.task_done()

    def _compare(self, inputs: Row, result: Result[Any]) -> None:
        first, own, other = self._first, result.to_dict(), self._other()(**inputs).to_dict()
        for name in self.spent:
            self.spent[name] += other[name] or 0
        if self._by == "model" and other["source"] != "model":
            self.counts["skipped"] += 1
            return
        self.counts["compared"] += 1
        is_answered = own["source"] and other["source"]
        if not (is_answered and first.is_right(first.case_for(inputs), own["value"], other["value"])):
            self.counts["different"] += 1
            said = {key: other[key] for key in ("value", "source", "certified", "version")}
            entry = {
                "decision": first.name,
                "inputs": loggable(first, inputs),
                "result": own,
                "other": {"by": self._by, **said},
            }
            self.differences.append({"id": own["id"], "value": own["value"], "other": said})
            if self._log:
                self._log.append(first.loaded_as or first.name, lambda: entry)


class Monitor:
    """Watches every later call of `program`.

    With `on_drift="pass"`, its guesses lose their bound and go to the model while traffic has drifted.
    `check_share` of its bounded answers are also put to the model, and all inputs to `shadow`, another
    program. Where they differ, an entry goes to the log `disagreements`, for `adjudge review`.
    """

    def __init__(
        self,
        program: Decision[Any],
        *,
        on_drift: OnDrift = "report",
        check_share: float = 0.0,
        shadow: Decision[Any] | Callable[[], Decision[Any]] | None = None,
        disagreements: DecisionLog | str | os.PathLike[str] | None = None,
    ) -> None:
        if on_drift not in ("report", "pass") or not 0 <= check_share <= 1:
            raise InputError('on_drift must be "report" or "pass", and check_share from 0 to 1')
        if check_share and (disagreements is None or lm_of(program) is None):
            raise InputError("checking answers needs a model, and a file for the disagreements")
        log = disagreements if isinstance(disagreements, DecisionLog | None) else DecisionLog(disagreements)
        self._program, self._on_drift, self._share = program, on_drift, check_share
        self._reference = (program.record.get("learned") or {}).get("reference")
        self._recent: deque[tuple[str, str | None]] = deque(maxlen=drift.WINDOW)
        self._sure_from = self._reference["sure_from"] if self._reference else 1.0
        self._until_look, self._has_drifted = _LOOK_EVERY, False
        self.opinions: dict[str, SecondOpinion] = {}
        if check_share:
            (asker := _aside(program)).compiled.advises_only = True
            self.opinions["model"] = SecondOpinion(program, lambda: asker, "model", log)
        if shadow is not None:
            current = (lambda: shadow) if isinstance(shadow, Decision) else shadow
            self.opinions["shadow"] = SecondOpinion(program, current, "shadow", log)
        program.watcher = self

    def __deepcopy__(self, memo: dict[int, Any]) -> Monitor:
        return self

    def __call__(self, inputs: Row, result: Result[Any]) -> None:
        if (guess := result._guess) is not None:
            is_answered = guess.certified or guess.is_expected or guess.is_settled
            band = drift.band_of(
                guess.is_quick, is_answered, (guess.part or guess).confidence, self._sure_from
            )
            self._recent.append((band, guess.outcome))
            if self._on_drift == "pass":  # Otherwise nobody needs to know until they ask.
                self._until_look -= 1
                if self._until_look <= 0:
                    self._until_look = _LOOK_EVERY
                    self.drift()
        if not self.opinions:
            return
        if (
            self._share
            and guess
            and (result.certified or guess.is_expected)
            and random.random() < self._share
        ):
            self.opinions["model"].ask(inputs, result)
        if "shadow" in self.opinions:
            self.opinions["shadow"].ask(inputs, result)

    def is_sure(self, guess: Guess) -> bool:
        return guess.is_quick or (guess.confidence or 0.0) >= self._sure_from

    def drift(self) -> dict[str, Any] | None:
        """How the last 500 inputs compare with the held-out rows, if the program has a record of those."""
        if not self._reference or not self._reference["confidence"]:
            return None
        found = drift.compare(self._reference, map(drift.Seen._make, self._recent.copy()))
        if found["alarms"] and not self._has_drifted:
            logger.warning(
                "the traffic of %s has drifted, so its bound may not hold",
                self._program.loaded_as or self._program.name,
            )
        self._has_drifted = bool(found["alarms"])
        self._program.is_suspended = self._has_drifted and self._on_drift == "pass"
        return found
