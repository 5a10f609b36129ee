"""Find the parts of long or structured inputs, and learn how much each one matters."""

from __future__ import annotations

import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy.linalg
import scipy.special

from adjudge.modules.learned.heads.neighbours import kernel
from adjudge.modules.learned.heads.reader import PASSAGES, Part
from adjudge.modules.schema.spellings import POINT, number_readings
from adjudge.runtime.text import text_of

MOST_WEIGHED = 600
_MOST_CATEGORIES, _QUANTILES, _MOST_FIELDS = 50, 24, 24
_WEIGHTS = (0.0, 0.5, 1.0, 2.0)
_LEAST_SHARE, _LEAST_GAIN = 0.05, 0.01
_RIDGE, _SHARPNESS = 0.1, 6.0


def parts_of(rows: Sequence[dict[str, Any]]) -> list[Part]:
    """The main text's start first."""
    columns: dict[str, list[Any]] = defaultdict(list)
    for row in rows:
        for path, value in row.items():
            columns[path].append(value)
    parts = []
    for path, values in sorted(
        columns.items(), key=lambda each: -sum(len(text_of(value)) for value in each[1])
    )[:_MOST_FIELDS]:
        texts = [text_of(value) for value in values]
        categories, is_whole = sorted({text.strip().casefold() for text in texts}), len(values) == len(rows)
        if (
            path
            and len(categories) > 2
            and all(POINT in number_readings(text) and "," not in text for text in texts)
        ):
            cuts = np.quantile(
                [float(number_readings(text)[POINT]) for text in texts],
                np.linspace(0, 1, _QUANTILES + 1)[1:-1],
            )
            parts.append(Part(path, "number", values=np.unique(cuts).tolist(), is_always_given=is_whole))
        elif (
            path
            and len(categories) <= min(_MOST_CATEGORIES, len(texts) / 3)
            and statistics.mean(len(text.split()) for text in texts) < 3
        ):
            parts.append(Part(path, "category", values=categories, is_always_given=is_whole))
        else:
            start = Part(path, "start")
            others = (Part(path, kind, 0.0) for kind in PASSAGES if kind != "start")
            parts += [start, *(part for part in others if _is_common(part, start, values[:MOST_WEIGHED]))]
    return sorted(parts, key=lambda part: part.kind not in PASSAGES)


def _is_common(part: Part, start: Part, values: list[Any]) -> bool:
    return sum(
        part.passage(value) not in ("", start.passage(value)) for value in values
    ) >= _LEAST_SHARE * len(values)


def weigh(
    parts: list[Part], rows: Sequence[dict[str, Any]], targets: Any, encode: Callable[[list[str]], Any]
) -> None:
    """Change one weight at a time, while that lowers a kernel model's leave-one-out loss."""
    grams = []
    for part in parts:
        values = [row.get(part.path) for row in rows]
        if part.kind in PASSAGES:
            passages = [part.passage(value) for value in values]
            vectors = encode(passages) * np.array([bool(each) for each in passages])[:, None]
        else:
            vectors = np.array([part.vector(value) for value in values])
        vectors = vectors - vectors.mean(0)
        grams.append(vectors @ vectors.T)

    def loss() -> float:
        gram: Any = sum(part.weight**2 * each for part, each in zip(parts, grams, strict=True))
        lengths = np.sqrt(np.diag(gram)) + 1e-9
        inverse = scipy.linalg.inv(kernel(gram / lengths / lengths[:, None]) + _RIDGE * np.eye(len(gram)))
        left_out = targets - inverse @ targets / np.diag(inverse)[:, None]
        return float(-np.mean(scipy.special.log_expit(_SHARPNESS * (left_out - 0.5) * (2 * targets - 1))))

    best = loss()
    for part in [*parts[::-1], *parts]:
        for weight in _WEIGHTS:
            before, part.weight = part.weight, weight
            # Reading a passage takes time, so it has to earn its place.
            margin = 1 if weight == 0 else 1 - _LEAST_GAIN
            if weight != before and any(each.weight for each in parts) and (found := loss()) < best * margin:
                best = found
            else:
                part.weight = before
