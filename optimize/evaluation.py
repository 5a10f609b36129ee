"""Run a decision over labelled rows."""

from __future__ import annotations

import asyncio
import random
from collections.abc import Mapping
from typing import Any

from tqdm.auto import tqdm

from adjudge.errors import InputError, ModelError
from adjudge.modules.compiled import Compiled, Row
from adjudge.modules.decision import Decision
from adjudge.optimize.dataset import all_rows, located, needed_split, working_copy
from adjudge.optimize.metrics import Judgement, judge
from adjudge.optimize.report import Report
from adjudge.rows import PlacedRow


def evaluate(
    decision: Decision[Any],
    data: Any,
    *,
    sample: int | None = None,
    seed: int = 0,
    compare: Mapping[str, Decision[Any]] | None = None,
    baselines: bool = False,
    progress: bool = True,
) -> Report:
    """Score a decision on labelled rows: a file, a folder's `test.jsonl`, or rows in memory.

    `sample` scores that many rows, drawn with `seed`. `compare` names other decisions to score on
    the same rows, and `baselines` adds the same decision uncompiled.
    """
    if sample is not None and sample < 1:
        raise InputError(f"sample must be at least 1, not {sample}")
    program = working_copy(decision, data)
    rows = all_rows(needed_split(data, "test"))
    if sample is not None and sample < len(rows):
        rows = [rows[index] for index in sorted(random.Random(seed).sample(range(len(rows)), sample))]
    if not program.record:
        program.adapt_to([row.data for row in rows])
    for row in rows:  # A bad last row must not surface after an hour of calls.
        with located(row.place):
            program.case_of(program.inputs_of(row.data)) if "accepted" in row.data else program.labelled(
                row.data
            )
    others = {name: working_copy(other, data) for name, other in (compare or {}).items()}
    if baselines:
        others["uncompiled"] = uncompiled(program)
    judged = _judge_all(program, rows, "Evaluating", progress)
    return Report(judged, {name: _judge_all(other, rows, name, progress) for name, other in others.items()})


async def aevaluate(decision: Decision[Any], data: Any, **options: Any) -> Report:
    return await asyncio.to_thread(evaluate, decision, data, **options)


def uncompiled(program: Decision[Any]) -> Decision[Any]:
    blank: Decision[Any] = program.deepcopy()
    blank.compiled = Compiled()
    for name, signature in blank.declared.items():
        predictor = getattr(blank, name)
        predictor.signature, predictor.demos = signature, []
    return blank


def _judge_all(program: Decision[Any], rows: list[PlacedRow], title: str, progress: bool) -> list[Judgement]:
    shown = tqdm(rows, title, unit="row", disable=not progress, leave=False)
    return [judge_row(program, row.data, row.place) for row in shown]


def judge_row(program: Decision[Any], row: Row, place: str) -> Judgement:
    with located(place):
        result = program(**program.inputs_of(row))
    if result._model_failed:
        raise ModelError(
            f"{place}: the model failed, and its fallback is not scored in its place: {result.error}"
        )
    return judge(program, row, result, place)
