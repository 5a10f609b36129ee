"""Which rows a person is shown, and in what order."""

from __future__ import annotations

import contextlib
import hashlib
import importlib.util
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from adjudge.modules.choose import NONE_LABEL
from adjudge.modules.core.decision import Decision
from adjudge.modules.core.values import case_of, inputs_of
from adjudge.modules.storage.log import Entry
from adjudge.runtime.errors import InputError
from adjudge.traffic.entries import labelled_row
from adjudge.traffic.labelled import LabelledFile, key_of

if TYPE_CHECKING:
    from adjudge.optimize.learned.picking import Picker

_ROWS_A_ROUND = 10


def queue(entries: Sequence[Entry], out: LabelledFile, sample: int | None, seed: int) -> list[Entry]:
    """Each input once: a random sample of them, or else all with the least certain first."""
    for entry in (each for each in entries if "label" in each and out.get(each["inputs"]) is None):
        out.put(labelled_row(entry))
    latest = list({key_of(entry["inputs"]): entry for entry in entries}.values())
    if sample is None:
        chosen = sorted(latest, key=_certainty)
    else:  # An input's lot does not depend on the others, so a log that has grown keeps its order.
        rest = [entry for entry in latest if (out.get(entry["inputs"]) or {}).get("picked") != "random"]
        rest.sort(key=lambda entry: hashlib.sha256(f"{seed}{key_of(entry['inputs'])}".encode()).digest())
        chosen = rest[: max(0, sample - (len(latest) - len(rest)))]
    waiting = []
    for entry in chosen:
        row = out.get(entry["inputs"])
        if row is None or str(row.get("labelled_by")).startswith("model:"):
            waiting.append(entry)
        elif sample is not None and row.get("picked") == "uncertain":
            out.put({**row, "picked": "random"})  # Leaving it out would leave the sample too easy.
    return waiting


def _certainty(entry: Entry) -> tuple[int, float]:
    result = entry["result"]
    rank = {None: 0, "fallback": 0, "rule": 3}.get(result.get("source"), 2 if result.get("certified") else 1)
    return rank, 0.5 if result.get("confidence") is None else result["confidence"]


class Order:
    """The order of `suggest`, worked out again after every few answers. With no decision, the queue's own."""

    def __init__(
        self,
        decision: Decision[Any] | None,
        waiting: Sequence[Entry],
        out: LabelledFile,
        *,
        is_fixed: bool,
        seed: int,
    ) -> None:
        self._decision, self._waiting, self._out = decision, waiting, out
        self._picker: Picker | None = None
        is_logged = all(entry["result"] for entry in waiting)
        # A log of a few rows is read whole anyway, and its own confidences order it well enough.
        if (
            decision is None
            or is_fixed
            or (is_logged and len(waiting) <= _ROWS_A_ROUND)
            or not importlib.util.find_spec("onnxruntime")
        ):
            return
        from adjudge.optimize.learned import picking

        earlier = [row for row in out.rows() if row.get("labelled_by") == "person"]
        rows = [*(entry["inputs"] for entry in waiting), *earlier]
        with contextlib.suppress(
            InputError
        ):  # A logged row that no longer fits is named when its turn comes.
            self._cases = [case_of(decision, inputs_of(decision, row)) for row in rows]
            self._picker = picking.Picker(decision, self._cases, seed)
            for place, row in enumerate(earlier, len(waiting)):
                self._picker.learn(place, decision.label_of(self._cases[place], row["expected"]))

    def __len__(self) -> int:
        return len(self._waiting)

    def __iter__(self) -> Iterator[Entry]:
        if self._picker is None or self._decision is None:
            yield from map(self._guessed, self._waiting)
            return
        while places := self._picker.pick(_ROWS_A_ROUND):
            for place in places:
                yield self._guessed(entry := self._waiting[place], self._picker.correction(place))
                if row := self._out.get(entry["inputs"]):
                    self._picker.learn(place, self._decision.label_of(self._cases[place], row["expected"]))

    def _guessed(self, entry: Entry, correction: str | None = None) -> Entry:
        if entry["result"] or self._decision is None:
            return entry
        if correction is not None and self._decision.name == "choose":
            value = None if correction == NONE_LABEL else correction
            return {**entry, "result": {"value": value, "source": "guess from your answers"}}
        return {**entry, "result": self._decision(**entry["inputs"]).to_dict()}
