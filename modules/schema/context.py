"""What a call's inputs say beside their text: whether they are an object, and what time it is."""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from typing import Any

import pydantic

from adjudge.runtime.errors import InputError
from adjudge.runtime.text import quoted, shorten


def object_or_none(value: Any) -> Any:
    return value if not isinstance(value, str) and isinstance(value, Mapping | pydantic.BaseModel) else None


def now_of(given: Any, *, strictly: bool = True) -> datetime.datetime | None:
    """The local time where the text was written, so any offset is dropped."""
    if given is None:
        return None
    try:
        now = datetime.datetime.fromisoformat(
            given.isoformat() if isinstance(given, datetime.date) else given
        )
        if not 1000 < now.year < 9000:
            raise ValueError(given)
    except (TypeError, ValueError):
        if strictly:
            raise InputError(
                f"now must be a date and time like 2031-03-25T09:00:00, not {shorten(quoted(given), 60)}"
            ) from None
        return None
    return now.replace(tzinfo=None)
