"""Rows as JSON lines, or as one JSON list."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from adjudge.runtime.errors import InputError
from adjudge.runtime.rows.placed import PlacedRow, placed

MOST_LINE_LENGTH = 32 * 2**20


def read_json_lines(stream: IO[Any], name: str) -> Iterator[PlacedRow]:
    number = 0
    while line := stream.readline(MOST_LINE_LENGTH):
        number += 1
        place = f"{name}, line {number}"
        if len(line) == MOST_LINE_LENGTH:
            while line and line[-1:] not in (b"\n", "\n"):
                line = stream.readline(MOST_LINE_LENGTH)
            yield PlacedRow(place, {}, f"the line is longer than {MOST_LINE_LENGTH >> 20} MB")
        elif line.strip():
            try:
                yield placed(place, json.loads(line))
            except (ValueError, RecursionError) as error:
                yield PlacedRow(place, {}, f"not valid JSON: {getattr(error, 'msg', error)}")


def read_json_file(text: IO[str], name: str) -> Iterator[PlacedRow]:
    """Whatever its name says, a file is JSON lines if its first line is a row."""
    try:
        first = next(read_json_lines(text, name), None)
        opens_whole = text.seek(0) == 0 and text.read(4096).lstrip().startswith(("[", "{\n", "{\r"))
        text.seek(0)
        is_lines = not opens_whole and name.lower().endswith(("jsonl", "ndjson"))
        if first is None or is_lines or (not first.problem and _rows_inside(first.data) is None):
            yield from read_json_lines(text, name)
            return
        whole = json.load(text)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON: {error}") from None
    rows = whole if isinstance(whole, list) else _rows_inside(whole) or [whole]
    yield from (placed(f"{name}, row {number}", row) for number, row in enumerate(rows, 1))


def _rows_inside(whole: Any) -> list[Any] | None:
    wrapped = (
        [whole.get(key) for key in ("data", "rows", "examples", "items", "records")]
        if isinstance(whole, dict)
        else []
    )
    return next(
        (each for each in wrapped if isinstance(each, list) and each and isinstance(each[0], dict)), None
    )


def read_types(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
