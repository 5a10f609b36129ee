"""Calls that return a bare value, and so raise where a `Result` would flag a fallback."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, overload

from adjudge.modules.choose import Choose
from adjudge.modules.core.result import Result
from adjudge.modules.fill import Fill
from adjudge.runtime.errors import UndecidedError

T = TypeVar("T")


def bare(result: Result[Any], options: Mapping[str, Any]) -> Any:
    if result.source is None or (result.source == "fallback" and "fallback" not in options):
        raise UndecidedError(result)
    return result.value


def choose_type(types: Sequence[type] | Mapping[str, Any], context: Any, **options: Any) -> Any:
    """One of `types`; None only with `allow_none=True`. Keywords are those of `Choose`."""
    return bare(Choose(types, **options)(context=context), options)


async def achoose_type(types: Sequence[type] | Mapping[str, Any], context: Any, **options: Any) -> Any:
    return bare(await Choose(types, **options).acall(context=context), options)


@overload
def fill(target: type[T], context: Any, instruction: str | None = None, **options: Any) -> T: ...
@overload
def fill(target: Mapping[str, Any], context: Any, instruction: str | None = None, **options: Any) -> Any: ...
def fill(target: Any, context: Any, instruction: str | None = None, **options: Any) -> Any:
    """An instance of `target`, or a dict if it is a JSON Schema. Keywords are those of `Fill`."""
    return bare(Fill(**options)(context=context, type=target, instruction=instruction), options)


@overload
async def afill(target: type[T], context: Any, instruction: str | None = None, **options: Any) -> T: ...
@overload
async def afill(
    target: Mapping[str, Any], context: Any, instruction: str | None = None, **options: Any
) -> Any: ...
async def afill(target: Any, context: Any, instruction: str | None = None, **options: Any) -> Any:
    return bare(await Fill(**options).acall(context=context, type=target, instruction=instruction), options)
