"""Rows of a CSV or TSV file, or of any table of cells. Every cell stays the text that was typed."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import TextIO

from adjudge.runtime.errors import InputError
from adjudge.runtime.rows.columns import Columns
from adjudge.runtime.rows.json_files import MOST_LINE_LENGTH
from adjudge.runtime.rows.placed import PlacedRow, StoredNumber

_SEPARATORS = ",\t;|"
_FENCE = "```"  # It ends a table that was copied from a chat.
MOST_ROWS_ABOVE_HEADER = 30
Line = tuple[str, list[str]]  # its place, and its cells


def read_delimited(text: TextIO, name: str, columns: Columns) -> Iterator[PlacedRow]:
    opening = list(islice(text, MOST_ROWS_ABOVE_HEADER))
    split = {mark: [_cells(line, mark) for line in opening] for mark in _SEPARATORS}
    headers = {mark: header_of(rows, columns) for mark, rows in split.items()}
    separator = max(_SEPARATORS, key=lambda mark: headers[mark][1])
    if not any(line.strip() for line in opening):
        return
    if not headers[separator][1]:
        widest = max(
            (row for rows in split.values() for row in rows[:5]), key=lambda row: sum(map(bool, row))
        )
        raise no_header(name, widest, columns)
    text.seek(0)
    above = len(list(islice(text, headers[separator][0])))
    # With one column, a comma in a line is part of its text.
    is_lone = headers[separator][1] == 1 and len(split[separator][above]) == 1
    rows = table_rows(_lines(text, "\x1f" if is_lone else separator, name, above))
    yield from (replace(row, has_decimal_commas=True) for row in rows) if separator == ";" else rows


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def header_of(rows: list[list[str]], columns: Columns) -> tuple[int, int]:
    """Which row it is, and how many names it has. A line of a title may look like a header too."""
    sizes = [sum(bool(cell.strip()) for cell in row) for row in rows]

    def is_data(n: int) -> bool:
        """One usual name, such as Question, may just as well be a cell under other names."""
        if columns.is_surely_header(rows[n]):
            return False
        stands_apart = n > 0 and not sizes[n - 1] and any(sizes[n + 1 : n + 2])
        if columns.is_header(rows[n], loosely=False):
            return sizes[n] > 1 and sizes[n] in sizes[:n] and not stands_apart
        place = next(place for place, cell in enumerate(rows[n]) if columns.is_header([cell]))
        name, own = _folded(rows[n])[place], _folded(rows[n])
        recurs = any(row[place : place + 1] == [name] and row != own for row in map(_folded, rows))
        return recurs or (max(sizes[:n], default=0) >= sizes[n] and not stands_apart)

    def likeness(n: int) -> tuple[bool, ...]:
        return columns.names_a_label(rows[n]), n > 0 and not sizes[n - 1], sizes[n] > 1

    named = (n for n, row in enumerate(rows) if columns.is_header(row) and not is_data(n))
    if (best := max(named, key=likeness, default=None)) is None:
        return 0, 0
    best = list(map(_folded, rows)).index(_folded(rows[best]))  # It may only be the header's repeat.
    return best, sizes[best]


def _folded(cells: list[str]) -> list[str]:
    return [cell.strip().casefold() for cell in cells]


def no_header(name: str, cells: list[str], columns: Columns) -> InputError:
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
            cells = next(reader)
            tabs = {line.count("\t") for line in taken}
            if separator == "\t" and len(taken) > 1 and len(cells) > 1 and tabs == {len(cells) - 1}:
                raise InputError(
                    f"{place}: a quote opens here and closes {len(taken) - 1} lines on, though each of these "
                    "lines looks like a row. Put the text in quotes, and double the quotes inside it."
                )
            yield place, cells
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


def _trimmed(cell: str) -> str:
    return cell.replace("\r\n", "\n").strip().strip("\u200b\ufeff\x1a\0")


def table_rows(lines: Iterable[Line]) -> Iterator[PlacedRow]:
    header: list[str] = []
    for place, written in lines:
        cells = [cell if isinstance(cell, StoredNumber) else _trimmed(cell) for cell in written]
        if not header:
            header = cells
            if twice := next((name for name in header if name and header.count(name) > 1), None):
                raise InputError(f"{place}: two columns are called {twice!r}")
        elif any(cells) and cells != [_FENCE] and _folded(cells) != _folded(header):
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
