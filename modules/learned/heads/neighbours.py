"""Some labelled rows with their vectors: the nearest ones to a text, and whether any is near at all."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from adjudge.modules.learned.heads.features import KERNEL_SHARPNESS, dot_rows
from adjudge.runtime.encoder.encoder import Vectors
from adjudge.runtime.lazy import cached_property

_SHOWN = 3


def centred(vectors: Vectors, centre: Vectors) -> Vectors:
    moved = vectors - centre
    return moved / (np.linalg.norm(moved, axis=-1, keepdims=True) + 1e-9)  # type: ignore[no-any-return]


def kernel(cosines: Vectors) -> Vectors:
    return np.exp(KERNEL_SHARPNESS * (cosines - 1))  # type: ignore[no-any-return]


@dataclass
class Neighbours:
    vectors: Vectors
    """Of the rows, and then of the types' names."""
    texts: list[str]
    labels: list[Any]
    weights: Vectors | None = None
    """A kernel model of the types, a row for each, which scores low where the rows say nothing."""
    scope_below: float | None = None
    """Under this, a text is out of scope. None where the rows had examples of that."""

    @cached_property
    def _centred(self) -> tuple[Vectors, Vectors]:
        centre = self.vectors.mean(0)
        return centre, centred(self.vectors, centre)

    def scope(self, vector: Vectors) -> float:
        nearness = float(dot_rows(self.vectors, vector).max())
        if self.weights is None:
            return nearness
        centre, rows = self._centred
        return nearness + float(dot_rows(self.weights, kernel(dot_rows(rows, centred(vector, centre)))).max())

    def is_out_of_scope(self, vector: Vectors) -> bool:
        return self.scope_below is not None and self.scope(vector) < self.scope_below

    def nearest(self, vector: Vectors) -> list[dict[str, Any]]:
        cosines = dot_rows(self.vectors[: len(self.texts)], vector)
        return [
            {"text": self.texts[row], "label": self.labels[row], "similarity": round(float(cosines[row]), 3)}
            for row in (-cosines).argsort()[:_SHOWN]
        ]
