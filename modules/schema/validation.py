"""Say what is wrong with a value, briefly enough to feed back to a model."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pydantic

from adjudge.runtime.text import shorten

_MOST_PROBLEMS = 4


def explain(error: pydantic.ValidationError) -> str:
    return list_problems((each["loc"], each["msg"]) for each in error.errors(include_url=False))


def list_problems(problems: Iterable[tuple[Iterable[Any], str]]) -> str:
    lines = []
    for place, message in problems:
        where = ".".join(map(str, place))
        lines.append(shorten(f"{where}: {message}" if where else message))
        if len(lines) == _MOST_PROBLEMS:
            break
    return "; ".join(lines)


class Rejected(Exception):
    """An answer failed the check called `name`. The message is fed back to the model."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(f"{name}: {message}")
        self.name, self.message = name, message
