"""Find two contracts of one name that cannot both hold, in time that is linear in their number."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from adjudge.runtime.deadline import check_deadline
from adjudge.signatures.readiness import Contract

_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_CALLABLE_KINDS = {"function", "func", "method", "fn", "constructor"}


class _Traits(NamedTuple):
    package: str
    shape: str
    overloaded_by: str
    """The producer of a function, which may give it several shapes."""


def first_contradiction(namesakes: Iterable[Contract]) -> tuple[Contract, Contract] | None:
    distinct: dict[_Traits, Contract] = {}
    counts: Counter[tuple[str | None, ...]] = Counter()  # None stands for any value
    for contract in namesakes:
        check_deadline()
        if (traits := _traits(contract)).shape and traits not in distinct:
            distinct[traits] = contract
            counts.update(product(*((each, None) for each in traits)))

    def rivals_in(package: str | None, of: _Traits) -> int:
        def unlike(producer: str | None) -> int:
            return counts[package, None, producer] - counts[package, of.shape, producer]

        return unlike(None) - (unlike(of.overloaded_by) if of.overloaded_by else 0)

    for traits, contract in distinct.items():
        if any(rivals_in(each, traits) for each in ((traits.package, "") if traits.package else (None,))):
            return contract, next(each for other, each in distinct.items() if _contradict(traits, other))
    return None


def _traits(contract: Contract) -> _Traits:
    shape = re.sub(r"[\s;,]+", "", _COMMENT.sub("", contract.get("signature") or ""))
    producer = contract.get("producer") if contract.get("kind") in _CALLABLE_KINDS else None
    return _Traits(contract.get("package") or "", shape, producer or "")


def _contradict(first: _Traits, second: _Traits) -> bool:
    overloads = first.overloaded_by and first.overloaded_by == second.overloaded_by
    return len({first.package, second.package} - {""}) < 2 and first.shape != second.shape and not overloads
