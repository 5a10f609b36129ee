"""Write a decision's compiled state. It holds no model, key, address or code."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import dspy

from adjudge.modules.case import NO_ANSWER
from adjudge.modules.checks import name_of
from adjudge.modules.differences import describe_signature
from adjudge.modules.program_folder import write_folder
from adjudge.signatures.versions import VERSIONS

if TYPE_CHECKING:
    from adjudge.modules.decision import Decision

EXAMPLES, HEADS, WEIGHTS, SEEN = "examples.json", "heads.npz", "weights.json", "seen.txt"


def save_program(decision: Decision[Any], folder: str | os.PathLike[str]) -> None:
    state = decision.compiled.dump_state(json_mode=False)
    examples, heads = state.pop("examples"), state.pop("heads")
    weighing, seen = state.pop("weighing"), state.pop("seen")
    lines = ",\n".join(json.dumps(row, ensure_ascii=False) for row in examples)
    manifest = {
        "decision": decision.name,
        "class": type(decision).__name__,
        "settings": decision.settings(),
        "hooks": {
            "rules": [name_of(rule) for rule in decision.hooks.rules],
            "checks": [name_of(check) for check in decision.hooks.checks],
            "fallback": decision.hooks.fallback is not NO_ANSWER,
        },
        "predictors": {
            name: {
                "signature": _signature_record(signature),
                "instructions": getattr(decision, name).signature.instructions,
                "demos": [decision.storable(demo) for demo in getattr(decision, name).demos],
            }
            for name, signature in decision.declared.items()
        },
        **state,
    }
    files = {EXAMPLES: f"[\n{lines}\n]\n".encode() if examples else b"", HEADS: heads, SEEN: seen.encode()}
    files[WEIGHTS] = json.dumps(weighing, separators=(",", ":")).encode() if weighing else b""
    write_folder(Path(folder), manifest, {name: content for name, content in files.items() if content})


def _signature_record(signature: type[dspy.Signature]) -> dict[str, Any]:
    for name, versions in VERSIONS.items():
        if signature in versions:
            return {"built_in": name, "version": versions.index(signature) + 1}
    return describe_signature(signature)
