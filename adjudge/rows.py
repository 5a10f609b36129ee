"""Read rows from a file, a stream or an object in memory, each with its place for error messages."""

from __future__ import annotations

import csv
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from adjudge.errors import InputError

MOST_LINE_BYTES = 32 * 2**20


@dataclass(frozen=True)
class PlacedRow:
    place: str
    data: dict[str, Any]
    problem: str | None = None
    """Why the row could not be read. A reader of many rows may go on to the next."""


def read_rows(source: Any) -> Iterator[PlacedRow]:
    if isinstance(source, str | os.PathLike):
        return _read_file(Path(source))
    if not isinstance(source, Iterable) or isinstance(source, Mapping | bytes):
        raise InputError(f"data must be a file, a folder or a list of rows, not {type(source).__name__}")
    return (_placed(f"row {number}", row) for number, row in enumerate(source, 1))


def _placed(place: str, row: Any) -> PlacedRow:
    if not hasattr(row, "keys"):
        return PlacedRow(place, {}, f"a row must be an object, not {type(row).__name__}")
    return PlacedRow(place, dict(row))


def _read_file(path: Path) -> Iterator[PlacedRow]:
    try:
        if path.suffix.lower() == ".csv":
            yield from _read_csv(path)
        else:
            with path.open("rb") as stream:
                yield from read_json_lines(stream, str(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _read_csv(path: Path) -> Iterator[PlacedRow]:
    with path.open(encoding="utf-8-sig", newline="") as text:
        reader = csv.DictReader(text, strict=True)
        try:
            for row in reader:
                place = f"{path}, line {reader.line_num}"
                is_ragged = None in row or None in row.values()
                yield (
                    PlacedRow(place, {}, "its cells do not match the header")
                    if is_ragged
                    else PlacedRow(place, row)
                )
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from None
        except csv.Error as error:
            raise InputError(f"{path}, after line {reader.line_num}: {error}") from None


def read_json_lines(stream: IO[bytes], name: str) -> Iterator[PlacedRow]:
    number = 0
    while line := stream.readline(MOST_LINE_BYTES):
        number += 1
        place = f"{name}, line {number}"
        if len(line) == MOST_LINE_BYTES:
            while line and not line.endswith(b"\n"):
                line = stream.readline(MOST_LINE_BYTES)
            yield PlacedRow(place, {}, f"the line is longer than {MOST_LINE_BYTES >> 20} MB")
        elif line.strip():
            try:
                yield _placed(place, json.loads(line))
            except (ValueError, RecursionError) as error:
                yield PlacedRow(place, {}, f"not valid JSON: {getattr(error, 'msg', error)}")


def read_types(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
