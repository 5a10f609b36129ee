"""Warn of rows that would mislead: repeats, contradictions, and test rows that were trained on."""

from __future__ import annotations

import hashlib
import warnings
from collections.abc import Collection, Sequence
from typing import Any

from adjudge.modules.core.decision import Decision
from adjudge.modules.schema.case import Row
from adjudge.optimize.dataset import input_key
from adjudge.runtime.errors import DataWarning
from adjudge.runtime.rows import PlacedRow
from adjudge.runtime.text import quoted


def digest(decision: Decision[Any], row: Row) -> str:
    """Equal for rows that ask the same. A program keeps these in place of the rows that it has seen."""
    asked = [input_key(decision, row) or decision.text_of_row(row), row.get("board"), row.get("history")]
    return hashlib.blake2b(quoted(asked).encode(), digest_size=6).hexdigest()


def audit(decision: Decision[Any], rows: Sequence[PlacedRow], trained_on: Collection[str] = ()) -> list[str]:
    first: dict[tuple[str, str], tuple[str, Any]] = {}
    found: dict[str, list[str]] = {}
    for row in rows:
        key, label = digest(decision, row.data), row.data.get("expected")
        label = label.strip().casefold() if isinstance(label, str) else label
        rest = [row.data.get(name) for name in ("type", "instruction", "task")]
        asked = key, quoted([*rest, sorted(map(str, row.data.get("types") or ()))])
        place, earlier = first.setdefault(asked, (row.place, label))
        if place != row.place:
            kind = (
                "the same input and label as an earlier row"
                if earlier == label
                else "the same input as an earlier row, and another label"
            )
            found.setdefault(kind, []).append(f"{row.place}, like {place.rpartition(', ')[2]}")
        if key in trained_on:
            found.setdefault("an input that was trained on, which flatters the score", []).append(row.place)
    notes = [
        f"{len(places):,} {'row has' if len(places) == 1 else 'rows have'} {kind}; the first is {places[0]}"
        for kind, places in found.items()
    ]
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=3)
    return notes
