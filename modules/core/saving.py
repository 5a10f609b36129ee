"""Describe a decision's compiled state for storage. It holds no model, key, address or code."""

from __future__ import annotations

from typing import Any

import dspy

from adjudge.modules.core.checks import name_of
from adjudge.modules.core.hooks import Hooks
from adjudge.modules.schema.case import NO_ANSWER
from adjudge.modules.schema.differences import describe_signature
from adjudge.signatures.versions import VERSIONS


def described(decision: Hooks[Any]) -> dict[str, Any]:
    callables = decision.callables
    return {
        "decision": decision.name,
        "class": type(decision).__name__,
        "hooks": {
            "rules": [name_of(rule) for rule in callables.rules],
            "checks": [name_of(check) for check in callables.checks],
            "fallback": callables.fallback is not NO_ANSWER,
            "preprocess": callables.preprocess and name_of(callables.preprocess),
        },
        "predictors": {
            name: {
                "signature": _signature_record(signature),
                "instructions": getattr(decision, name).signature.instructions,
                "demos": [decision.stored_row(dict(demo)) for demo in getattr(decision, name).demos],
            }
            for name, signature in decision.declared.items()
        },
        **decision.compiled.dump_state(json_mode=False),
        "settings": decision.settings(),
    }


def _signature_record(signature: type[dspy.Signature]) -> dict[str, Any]:
    for name, versions in VERSIONS.items():
        if signature in versions:
            return {"built_in": name, "version": versions.index(signature) + 1}
    return describe_signature(signature)
