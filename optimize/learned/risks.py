"""Say which classes an overall figure hides."""

from __future__ import annotations

from typing import Any

_SHOWN = 5


def risks(learned: dict[str, Any]) -> list[str]:
    lines = []
    if lost := learned.get("lost_classes", []):
        lines.append(f"most rows of {_some(lost)} are taken for another class. Label more of them")
    if rare := [name for name in learned.get("rare_classes", ()) if name not in lost]:
        lines.append(
            f"{_some(rare)} has too few rows to measure, and may always be wrong while the bound holds"
        )
    return lines


def _some(names: list[str]) -> str:
    return ", ".join(names[:_SHOWN]) + (f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else "")
