"""How a decision and its learned stage speak to each other."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from adjudge.modules.case import NO_ANSWER


@dataclass(frozen=True)
class Shape:
    """What is asked in one call, in the terms that heads are fitted in: a type, and its fields."""

    schemas: Mapping[str, dict[str, Any]]
    given: str | None = None
    """The type to fill. With None, the type is to be chosen."""
    allow_none: bool = False
    instruction: str = ""


@dataclass
class Opinion:
    value: Any = NO_ANSWER
    """It has passed the decision's checks."""
    certified: bool = False
    is_sure: bool = False
    """It answers without the model, though no bound covers it."""
    confidence: float | None = None
    beats_model: str | None = None
    """The model that was measured to do no better on such inputs, and so is not asked."""
    ranking: list[str] = field(default_factory=list)
    failed_checks: list[str] = field(default_factory=list)
    covers_failure: bool = True
    """Whether the value is the fallback for a model that fails, as well as for having none."""
    case: Any = None
    """The case with a part of it settled, for the later stages to go on from."""


class HeavyPart(Protocol):
    """What an opinion needs loaded first. The deadline does not count that time."""

    @property
    def loaded(self) -> bool: ...

    def load(self) -> object: ...
