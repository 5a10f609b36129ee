"""Write rows in the format that a file's name asks for. No cell can run as a formula."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from adjudge.runtime.errors import InputError, require_extra
from adjudge.runtime.files import replacing
from adjudge.runtime.text import quoted

JSON_SUFFIXES = (".jsonl", ".json")
_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", *JSON_SUFFIXES)
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_MOST_CELL_CHARACTERS = 32_767


def guarded(cell: str) -> str:
    return "'" + cell if _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def delimited(rows: Iterable[Sequence[str]], separator: str = ",") -> str:
    """The BOM tells Excel that it is UTF-8."""
    writer = csv.writer(text := io.StringIO(), delimiter=separator, quoting=csv.QUOTE_ALL)
    writer.writerows(map(guarded, row) for row in rows)
    return "\ufeff" + text.getvalue()


def check_new_table(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"rows are written as {', '.join(_SUFFIXES)}, and not as {path.name}")
    if path.exists():
        raise InputError(f"{path} exists and may hold labels, so it is left alone. Name a new file.")
    if path.suffix.lower() in (".xlsx", ".parquet"):
        require_extra("files", f"writing {path.suffix}", "openpyxl", "pyarrow")


def write_rows(path: Path, rows: Sequence[dict[str, Any]]) -> None:
    check_new_table(path)
    names, suffix = list(dict.fromkeys(name for row in rows for name in row)), path.suffix.lower()
    table = [names, *([_cell(row.get(name)) for name in names] for row in rows)]
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch:
        if suffix == ".xlsx":
            _write_workbook(scratch, table)
        elif suffix == ".parquet":
            import pyarrow
            import pyarrow.parquet

            cells = [dict(zip(names, map(_for_any_reader, row), strict=True)) for row in table[1:]]
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(cells), scratch)
        elif suffix in JSON_SUFFIXES:
            lines = [json.dumps(row, ensure_ascii=False) for row in rows]
            scratch.write_bytes(
                (
                    "\n".join([*lines, ""]) if suffix == ".jsonl" else "[\n" + ",\n".join(lines) + "\n]\n"
                ).encode()
            )
        else:
            scratch.write_bytes(delimited(table, "\t" if suffix == ".tsv" else ",").encode())


def _cell(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else quoted(value)


def _for_any_reader(cell: str) -> str:
    """A typed cell needs no guard, but one that looks guarded would lose its apostrophe when it is read."""
    return guarded(cell) if unguarded(cell) != cell else cell


def _write_workbook(path: Path, table: list[list[str]]) -> None:
    import openpyxl

    book = openpyxl.Workbook()
    for number, row in enumerate(table, 1):
        for place, text in enumerate(row, 1):
            if len(text) > _MOST_CELL_CHARACTERS:
                raise InputError(
                    f"row {number} has a text that is too long for a workbook. Write .csv instead."
                )
            escaped = re.sub(
                r"[\0-\x08\x0b-\x1f]", lambda found: f"_x{ord(found[0]):04X}_", _for_any_reader(text)
            )
            cell = book.active.cell(number, place, escaped or None)
            cell.data_type, cell.number_format = "s", "@"
    book.save(path)
