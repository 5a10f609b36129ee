"""Read safetensors checkpoints. The safetensors package cannot give bfloat16 without torch."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adjudge.runtime.errors import ModelError

_DTYPES = {"BF16": "<u2", "F16": "<f2", "F32": "<f4", "I64": "<i8"}


def read_tensors(checkpoint: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    """Each tensor, mapped from disk."""
    for path in sorted(checkpoint.glob("*.safetensors")):
        with path.open("rb") as file:
            size = int.from_bytes(file.read(8), "little")
            header = json.loads(file.read(size))
        header.pop("__metadata__", None)
        for name, entry in header.items():
            if entry["dtype"] not in _DTYPES:
                raise ModelError(f"{path}: cannot convert {entry['dtype']} weights")
            offset = 8 + size + entry["data_offsets"][0]
            yield name, np.memmap(path, _DTYPES[entry["dtype"]], "r", offset, tuple(entry["shape"]))


def floats(weights: NDArray[Any]) -> NDArray[np.float32]:
    if weights.dtype == np.uint16:  # bfloat16 is the top half of a float32
        return (np.asarray(weights, np.uint32) << np.uint32(16)).view(np.float32)
    return np.ascontiguousarray(weights, np.float32)
