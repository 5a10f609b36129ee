"""Heads as one .npz file of plain arrays and JSON, with no pickle."""

from __future__ import annotations

import dataclasses
import io
import json
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np

from adjudge.modules.learned.heads.features import Classifier, FeatureSpace, Sketch
from adjudge.modules.learned.heads.filling import Fields, Finder, Worded
from adjudge.modules.learned.heads.head import Head, Tuned
from adjudge.modules.learned.heads.neighbours import Neighbours
from adjudge.modules.learned.heads.quick import Quick
from adjudge.modules.learned.heads.reader import Part, Reader
from adjudge.modules.learned.heads.several import Several
from adjudge.modules.learned.heads.tagger import Tagger
from adjudge.modules.learned.heads.v1.filler import Filler
from adjudge.modules.learned.values.habits import Habits
from adjudge.modules.learned.values.slots import Slot

_PARTS = {
    kind.__name__: kind
    for kind in (
        Head,
        FeatureSpace,
        Classifier,
        Filler,
        Tagger,
        Neighbours,
        Tuned,
        Fields,
        Finder,
        Worded,
        Habits,
        Several,
        Slot,
        Reader,
        Part,
        Quick,
        Sketch,
    )
}
_INDEX = "heads.json"


def pack(parts: Sequence[Any]) -> bytes:
    buffer, numbers = io.BytesIO(), dict[int, int]()
    with zipfile.ZipFile(buffer, "w") as archive:

        def add(name: str, content: bytes) -> None:
            # A bare ZipInfo has a fixed date, so the same heads give the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)

        def describe(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                halved = value.astype(np.float16)
                np.save(
                    content := io.BytesIO(),
                    halved if np.array_equal(halved, value) else value,
                    allow_pickle=False,
                )
                add(name := f"{len(archive.filelist)}.npy", content.getvalue())
                return {"array": name}
            if id(value) in numbers:
                return {"same": numbers[id(value)]}
            if dataclasses.is_dataclass(value):
                number = numbers[id(value)] = len(numbers)
                fields = {
                    each.name: describe(getattr(value, each.name)) for each in dataclasses.fields(value)
                }
                return {"part": type(value).__name__, "number": number, "fields": fields}
            if isinstance(value, dict) and any(map(dataclasses.is_dataclass, value.values())):
                return {"parts": {key: describe(item) for key, item in value.items()}}
            return {"data": value}

        with np.errstate(over="ignore"):
            add(_INDEX, json.dumps([describe(part) for part in parts if part is not None]).encode())
    return buffer.getvalue()


def unpack(content: bytes) -> list[Any]:
    built: dict[int | None, Any] = {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:

        def build(entry: dict[str, Any]) -> Any:
            if "array" in entry:
                return np.load(io.BytesIO(archive.read(entry["array"])), allow_pickle=False).astype(
                    np.float32
                )
            if "part" in entry:
                fields = {name: build(item) for name, item in entry["fields"].items()}
                part = built[entry.get("number")] = _PARTS[entry["part"]](**fields)
                return part
            if "same" in entry:
                return built[entry["same"]]
            if "parts" in entry:
                return {key: build(item) for key, item in entry["parts"].items()}
            return entry["data"]

        return [build(entry) for entry in json.loads(archive.read(_INDEX))]
