"""Read a table's cells as their fields' values. A column's convention is decided once, from all of it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from adjudge.modules.schema import spellings
from adjudge.modules.schema.spellings import Readings
from adjudge.modules.schema.tidying import is_amount, items_of, tidy
from adjudge.runtime.errors import InputError
from adjudge.runtime.json_schema import Schema, branches, closed_values
from adjudge.runtime.rows.placed import StoredNumber
from adjudge.runtime.text import quoted, shorten

_DATED = {"date", "time", "date-time"}
_HOW_TO_WRITE = {
    spellings.POINT: "Write it with no thousands mark, and without exactly three decimals",
    spellings.DAY_FIRST: "Write the year first, as in 2031-03-25",
    spellings.COMMAS: 'Part items with semicolons, or write JSON, as in ["a", "b"]',
}


def dated_format(field: Any, root: Schema) -> str | None:
    """The format of a field that holds dates or times, and no other text."""
    formats = {option.get("format") for option in branches(field, root) if option.get("type") != "null"}
    return formats.pop() if len(formats) == 1 and formats <= _DATED else None


class CellReader:
    """`survey` shows it every row. That is put off until a cell needs it, so that most files stream."""

    def __init__(self, survey: Callable[[], None]) -> None:
        self._survey, self._is_surveyed, self._is_surveying = survey, False, False
        self._seen: dict[tuple[str, str], set[str]] = defaultdict(set)
        self.usual_point: str | None = spellings.POINT
        """How 1.250 is read in a column that does not show it."""

    def value(self, cell: Any, field: Any, root: Schema, column: str) -> Any:
        """A cell is text wherever its field may be any text, so `007` stays as typed."""
        options = branches(field, root)
        kinds = {option.get("type") for option in options}
        if isinstance(cell, str) and not kinds & {"string", None} and kinds & {"array", "object"}:
            cell = self._structure(cell, options, root, column)
        if isinstance(cell, list):
            return [self.value(item, items_of(options), root, column) for item in cell]
        if isinstance(cell, dict):
            shapes = [option["properties"] for option in options if "properties" in option]
            fields = shapes[0] if len(shapes) == 1 else {}
            return {
                key: self.value(item, fields.get(key), root, f"{column}.{key}") for key, item in cell.items()
            }
        if not isinstance(cell, str):
            return cell
        if form := dated_format(field, root):
            cell = self._settled(column, cell, spellings.date_readings(cell, form), spellings.DAY_FIRST)
        elif is_amount(options) or (kinds & {"number", "integer"} and not kinds & {"string", None}):
            cell = self._number(cell, options, column)
        return tidy(str(cell) if isinstance(cell, str) else cell, field, root)

    def _structure(self, cell: str, options: list[Schema], root: Schema, column: str) -> Any:
        if (found := spellings.written_structure(cell)) is not None:
            return found
        if cell.startswith(("[", "{")) or not any(option.get("type") == "array" for option in options):
            return cell
        if tidy(cell, {"anyOf": options}, root) is None:
            return None
        kinds = {option.get("type") for option in branches(items_of(options), root)}
        if listed := closed_values(items_of(options), root):
            may_be_within = cell in listed
        elif kinds & {"string", None}:
            may_be_within = True
        else:
            may_be_within = any(
                "number" in kinds or n == int(n) for n in spellings.number_readings(cell).values()
            )
        readings = spellings.list_readings(cell, may_be_within)
        return [cell] if listed and may_be_within else self._settled(column, cell, readings, spellings.COMMAS)

    def _number(self, cell: str, options: list[Schema], column: str) -> Any:
        is_whole = not any(option.get("type") == "number" for option in options)
        readings = spellings.number_readings(cell)
        if isinstance(cell, StoredNumber):
            readings = dict.fromkeys((spellings.POINT, spellings.COMMA), Decimal(cell))
        elif is_whole:
            readings = {key: number for key, number in readings.items() if number == int(number)}
        usual = self.usual_point if "," not in cell else None
        number = self._settled(column, cell, readings, spellings.POINT, usual)
        if not isinstance(number, Decimal):
            return cell
        if is_amount(options):
            return cell if re.fullmatch("[0-9]+", cell) else str(number)
        return spellings.json_number(number, is_whole)

    def _settled(
        self, column: str, cell: str, readings: Readings, kind: str, usual: str | None = None
    ) -> Any:
        """The one reading that the column allows. With none, validation will say what is wrong."""
        seen, values = self._seen[column, kind], list(readings.values())
        if len(readings) == 1:
            seen.update(readings)
        if self._is_surveying or all(value == values[0] for value in values):
            return values[0] if values else cell
        if not self._is_surveyed:
            self._is_surveyed = self._is_surveying = True
            try:
                self._survey()
            finally:
                self._is_surveying = False
        if len(seen) == 1 or (usual and not seen):
            return readings[min(seen) if seen else str(usual)]
        meanings = " or ".join(str(each) if isinstance(each, Decimal) else quoted(each) for each in values)
        doubt = "thousands or a fraction" if kind == spellings.POINT else shorten(meanings)
        others = "its column has both ways" if seen else "no other cell of its column shows which"
        raise InputError(
            f"{column}: {shorten(cell, 80)} could be {doubt}, and {others}. {_HOW_TO_WRITE[kind]}"
        )
