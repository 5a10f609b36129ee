"""The labelled rows that a program keeps, to show a model those most like each input."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from adjudge.modules.schema.case import Row
from adjudge.runtime.search import TextIndex


class Group(NamedTuple):
    """The rows of one type."""

    name: str
    of_row: Callable[[Row], str | None]


class ExampleBank:
    """Labelled rows, from which each call gets the `count` most like its input. Never changed."""

    def __init__(self, rows: Sequence[Row] = (), count: int = 0) -> None:
        self.rows, self.count = list(rows), count
        self._indexes: dict[str | None, tuple[list[Row], TextIndex]] = {}
        self._groups: dict[str | None, list[Row]] | None = None

    def __deepcopy__(self, memo: dict[int, Any]) -> ExampleBank:
        return self

    def groups(self, group_of: Callable[[Row], str | None]) -> dict[str | None, list[Row]]:
        if self._groups is None:
            groups: dict[str | None, list[Row]] = {None: self.rows}
            for row in self.rows:
                if (group := group_of(row)) is not None:
                    groups.setdefault(group, []).append(row)
            self._groups = groups
        return self._groups

    def nearest(
        self, text: str, text_of: Callable[[Row], str], count: int, group: str | None = None
    ) -> list[Row]:
        """Best first, topped up with the first rows. `group` is a key of `groups`."""
        if group not in self._indexes:
            rows = self.rows if group is None or self._groups is None else self._groups[group]
            self._indexes[group] = rows, TextIndex([text_of(row) for row in rows])
        rows, index = self._indexes[group]
        # Within one type, demos teach its fields, so between them they should cover the whole text.
        search = index.nearest if group is None else index.covering
        positions = dict.fromkeys([*search(text, count), *range(min(count, len(rows)))])
        return [rows[position] for position in positions][:count]
