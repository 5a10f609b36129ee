"""Read the low-rank changes to an encoder's weights that a saved program holds as text."""

from __future__ import annotations

import base64
import io
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Matrices = Mapping[str, NDArray[np.float32]]
"""`LAYER.up @ LAYER.down` is added to `LAYER.weight`."""


def unpack_matrices(text: str) -> Matrices:
    with np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False) as arrays:
        return {name: arrays[name] * arrays[f"{name} scale"] for name in arrays if " " not in name}
