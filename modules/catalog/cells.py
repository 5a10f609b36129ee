"""Read rows for one decision: its columns by name, and a table's cells as the values that it takes."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from adjudge.modules.catalog import BUILT_IN
from adjudge.modules.choose import NONE_LABEL, Choose
from adjudge.modules.core.decision import Decision
from adjudge.modules.decide import Decide
from adjudge.modules.fill import Fill
from adjudge.modules.schema.types import TypeSpec
from adjudge.runtime.errors import InputError
from adjudge.runtime.json_schema import Schema, branches
from adjudge.runtime.rows import Columns, PlacedRow, read_rows
from adjudge.runtime.text import quoted, words

_MAY_BE_OBJECTS = ("context", "task", "type")
_NEVER_TEXT = ("board", "history", "types", "allow_none", "collections")
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL_COMMA = re.compile(r"-?(?:\d+|\d{1,3}(?:\.\d{3})+),\d+")


def columns_for(decision: Decision[Any], named: Mapping[str, str] | None = None) -> Columns:
    outputs = decision.form.output_names if decision.name not in BUILT_IN else ()
    return Columns(decision.input_names, outputs, named)


def rows_for(
    decision: Decision[Any], source: Any, named: Mapping[str, str] | None = None
) -> Iterator[PlacedRow]:
    for row in read_rows(source, columns_for(decision, named)):
        try:
            yield row if row.problem else replace(row, data=_values(decision, row), is_cells=False)
        except InputError as error:
            yield replace(row, problem=str(error))


def _values(decision: Decision[Any], row: PlacedRow) -> dict[str, Any]:
    data = dict(row.data)
    if row.is_cells:
        for name in [name for name in decision.input_names if name in data]:
            if data[name] in ("", None):
                del data[name]
            elif isinstance(data[name], str):
                data[name] = _input(decision, name, data[name], row)
        if isinstance(data.get("expected"), str):
            _read_label(decision, data)
        if isinstance(decision, Fill | Decide):
            _gather_fields(decision, data, row)
    if (
        isinstance(decision, Choose)
        and not isinstance(decision, Decide)
        and isinstance(data.get("expected"), int | float)
    ):
        data["expected"] = quoted(data["expected"])
    return data


def _input(decision: Decision[Any], name: str, cell: str, row: PlacedRow) -> Any:
    if decision.name not in BUILT_IN:
        schemas = decision.form.field_schemas()
        return _typed(cell, schemas["properties"].get(name), schemas, row)
    if name in _NEVER_TEXT:
        try:
            return json.loads(cell.lower() if name == "allow_none" else cell)
        except (ValueError, RecursionError):
            raise InputError(f"the cell `{name}` must hold JSON") from None
    return _object_or_text(cell) if name in _MAY_BE_OBJECTS and cell.startswith("{") else cell


def _object_or_text(cell: str) -> Any:
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        return cell


def _typed(cell: str, field: Any, root: Schema, row: PlacedRow) -> Any:
    """A cell is text wherever its field may be, so `007` stays as typed."""
    kinds = {branch.get("type") for branch in branches(field, root)}
    if kinds & {"string", None}:
        return cell
    if kinds & {"number", "integer"} and (grouped := _MAYBE_THOUSANDS.fullmatch(cell)):
        if grouped[1] == "," or row.has_decimal_commas:
            raise InputError(f"{cell} could be thousands or a fraction. Write it as {_both_ways(cell)}")
    elif "number" in kinds and _DECIMAL_COMMA.fullmatch(cell):
        cell = cell.replace(".", "").replace(",", ".")
    return _object_or_text(cell.lower() if "boolean" in kinds else cell)


def _both_ways(number: str) -> str:
    return f"{re.sub('[.,]', '', number)} or {number.replace(',', '.')}0"


def _read_label(decision: Decision[Any], data: dict[str, Any]) -> None:
    cell = data["expected"]
    if isinstance(decision, Choose) and (cell == NONE_LABEL or (not cell and decision.allow_none)):
        data["expected"] = None
    elif not cell:
        del data["expected"]
    elif cell[0] in "{[" and decision.name != "choose":
        data["expected"] = _object_or_text(cell)


def _gather_fields(decision: Fill | Decide, data: dict[str, Any], row: PlacedRow) -> None:
    """A table may have a column for each field, beside the type's name."""
    if isinstance(decision, Decide) and isinstance(data.get("expected"), str):
        spec = decision.types_for(data).find(data["expected"], loosely=True)
        data["expected"] = {"type": spec.name, "fields": _fields(spec, decision, data, row)}
    elif (
        isinstance(decision, Fill)
        and "expected" not in data
        and (fields := _fields(decision.target(data), decision, data, row))
    ):
        data["expected"] = fields


def _fields(
    spec: TypeSpec, decision: Decision[Any], data: Mapping[str, Any], row: PlacedRow
) -> dict[str, Any]:
    cells = {tuple(words(name)): cell for name, cell in data.items() if name not in decision.input_names}
    found = {
        name: (cells.get(tuple(words(name))), field)
        for name, field in spec.schema.get("properties", {}).items()
    }
    return {
        name: _typed(cell, field, spec.schema, row) if isinstance(cell, str) else cell
        for name, (cell, field) in found.items()
        if cell not in ("", None)
    }
