"""The program format's version, and the migration from the one before."""

from __future__ import annotations

import base64
from collections.abc import Collection
from typing import Any

from adjudge.modules.storage.checking import DamagedProgram, checked, json_file
from adjudge.modules.storage.manifest import AnyState, State, Version
from adjudge.runtime.errors import ProgramError
from adjudge.runtime.text import as_bytes

FORMAT_VERSION = 2
EXAMPLES, SEEN = "examples.json", "seen.txt"
_WEIGHTS = "weights.json"
_PARSER_TERMS = ("threshold", "outcome_thresholds", "slope", "intercept", "most_characters")
# The rows that the instructions program of format 1 was shipped from.
_SHIPPED_ROWS = "ee5c522429c4b789fd501caa9b5bf9074cadcf3b765d551b7808ca3a770d00fa"


def check_format(version: int, place: str) -> None:
    if version > FORMAT_VERSION:
        raise ProgramError(
            f"{place} has format {version}, newer than this adjudge's {FORMAT_VERSION}. Upgrade adjudge."
        )


def decoded(name: str, content: Any) -> bytes:
    """A file's content, which JSON holds as base64."""
    try:
        return content if isinstance(content, bytes) else base64.b64decode(content, validate=True)
    except (ValueError, TypeError):
        raise DamagedProgram(f"`files.{name}` is not base64") from None


def upgraded(state: dict[str, Any], kinds: Collection[str]) -> dict[str, Any]:
    """A program's compiled state in today's format, with its files as bytes.

    Format 1 did not name its stages, so they are told apart among the `kinds` that the decision has.
    """
    state = state if "format" in state else _from_dspy_state_1(state)
    check_format(checked(state["format"], Version, "format"), "the saved state")
    files = checked(state, AnyState)["files"]
    state = {**state, "files": {name: decoded(name, each) for name, each in files.items()}}
    state = checked(_from_format_1(state, kinds) if state["format"] == 1 else state, State)
    left = [*(state["learned"] or ()), *state["files"].keys() - {EXAMPLES, SEEN}]
    if left and state["stage"] is None:
        raise DamagedProgram(f"`stage` or `learned` is empty, and yet it holds a stage's {left[0]}")
    return state


def _from_dspy_state_1(state: dict[str, Any]) -> dict[str, Any]:
    """Inside a larger DSPy program, format 1 had a key for each file."""
    files = {
        EXAMPLES: as_bytes(state["examples"]),
        SEEN: state["seen"].encode(),
        "heads.npz": state["heads"],
        _WEIGHTS: state["weighing"] and as_bytes(state["weighing"]),
    }
    return {
        **state,
        "format": 1,
        "settings": {},
        "files": {name: each for name, each in files.items() if each},
    }


def _from_format_1(state: dict[str, Any], kinds: Collection[str]) -> dict[str, Any]:
    files, learned = dict(state["files"]), dict(state["learned"] or {})
    weights = json_file(files, _WEIGHTS, dict[str, Any]) if _WEIGHTS in files else {}
    if not weights:
        files.pop(_WEIGHTS, None)
    beats_model = checked(learned.pop("beats_model", None), str | None, "learned.beats_model")
    kind = "weighing" if weights else "heads" if learned else None
    if learned and "requests" in kinds:
        kind, files[_WEIGHTS] = "requests", as_bytes(weights.get("joins", {}))
    elif "fullest" in weights and "parser" in kinds:
        kind, beats_model = "parser", weights["beats_model"]
        learned = {name: weights[name] for name in _PARSER_TERMS}
        files[_WEIGHTS] = as_bytes({"calibrated": weights["calibrated"], "refitted": weights["fullest"]})
    elif "weights" in weights and "cues-and-reader" in kinds:
        kind, beats_model = "cues-and-reader", weights["beats_model"]
    data = checked(state["record"].get("data", {}), dict[str, Any], "record.data")
    is_shipped = checked(data.get("sha256", ""), str, "record.data.sha256") == _SHIPPED_ROWS
    stage = kind and {"kind": kind, "features": 1, "beats_model": beats_model, "claims_bound": not is_shipped}
    return {**state, "format": 2, "stage": stage, "learned": learned, "files": files}
