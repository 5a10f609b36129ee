"""Run a decision over labelled rows."""

from __future__ import annotations

import asyncio
import os
import random
import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tqdm.auto import tqdm

from adjudge.modules.core.batches import in_batches
from adjudge.modules.core.decision import Decision
from adjudge.modules.core.result import Result
from adjudge.modules.core.values import case_of, inputs_of, labelled
from adjudge.modules.schema.case import Row
from adjudge.optimize.audit import audit
from adjudge.optimize.dataset import (
    adapt,
    all_rows,
    located,
    needed_split,
    sound_rows,
    teachers_of,
    without_model,
    working_copy,
)
from adjudge.optimize.evaluation.metrics import Judgement, judge
from adjudge.optimize.evaluation.report import Report
from adjudge.runtime.errors import DataWarning, InputError, ModelError
from adjudge.runtime.rows import PlacedRow
from adjudge.runtime.text import counted, quoted

_FAILURES_IN_A_ROW = 3  # One slow row counts as wrong, and does not cost the whole evaluation.


def evaluate(
    decision: Decision[Any],
    data: Any,
    *,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sample: int | None = None,
    seed: int = 0,
    compare: Mapping[str, Decision[Any]] | None = None,
    baselines: bool = False,
    progress: bool = True,
) -> Report:
    """Score a decision on labelled rows: a file, a folder's `test.jsonl`, or rows in memory.

    `sample` scores that many rows, drawn with `seed`. `compare` names other decisions to score on
    the same rows, and `baselines` adds the same decision uncompiled, which costs model calls.
    """
    if sample is not None and sample < 1:
        raise InputError(f"sample must be at least 1, not {sample}")
    program = working_copy(decision, data)
    rows, labels = _drawn(program, needed_split(data, "test"), columns, encoding, sample, seed)
    if not program.record:
        adapt(program, labels)
    for row in rows:  # A bad last row must not surface after an hour of calls.
        with located(row.place):
            case_of(program, inputs_of(program, row.data)) if "accepted" in row.data else labelled(
                program, row.data
            )
    others = {name: working_copy(other, data) for name, other in (compare or {}).items()}
    for other in (other for other in others.values() if not other.record):
        adapt(other, labels)
    notes = audit(program, rows, set(program.compiled.seen.split()))
    if teachers := teachers_of(row.data for row in rows):
        notes.append(
            f"rows were labelled by {' and '.join(teachers)}, so this is agreement with it, not accuracy"
        )
        warnings.warn(notes[-1], DataWarning, stacklevel=2)
    others = {
        "rules only": _rules_only(program),
        **({"uncompiled": uncompiled(program)} if baselines else {}),
        **others,
    }
    judged = _judge_all(program, rows, "Evaluating", progress)
    if away := turned_away(judged):
        notes.append(
            f"the model turned away {counted(len(away), 'row')} as too long or by a content filter, leaving "
            f"a fallback or no answer. The first is {away[0].place}: {away[0].result.error}"
        )
        warnings.warn(notes[-1], DataWarning, stacklevel=2)
    compared = {name: _judge_all(other, rows, name, progress) for name, other in others.items()}
    if majority := _majority(program, judged):
        compared = {"majority": majority, **compared}
    return Report(judged, compared, notes)


async def aevaluate(decision: Decision[Any], data: Any, **options: Any) -> Report:
    return await asyncio.to_thread(evaluate, decision, data, **options)


def _drawn(
    program: Decision[Any],
    source: Any,
    columns: Mapping[str, str] | None,
    encoding: str | None,
    sample: int | None,
    seed: int,
) -> tuple[list[PlacedRow], list[Row]]:
    """The rows to score, and the labels of them all. A file is read twice, so that only a sample is held."""
    if sample is None or not isinstance(source, str | os.PathLike) or not os.path.isfile(source):
        source, columns = all_rows(program, source, columns, encoding), None
    labels = [
        {
            "expected": label if isinstance(label := row.data.get("expected", ""), str | list | None) else "",
            "types": "types" in row.data,
        }
        for row in sound_rows(program, source, columns, encoding)
    ]
    chosen = set(random.Random(seed).sample(range(len(labels)), min(sample or len(labels), len(labels))))
    rows = [
        row for number, row in enumerate(sound_rows(program, source, columns, encoding)) if number in chosen
    ]
    return rows or all_rows(program, source, columns, encoding), labels


def _rules_only(program: Decision[Any]) -> Decision[Any]:
    rules_only = without_model(uncompiled(program))
    rules_only.callbacks, rules_only.compiled.advises_only = [], True
    return rules_only


def uncompiled(program: Decision[Any]) -> Decision[Any]:
    blank: Decision[Any] = program.deepcopy()
    blank.compiled = program.compiled.blank()
    for name, signature in blank.declared.items():
        predictor = getattr(blank, name)
        predictor.signature, predictor.demos = signature, []
    return blank


def _majority(program: Decision[Any], judged: list[Judgement]) -> list[Judgement]:
    """Always giving the commonest label of these very rows."""
    if any(each.expected_label is None for each in judged):
        return []
    counts = Counter(quoted(each.expected) for each in judged)
    model = max(judged, key=lambda each: counts[quoted(each.expected)])
    commonest = model.expected_label
    result: Result[Any] = Result(source="rule")
    result._plain_value = model.expected
    constant = [replace(each, result=result, label=commonest, right=False) for each in judged]
    for each in constant:
        each.fields_right, each.fields_missed, each.fields_extra = [], [], []
        each.right = (
            each.expected_label == commonest
            and judge(program, {**each.inputs, "expected": each.expected}, result).right
        )
    return constant


def _judge_all(program: Decision[Any], rows: list[PlacedRow], title: str, progress: bool) -> list[Judgement]:
    results = in_batches(program, rows, lambda row: inputs_of(program, row.data))
    shown = tqdm(results, title, len(rows), unit="row", disable=None if progress else True, leave=False)
    judged: list[Judgement] = []
    failures: list[Judgement] = []
    model_worked = False
    for row, answer in shown:
        with located(row.place):
            judged.append(judge(program, row.data, result := answer(), row.place))
        if result._model_failed:
            failures.append(judged[-1])
            if len(failures) == _FAILURES_IN_A_ROW:
                raise model_failure(failures[-1])
        elif result.lm_calls:
            failures, model_worked = [], True
    if failures and not model_worked:
        raise model_failure(failures[-1])
    return judged


def turned_away(judged: list[Judgement]) -> list[Judgement]:
    """Rows that a working model would not take."""
    return [
        each
        for each in judged
        if each.result.error and {"fits_window", "not_refused"}.intersection(each.result.failed_checks)
    ]


def model_failure(judgement: Judgement) -> ModelError:
    return ModelError(
        f"{judgement.place}: the model failed, and its fallback is not scored in its place: "
        f"{judgement.result.error}"
    )
