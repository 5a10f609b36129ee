"""What choose, fill and decide share: a context, and types from the call or the program."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar

import dspy

from adjudge.errors import InputError
from adjudge.modules.case import NO_ANSWER
from adjudge.modules.compiled import Row
from adjudge.modules.decision import Decision
from adjudge.modules.text import plain, text_of
from adjudge.modules.types import TypeSet

T = TypeVar("T")


class TypedDecision(Decision[T]):
    def __init__(self, signature: type[dspy.Signature], types: Any, **options: Any) -> None:
        super().__init__(signature, **options)
        self.types = None if types is None else TypeSet.of(types)

    def settings(self) -> dict[str, Any]:
        return {"types": self.types.schemas() if self.types else None}

    def label_to_store(self, row: Row) -> Any:
        """As it was written: a class's validators would change their own output a second time."""
        checked, written = super().label_to_store(row), row.get("expected", NO_ANSWER)
        return written if plain(written) == written else checked

    def plain_row(self, row: Row) -> Row:
        if row.get("types") is not None:
            row = {**row, "types": TypeSet.of(row["types"]).schemas()}
        return super().plain_row(row)

    def types_for(self, inputs: Mapping[str, Any]) -> TypeSet:
        if inputs.get("types") is not None:
            return TypeSet.of(inputs["types"])
        if self.types is None:
            raise InputError("there are no types: give `types` in the row or the call, or pass --types")
        return self.types

    def text_of_row(self, row: Mapping[str, Any]) -> str:
        if row.get("context") is None:
            raise InputError("`context` is missing: give a text or an object")
        return text_of(row["context"])
