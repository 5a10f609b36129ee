"""What compiling adds to a decision, besides its predictors' instructions and demos."""

from __future__ import annotations

import copy
import json
import re
from collections.abc import Sequence
from typing import Any

import dspy
from dspy.predict.parameter import Parameter

from adjudge.modules.core.bank import ExampleBank
from adjudge.modules.learned.odds import log_odds, logistic
from adjudge.modules.learned.protocol import Stage
from adjudge.modules.learned.v1 import Weighing
from adjudge.modules.storage.checking import json_file
from adjudge.modules.storage.folder import inlined
from adjudge.modules.storage.formats import EXAMPLES, FORMAT_VERSION, SEEN, upgraded
from adjudge.runtime.errors import ProgramError
from adjudge.runtime.models import model_name

_FILE_NAME = re.compile(r"[a-z_]+\.[a-z]+")


class Compiled(Parameter):
    """A DSPy parameter, so that it is saved with any larger program that holds the decision."""

    is_shipped = False

    def __init__(self, stages: Sequence[type[Stage]], settings: dict[str, Any] | None = None) -> None:
        self._stages = stages
        self.settings = settings or {}
        """The types and the like that it was compiled with, for a decision that is given none."""
        self.bank = ExampleBank()
        self.calibration: dict[str, Any] | None = None
        self.record: dict[str, Any] = {}
        self.seen = ""
        """A short hash of each input that it was compiled from, so that an evaluation can warn of them."""
        self.advises_only = False
        """The stage shortlists and never answers, so that the model can be scored or can teach."""
        self.take(None)

    def take(self, stage: Stage | None) -> None:
        self.stage = stage
        self.beats_model: str | None = None
        """The model that did no better than the stage's guess, and so is not asked."""
        self.claims_bound = True
        """False for a shipped program: a bound on model-written rows says nothing of real traffic."""

    def blank(self) -> Compiled:
        return Compiled(self._stages, self.settings)

    def __deepcopy__(self, memo: dict[int, Any]) -> Compiled:
        return copy.copy(self)  # Its parts are replaced, never changed.

    def reset(self) -> None:
        """An optimizer is about to change the prompt, which voids what was measured with it."""
        self.calibration, self.record, self.beats_model = None, {}, None

    @property
    def weighing(self) -> dict[str, Any] | None:
        """Where a `learner` that is a function keeps what it fitted."""
        return self.stage.data if isinstance(self.stage, Weighing) else None

    @weighing.setter
    def weighing(self, data: dict[str, Any] | None) -> None:
        others = self.stage.heads if isinstance(self.stage, Weighing) else self.stage
        self.stage = others if data is None else Weighing(data, others)

    def confidence(self, lm: dspy.BaseLM | None, probabilities: dict[str, float]) -> float | None:
        fitted = self.calibration
        if not fitted or not probabilities or lm is None or fitted["model"] != model_name(lm):
            return None
        return logistic(fitted["slope"] * log_odds(max(probabilities.values())) + fitted["intercept"])

    def dump_state(self, json_mode: bool = True) -> dict[str, Any]:
        learned = self.stage.save() if self.stage else {}
        files = {name: value for name, value in learned.items() if isinstance(value, bytes)}
        for name in files:
            if not _FILE_NAME.fullmatch(name) or name in (EXAMPLES, SEEN):
                raise ProgramError(f"a stage cannot save bytes as {name!r}: use a name such as weights.npz")
        if lines := ",\n".join(json.dumps(row, ensure_ascii=False) for row in self.bank.rows):
            files[EXAMPLES] = f"[\n{lines}\n]\n".encode()
        if self.seen:
            files[SEEN] = self.seen.encode()
        about = {"beats_model": self.beats_model, "claims_bound": self.claims_bound}
        return {
            "format": FORMAT_VERSION,
            "settings": self.settings,
            "stage": self.stage and {"kind": self.stage.kind, "features": self.stage.features, **about},
            "learned": {name: value for name, value in learned.items() if name not in files},
            "nearest": self.bank.count,
            "calibration": self.calibration,
            "record": self.record,
            "files": inlined(files) if json_mode else files,
        }

    def load_state(self, state: dict[str, Any]) -> None:
        state = upgraded(state, {each.kind for each in self._stages})
        files, about = state["files"], state["stage"]
        rows = json_file(files, EXAMPLES, list[dict[str, Any]]) if EXAMPLES in files else []
        own = {name: each for name, each in files.items() if name not in (EXAMPLES, SEEN)}
        learned = (state["learned"] or {}) | own
        self.take(about and self._stage_class(about["kind"], about["features"]).load(learned))
        self.bank, self.seen = ExampleBank(rows, state["nearest"]), files.get(SEEN, b"").decode()
        self.settings, self.calibration = state["settings"], state["calibration"]
        self.record = state["record"]
        if about:
            self.beats_model, self.claims_bound = about["beats_model"], about["claims_bound"]

    def _stage_class(self, kind: str, features: int) -> type[Stage]:
        versions = {each.features: each for each in self._stages if each.kind == kind}
        if features not in versions:
            known = f"only version {' and '.join(map(str, versions))}" if versions else "no such stage"
            raise ProgramError(
                f"the program's learned stage is {kind!r} with version {features} of its features, and this "
                f"decision has {known}. Upgrade adjudge, or compile it again."
            )
        return versions[features]
