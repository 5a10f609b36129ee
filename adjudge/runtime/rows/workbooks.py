"""Rows of an xlsx file, with each cell as it is shown."""

from __future__ import annotations

import datetime
import functools
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from adjudge.runtime.errors import InputError, require_extra
from adjudge.runtime.rows.columns import Columns
from adjudge.runtime.rows.placed import PlacedRow, StoredNumber
from adjudge.runtime.rows.tables import MOST_ROWS_ABOVE_HEADER, Line, header_of, no_header, table_rows


def read_workbook(path: Path, wanted: str | None, columns: Columns) -> Iterator[PlacedRow]:
    require_extra("files", "reading xlsx", "openpyxl")
    import openpyxl

    with path.open("rb") as stream:
        try:
            with warnings.catch_warnings(action="ignore"):  # Of styles and extensions, which hold no data.
                book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        except (zipfile.BadZipFile, KeyError, ValueError, OSError) as error:
            raise InputError(f"{path} is not an xlsx workbook: {error}") from None
        sheets = [
            s
            for s in book.worksheets
            if s.title.lower() == str(wanted).lower() or (wanted is None and s.sheet_state == "visible")
        ]
        if not sheets:
            raise InputError(f"{path} has no sheet {wanted!r}, only {', '.join(book.sheetnames)}")
        openings = {
            s: [cells for _, cells in islice(_sheet_lines(path, s), MOST_ROWS_ABOVE_HEADER)] for s in sheets
        }
        headed = {
            sheet: header[0] for sheet, rows in openings.items() if (header := header_of(rows, columns))[1]
        }
        if not headed:
            raise no_header(str(path), max(openings[sheets[0]][:3] or [[]], key=len), columns)
        if len(headed) > 1:
            names = [sheet.title for sheet in headed]
            raise InputError(
                f"{path} has rows in the sheets {', '.join(names)}. Name one, as in {path}#{names[0]}"
            )
        ((sheet, above),) = headed.items()
        yield from table_rows(islice(_sheet_lines(path, sheet, whole=True), above, None))


def _sheet_lines(path: Path, sheet: Any, *, whole: bool = False) -> Iterator[Line]:
    """With `whole`, a row that only looks empty is an error."""
    formula_rows = functools.cache(lambda: _formula_rows(path, sheet.title))
    sheet.reset_dimensions()  # Some writers record a size that is too small.
    for number, row in enumerate(sheet.iter_rows(), 1):
        place = f"{path}, sheet {sheet.title}, row {number}"
        is_blank = row and all(cell.value is None and cell.data_type == "n" for cell in row)
        if whole and is_blank and number in formula_rows():
            raise InputError(
                f"{place} has formulas with no saved values. Save it from a spreadsheet program."
            )
        yield place, [_as_shown(cell) for cell in row]


def _formula_rows(path: Path, title: str) -> set[int]:
    import openpyxl

    with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        sheet = openpyxl.load_workbook(stream, read_only=True)[title]
        sheet.reset_dimensions()
        return {n for n, row in enumerate(sheet.iter_rows(), 1) if any(c.data_type == "f" for c in row)}


def _as_shown(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float) and value == int(value):
        return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, float):
        return StoredNumber(f"{value:.15g}")  # As far as a spreadsheet counts: 0.1 + 0.2 shows as 0.3.
    return "" if value is None else unescape(str(value))
