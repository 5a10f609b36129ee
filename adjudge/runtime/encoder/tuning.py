"""Low-rank changes to an encoder's weights, which a saved program holds as text."""

from __future__ import annotations

import base64
import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrices = Mapping[str, NDArray[np.float32]]
"""`LAYER.up @ LAYER.down` is added to `LAYER.weight`."""


def unpack_matrices(text: str) -> Matrices:
    with np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False) as arrays:
        return {name: arrays[name] * arrays[f"{name} scale"] for name in arrays if " " not in name}


def pack_matrices(matrices: Matrices) -> str:
    """At eight bits, like the weights that they are added to."""
    arrays: dict[str, Any] = {}
    for name, matrix in matrices.items():
        scale = arrays[f"{name} scale"] = np.float32(np.abs(matrix).max() / 127 + 1e-12)
        arrays[name] = np.rint(matrix / scale).astype(np.int8)
    np.savez(content := io.BytesIO(), **arrays)
    return base64.b64encode(content.getvalue()).decode()


@dataclass(frozen=True)
class Checkpoint:
    """A BERT's own weights, to tune."""

    weights: Matrices
    layers: int
    heads: int
