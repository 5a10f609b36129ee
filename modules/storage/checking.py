"""Hold what is read from a saved program to its type, so that damage shows at load and names its key."""

from __future__ import annotations

import contextlib
import functools
import json
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar, get_type_hints

from pydantic import Field, FiniteFloat, TypeAdapter, ValidationError

from adjudge.runtime.errors import ProgramError
from adjudge.runtime.text import quoted, shorten

T = TypeVar("T")
Number = FiniteFloat
Chance = Annotated[FiniteFloat, Field(ge=0, le=1)]
Likeness = Annotated[FiniteFloat, Field(ge=0, le=1.1)]  # Rounding can take it past 1.
Count = Annotated[int, Field(ge=0)]
_MISSING = object()


class DamagedProgram(ProgramError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"the saved state is damaged: {problem}")
        self.problem = problem


def checked(value: T, kind: Any, key: str = "") -> T:
    """`value` itself, since nothing is converted: "0.5" is no number, and neither is true."""
    if value is _MISSING:
        raise DamagedProgram(f"`{key}` is missing")
    try:
        _adapter(kind).validate_python(value, strict=True)
    except ValidationError as refusal:
        error = refusal.errors()[0]
        place = ".".join([key] * bool(key) + _keys_along(value, error["loc"], error["type"] == "missing"))
        if error["type"] == "missing":
            raise DamagedProgram(f"`{place}` is missing") from None
        reason = error["msg"].replace("Input", "it").removeprefix("Value error, ")
        raise DamagedProgram(f"`{place}` is {shorten(quoted(error['input']), 60)}, but {reason}") from None
    return value


def learned_value(state: Mapping[str, Any], name: str, kind: Any) -> Any:
    """One of the values that a stage saved."""
    return checked(state.get(name, _MISSING), kind, f"{'files' if kind is bytes else 'learned'}.{name}")


def learned_fields(state: Mapping[str, Any], owner: type, *names: str) -> dict[str, Any]:
    """A stage's values by these names, or by all, each as the class `owner` annotates it."""
    kinds = get_type_hints(owner, include_extras=True)
    return {name: learned_value(state, name, kinds[name]) for name in names or kinds}


def json_file(files: Mapping[str, Any], name: str, kind: Any) -> Any:
    try:
        return checked(json.loads(learned_value(files, name, bytes)), kind, f"files.{name}")
    except (ValueError, RecursionError) as error:
        raise DamagedProgram(f"`files.{name}` is not JSON: {error}") from None


def _keys_along(value: Any, location: tuple[str | int, ...], is_missing: bool) -> list[str]:
    """pydantic's location also names the members of a union."""
    keys = []
    for step in location:
        with contextlib.suppress(LookupError, TypeError):
            value = value[step]
            keys.append(str(step))
    return [*keys, str(location[-1])] if is_missing else keys


@functools.cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
