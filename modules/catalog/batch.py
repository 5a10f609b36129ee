"""A program as a function from columns to columns, for datasets, pandas and Ray Data."""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Mapping
from typing import Any

from adjudge.modules.catalog.cells import rows_for
from adjudge.modules.catalog.loading import load
from adjudge.modules.choose import NONE_LABEL
from adjudge.modules.core.batches import in_batches
from adjudge.modules.core.decision import Decision
from adjudge.modules.core.result import Result, or_error
from adjudge.modules.core.values import inputs_of
from adjudge.runtime.errors import InputError
from adjudge.runtime.text import quoted


class Batch:
    """Adds `value`, `source`, `certified`, `confidence` and `error` to a DataFrame or a dict of columns.

    `program` is a saved program's path, which each process opens once, with `options` as for `load`.
    `columns` names the inputs' own columns, and `prefix` goes before the names of the new ones.
    """

    def __init__(
        self,
        program: str | os.PathLike[str],
        *,
        columns: Mapping[str, str] | None = None,
        prefix: str = "",
        **options: Any,
    ) -> None:
        self._path, self._columns, self._prefix, self._options = (
            os.path.abspath(program),
            columns,
            prefix,
            options,
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: each for name, each in vars(self).items() if name != "_decision"}

    @functools.cached_property
    def _decision(self) -> Decision[Any]:
        return load(self._path, **self._options)

    def __call__(self, batch: Any) -> Any:
        decision, columns = self._decision, {name: batch[name] for name in batch}
        cells = (each.tolist() if hasattr(each, "tolist") else each for each in columns.values())
        given = (
            {name: cell for name, cell in zip(columns, row, strict=True) if not _is_gap(cell)}
            for row in zip(*cells, strict=True)
        )
        rows = rows_for(decision, given, self._columns, labelled=False)
        results = [
            Result(error=f"{row.place}: {row.problem}") if row.problem else or_error(answer, row.place)
            for row, answer in in_batches(decision, rows, lambda row: inputs_of(decision, row.data))
        ]
        # No column is ever null, since an engine would give a batch of nulls another type.
        added = {
            "value": [_cell(result) for result in results],
            "source": [result.source or "" for result in results],
            "certified": [result.certified for result in results],
            "confidence": [
                math.nan if result.confidence is None else result.confidence for result in results
            ],
            "error": [result.error or "" for result in results],
        }
        if taken := [name for name in added if self._prefix + name in columns]:
            raise InputError(f"the batch already has a column {self._prefix + taken[0]!r}. Pass prefix=.")
        named = {self._prefix + name: column for name, column in added.items()}
        return batch.assign(**named) if hasattr(batch, "assign") else {**columns, **named}


def _is_gap(cell: Any) -> bool:
    return cell is None or type(cell).__name__ == "NAType" or (isinstance(cell, float) and math.isnan(cell))


def _cell(result: Result[Any]) -> str:
    value = result.to_dict()["value"]
    return (
        ""
        if result.source is None
        else NONE_LABEL
        if value is None
        else value
        if isinstance(value, str)
        else quoted(value)
    )
