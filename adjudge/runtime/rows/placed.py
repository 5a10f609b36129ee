"""A row, and where it came from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class PlacedRow:
    place: str
    data: dict[str, Any]
    problem: str | None = None
    """Why the row could not be read. A reader of many rows may go on to the next."""
    is_cells: bool = False
    """It is a table's, where a text may stand for JSON, and an empty one for nothing."""
    has_decimal_commas: bool = False
    """Spreadsheets part cells with semicolons where numbers are written 1.250,50."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The file's own name for each input, and for the label."""

    is_unanswered: bool = False
    """It was suggested for labelling, and has come back with no label."""

    @property
    def id(self) -> dict[str, Any]:
        """`{"id": ...}` if the row has one, to carry into what is made of it."""
        return next(({"id": cell} for name, cell in self.data.items() if str(name).casefold() == "id"), {})


class StoredNumber(str):
    """A workbook's number, whose point is a decimal one whatever the column's texts do."""


def placed(place: str, row: Any) -> PlacedRow:
    if isinstance(row, PlacedRow):
        return row
    if not hasattr(row, "keys"):
        return PlacedRow(place, {}, f"a row must be an object, not {type(row).__name__}")
    return PlacedRow(place, dict(row))
