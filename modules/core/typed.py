"""What choose, fill and decide share: a context, and types from the call or the program."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import dspy

from adjudge.modules.core.decision import Decision
from adjudge.modules.core.values import inputs_of, labelled
from adjudge.modules.schema.case import NO_ANSWER, Row
from adjudge.modules.schema.types import TypeSet
from adjudge.runtime.errors import InputError
from adjudge.runtime.text import plain, text_of

T = TypeVar("T")


class TypedDecision(Decision[T]):
    def __init__(self, signature: type[dspy.Signature], types: Any, **options: Any) -> None:
        super().__init__(signature, **options)
        self._types = None if types is None else TypeSet.of(types)

    @property
    def types(self) -> TypeSet | None:
        if self._types is None and (saved := self.compiled.settings.get("types")):
            self._types = TypeSet(saved)  # A larger DSPy program's `load` reaches only `compiled`.
        return self._types

    @types.setter
    def types(self, types: TypeSet | None) -> None:
        self._types = types

    def settings(self) -> dict[str, Any]:
        return {"types": self.types.schemas() if self.types else None}

    def adapt_to(self, rows: Sequence[Row]) -> None:
        """Take from the training rows whatever the caller left open."""

    def group_of(self, row: Row) -> str | None:
        """The type whose fields a labelled row shows."""
        return None

    def label_to_store(self, row: Row) -> Any:
        """As it was written: a class's validators would change their own output a second time."""
        checked, written = labelled(self, row)[1], row.get("expected", NO_ANSWER)
        return written if plain(written) == written else checked

    def stored_row(self, row: Row) -> Row:
        if "expected" in row:
            row = {**inputs_of(self, row), "expected": self.label_to_store(row)}
        if row.get("types") is not None:
            row = {**row, "types": TypeSet.of(row["types"]).schemas()}
        return plain(row)  # type: ignore[no-any-return]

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
