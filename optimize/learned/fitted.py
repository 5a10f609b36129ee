"""What fitting a learned stage found, for the prompt stage to go on from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from adjudge.modules.compiled import Row

if TYPE_CHECKING:
    from adjudge.optimize.learned.optimizer import LearnedOptimizer

LEAST_ROWS = 12


@dataclass(frozen=True)
class Learning:
    """What a decision's own `learner` is given. It sets `program.compiled.weighing` to any JSON object."""

    program: Any
    rows: list[Row]
    """Those that the rules leave open, like `dev`."""
    dev: list[Row]
    settings: LearnedOptimizer
    split: Callable[[], tuple[list[Row], list[Row]]]
    """Gives all the rows but a few, and those few, which the model will be scored on."""


@dataclass
class Fitted:
    record: dict[str, Any]
    passed_on: list[Row] = field(default_factory=list)
    """Held-out rows that the stage leaves to the model."""
    guessed_right: list[bool] = field(default_factory=list)
    """Whether its own guess was right, for each of those."""

    @classmethod
    def uncertified(cls, held_out: list[Row], right: list[bool]) -> Fitted:
        """For a stage that claims no bound, and only guesses."""
        record = {"budgets": [], "held_out_rows": len(right), "answered": 0, "answered_wrong": 0}
        return cls({**record, "guessed_wrong": len(right) - sum(right)}, held_out, right)
