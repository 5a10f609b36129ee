"""Read rows for one decision: its columns by name, and a table's cells as the values that it takes."""

from __future__ import annotations

import contextlib
import enum
import os
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import pydantic

from adjudge.modules.catalog import BUILT_IN
from adjudge.modules.choose import NONE_LABEL, Choose
from adjudge.modules.core.decision import Decision
from adjudge.modules.decide import Decide
from adjudge.modules.fill import Fill
from adjudge.modules.schema import spellings
from adjudge.modules.schema.case import Row
from adjudge.modules.schema.cell_values import CellReader, dated_format
from adjudge.modules.schema.types import TypeSpec, label_key, with_enum_names
from adjudge.runtime.errors import InputError
from adjudge.runtime.json_schema import Schema, branches
from adjudge.runtime.rows import Columns, PlacedRow, read_rows
from adjudge.runtime.rows.writing import unguarded
from adjudge.runtime.text import quoted, shorten, words

_MAY_BE_OBJECTS = ("context", "task", "type")
_NEVER_TEXT = ("board", "history", "types", "allow_none", "collections")
_FORMULA_ERROR = re.compile(r"#(N/A|NAME\?|(DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC|ERROR)!)")
_NO_LABELS = ("id", "picked", "guess", "labelled_by")
_NOTHING = ("", None)


def columns_for(decision: Decision[Any], named: Mapping[str, str] | None = None) -> Columns:
    outputs = decision.form.output_names if decision.name not in BUILT_IN else ()
    types = decision.types if isinstance(decision, Fill | Decide) else None
    fields = (name for spec in (types or {}).values() for name in spec.schema.get("properties", ()))
    return Columns(decision.input_names, outputs, named, fields)


def rows_for(
    decision: Decision[Any],
    source: Any,
    named: Mapping[str, str] | None = None,
    encoding: str | None = None,
    *,
    labelled: bool = True,
) -> Iterator[PlacedRow]:
    """Unless `labelled`, labels are left as they are, since a fault in one would not matter."""
    columns = columns_for(decision, named)

    def survey() -> None:
        is_path = isinstance(source, str | os.PathLike)
        is_pipe = is_path and os.path.exists(source) and not os.path.isfile(source)
        if not is_pipe and not isinstance(source, Iterator):
            with warnings.catch_warnings(action="ignore"), contextlib.suppress(InputError):
                for row in read_rows(source, columns, encoding):
                    reading.values(row)

    reading = _Reading(decision, CellReader(survey), labelled)
    yield from map(reading.values, read_rows(source, columns, encoding))


