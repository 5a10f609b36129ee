"""Rows of a CSV, TSV or xlsx file. Every cell stays the text that was typed."""

from __future__ import annotations

import csv
import datetime
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from adjudge.errors import InputError, require_extra
from adjudge.rows.columns import Columns
from adjudge.rows.json_files import MOST_LINE_LENGTH
from adjudge.rows.placed import PlacedRow

_SEPARATORS = ",\t;|"
_MOST_ROWS_ABOVE_HEADER = 30
Line = tuple[str, list[str]]  # its place, and its cells


def read_delimited(text: TextIO, name: str, columns: Columns) -> Iterator[PlacedRow]:
    try:
        opening = list(islice(text, _MOST_ROWS_ABOVE_HEADER))
        split = {mark: [_cells(line, mark) for line in opening] for mark in _SEPARATORS}
        headers = {mark: _header_of(rows, columns) for mark, rows in split.items()}
        separator = max(_SEPARATORS, key=lambda mark: headers[mark][1])
        if not any(line.strip() for line in opening):
            return
        if not headers[separator][1]:
            widest = max(
                (row for rows in split.values() for row in rows[:5]), key=lambda row: sum(map(bool, row))
            )
            raise _no_header(name, widest, columns)
        text.seek(0)
        above = len(list(islice(text, headers[separator][0])))
        # With one column, a comma in a line is part of its text.
        is_lone = headers[separator][1] == 1 and len(split[separator][above]) == 1
        yield from _rows(_lines(text, "\x1f" if is_lone else separator, name, above))
    except UnicodeDecodeError as error:
        raise InputError(
            f"{name} is partly in another encoding than {error.encoding}. Save it as CSV UTF-8."
        ) from None


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _header_of(rows: list[list[str]], columns: Columns) -> tuple[int, int]:
    """Which row it is, and how many names it has. A title may look like a header of one column."""
    found = [
        (n, sum(bool(cell.strip()) for cell in row)) for n, row in enumerate(rows) if columns.is_header(row)
    ]
    return next((each for each in found if each[1] > 1), found[0] if found else (0, 0))


def _no_header(name: str, cells: list[str], columns: Columns) -> InputError:
    seen = ", ".join(repr(cell[:40]) for cell in cells[:12] if cell)
    return InputError(
        f"{name} has no column called text or {columns.inputs[0]}; it starts with {seen}. "
        "Add a header row, or name the columns: --column text=NAME --column label=NAME"
    )


def _lines(text: TextIO, separator: str, name: str, above: int) -> Iterator[Line]:
    csv.field_size_limit(max(csv.field_size_limit(), MOST_LINE_LENGTH))
    taken: list[str] = []

    def source() -> Iterator[str]:
        for line in text:
            taken.append(line)
            yield line

    reader = csv.reader(source(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        place = f"{name}, line {above + reader.line_num + 1}"
        try:
            yield place, next(reader)
        except StopIteration:
            return
        except csv.Error:
            if len(taken) > 1 or taken[0].count('"') % 2:
                raise InputError(
                    f"{place}: a quote opens here, and is not closed at the end of its cell"
                ) from None
            # Spaces after a closing quote, or a text that merely starts with a quotation.
            plain = taken[0].rstrip("\r\n").split(separator)
            is_quotation = (
                re.search(rf'"[^"]*"\s*[^\s"{re.escape(separator)}]', taken[0]) and separator == "\t"
            )
            yield place, plain if is_quotation else _cells(taken[0], separator)
        taken.clear()


def _rows(lines: Iterable[Line]) -> Iterator[PlacedRow]:
    header: list[str] = []
    for place, written in lines:
        cells = [cell.replace("\r\n", "\n").strip().strip("\u200b\ufeff\x1a") for cell in written]
        if not header:
            header = cells
            if twice := next((name for name in header if name and header.count(name) > 1), None):
                raise InputError(f"{place}: two columns are called {twice!r}")
        elif any(cells) and cells != header:
            if any(cells[len(header) :]):
                yield PlacedRow(
                    place,
                    {},
                    "it has more cells than the header. Put a text that holds the separator in quotes.",
                )
            else:
                cells += [""] * (len(header) - len(cells))
                yield PlacedRow(
                    place,
                    {name: cell for name, cell in zip(header, cells, strict=False) if name},
                    is_cells=True,
                )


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
            s: [cells for _, cells in islice(_sheet_lines(path, s), _MOST_ROWS_ABOVE_HEADER)] for s in sheets
        }
        headed = {
            sheet: header[0] for sheet, rows in openings.items() if (header := _header_of(rows, columns))[1]
        }
        if not headed:
            raise _no_header(str(path), max(openings[sheets[0]][:3] or [[]], key=len), columns)
        if len(headed) > 1:
            names = [sheet.title for sheet in headed]
            raise InputError(
                f"{path} has rows in the sheets {', '.join(names)}. Name one, as in {path}#{names[0]}"
            )
        ((sheet, above),) = headed.items()
        yield from _rows(islice(_sheet_lines(path, sheet), above, None))


def _sheet_lines(path: Path, sheet: Any) -> Iterator[Line]:
    sheet.reset_dimensions()  # Some writers record a size that is too small.
    for number, row in enumerate(sheet.iter_rows(), 1):
        yield f"{path}, sheet {sheet.title}, row {number}", [_as_shown(cell) for cell in row]


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float) and value == int(value):
        return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    return "" if value is None else str(value)
