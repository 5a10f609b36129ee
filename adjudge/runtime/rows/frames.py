"""Rows of a Parquet file, a `datasets.Dataset` or a DataFrame."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from adjudge.runtime.errors import InputError, require_extra
from adjudge.runtime.rows.placed import PlacedRow


def read_parquet(path: Path) -> Iterator[PlacedRow]:
    require_extra("files", "reading Parquet", "pyarrow")
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            about = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
            features = about.get("info", {}).get("features", {})
            names = {
                key: each["names"]
                for key, each in features.items()
                if isinstance(each, dict) and "names" in each
            }
            rows = (row for batch in file.iter_batches(1024) for row in batch.to_pylist())
            yield from (_row(f"{path}, row {number}", row, names) for number, row in enumerate(rows, 1))
    except pyarrow.ArrowException as error:
        raise InputError(f"{path} is not a whole Parquet file: {error}") from None


def read_frame(frame: Any) -> Iterator[PlacedRow]:
    if hasattr(frame, "features"):
        names = {key: each.names for key, each in (frame.features or {}).items() if hasattr(each, "names")}
        yield from (
            _row(f"row {number}", row, names) for number, row in enumerate(frame.with_format(None), 1)
        )
        return
    # A gap makes floats of a column of whole numbers, and NaN of an empty cell.
    filled = frame.convert_dtypes().astype(object).where(frame.notna(), "")
    for number, values in enumerate(filled.itertuples(index=False, name=None), 1):
        if any(not isinstance(value, str) or value.strip() for value in values):
            cells = (value.tolist() if hasattr(value, "tolist") else value for value in values)
            yield _row(f"row {number}", dict(zip(map(str, frame.columns), cells, strict=True)), {})


def _row(place: str, row: Mapping[str, Any], class_names: Mapping[str, Sequence[str]]) -> PlacedRow:
    cells = {key: _without_gaps(value) for key, value in row.items()}
    for key, names in class_names.items():
        cells[key] = names[row[key]] if row[key] is not None and 0 <= row[key] < len(names) else ""
    return PlacedRow(place, cells, is_cells=True)


def _without_gaps(value: Any) -> Any:
    """Arrow gives every object in a column all the keys that any of them has."""
    if isinstance(value, dict):
        return {key: _without_gaps(item) for key, item in value.items() if item is not None}
    return (
        [_without_gaps(item) for item in value]
        if isinstance(value, list)
        else value.strip()
        if isinstance(value, str)
        else value
    )
