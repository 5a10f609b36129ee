"""Named checks: our assertions on an answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from adjudge.errors import InputError

Check = Callable[[Any, Mapping[str, Any]], str | bool | None]
"""`check(value, inputs)` passes by returning None or True, and fails with a message or False."""


class Rejected(Exception):
    """An answer failed the check called `name`. The message is fed back to the model."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(f"{name}: {message}")
        self.name, self.message = name, message


def name_of(check: Callable[..., Any]) -> str:
    return str(getattr(getattr(check, "func", check), "__name__", type(check).__name__))


def run_checks(checks: Iterable[Check], value: Any, inputs: Mapping[str, Any]) -> None:
    for check in checks:
        name = name_of(check)
        try:
            verdict = check(value, inputs)
        except (AssertionError, ValueError) as error:
            verdict = str(error) or False
        if isinstance(verdict, str) and verdict:
            raise Rejected(name, verdict)
        if verdict not in (None, True, False):
            raise InputError(f"the check {name} must return None, a bool or a message, not {verdict!r}")
        if verdict is not None and not verdict:
            raise Rejected(name, getattr(check, "__doc__", None) or f"the answer fails the check {name}")
