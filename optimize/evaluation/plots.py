"""The page's two plots, as inline SVG, so that it needs no script and no plotting library."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from adjudge.runtime.text import counted

_WIDTH, _HEIGHT, _LEFT, _BOTTOM, _EDGE = 420, 280, 56, 44, 16
Place = Callable[[float, float], tuple[float, float]]


def _frame(across: str, up: str, top: float) -> tuple[str, Place]:
    def place(x: float, y: float) -> tuple[float, float]:
        left, low = (
            _LEFT + x * (_WIDTH - _LEFT - _EDGE - 4),
            _HEIGHT - _BOTTOM - y / top * (_HEIGHT - _BOTTOM - _EDGE),
        )
        return round(left, 1), round(low, 1)

    parts = [f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{up} against {across}">']
    for share in (0, 0.25, 0.5, 0.75, 1):
        (left, y), (right, _), (x, low) = place(0, share * top), place(1, 0), place(share, 0)
        parts += [
            f'<path class="grid" d="M{left} {y}H{right}"/>',
            f'<text x="{left - 6}" y="{y + 4}" text-anchor="end">{share * top * 100:g}%</text>',
            f'<text x="{x}" y="{low + 17}" text-anchor="middle">{share:.0%}</text>',
        ]
    parts.append(f'<text x="{place(0.5, 0)[0]}" y="{_HEIGHT - 6}" text-anchor="middle">{across}</text>')
    parts.append(
        f'<text transform="translate(12 {place(0, top / 2)[1]}) rotate(-90)" text-anchor="middle">{up}</text>'
    )
    return "".join(parts), place


def calibration(bands: list[dict[str, Any]]) -> str:
    svg, place = _frame("confidence", "right", 1)
    svg += '<path class="ideal" d="M{} {}L{} {}"/>'.format(*place(0, 0), *place(1, 1))
    for band in bands:
        x, y = place(band["confidence"], band["accuracy"])
        low, high = (place(0, bound)[1] for bound in band["accuracy_interval"])
        svg += (
            f'<path class="range" d="M{x} {low}V{high}"/><circle cx="{x}" cy="{y}" '
            f'r="3.5"><title>{counted(band["rows"], "row")}</title></circle>'
        )
    return svg + "</svg>"


def coverage(points: list[dict[str, float]]) -> str:
    top = max(1, math.ceil(max(point["error"] for point in points) * 25)) / 25
    svg, place = _frame("share of rows answered, surest first", "error", top)
    places = [place(point["coverage"], point["error"]) for point in points]
    line = " ".join(f"{x},{y}" for x, y in places)
    return svg + '<polyline points="{}"/><circle cx="{}" cy="{}" r="3.5"/></svg>'.format(line, *places[-1])