class _Reading:
    def __init__(self, decision: Decision[Any], cells: CellReader, labelled: bool) -> None:
        self._decision, self._cells, self._labelled = decision, cells, labelled
        self._own: Schema | None = None
        if decision.name not in BUILT_IN:
            form = decision.form
            self._own = with_enum_names(with_enum_names(form.field_schemas(), form.inputs), form.outputs)

    def values(self, row: PlacedRow) -> PlacedRow:
        if row.problem:
            return row
        data = dict(row.data)
        names = {name.strip().casefold(): name for name in data if isinstance(name, str)}
        if is_suggested := "guess" in names and "picked" in names:
            # Only what is plainly marked as random may set a bound.
            data["picked"] = "random" if _key(data.pop(names["picked"])) == "random" else "uncertain"
            data = {
                key: unguarded(cell) if row.is_cells and isinstance(cell, str) else cell
                for key, cell in data.items()
            }
        if (
            is_suggested
            and self._labelled
            and (data.get("expected", "") == "" or (row.is_cells and data["expected"] is None))
        ):
            return replace(
                row, data={key: data[key] for key in data if key != "expected"}, is_unanswered=True
            )
        self._cells.usual_point = None if row.has_decimal_commas else spellings.POINT
        try:
            freed = list(self._free_the_fields(data, row)) if row.is_cells else []
            if row.is_cells:
                self._read_inputs(data)
            if self._labelled:
                self._read_label(data, row.is_cells)
        except InputError as error:
            return replace(row, problem=str(error))
        return replace(
            row, data={key: cell for key, cell in data.items() if key not in freed}, is_cells=False
        )

    def _free_the_fields(self, data: Row, row: PlacedRow) -> Iterator[str]:
        """A column for a field may have the name of the label's, or of the input `type`."""
        decision = self._decision
        if not isinstance(decision, Fill) or decision.types is None:
            return
        fields = {
            _key(name) for spec in decision.types.values() for name in spec.schema.get("properties", ())
        }
        for ours, theirs in row.columns.items():
            cell = data[ours]
            is_other = isinstance(cell, dict) or str(cell).startswith("{")
            is_other |= ours == "type" and (len(decision.types) > 1 or cell in decision.types)
            if ours in ("expected", "type") and _key(theirs) in fields and not is_other:
                data[f" {theirs}"] = data.pop(ours)  # Under a name that no input has.
                yield f" {theirs}"

    def _read_inputs(self, data: Row) -> None:
        for name in [name for name in self._decision.input_names if name in data]:
            _refuse_formula_error(name, cell := data[name])
            if self._own:
                self._read_own(data, name, name, self._decision.form.inputs)
            elif cell in _NOTHING:
                del data[name]
            elif name == "now" and isinstance(cell, str):
                data[name] = self._cells.value(cell, {"type": "string", "format": "date-time"}, {}, name)
            elif isinstance(cell, str):
                data[name] = _built_in_input(name, cell)

    def _read_own(self, data: Row, key: str, name: str, model: type[pydantic.BaseModel]) -> None:
        root = self._own or {}
        field = root["properties"].get(name)
        if data[key] not in _NOTHING:
            data[key] = self._value(data[key], name, field, root, model)
            return
        del data[key]
        if name in model.model_fields and model.model_fields[name].is_required():
            blanks = _blanks(field, root, may_be_text=model is self._decision.form.inputs)
            data.update((key, blank) for blank in blanks[:1])

    def _value(self, cell: Any, name: str, field: Any, root: Schema, cls: type | None) -> Any:
        _refuse_formula_error(name, cell)
        if isinstance(cell, str) and dated_format(field, root) and _class_reads(cls, name, cell):
            return cell
        return self._cells.value(cell, field, root, name)

    def _read_label(self, data: Row, is_cells: bool) -> None:
        decision, label = self._decision, data.get("expected")
        if is_cells and not (isinstance(decision, Choose) and label in list(decision.types or ())):
            _refuse_formula_error("the label", label)
        if isinstance(decision, Choose) and decision.many and is_cells:
            _read_label_columns(decision, data)
            return
        if self._own and is_cells:
            names = decision.form.output_names
            keys = {name: name for name in names}
            if len(names) == 1 and not str(label).startswith("{"):
                keys["expected"] = names[0]
            for key in keys.keys() & data.keys():
                self._read_own(data, key, keys[key], decision.form.outputs)
            if "expected" in keys:
                return
        if is_cells and isinstance(label, str):
            _read_label_cell(decision, data)
        if isinstance(decision, Fill | Decide):
            self._read_fields(decision, data, is_cells)
        elif (
            isinstance(decision, Choose)
            and isinstance(label, int | float)
            and not isinstance(label, enum.Enum)
        ):
            data["expected"] = quoted(label)

    def _read_fields(self, decision: Fill | Decide, data: Row, is_cells: bool) -> None:
        """A table may have a column for each field, beside the type's name."""
        label = data.get("expected")
        if isinstance(decision, Fill):
            if isinstance(label, dict):
                data["expected"] = self._fields(decision.target(data), label)
            elif (
                is_cells and "expected" not in data and (found := self._gathered(decision.target(data), data))
            ):
                data["expected"] = found[0]
        elif is_cells and isinstance(label, str):
            spec = decision.types_for(data).find(label, loosely=True)
            data["expected"] = {"type": spec.name, "fields": next(iter(self._gathered(spec, data)), {})}
        elif isinstance(label, dict) and isinstance(label.get("fields"), dict) and "type" in label:
            spec = decision.types_for(data).find(label["type"])
            data["expected"] = {**label, "fields": self._fields(spec, label["fields"])}

    def _gathered(self, spec: TypeSpec, data: Row) -> list[Row]:
        """The fields from their columns, or nothing if there are no such columns."""
        cells = {_key(name): cell for name, cell in data.items() if name not in self._decision.input_names}
        described = spec.schema.get("properties", {})
        given = {name: cells[_key(name)] for name in described if _key(name) in cells}
        fields = self._fields(spec, {name: cell for name, cell in given.items() if cell not in _NOTHING})
        for name in given.keys() & set(spec.schema.get("required", ())) - fields.keys():
            fields.update((name, blank) for blank in _blanks(described[name], spec.schema)[:1])
        return [{name: fields[name] for name in given if name in fields}] if given else []

    def _fields(self, spec: TypeSpec, written: Row) -> Row:
        root = with_enum_names(spec.schema, spec.cls)
        fields = root.get("properties", {})
        return {
            name: self._value(cell, name, fields.get(name), root, spec.cls) for name, cell in written.items()
        }


