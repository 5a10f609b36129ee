"""The program format's version, and the migration from the one before."""

from __future__ import annotations

import base64
import json
from collections.abc import Collection
from typing import Any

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


def upgraded(state: dict[str, Any], kinds: Collection[str]) -> dict[str, Any]:
    """A program's compiled state in today's format, with its files as bytes.

    Format 1 did not name its stages, so they are told apart among the `kinds` that the decision has.
    """
    state = state if "format" in state else _from_dspy_state_1(state)
    check_format(state["format"], "the saved state")
    files = {
        name: base64.b64decode(each) if isinstance(each, str) else each
        for name, each in state["files"].items()
    }
    state = {**state, "files": files}
    return _from_format_1(state, kinds) if state["format"] == 1 else state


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
    weights = json.loads(files.get(_WEIGHTS, b"{}"))
    beats_model = learned.pop("beats_model", None)
    kind = "weighing" if weights else "heads" if learned else None
    if learned and "requests" in kinds:
        kind, files[_WEIGHTS] = "requests", as_bytes(weights.get("joins", {}))
    elif "fullest" in weights and "parser" in kinds:
        kind, beats_model = "parser", weights["beats_model"]
        learned = {name: weights[name] for name in _PARSER_TERMS}
        files[_WEIGHTS] = as_bytes({"calibrated": weights["calibrated"], "refitted": weights["fullest"]})
    elif "weights" in weights and "cues-and-reader" in kinds:
        kind, beats_model = "cues-and-reader", weights["beats_model"]
    is_shipped = state["record"].get("data", {}).get("sha256") == _SHIPPED_ROWS
    stage = kind and {"kind": kind, "features": 1, "beats_model": beats_model, "claims_bound": not is_shipped}
    return {**state, "format": 2, "stage": stage, "learned": learned, "files": files}
