"""Read rows from a file, a stream or an object in memory, each with its place for error messages."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from adjudge.runtime.errors import InputError
from adjudge.runtime.rows.columns import Columns
from adjudge.runtime.rows.frames import read_frame, read_parquet
from adjudge.runtime.rows.json_files import read_json_file, read_json_lines, read_types
from adjudge.runtime.rows.placed import PlacedRow, placed
from adjudge.runtime.rows.tables import read_delimited
from adjudge.runtime.rows.text_files import as_text, decoding, encoding_of
from adjudge.runtime.rows.workbooks import read_workbook

__all__ = ["Columns", "PlacedRow", "read_json_lines", "read_rows", "read_stream", "read_types"]
_JSON_OPENING = re.compile(r'\{\s*["}]|\[[{\r\n]')


def read_rows(
    source: Any, columns: Columns | None = None, encoding: str | None = None
) -> Iterator[PlacedRow]:
    """Rows under the names that `columns` wants."""
    columns = columns or Columns()
    if isinstance(source, str | os.PathLike):
        rows = _read_file(Path(source), columns, encoding)
    elif hasattr(source, "itertuples") or hasattr(source, "features"):
        rows = read_frame(source)
    elif isinstance(source, Iterable) and not isinstance(source, Mapping | bytes):
        rows = (placed(f"row {number}", row) for number, row in enumerate(source, 1))
    else:
        raise InputError(
            f"data must be a file, a folder, a table or a list of rows, not {type(source).__name__}"
        )
    return map(columns.renamed, rows)


def read_stream(stream: IO[bytes], name: str, encoding: str | None = None) -> Iterator[PlacedRow]:
    """JSON lines, each as soon as it has come."""
    with decoding(name):
        yield from read_json_lines(as_text(stream, encoding) if encoding else stream, name)


def _read_file(path: Path, columns: Columns, encoding: str | None) -> Iterator[PlacedRow]:
    sheet = None
    if not path.exists() and ".xlsx#" in path.name.lower():
        name, _, sheet = path.name.rpartition("#")
        path = path.with_name(name)
    try:
        if not path.is_file() and path.exists() and not path.is_dir():  # A pipe can be read only once.
            with path.open("rb") as stream:
                yield from read_stream(stream, str(path), encoding)
            return
        with path.open("rb") as stream:
            opening = stream.read(4)
        if opening == b"PK\x03\x04":
            yield from read_workbook(path, sheet, columns)
        elif opening == b"PAR1":
            yield from read_parquet(path)
        elif opening == b"\xd0\xcf\x11\xe0" or opening[:2] == b"\x1f\x8b":
            raise InputError(f"{path} is an old, locked or compressed file. Save it as plain .xlsx or .csv.")
        else:
            with decoding(str(path)), path.open("rb") as stream:
                text = as_text(stream, encoding or encoding_of(path))
                first = text.read(4096).lstrip()
                text.seek(0)
                is_json = "json" in path.suffix.lower() or _JSON_OPENING.match(first)
                yield from (
                    read_json_file(text, str(path)) if is_json else read_delimited(text, str(path), columns)
                )
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
