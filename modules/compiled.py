"""What compiling adds to a decision, besides its predictors' instructions and demos."""

from __future__ import annotations

import base64
import copy
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import dspy
from dspy.predict.parameter import Parameter

from adjudge.models import model_name
from adjudge.modules.search import TextIndex

if TYPE_CHECKING:
    from adjudge.modules.learned.stage import LearnedStage

Row = dict[str, Any]


class ExampleBank:
    """Labelled rows, from which each call gets the `count` most like its input. Never changed."""

    def __init__(self, rows: Sequence[Row] = (), count: int = 0) -> None:
        self.rows, self.count = list(rows), count
        self._indexes: dict[str | None, tuple[list[Row], TextIndex]] = {}
        self._groups: dict[str | None, list[Row]] | None = None

    def __deepcopy__(self, memo: dict[int, Any]) -> ExampleBank:
        return self

    def groups(self, group_of: Callable[[Row], str | None]) -> dict[str | None, list[Row]]:
        if self._groups is None:
            groups: dict[str | None, list[Row]] = {None: self.rows}
            for row in self.rows:
                if (group := group_of(row)) is not None:
                    groups.setdefault(group, []).append(row)
            self._groups = groups
        return self._groups

    def nearest(
        self, text: str, text_of: Callable[[Row], str], count: int, group: str | None = None
    ) -> list[Row]:
        """Best first, topped up with the first rows. `group` is a key of `groups`."""
        if group not in self._indexes:
            rows = self.rows if group is None or self._groups is None else self._groups[group]
            self._indexes[group] = rows, TextIndex([text_of(row) for row in rows])
        rows, index = self._indexes[group]
        # Within one type, demos teach its fields, so between them they should cover the whole text.
        search = index.nearest if group is None else index.covering
        positions = dict.fromkeys([*search(text, count), *range(min(count, len(rows)))])
        return [rows[position] for position in positions][:count]


def log_odds(probability: float) -> float:
    bounded = min(max(probability, 1e-6), 1 - 1e-6)
    return math.log(bounded / (1 - bounded))


def logistic(value: float) -> float:
    return 1 / (1 + math.exp(-min(max(value, -30.0), 30.0)))


class Compiled(Parameter):
    """A DSPy parameter, so that it is saved with any larger program that holds the decision."""

    def __init__(self) -> None:
        self.bank = ExampleBank()
        self.calibration: dict[str, Any] | None = None
        self.record: dict[str, Any] = {}
        self.seen = ""
        """A short hash of each input that it was compiled from, so that an evaluation can warn of them."""
        self.learned: LearnedStage | None = None
        self.weighing: dict[str, Any] | None = None
        """What a decision's own learner has fitted."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Compiled:
        return copy.copy(self)  # Its parts are replaced, never changed.

    def reset(self) -> None:
        """An optimizer is about to change the prompt, which voids what was measured with it."""
        self.calibration, self.record = None, {}
        self.skip_model(None)

    def skip_model(self, name: str | None) -> None:
        """Let the learned stage's guess answer in place of this model."""
        self.learned = self.learned and self.learned.with_terms(beats_model=name)
        self.weighing = self.weighing and {**self.weighing, "beats_model": name}

    def confidence(self, lm: dspy.BaseLM | None, probabilities: dict[str, float]) -> float | None:
        fitted = self.calibration
        if not fitted or not probabilities or lm is None or fitted["model"] != model_name(lm):
            return None
        return logistic(fitted["slope"] * log_odds(max(probabilities.values())) + fitted["intercept"])

    def dump_state(self, json_mode: bool = True) -> dict[str, Any]:
        terms, heads = self.learned.dump() if self.learned else (None, b"")
        return {
            "learned": terms,
            "heads": base64.b64encode(heads).decode() if json_mode else heads,
            "weighing": self.weighing,
            "examples": self.bank.rows,
            "nearest": self.bank.count,
            "calibration": self.calibration,
            "record": self.record,
            "seen": self.seen,
        }

    def load_state(self, state: dict[str, Any]) -> None:
        self.bank = ExampleBank(state["examples"], state["nearest"])
        self.calibration, self.record = state["calibration"], state["record"]
        self.learned, self.weighing, self.seen = None, state["weighing"], state["seen"]
        if state["learned"]:
            from adjudge.modules.learned.stage import LearnedStage

            heads = state["heads"]
            self.learned = LearnedStage.restore(
                state["learned"], base64.b64decode(heads) if isinstance(heads, str) else heads
            )
