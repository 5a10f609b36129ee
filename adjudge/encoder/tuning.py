"""Low-rank changes to an encoder's weights, as text that fits in a saved program."""

from __future__ import annotations

import base64
import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrices = Mapping[str, NDArray[np.float32]]
"""`LAYER.up @ LAYER.down` is added to `LAYER.weight`."""


def pack_matrices(matrices: Matrices) -> str:
    arrays: dict[str, Any] = {}
    for name, matrix in matrices.items():
        scale = np.float32(np.abs(matrix).max() / 127 or 1)
        arrays |= {name: np.rint(matrix / scale).astype(np.int8), f"{name} scale": np.array(scale)}
    np.savez_compressed(content := io.BytesIO(), allow_pickle=False, **arrays)
    return base64.b64encode(content.getvalue()).decode()


def unpack_matrices(text: str) -> Matrices:
    with np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False) as arrays:
        return {name: arrays[name] * arrays[f"{name} scale"] for name in arrays if " " not in name}