def _key(name: object) -> str:
    return "".join(words(str(name)))


def _refuse_formula_error(name: str, cell: Any) -> None:
    if isinstance(cell, str) and _FORMULA_ERROR.fullmatch(cell):
        raise InputError(f"{name} is {cell}, a spreadsheet's error. Mend its formula, or delete the row.")


def _blanks(field: Any, root: Schema, *, may_be_text: bool = False) -> list[Any]:
    """What an empty cell may mean, for a field that must be given."""
    options = [option for option in branches(field, root) if not {"enum", "format"} & option.keys()]
    blanks: dict[str, Any] = {"null": None, "array": [], **({"string": ""} if may_be_text else {})}
    return [blank for kind, blank in blanks.items() if any(option.get("type") == kind for option in options)]


def _class_reads(cls: type | None, name: str, cell: str) -> bool:
    """Whether the class takes this date as it is typed, perhaps through a validator of its own."""
    if cls is None or not issubclass(cls, pydantic.BaseModel) or spellings.number_readings(cell):
        return False
    try:
        cls.model_validate({name: cell}, strict=False, by_alias=True, by_name=True)
    except pydantic.ValidationError as error:
        return not any(each["loc"][:1] in ((name,), ()) for each in error.errors())
    except (LookupError, AttributeError, TypeError):  # Its validators need the other fields.
        return False
    return True


def _built_in_input(name: str, cell: str) -> Any:
    found = spellings.truth(cell) if name == "allow_none" else spellings.written_structure(cell)
    if name in _NEVER_TEXT and found is None and cell != "null":
        raise InputError(f"the cell `{name}` must hold JSON")
    if name in _NEVER_TEXT or (name in _MAY_BE_OBJECTS and isinstance(found, dict)):
        return found
    return str(cell)


def _read_label_columns(decision: Choose, data: Row) -> None:
    """Several labels stand in one cell, or each has a column of yes and no."""
    if "expected" in data:
        return
    types, labels, found = decision.types, list[str](), False
    for name in [
        name for name in data if name not in decision.input_names and name.casefold() not in _NO_LABELS
    ]:
        cell = "" if data[name] is None else str(data[name]).removesuffix(".0")
        is_on = True if cell.casefold() == "x" else False if not cell else spellings.truth(cell)
        if types is None or label_key(name) in map(label_key, types):
            if is_on is None and types is not None:
                raise InputError(
                    f"the column {name!r} must say yes or no, and not {quoted(shorten(cell, 40))}"
                )
            labels, found = labels + [name] * bool(is_on), found or is_on is not None
    if found:
        data["expected"] = labels


def _read_label_cell(decision: Decision[Any], data: Row) -> None:
    cell = data["expected"] = str(data["expected"])
    if isinstance(decision, Choose) and (cell == NONE_LABEL or (not cell and decision.allow_none)):
        data["expected"] = None
    elif not cell:
        del data["expected"]
    elif (found := spellings.written_structure(cell)) is not None:
        is_a_type = decision.name == "choose" and (
            not isinstance(found, list)
            or cell in (getattr(decision, "types", None) or ())
            or not all(isinstance(each, str) for each in found)
        )
        data["expected"] = cell if is_a_type else found
