"""What fitting a learned stage found, for the prompt stage to go on from."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from adjudge.modules.compiled import Row

LEAST_ROWS = 12


@dataclass
class Fitted:
    record: dict[str, Any]
    passed_on: list[Row] = field(default_factory=list)
    """Held-out rows that the stage leaves to the model."""
    guessed_right: list[bool] = field(default_factory=list)
    """Whether its own guess was right, for each of those."""
