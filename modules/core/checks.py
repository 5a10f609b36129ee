"""The caller's own rules, checks and fallback."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from adjudge.modules.schema.validation import Rejected
from adjudge.runtime.errors import InputError

Check = Callable[[Any, Mapping[str, Any]], str | bool | None]
"""`check(value, inputs)` passes by returning None or True, and fails with a message or False."""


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


Rule = Callable[[Mapping[str, Any]], Any]


class Callables:
    """The caller's own functions and objects, which copies of a decision share."""

    def __init__(
        self,
        rules: tuple[Rule, ...],
        checks: tuple[Check, ...],
        fallback: Any,
        preprocess: Callable[[Any], Any] | None = None,
    ) -> None:
        for function in (*rules, *checks):
            if not callable(function):
                raise InputError(f"rules and checks must be functions, not {function!r}")
        if any(map(inspect.iscoroutinefunction, (*rules, *checks, fallback))):
            raise InputError("rules, checks and the fallback must be plain functions, not async ones")
        if preprocess is not None and (not callable(preprocess) or inspect.iscoroutinefunction(preprocess)):
            raise InputError(f"preprocess must be a plain function, not {preprocess!r}")
        self.rules, self.checks, self.fallback, self.preprocess = rules, checks, fallback, preprocess

    def __deepcopy__(self, memo: dict[int, Any]) -> Callables:
        return self
