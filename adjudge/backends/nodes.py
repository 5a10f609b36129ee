"""Graph nodes: pydantic models whose `__call__` hints at what may come next."""

from __future__ import annotations

import inspect
import types
import typing
from collections.abc import Iterator
from typing import Any

import pydantic

from adjudge.runtime.errors import InputError


def context_of(node: Any) -> dict[str, Any]:
    """Under keys that name no field, or a node that follows itself would only be copied."""
    if not isinstance(node, pydantic.BaseModel):
        raise InputError(f"a node must be an instance of a pydantic model, not {node!r}")
    about = inspect.cleandoc(vars(type(node)).get("__doc__") or "")
    return {"current step": f"{type(node).__name__}: {about}".removesuffix(": "), "its fields": node}


def successors(node: Any) -> tuple[list[type], bool]:
    """The classes that may follow, and whether stopping may."""
    kind = type(node)
    owner = next((each for each in kind.__mro__ if "__call__" in vars(each)), None)
    hints = getattr(vars(owner)["__call__"], "__annotations__", {}) if owner else {}
    if owner is None or isinstance(node, type) or "return" not in hints:
        raise InputError(f"{kind.__name__} needs a __call__ with a return hint, such as `-> Reply | None`")
    # The other hints are left alone: they often name imports that exist only for type checkers.
    alone = types.SimpleNamespace(__annotations__={"return": hints["return"]})
    try:
        hint = typing.get_type_hints(
            alone, getattr(inspect.unwrap(vars(owner)["__call__"]), "__globals__", {}), _neighbours(owner)
        )["return"]
    except (NameError, TypeError, SyntaxError, AttributeError) as error:
        raise InputError(f"the return hint of {kind.__name__}.__call__ cannot be read: {error}") from None
    members = list(dict.fromkeys(kind if member is typing.Self else member for member in _members(hint)))
    classes = [member for member in members if member is not types.NoneType]
    for member in classes:
        if member is pydantic.BaseModel or not (
            isinstance(member, type) and issubclass(member, pydantic.BaseModel)
        ):
            raise InputError(f"{kind.__name__}.__call__ may return {member!r}, which is not a pydantic model")
    return classes, len(classes) < len(members)


def _members(hint: Any) -> Iterator[Any]:
    hint = getattr(hint, "__value__", hint)  # A `type` alias.
    if typing.get_origin(hint) in (typing.Union, types.UnionType):
        for member in typing.get_args(hint):
            yield from _members(member)
    else:
        yield hint


def _neighbours(owner: type) -> dict[str, type]:
    """Models defined in the same function as `owner`, which its module does not know by name."""
    scope, found, waiting = owner.__qualname__.rpartition(".")[0], {}, [pydantic.BaseModel]
    while scope and waiting:
        for each in waiting.pop().__subclasses__():
            waiting.append(each)
            if (each.__module__, each.__qualname__.rpartition(".")[0]) == (owner.__module__, scope):
                found[each.__name__] = each
    return {**found, owner.__name__: owner}
