"""One call's inputs, once they are known to be sound."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field
from typing import Any, Final

Row = dict[str, Any]


class NoAnswer(enum.Enum):
    """Distinct from None, which is a real answer: "none of these"."""

    NO_ANSWER = "no answer"


NO_ANSWER: Final = NoAnswer.NO_ANSWER


@dataclass(frozen=True)
class Settled:
    """The part of an answer that a learned stage gives."""

    name: str | None
    fields: dict[str, Any]
    left: tuple[str, ...]
    """The fields for the model to write. Any other that is not in `fields` is unset."""
    confidence: float | None


@dataclass
class Case:
    inputs: dict[str, Any]
    text: str
    """What similar examples are looked up by, and what the learned stage reads."""
    ranking: list[str] = field(default_factory=list, kw_only=True)
    """The learned stage's likeliest types."""
    settled: Settled | None = field(default=None, kw_only=True)
    is_past_quick: bool = field(default=False, kw_only=True)
    """The fast tier has had its turn."""
    room: int = field(default=0, kw_only=True)
    """How many characters of a long input the model may be shown. It is set before `ask`."""
    left_out: list[str] = field(default_factory=list, kw_only=True)
    """What was not read or not shown, for the result to say."""
