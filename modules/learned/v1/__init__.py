"""Only for decisions whose `learner` is a function, as in the first release. It is not developed further."""

from __future__ import annotations

from typing import Any

from adjudge.modules.learned.heads.stage import Heads
from adjudge.modules.learned.protocol import Guess, HeavyPart, Stage
from adjudge.modules.storage.checking import json_file
from adjudge.runtime.text import as_bytes


class Weighing(Stage):
    """The JSON object that such a learner put in `compiled.weighing`, for its own `opinion` to read."""

    kind = "weighing"

    def __init__(self, data: dict[str, Any], heads: Stage | None = None) -> None:
        self.data, self.heads = data, heads

    def guess(self, decision: Any, case: Any) -> Guess:
        return self.heads.guess(decision, case) if self.heads else Guess()

    def heavy_part(self) -> HeavyPart | None:
        return self.heads.heavy_part() if self.heads else None

    def save(self) -> dict[str, Any]:
        return {"weights.json": as_bytes(self.data), **(self.heads.save() if self.heads else {})}

    @classmethod
    def load(cls, state: dict[str, Any]) -> Weighing:
        heads = Heads.load(state) if state.keys() & {"heads.npz", "encoder"} else None
        return cls(json_file(state, "weights.json", dict[str, Any]), heads)
