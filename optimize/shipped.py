"""Rebuild the programs that come with the package, from the example sets beside them.

Run `make programs`, or `python -m adjudge.optimize.shipped NAME ...` for some of them.
"""

from __future__ import annotations

import json
import sys
from dataclasses import replace
from typing import Any

from adjudge.modules.catalog import BUILT_IN
from adjudge.modules.instructions.decision import Instructions
from adjudge.modules.instructions.parser import Parser
from adjudge.optimize.compiling import compile
from adjudge.optimize.dataset import all_rows
from adjudge.optimize.learned.chat.trainer import fit_static_weights
from adjudge.runtime.files import shipped_data

_RECIPES: dict[str, dict[str, Any]] = {
    "readiness": {"optimizer": "bootstrap", "demos": 4, "budget": 36},
    "instructions": {"optimizer": "bootstrap", "demos": 6, "budget": 40, "max_error": 0.05},
    "finished": {"optimizer": "bootstrap", "demos": 4, "budget": 44},
}


def rebuild(name: str) -> None:
    folder, decision = shipped_data(name), BUILT_IN[name](shipped=False)
    if isinstance(decision, Instructions):
        weights = fit_static_weights(
            decision,
            [row.data for row in all_rows(decision, folder / "train.jsonl") if "writer" not in row.data],
        )
        tables = ",\n".join(f"{json.dumps(key)}: {json.dumps(table)}" for key, table in weights.items())
        (folder / "static_weights.json").write_text(f"{{\n{tables}\n}}\n")
    program = compile(decision, folder, **_RECIPES[name])
    if isinstance(stage := program.compiled.stage, Parser):  # With no bound to keep, every row may teach.
        program.compiled.stage = replace(stage, calibrated=stage.refitted)
    program.compiled.claims_bound = False
    program.save(folder / "program")


if __name__ == "__main__":
    for each in sys.argv[1:] or _RECIPES:
        rebuild(each)
