"""One call's inputs, once they are known to be sound."""

from __future__ import annotations

import difflib
import enum
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Final


class NoAnswer(enum.Enum):
    """Distinct from None, which is a real answer: "none of these"."""

    NO_ANSWER = "no answer"


NO_ANSWER: Final = NoAnswer.NO_ANSWER


@dataclass
class Case:
    inputs: dict[str, Any]
    text: str
    """What similar examples are looked up by, and what the learned stage reads."""
    ranking: list[str] = field(default_factory=list, kw_only=True)
    """The learned stage's likeliest types."""


def did_you_mean(name: Any, known: Iterable[str]) -> str:
    names = list(known)
    if close := difflib.get_close_matches(str(name)[:200], names, 1):
        return f"Did you mean {close[0]!r}?"
    return f"Known: {', '.join(names[:12])}{', ...' if len(names) > 12 else ''}."
