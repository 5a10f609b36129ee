"""Rows with no labels: for compiling with, and for picking from."""

from __future__ import annotations

import heapq
import random
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from adjudge.modules.catalog.cells import rows_for
from adjudge.modules.core.decision import Decision
from adjudge.modules.core.path import by_rule
from adjudge.modules.core.values import case_of, inputs_of
from adjudge.modules.schema.case import NO_ANSWER, Row
from adjudge.modules.storage.log import LABEL_FOR, is_entry
from adjudge.optimize.dataset import located
from adjudge.runtime.errors import InputError
from adjudge.runtime.rows import PlacedRow

_MOST_OPEN_ROWS = 20_000


def unlabelled_rows(
    decision: Decision[Any],
    source: Any,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> list[Row]:
    """The inputs of a file of rows or of a log, without those that a rule answers."""
    if source is None:
        return []
    inputs = [inputs_of(decision, row.data) for row in open_rows(decision, source, columns, encoding)]
    if not inputs:
        raise InputError("the unlabelled data holds no rows that the rules leave open")
    return inputs


def open_rows(
    decision: Decision[Any],
    source: Any,
    columns: Mapping[str, str] | None,
    encoding: str | None,
    seed: int = 0,
) -> list[PlacedRow]:
    """Rows that no rule answers, with any labels ignored. Of very many, it is a random sample."""
    if isinstance(source, list | tuple):
        source = [{decision.input_names[0]: row} if isinstance(row, str) else row for row in source]
    columns = {name: column for name, column in (columns or {}).items() if name not in ("label", "expected")}

    def sound() -> Iterator[PlacedRow]:
        for row in rows_for(decision, source, columns, encoding, labelled=False):
            if LABEL_FOR in row.data or (is_entry(row.data) and row.data["decision"] != decision.name):
                continue
            row = replace(row, data=row.data["inputs"]) if is_entry(row.data) else row
            with located(row.place):
                if row.problem:
                    raise InputError(row.problem)
                if any(str(value).strip() for value in inputs_of(decision, row.data).values()):
                    yield row

    chance = random.Random(seed)
    drawn = heapq.nsmallest(_MOST_OPEN_ROWS, enumerate(sound()), key=lambda _: chance.random())
    rows = []
    for _, row in sorted(drawn, key=lambda numbered: numbered[0]):
        with located(row.place):
            rows += [row] * (by_rule(decision, case_of(decision, inputs_of(decision, row.data))) is NO_ANSWER)
    return rows
