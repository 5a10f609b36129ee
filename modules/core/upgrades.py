"""Tell whether a program is clearly worse than the saved one that it is about to replace."""

from __future__ import annotations

import contextlib
import json
import math
import random
import warnings
from pathlib import Path
from typing import Any

from adjudge.modules.core.hooks import Hooks
from adjudge.modules.core.values import labelled
from adjudge.modules.schema.case import NO_ANSWER
from adjudge.modules.storage.folder import is_program, read_program
from adjudge.modules.storage.formats import EXAMPLES
from adjudge.runtime.errors import AdjudgeError, DataWarning, ProgramError

_MOST_ROWS, _LEAST_ROWS = 200, 30
_LEAST_ERROR_GAP, _LEAST_COVERAGE_GAP = 0.03, 0.2


def check_upgrade(program: Hooks[Any], path: Path, refuse_worse: bool) -> None:
    if worse := _shortfalls(program, path):
        problem = f"the new program is CLEARLY WORSE than the one in {path}: {'; '.join(worse)}"
        if refuse_worse:
            raise ProgramError(f"{problem}. Nothing was replaced.")
        warnings.warn(f"{problem}. To undo this, run: adjudge rollback {path}", DataWarning, stacklevel=3)


def _shortfalls(program: Hooks[Any], path: Path) -> list[str]:
    try:
        saved = read_program(path) if is_program(path) else {}
        old, new = saved["record"]["learned"], program.compiled.record.get("learned") or {}
        old_rows, old_wrong = old["held_out_rows"], old["answered_wrong"] + old["guessed_wrong"]
        before = old["answered"] / old_rows
        examples = json.loads(saved["files"].get(EXAMPLES, b"[]"))
    except (AdjudgeError, LookupError, TypeError, ValueError, ZeroDivisionError):  # There is nothing to lose.
        return []
    found, rows = [], new.get("held_out_rows", 0)
    if before - (after := new["answered"] / rows if rows else 0.0) >= _LEAST_COVERAGE_GAP:
        found.append(f"it answers {after:.0%} by itself, against {before:.0%}")
    wrong = new["answered_wrong"] + new["guessed_wrong"] if rows else 0
    # The new rows may be easier or harder than the old, so the old ones are the fairer test.
    if len(missed := _missed(program, examples)) >= _LEAST_ROWS and not new.get("left_to_model"):
        rows, wrong = len(missed), sum(missed)
    if rows:
        gap, both = wrong / rows - old_wrong / old_rows, (wrong + old_wrong) / (rows + old_rows)
        if gap >= max(_LEAST_ERROR_GAP, 2 * math.sqrt(both * (1 - both) * (1 / rows + 1 / old_rows))):
            found.append(
                f"its guess is right on {1 - wrong / rows:.0%}, against {1 - old_wrong / old_rows:.0%}"
            )
    return found


def _missed(program: Hooks[Any], examples: list[Any]) -> list[bool]:
    """For some of the old program's rows that the new one was not given, whether its guess is wrong."""
    if program.compiled.stage is None:
        return []
    own = {json.dumps(row, sort_keys=True) for row in program.compiled.bank.rows}
    unseen, missed = [row for row in examples if json.dumps(row, sort_keys=True) not in own], []
    for row in random.Random(0).sample(unseen, min(len(unseen), _MOST_ROWS)):
        with contextlib.suppress(AdjudgeError):  # Its type may be gone.
            case, expected = labelled(program, row)
            value = program.opinion(case).value
            missed.append(
                value is NO_ANSWER or not program.is_right(case, expected, program.to_plain(case, value))
            )
    return missed
