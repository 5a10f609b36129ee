"""The `LM` protocol, and its logic, which every back end shares."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeVar, runtime_checkable

import dspy

from adjudge.backends.nodes import context_of, successors
from adjudge.modules.catalog.bare import bare
from adjudge.modules.choose import Choose
from adjudge.modules.core.checks import Callables
from adjudge.modules.core.decision import Decision
from adjudge.modules.decide import Decide
from adjudge.modules.fill import Fill
from adjudge.modules.schema.case import NO_ANSWER
from adjudge.runtime.errors import InputError
from adjudge.runtime.models import ModelSetting

T = TypeVar("T")
_Call = tuple[Decision[Any], dict[str, Any], dict[str, Any]]  # a decision, its inputs, the caller's options


@runtime_checkable
class LM(Protocol):
    """These return bare values, so they raise `UndecidedError` unless a `fallback` is given."""

    def choose_type(self, types: Sequence[type], context: Any, *, fallback: Any = ...) -> Any:
        """One of `types`."""

    def fill(
        self, target: type[T], context: Any, instruction: str | None = None, *, fallback: Any = ...
    ) -> T:
        """An instance of `target`. Context values that name a field come back untouched."""

    def make(self, node: Any, target: type[T], *, fallback: Any = ...) -> T:
        """An instance of `target` that follows `node`."""

    def decide(self, node: Any, *, fallback: Any = ...) -> Any:
        """An instance of a class in the return hint of `node.__call__`, or None to stop."""

    async def achoose_type(self, types: Sequence[type], context: Any, *, fallback: Any = ...) -> Any: ...

    async def afill(
        self, target: type[T], context: Any, instruction: str | None = None, *, fallback: Any = ...
    ) -> T: ...

    async def amake(self, node: Any, target: type[T], *, fallback: Any = ...) -> T: ...

    async def adecide(self, node: Any, *, fallback: Any = ...) -> Any: ...


class DSPyBackend:
    """The `LM` protocol on any DSPy LM or model string. A back end can also be any decision's `lm`.

    `programs` are compiled Choose, Fill or Decide programs, which then answer in place of blank ones.
    """

    def __init__(
        self,
        lm: dspy.BaseLM | str | None = None,
        *,
        api_base: str | None = None,
        programs: Sequence[Decision[Any]] = (),
        deadline: float | None = None,
        max_calls: int | None = None,
    ) -> None:
        self.model_setting = ModelSetting(lm, api_base)
        self.limits = {"deadline": deadline, "max_calls": max_calls}
        self._decisions: dict[str, Decision[Any]] = {kind.name: kind() for kind in (Choose, Fill, Decide)}
        for program in [programs] if isinstance(programs, Decision) else programs:
            if getattr(program, "name", None) not in self._decisions:
                raise InputError("programs must be Choose, Fill or Decide programs")
            self._decisions[program.name] = program.deepcopy()
        for decision in self._decisions.values():
            decision.configure(lm=self)

    def choose_type(self, types: Sequence[type], context: Any, *, fallback: Any = NO_ANSWER) -> Any:
        return _run(self._choosing(types, context, fallback))

    def fill(
        self, target: type[T], context: Any, instruction: str | None = None, *, fallback: Any = NO_ANSWER
    ) -> T:
        return _run(self._call("fill", fallback, context=context, type=target, instruction=instruction))  # type: ignore[no-any-return]

    def make(self, node: Any, target: type[T], *, fallback: Any = NO_ANSWER) -> T:
        return self.fill(target, context_of(node), fallback=fallback)

    def decide(self, node: Any, *, fallback: Any = NO_ANSWER) -> Any:
        call = self._deciding(node, fallback)
        return call and _run(call)

    async def achoose_type(self, types: Sequence[type], context: Any, *, fallback: Any = NO_ANSWER) -> Any:
        return await _arun(self._choosing(types, context, fallback))

    async def afill(
        self, target: type[T], context: Any, instruction: str | None = None, *, fallback: Any = NO_ANSWER
    ) -> T:
        call = self._call("fill", fallback, context=context, type=target, instruction=instruction)
        return await _arun(call)  # type: ignore[no-any-return]

    async def amake(self, node: Any, target: type[T], *, fallback: Any = NO_ANSWER) -> T:
        return await self.afill(target, context_of(node), fallback=fallback)

    async def adecide(self, node: Any, *, fallback: Any = NO_ANSWER) -> Any:
        call = self._deciding(node, fallback)
        return call and await _arun(call)

    def _choosing(self, types: Sequence[type] | Mapping[str, Any], context: Any, fallback: Any) -> _Call:
        return self._call("choose", fallback, context=context, types=types, allow_none=False)

    def _deciding(self, node: Any, fallback: Any) -> _Call | None:
        types, may_stop = successors(node)
        return (
            self._call("decide", fallback, context=context_of(node), types=types, allow_none=may_stop)
            if types
            else None
        )

    def _call(self, name: str, fallback: Any, **inputs: Any) -> _Call:
        if name == "fill" and not isinstance(inputs["type"], type | Mapping):
            raise InputError(f"the target must be one class or JSON Schema, not {inputs['type']!r}")
        if fallback is NO_ANSWER:
            return self._decisions[name], inputs, {}
        decision = copy.copy(self._decisions[name])
        decision.callables = Callables(decision.callables.rules, decision.callables.checks, fallback)
        return decision, inputs, {"fallback": fallback}


def _run(call: _Call) -> Any:
    decision, inputs, options = call
    return bare(decision(**inputs), options)


async def _arun(call: _Call) -> Any:
    decision, inputs, options = call
    return bare(await decision.acall(**inputs), options)
