"""The keys of a saved program and their types. A stage checks its own values as it loads."""

from __future__ import annotations

from typing import Annotated, Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict  # Before Python 3.12, pydantic takes no other.

from adjudge.modules.storage.checking import Count, Number, checked

Version = Annotated[int, Field(ge=1)]


class SideFile(TypedDict):
    path: str
    sha256: str


class Hooks(TypedDict):
    rules: list[str]
    checks: list[str]
    fallback: bool
    preprocess: NotRequired[str | None]


class BuiltInSignature(TypedDict):
    built_in: str
    version: Version


class Predictor(TypedDict):
    signature: dict[str, Any]
    instructions: str
    demos: list[dict[str, Any]]


class Described(TypedDict, total=False):
    """All that a choice reads of a type."""

    description: str | None


class Schema(Described, total=False):
    """The frame of a JSON Schema. The whole standard would take seconds to check on many types."""

    type: str | list[str]
    properties: dict[str, Any]
    required: bool | list[str]
    enum: list[Any]
    anyOf: list[Any]


class Settings(TypedDict):
    """A decision of your own may add others."""

    types: NotRequired[Annotated[dict[str, Described], Field(min_length=1)] | None]
    allow_none: NotRequired[bool | None]
    many: NotRequired[bool]
    keep_board: NotRequired[bool]


Manifest = TypedDict(
    "Manifest",
    {
        "decision": str,
        "class": str,
        "hooks": Hooks,
        "predictors": dict[str, Predictor],
        "settings": Settings,
        "files": dict[str, Any],
        "hashes": NotRequired[dict[str, str]],
    },
)


class StageRecord(TypedDict):
    kind: str
    features: int
    beats_model: str | None
    claims_bound: bool


class ModelCalibration(TypedDict):
    model: str
    slope: Number
    intercept: Number


class AnyState(TypedDict):
    """What is compiled, in every format. A larger DSPy program saves this part alone."""

    settings: Settings
    learned: dict[str, Any] | None
    nearest: Count
    calibration: ModelCalibration | None
    record: dict[str, Any]
    files: dict[str, Any]


class State(AnyState):
    stage: StageRecord | None


def check_schema(schema: Any, key: str) -> None:
    if isinstance(schema, bool):
        return
    checked(schema, Schema, key)
    for group in schema.keys() & {"properties", "$defs"}:
        for name, each in checked(schema[group], dict[str, Any], f"{key}.{group}").items():
            check_schema(each, f"{key}.{group}.{name}")
    for number, each in enumerate(schema.get("anyOf", ())):
        check_schema(each, f"{key}.anyOf.{number}")
    if not isinstance(items := schema.get("items", True), list):
        check_schema(items, f"{key}.items")
