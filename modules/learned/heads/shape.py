"""How a decision puts its question to the heads."""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Shape:
    """What is asked in one call, in the terms that heads are fitted in: a type, and its fields."""

    schemas: Mapping[str, dict[str, Any]]
    given: str | None = None
    """The type to fill. With None, the type is to be chosen."""
    allow_none: bool = False
    instruction: str = ""
    content: Any = None
    """The input, if it is an object whose fields may be kept apart."""
    now: datetime.datetime | None = None
    named: Mapping[str, str] | None = None
    """If the only field takes several labels: words that say what each means."""
