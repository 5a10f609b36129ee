"""Small typed decisions for agent systems: compile offline, load in production, evaluate anywhere."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from adjudge.runtime.errors import (
    AdjudgeError,
    DataWarning,
    InputError,
    ModelError,
    ProgramError,
    UndecidedError,
)

if TYPE_CHECKING:
    from adjudge.backends.claude_cli import ClaudeCLIBackend
    from adjudge.backends.protocol import LM, DSPyBackend
    from adjudge.backends.pydantic_ai import PydanticAIBackend
    from adjudge.modules.catalog.bare import achoose_type, afill, choose_type, fill
    from adjudge.modules.catalog.batch import Batch
    from adjudge.modules.catalog.bundling import bundle
    from adjudge.modules.catalog.loading import load
    from adjudge.modules.choose import Choose
    from adjudge.modules.core.decision import Decision
    from adjudge.modules.core.result import Result
    from adjudge.modules.decide import Decide
    from adjudge.modules.fill import Fill
    from adjudge.modules.finished.decision import Finished
    from adjudge.modules.instructions.decision import Instructions
    from adjudge.modules.instructions.grammar import parse_instruction, render_instruction
    from adjudge.modules.readiness.decision import Readiness
    from adjudge.modules.readiness.poller import Poller
    from adjudge.modules.readiness.retry import RetryPolicy
    from adjudge.modules.readiness.source.tree import board
    from adjudge.modules.storage.folder import rollback
    from adjudge.modules.storage.log import DecisionLog
    from adjudge.optimize.compiling import acompile, compile
    from adjudge.optimize.evaluation.report import Report
    from adjudge.optimize.evaluation.running import aevaluate, evaluate
    from adjudge.optimize.learned.optimizer import LearnedOptimizer
    from adjudge.optimize.suggesting import suggest
    from adjudge.signatures.finished import Status
    from adjudge.signatures.instructions import Operation, Proposal
    from adjudge.signatures.readiness import Verdict
    from adjudge.traffic.auditing import audit, drift
    from adjudge.traffic.monitor import Monitor
    from adjudge.waiting.loop import wait, wait_async

# Names are imported on first use, so that production never loads the code for compiling.
_HOMES = {
    "backends.claude_cli": ["ClaudeCLIBackend"],
    "backends.protocol": ["LM", "DSPyBackend"],
    "backends.pydantic_ai": ["PydanticAIBackend"],
    "modules.choose": ["Choose"],
    "modules.decide": ["Decide"],
    "modules.core.decision": ["Decision"],
    "modules.fill": ["Fill"],
    "modules.finished.decision": ["Finished"],
    "modules.instructions.decision": ["Instructions"],
    "modules.instructions.grammar": ["parse_instruction", "render_instruction"],
    "signatures.instructions": ["Operation", "Proposal"],
    "modules.readiness.decision": ["Readiness"],
    "modules.readiness.poller": ["Poller"],
    "modules.readiness.retry": ["RetryPolicy"],
    "modules.readiness.source.tree": ["board"],
    "signatures.finished": ["Status"],
    "signatures.readiness": ["Verdict"],
    "waiting.loop": ["wait", "wait_async"],
    "modules.storage.log": ["DecisionLog"],
    "modules.catalog.batch": ["Batch"],
    "modules.catalog.loading": ["load"],
    "modules.catalog.bare": ["achoose_type", "afill", "choose_type", "fill"],
    "modules.core.result": ["Result"],
    "modules.catalog.bundling": ["bundle"],
    "modules.storage.folder": ["rollback"],
    "traffic.auditing": ["audit", "drift"],
    "traffic.monitor": ["Monitor"],
    "optimize.suggesting": ["suggest"],
    "optimize.compiling": ["acompile", "compile"],
    "optimize.evaluation.running": ["aevaluate", "evaluate"],
    "optimize.learned.optimizer": ["LearnedOptimizer"],
    "optimize.evaluation.report": ["Report"],
}

__all__ = [
    "LM",
    "AdjudgeError",
    "Batch",
    "Choose",
    "ClaudeCLIBackend",
    "DSPyBackend",
    "DataWarning",
    "Decide",
    "Decision",
    "DecisionLog",
    "Fill",
    "Finished",
    "InputError",
    "Instructions",
    "LearnedOptimizer",
    "ModelError",
    "Monitor",
    "Operation",
    "Poller",
    "ProgramError",
    "Proposal",
    "PydanticAIBackend",
    "Readiness",
    "Report",
    "Result",
    "RetryPolicy",
    "Status",
    "UndecidedError",
    "Verdict",
    "achoose_type",
    "acompile",
    "aevaluate",
    "afill",
    "audit",
    "board",
    "bundle",
    "choose_type",
    "compile",
    "drift",
    "evaluate",
    "fill",
    "load",
    "parse_instruction",
    "render_instruction",
    "rollback",
    "suggest",
    "wait",
    "wait_async",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            value = globals()[name] = getattr(importlib.import_module(f"adjudge.{module}"), name)
            return value
    raise AttributeError(f"module 'adjudge' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
